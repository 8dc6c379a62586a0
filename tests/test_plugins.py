"""A user's own parts: docs/plugins.md as it is written, and datasets without their plugins."""

import json
import pickle
import re
import shlex
import shutil

import distributed
import numpy as np
import pytest
from support import ROOT, finish, python, refused, run, spawn

import fractaldb_gen
from fractaldb_gen import loaders, plugins
from fractaldb_gen.scenes.sensors.station import Station
from fractaldb_gen.settings.plugin_files import load_only
from fractaldb_gen.store.manifest import digest_of

PAGE = (ROOT / "docs/plugins.md").read_text()
BENCH, FASTENERS = re.findall(r"```py\n(.*?)```", PAGE, re.DOTALL)
FEW = ["--n", 4, "--val", 2, "--points", 3000]
PARTS = ["--layout", "bench", "--sensor", "wrist-camera", "--camera", "d435"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    load_only(())


def written(folder, text=BENCH, name="bench.py"):
    (folder / name).write_text(text)
    return folder / name


def built(folder, *options, text=BENCH + FASTENERS):
    """A dataset of all three kinds of plugin, which are then forgotten."""
    shared = ["--plugin", written(folder, text), "--out", folder / "db"]
    run("categories", "--family", "fasteners", "--points", 200, *shared)
    run("scenes", *PARTS, *FEW, *options, *shared)
    load_only(())
    return folder / "db"


def installed(folder, package, entry_points):
    """As pip leaves a package whose one module is the page's example."""
    info = folder / f"{package}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    written(folder, BENCH, f"{package}.py")
    return {"PYTHONPATH": f"{folder}:{ROOT}"}


def test_the_pages_commands_work_and_a_recipe_says_what_it_needs(tmp_path):
    written(tmp_path)
    assert len(BENCH.splitlines()) <= 20
    [block] = re.findall(r"```bash\n(.*?)```", PAGE, re.DOTALL)
    categories, scenes, preview = (shlex.split(line)[1:] for line in block.splitlines())
    run(*categories, "--points", 200)
    finish(spawn(*scenes, *FEW))
    finish(spawn(*preview))
    assert (tmp_path / "bench.png").stat().st_size > 10_000

    shutil.copy("bench.py", "bench")  # being in the dataset does not make it run
    message = finish(spawn("preview", "bench", "--to", "again.png"), status=2)
    assert "needs the layout 'bench' of the file 'bench.py'" in message
    assert "--plugin" in message
    assert "needs the layout" in run("verify", "bench", status=1).stdout

    fractaldb_gen.load_plugin("bench.py")
    db = fractaldb_gen.open("bench")
    assert db.settings.scenes.hover == 0.4
    assert db.segment_names[-3:] == ["floor", "clutter", "bench"]
    for scene in db.scenes():  # the origin is at the camera
        assert abs(scene.boxes[:, 2] + 0.4).min() < 1e-5
        bottoms = scene.boxes[:, 2] - scene.boxes[:, 5] / 2
        on_bench = scene.points[scene.segments == db.segment_names.index("bench")]
        np.testing.assert_allclose(bottoms, np.median(on_bench[:, 2]), atol=0.005)


def test_the_page_has_every_public_name():
    assert all(re.search(rf"`{name}\b", PAGE) for name in plugins.__all__)


def test_stored_points_need_no_plugin(tmp_path):
    out = built(tmp_path, "--attributes", "normals")
    db = pickle.loads(pickle.dumps(fractaldb_gen.open(out)))
    assert db.segment_names == ["bolt", "spacer", "floor", "clutter", "bench"]
    assert (db.scenes().attributes, db.scenes().can_generate) == (("normals",), False)
    assert loaders.VoteNetDataset(db, "train", 1000)[0]["point_clouds"].shape[0] == 1000
    with pytest.raises(fractaldb_gen.UsageError, match="needs the family 'fasteners'"):
        loaders.VoteNetDataset(db, "train", 1000, use_color=True)[0]

    run("info", out)
    run("verify", out)
    run("copy", out, "copied")
    run("preview", out, "--to", "scene.html")
    assert "Only what is stored" in run("export", "pointcept", out, "--to", "exported").stderr
    run("train", out, "--out", "run", "--steps", 1, "--batch-size", 1, "--workers", 0)
    assert "--plugin" in refused("verify", out, "--deep")
    assert "--plugin" in refused("scenes", "--layout", "table", "--overwrite", "--out", out)

    run("verify", out, "--deep", "--plugin", "bench.py")
    whole = fractaldb_gen.open(out).scenes()
    assert whole[1].colours.shape == (3000, 3)
    np.testing.assert_array_equal(whole[1].normals, db.scenes()[1].normals)


def test_an_edited_file_is_not_taken_for_the_one_on_record(tmp_path):
    out = built(tmp_path, "--recipe-only")
    digest = fractaldb_gen.open(out).digest
    written(tmp_path, (BENCH + FASTENERS).replace("\n", "\r\n"), "renamed.py")
    run("verify", out, "--plugin", "renamed.py")
    load_only(())

    written(tmp_path, BENCH + FASTENERS + "RARE = 1\n")
    assert "before an edit" in refused("preview", out, "--plugin", "bench.py", "--to", "a.png")
    rebuild = ["build", "--config", out / "manifest.json", "--plugin", "bench.py", "--out", out]
    assert "categories from before an edit" in refused(*rebuild)
    run(*rebuild, "--overwrite")
    assert fractaldb_gen.open(out).digest == digest
    assert len(fractaldb_gen.open(out).scenes()[3].points) == 3000


def test_a_spawned_worker_is_sent_the_code(tmp_path):
    out = built(tmp_path, "--recipe-only", "--hover", 0.35)
    fractaldb_gen.load_plugin("bench.py")
    scenes = fractaldb_gen.open(out).scenes()
    first = scenes[0].points
    (tmp_path / "sent").write_bytes(pickle.dumps(loaders.VoteNetDataset(out, "train", 500)))
    (tmp_path / "used").write_bytes(pickle.dumps(scenes))
    (tmp_path / "bench.py").unlink()
    code = "import pickle; pickle.load(open('sent', 'rb'))[0]\n"
    code += "print(pickle.load(open('used', 'rb'))[0].points[7].tolist())"
    assert json.loads(python(code)) == first[7].tolist()


def test_a_clusters_workers_are_sent_the_code(tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        for text in (BENCH, BENCH.replace("0.8", "0.6")):  # the worker outlives an edit
            shared = ["--plugin", written(tmp_path, text + FASTENERS), "--overwrite"]
            shared += ["--scheduler", cluster.scheduler_address]
            run("categories", "--family", "fasteners", "--points", 200, *shared)
            run("scenes", *PARTS, *FEW, *shared)
            run("verify", "--deep")


def test_an_installed_package_serves_only_when_it_is_named(tmp_path):
    offers = "[fractaldb_gen.layouts]\nbench = my_cell:Bench\nbroken = no_such_module:Layout\n"
    offers += "[fractaldb_gen.sensors]\nwrist-camera = my_cell:WristCamera\n"
    env = installed(tmp_path / "site", "my_cell", offers)
    code = "from fractaldb_gen.cli import cli; import sys\n"
    code += "cli(['scenes', '--help'], standalone_mode=False); print('numba' in sys.modules)"
    assert re.search(r"\|bench\|broken.*False\n", python(code, env), re.DOTALL)

    run("categories", "--family", "goods", "--points", 200, "--out", "db")
    finish(spawn("scenes", *PARTS, *FEW, "--hover", 0.4, "--recipe-only", "--out", "db", env=env))
    assert "OK" in finish(spawn("verify", "db", env=env))
    message = refused("preview", "db", "--to", "a.png")
    assert "the package 'my_cell'. If you trust that package, install it." in message

    newer = BENCH.replace("    scenery", "    version = 2\n    scenery")
    written(tmp_path / "site", newer, "my_cell.py")
    assert "and this is version 2" in finish(spawn("verify", "db", env=env), status=1)

    installed(tmp_path / "site", "rival", "[fractaldb_gen.layouts]\nbench = rival:Bench\n")
    message = finish(spawn("scenes", *PARTS, env=env), status=2)
    assert "the package my_cell" in message
    assert "the package rival" in message


def test_a_package_in_a_datasets_folder_is_not_installed(tmp_path):
    out = built(tmp_path)
    installed(out, "stowaway", "[fractaldb_gen.layouts]\nbench = stowaway:Bench\n")
    code = "import fractaldb_gen, sys; fractaldb_gen.open('.').segment_names\n"
    assert python(code + "print('stowaway' in sys.modules)", cwd=out) == "False\n"


def test_a_manifests_path_is_only_quoted(tmp_path):
    out = built(tmp_path, "--recipe-only")
    tree = json.loads((out / "manifest.json").read_text())
    del tree["checksum"]
    tree["stages"]["categories"]["plugins"]["family fasteners"]["origin"] = "./bench.py"
    tree["stages"]["scenes"]["plugins"]["layout bench"]["origin"] = "two\nlines"
    (out / "manifest.json").write_text(json.dumps(tree | {"checksum": digest_of(tree)}))
    with pytest.raises(fractaldb_gen.UsageError, match=r"(?s)'./bench.py'.*'two\\nlines'"):
        fractaldb_gen.open(out).scenes()[0]


@pytest.mark.parametrize("sensor", ["depth", "lidar --beams mid360", "ideal"])
def test_our_sensors_see_a_plugins_layout(tmp_path, sensor):
    run("categories", "--family", "solids", "--n", 3, "--points", 200)
    parts = ["--plugin", written(tmp_path), "--layout", "bench", "--sensor", *sensor.split()]
    run("scenes", *parts, *FEW)
    run("verify", "--deep")
    sides = fractaldb_gen.open().scenes()[0].boxes[:, 3:6]
    np.testing.assert_allclose(sides.max(axis=1), 0.2, rtol=1e-5)


def test_an_object_stands_where_it_is_told_to(tmp_path):
    text = BENCH.replace(
        "on=bench)\n        scene", "bench, 'Bolt', at=(0.25, 0), yaw=1)\n        scene"
    )
    shared = ["--plugin", written(tmp_path, text + FASTENERS)]
    run("categories", "--family", "fasteners", "--points", 200, *shared)
    run("scenes", "--layout", "bench", *FEW, *shared)
    scene = fractaldb_gen.open().scenes()[0]
    assert scene.labels.tolist() == [0]  # the spot is taken after the first
    np.testing.assert_allclose(scene.boxes[0, [0, 1, 3, 4, 6]], [0.25, 0, 0.06, 0.06, 1], atol=1e-6)


@pytest.mark.parametrize("target", [(1, 2, 0), (-3, 1, 5), (-1, -1, 1), (0, -2, 1), (0, 0, -1)])
def test_look_at_points_the_axis_at_its_target(target):
    view = plugins.look_at((0.0, 0.0, 1.0), target)
    [pose] = Station(view, [view], None, None).poses()
    way = np.subtract(target, (0, 0, 1))
    np.testing.assert_allclose(pose[:, 1], way / np.linalg.norm(way), atol=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Bench", "class Table", "a layout table already, in fractaldb-gen itself"),
        ("def furnish", "def furnsh", "Bench needs the method furnish"),
        ("hover = ", "points = ", "line 14: The name points is taken"),
        ("hover = ", "gap = ", "line 14: The name gap is taken"),
        ("dice):\n        target", "dice)\n        target", "bench.py, line 17: SyntaxError"),
        ("target.z + ", "1 / 0 + ", "bench.py, line 19: ZeroDivisionError"),
        ('slab("bench"', 'slab("desk"', "bench.py, line 8: Add 'desk' to the layout's scenery"),
        ("add_object(on=bench", "add_object(bench, 'cat'", "line 10: The dataset has no class"),
        ("return look_at(wrist, target,", "return dict(", "view must return a finite View"),
        ('("bench",)', '("bench",); hover = Setting(1, "")', "both have a setting hover"),
        ('("bench",)', '("<b>",)', "Use plain words"),
        (BENCH, "import math", "defines no Layout, Camera or Family"),
    ],
    ids=lambda text: text[:12],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    run("categories", "--family", "solids", "--n", 2, "--points", 200)
    file = written(tmp_path, BENCH.replace(old, new))
    assert message in refused("scenes", "--plugin", file, *PARTS, *FEW)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "The shape has no part"),
        ("shape.add(CUBOID, (1, 1), (0, 0), (0, 0))", "'bolt' has no size"),
        ("shape.add(CUBOID, (0, 1), (0, 1), (0, float('nan')))", "not finite"),
        ("shape.add(CUBOID, (0, 1), (0, 1), (0, float('inf')))", "not finite"),
        (
            "shape.material = 'steel'; shape.add(CUBOID, (0, 1), (0, 1), (0, 1))",
            "'bolt' is of the material 'steel'. Choose from wood, cloth",
        ),
    ],
)
def test_a_design_that_makes_no_shape_is_refused(tmp_path, body, message):
    file = written(tmp_path, FASTENERS.partition("length = ")[0] + body)
    assert message in refused("categories", "--family", "fasteners", "--plugin", file)


def test_a_design_may_name_its_material(tmp_path):
    def colours(material):
        text = FASTENERS.replace("length = ", f"shape.material = {material!r}; length = ")
        (tmp_path / material).mkdir()
        db = built(tmp_path / material, "--attributes", "colours", text=BENCH + text)
        scene = fractaldb_gen.open(db).scenes()[0]
        return scene.attributes["colours"][scene.objects >= 0]

    assert colours("rubber").mean() < colours("enamel").mean() / 2


def test_a_layout_may_have_thousands_of_things(tmp_path):
    posts = """for n in range(2500):
            scene.slab("bench", 0.01, 0.01, top=0.1, at=(2, n / 1000))
        bench = """
    run("categories", "--family", "solids", "--n", 2, "--points", 200)
    file = written(tmp_path, BENCH.replace("bench = ", posts))
    run("scenes", "--plugin", file, "--layout", "bench", *FEW)
    assert len(fractaldb_gen.open().scenes()[0].boxes) > 1


def test_bad_options_are_refused(tmp_path):
    plugin = ["--plugin", written(tmp_path)]
    assert "hover must be a number, at least 0.3" in refused(
        "scenes", *plugin, *PARTS, "--hover", 0
    )
    assert "means nothing to the sensor" in refused("scenes", *plugin, *PARTS, "--pitch", 9)
    assert "(wrist-camera) Height above" in run("scenes", "--help", *plugin).stdout
    assert "has no camera d435" in refused("scenes", *plugin, *PARTS, "--edition", 1)
    assert "No such file" in refused("info", "--plugin", "absent.py")
    twin = written(tmp_path, BENCH + "# another\n", "twin.py")
    assert "already, in the file bench.py" in refused("info", *plugin, "--plugin", twin)
