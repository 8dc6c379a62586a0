"""These digests are a promise to users. A change that moves one changes what a seed gives."""

import json

import numpy as np
import pytest
from support import RECIPE, ROOT, SMALL, contents, python, refused, run, small

import fractaldb_gen
from fractaldb_gen.settings.dataset import NEWEST_EDITION, Scenes, Settings
from fractaldb_gen.store.manifest import digest_of

TINY = "869a73a46b1e7208cee4b00a47b7243d839ecb14a99a63c03c4c4e4d41914291"
WALLS = "0995aa55341d0f9bcf06c0f18a551651ded3d715a768e9e764702354dec95af0"
PAPER_CATEGORIES = "b3ac5ebaf8ebc8d0f9a5f328135e53f4de512cdda6833fbb6e77c7c3f65114eb"
SIMULATED = {
    "depth": "5ec6f80081e95feffd3cbca509bb23237da32079206bccc39cfbd30d514ba543",
    "scan": "8194334291a6db1844aef3c5eca3a8d22de26cc8b225ead8410d93945556af6d",
    "lidar": "9c793182e2d3262f833ca85df0001eaffb4be794f59f594a50724111302f60ad",
}
STORED = ["scenes.n=12", "scenes.val=1", "scenes.recipe_only=false", "instances.per_category=9"]
EVERY_FAMILY = ["categories.family=furniture,ifs,solids,harmonics", "scenes.stand_ins=0.3"]


def simulated_line(preset, out, edition=1):
    changes = STORED + EVERY_FAMILY if preset == "scan" else STORED
    return ["build", "--preset", preset, "--edition", edition, "--set", *changes, "--out", out]


@pytest.mark.parametrize("preset", SIMULATED)
def test_golden_digests_of_simulated_scans(tmp_path, preset):
    assert SIMULATED[preset] in run(*simulated_line(preset, tmp_path)).stdout


def test_golden_digests(stores, tmp_path):
    assert fractaldb_gen.open(stores / "walls").digest == WALLS
    assert fractaldb_gen.build("tiny", out=tmp_path / "tiny").digest == TINY
    assert PAPER_CATEGORIES in run("categories", "--out", tmp_path / "paper").stdout


def printed_by_an_older_cpu(lines):
    """What each command prints. Numba's cache keeps the code for that CPU apart from ours."""
    older = {
        "NUMBA_CPU_NAME": "generic",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA",
        "NPY_DISABLE_CPU_FEATURES": " ".join(np.show_config("dicts")["SIMD Extensions"]["found"]),
    }
    code = f"""
import gc, json
from support import run
gc.disable()  # it slows the compiler
print(json.dumps([run(*line).stdout for line in {json.dumps(lines, default=str)}]))"""
    return json.loads(python(code, older, cwd=ROOT / "tests"))


def test_a_cpu_without_avx2_or_fma_gives_the_same_digest(tmp_path):
    (tmp_path / "c.yaml").write_text(json.dumps(SMALL))
    walls = ["--config", tmp_path / "c.yaml", "--set", "scenes.background=0.25"]
    lines = {
        WALLS: ["build", *walls, "--out", tmp_path / "walls"],
        TINY: ["build", "--preset", "tiny", "--out", tmp_path / "tiny"],
    }
    for preset, digest in SIMULATED.items():
        lines[digest] = simulated_line(preset, tmp_path / preset)
    for preset, names in {"scan": "normals,colours", "lidar": "intensity,rings"}.items():
        few = ["--set", f"scenes.attributes={names}", "scenes.n=3"]
        run(*simulated_line(preset, tmp_path / "ours", NEWEST_EDITION), *few, "--overwrite")
        digest = fractaldb_gen.open(tmp_path / "ours").digest
        lines[digest] = [*simulated_line(preset, tmp_path / names, NEWEST_EDITION), *few]

    for digest, printed in zip(lines, printed_by_an_older_cpu([*lines.values()]), strict=True):
        assert digest in printed, lines[digest]


@pytest.mark.parametrize(("format", "shard_size", "workers"), [("zarr", 333, 2), ("hdf5", 50, 3)])
def test_one_digest_for_any_format_shard_size_and_workers(tmp_path, format, shard_size, workers):
    options = {"format": format, "shard_size": shard_size}
    assert (
        fractaldb_gen.build("tiny", out=tmp_path / "a", workers=workers, **options).digest == TINY
    )
    fractaldb_gen.build("tiny", out=tmp_path / "b", workers=1, **options)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_recipe_has_the_same_digest_in_zarr(stores, tmp_path):
    digest = small(tmp_path, RECIPE, format="zarr", shard_size=2).digest
    assert digest == fractaldb_gen.open(stores / "recipe").digest


def test_a_manifest_rebuilds_its_dataset_and_the_digests_are_compared(copy, tmp_path):
    path = copy / "manifest.json"
    assert "digest matches" in run("build", "--config", path, "--out", tmp_path / "b").stderr
    assert contents(tmp_path / "b") == contents(copy)
    other = run("build", "--config", path, "--seed", 1, "--out", tmp_path / "c")
    assert "not compared" in other.stderr
    path.write_text(json.dumps(json.loads(path.read_text()) | {"digest": "0" * 64}))
    assert "does not match" in refused("build", "--config", path, "--out", tmp_path / "b", status=1)


def test_a_later_setting_is_stored_only_once_it_is_changed():
    class Later(Scenes, frozen=True):
        fog: float = 0.25

    assert Settings(scenes=Later(n=5)).stored() == Settings(scenes=Scenes(n=5)).stored()
    assert Later(fog=1.0).stored() == Scenes().stored() | {"fog": 1.0}


def test_a_setting_of_a_later_release_asks_for_an_upgrade(copy):
    path = copy / "manifest.json"
    tree = json.loads(path.read_text())
    del tree["checksum"]
    tree["settings"]["scenes"]["fog"] = 1.0
    path.write_text(json.dumps(tree | {"checksum": digest_of(tree)}))
    message = refused("verify", copy, "--repair", status=1)
    assert "`fog`" in message
    assert "Upgrade" in message
