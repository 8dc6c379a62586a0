import contextlib
import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from support import COMMAND, RECIPE, SMALL, contents, python, refused, run, small, stamps

import fractaldb_gen
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers, usable_cores
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs.family import Ifs
from fractaldb_gen.shapes.ifs.search import search
from fractaldb_gen.stages.category_search import find_candidates


def options(stage):
    return [x for key, value in SMALL[stage].items() for x in (f"--{key.replace('_', '-')}", value)]


def test_three_commands_give_the_dataset_of_one(stores, tmp_path):
    for stage in SMALL:
        result = run(stage, *options(stage), "--out", tmp_path, "--shard-size", 5)
    assert contents(tmp_path) == contents(stores / "hdf5")
    assert "scenes: 17/17" in result.stderr
    assert "\x1b" not in result.stderr
    info = json.loads(run("info", tmp_path, "--json").stdout)
    assert info["digest"] in result.stdout
    assert info["digest"] in run("info", tmp_path).stdout
    assert info["tables"]["scenes/train"]["items"] == 12
    assert info["bytes"] == sum(path.stat().st_size for path in stamps(tmp_path))


def test_scenes_makes_its_inputs_and_takes_the_folders_seed_and_format(tmp_path):
    first = run(
        "categories", *options("categories"), "--seed", 4, "--format", "zarr", "--out", tmp_path
    )
    assert re.search(r"6/6 +accepted, [\d,]+ candidates tried", first.stderr)
    assert "No instances yet" in run("scenes", *options("scenes"), "--out", tmp_path).stderr
    settings = fractaldb_gen.open(tmp_path).settings
    assert (settings.seed, settings.format, settings.instances.recipe_only) == (4, "zarr", True)
    run("verify", tmp_path, "--deep")


CHANGES = {
    "categories": ["n=7", "sigma=0.05", "points=501"],
    "instances": ["per_category=8", "val=3", "noise=0.3", "categories=2", "recipe_only=true"],
    "scenes": ["n=13", "val=4", "lambda=5", "points=3001", "room=9", "max_objects=21"],
}


def test_every_setting_changes_the_arrays(tmp_path):
    changes = [f"{stage}.{pair}" for stage, pairs in CHANGES.items() for pair in pairs]
    changes += ["seed=0", "seed=1", "scenes.background=0.1", "scenes.recipe_only=true"]
    seen = set()
    for i, change in enumerate(changes):
        small(tmp_path / str(i), [change])
        seen.add(frozenset(v for path, v in contents(tmp_path / str(i)).items() if "/" in path))
    assert len(seen) == len(changes)


def test_instances_of_the_first_categories_take_noise_from_all(tmp_path):
    small(tmp_path, ["instances.categories=1"])
    instances = fractaldb_gen.open(tmp_path).instances()
    assert set(instances.column("category")) == {0}
    assert set(instances.column("noise_category")) == {1, 2, 3, 4, 5}


def test_the_same_command_finds_nothing_to_do_or_restores_what_is_lost(copy):
    before, files = stamps(copy), contents(copy)
    assert "Nothing to do" in run("scenes", *options("scenes"), "--out", copy).stderr
    assert stamps(copy) == before
    lost = max(before, key=lambda path: path.stat().st_size)
    lost.unlink()
    small(copy)
    assert contents(copy) == files
    changed = [p for p, at in stamps(copy).items() if at != before[p] and p.parent != copy]
    assert len(changed) == (1 if lost.suffix == ".h5" else 8), "one shard's files, and no more"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("categories --n 7 --sigma 0.1 --points 500", "categories.n = 6, not 7"),
        ("categories --n 6 --sigma 0.1 --points 500 --seed 1", "seed = 0, not 1"),
        ("categories --n 6 --sigma 0.1 --points 500 --shard-size 2", "shard_size = 5, not 2"),
        ("scenes --seed 1 --overwrite", "whole dataset"),
        ("scenes --lambda 100 --overwrite", "--max-objects"),
    ],
)
def test_other_settings_are_refused_and_lose_nothing(copy, line, message):
    before = stamps(copy)
    assert message in refused(*line.split(), "--out", copy)
    assert stamps(copy) == before


def test_overwrite_replaces_later_stages_and_only_our_files(copy):
    mine = [copy / "notes.txt", copy / "scenes" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    kept = {p: at for p, at in stamps(copy).items() if "categories" in str(p.relative_to(copy))}
    run("instances", "--per-category", 2, "--overwrite", "--out", copy)
    assert list(fractaldb_gen.open(copy).manifest.stages) == ["categories", "instances"]
    assert list((copy / "scenes").iterdir()) == mine[1:]
    assert mine[0].read_text() == "mine"
    assert kept.items() < stamps(copy).items()
    run("verify", copy)


@pytest.mark.parametrize("name", ["README.md", "categories/00000.h5", "manifest.json"])
def test_a_file_that_is_not_ours_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(fractaldb_gen.FractalError, match=name):
        small(tmp_path, overwrite=True)
    assert list(contents(tmp_path)) == [name]
    assert (tmp_path / name).read_text() == "mine"


def test_overwrite_never_takes_a_users_file_for_a_shard_that_it_adds(copy):
    is_zarr = (copy / "categories.zarr").exists()
    mine = copy / ("scenes/train.zarr/count/c/7" if is_zarr else "scenes/train/00007.h5")
    mine.write_text("mine")
    before = contents(copy)
    line = ["scenes", "--n", 40, "--shard-size", 5, "--overwrite", "--out", copy]
    assert f"{mine} is not part of a dataset" in refused(*line)
    assert contents(copy) == before


def test_a_stage_is_not_built_on_a_damaged_one(copy):
    path = max(copy.glob("categories*/**/*0*"), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    assert "--repair" in refused("scenes", "--n", 2, "--overwrite", "--out", copy, status=1)


@pytest.mark.parametrize("format", ["hdf5", "zarr"])
@pytest.mark.parametrize(
    ("changes", "shard_size"), [((), None), ((), 1), (RECIPE, 4), (RECIPE, None)]
)
def test_a_dry_run_is_within_5_percent(tmp_path, format, changes, shard_size):
    arguments = {
        "out": tmp_path / "db",
        "changes": changes,
        "format": format,
        "shard_size": shard_size,
    }
    forecast = small(**arguments, dry_run=True)
    assert not (tmp_path / "db").exists()
    small(**arguments)
    sizes = [path.stat().st_size for path in stamps(tmp_path)]
    assert forecast.files == len(sizes)
    assert forecast.bytes == pytest.approx(sum(sizes), rel=0.05)


def test_a_shard_size_for_a_preset_does_not_shatter_its_recipe_of_instances(tmp_path):
    tables = fractaldb_gen.build("demo", shard_size=50, out=tmp_path, dry_run=True).tables
    assert [table.shards for table in tables.values()] == [20, 1, 1, 4, 1]


def test_a_terminal_gets_progress_bars(tmp_path):
    ours, theirs = pty.openpty()
    line = [COMMAND, "categories", "--n", "300", "--out", tmp_path]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as job:
        os.close(theirs)
        shown = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
        assert b"digest" in job.stdout.read()
    assert "━" in shown
    assert "candidates tried" in shown
    assert "300/300" in shown


def test_help_imports_nothing_heavy():
    loaded = python("import sys, fractaldb_gen.cli; print(*sys.modules)").split()
    assert not {"numpy", "numba", "h5py", "zarr", "torch"} & set(loaded)


def test_info_does_not_wait_for_numba(stores):
    code = f"""
import sys
from fractaldb_gen.cli import cli
cli(["info", {str(stores / "hdf5")!r}], standalone_mode=False)
print(*sys.modules)"""
    assert not {"numba", "h5py", "zarr"} & set(python(code).split())


def test_a_missing_extra_is_named(stores, tmp_path):
    code = f"""
import sys
sys.modules["matplotlib"] = None
from support import refused
print(refused("preview", {str(stores / "hdf5")!r}, "--to", "a.png"))"""
    assert "fractaldb-gen[preview]" in python(code, cwd=os.path.dirname(os.path.dirname(__file__)))


def test_a_script_needs_no_main_guard_and_a_cache_no_writable_folder(tmp_path):
    """Files in place of the cache folders stop even root from making them."""
    package = shutil.copytree(
        fractaldb_gen.__path__[0], tmp_path / "fractaldb_gen", ignore=lambda *_: ["__pycache__"]
    )
    for folder in list(package.glob("**/")):
        (folder / "__pycache__").touch()
    script = tmp_path / "script.py"
    script.write_text(
        "import fractaldb_gen\n"
        "config = {'categories': {'n': 600, 'sigma': 0.1, 'shard_size': 200}}\n"
        "fractaldb_gen.build(config=config, out='mes données', workers=2)\n"
        "print(fractaldb_gen.__file__)\n"
    )
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(script))
    assert python(script, env=nowhere, cwd=tmp_path).split() == [str(package / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))
    run("verify", tmp_path / "mes données")


def test_workers_default_to_the_cores_that_the_job_was_given():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_stopped_search_goes_on_from_where_it_was(tmp_path, monkeypatch):
    class Impatient(Progress):
        @contextlib.contextmanager
        def bar(self, label, total):
            def advance(items, _detail):
                counts.append(items)
                if sum(counts) > limit:
                    raise KeyboardInterrupt

            yield advance

    monkeypatch.setattr("fractaldb_gen.stages.category_search._SAVE_EVERY", 0)
    settings, counts, limit = Categories.of(n=300, sigma=0.1), [], 150
    with pytest.raises(KeyboardInterrupt):
        find_candidates(Ifs(0, settings), Workers(1), Impatient(), tmp_path / "saved")
    saved, counts, limit = sum(counts[:-1]), [], 300
    numbers = find_candidates(Ifs(0, settings), Workers(2), Impatient(), tmp_path / "saved")
    assert counts[0] == saved > 0
    assert sum(counts) == 300
    assert numbers.tolist() == search(0, settings, 0, 300_000)[:300].tolist()
