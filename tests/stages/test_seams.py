"""A new family, layout or sensor is one file and one line, and all else then works with it."""

import re
import sys

import numpy as np
import pytest
from support import RECIPE, ROOT, assert_boxes_fit, refused, run, small

import fractaldb_gen
from fractaldb_gen import shapes
from fractaldb_gen.core.columns import Column
from fractaldb_gen.core.random import draw
from fractaldb_gen.scenes import placement
from fractaldb_gen.scenes.layouts import LAYOUTS
from fractaldb_gen.scenes.layouts.layout import Layout, Room
from fractaldb_gen.scenes.sensors import SENSORS
from fractaldb_gen.scenes.sensors.ideal import IdealSensor


@pytest.fixture
def documented_family(tmp_path, monkeypatch):
    """Do as docs/architecture.md says: write its file, and add its line."""
    page = (ROOT / "docs/architecture.md").read_text()
    file, line = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    [(name, place)] = eval(f"{{{line}}}").items()
    module = place.partition(":")[0]
    (tmp_path / f"{module.rpartition('.')[2]}.py").write_text(file)
    monkeypatch.setattr(shapes, "__path__", [*shapes.__path__, str(tmp_path)])
    monkeypatch.setitem(shapes.FAMILIES.places, name, place)
    yield name
    sys.modules.pop(module, None)


def test_the_documented_family_builds_verifies_and_exports(documented_family, tmp_path):
    out = tmp_path / "db"
    run("categories", "--family", documented_family, "--n", 20, "--out", out)
    run("scenes", "--n", 4, "--val", 2, "--out", out)
    run("verify", out, "--deep")
    run("export", "votenet", out, "--to", tmp_path / "exported")
    run("preview", out, "--categories", "--to", tmp_path / "gallery.png")
    run("preview", out, "--stats", "--to", tmp_path / "statistics.png")

    db = fractaldb_gen.open(out)
    assert db.settings.categories.family == documented_family
    half_sides = db.categories.column("half_sides")
    assert len(np.unique(half_sides, axis=0)) == 20
    for category, half in zip(db.categories, half_sides, strict=True):
        np.testing.assert_allclose(abs(category.points / half).max(axis=1), 1, rtol=1e-6)
    assert_boxes_fit(db.scenes()[0].points, db.scenes()[0].boxes)


class Queue(Layout):
    """Three objects along x."""

    def place(self, key, instances):
        rows = np.array([draw(key, k) % len(instances) for k in range(3)])
        sizes = np.ones((3, 3), np.float32)
        bounds = instances.bounds(rows)
        boxes = placement.tight_boxes(bounds, sizes, np.zeros(3, np.float32))
        boxes[:, 0] = [-2, 0, 2]
        origins = placement.find_origins(bounds, sizes, boxes)
        return placement.Placement(boxes, instances.labels(rows), rows, sizes, origins)

    def room(self, placement):
        return Room(half_side=3, height=1)


class Segmenting(IdealSensor):
    """It adds an array of its own: each point's class."""

    def columns(self):
        return super().columns() | {"segments": Column({"point": self.settings.points}, "<i2", "")}

    def observe(self, key, placement, room, instances, out):
        super().observe(key, placement, room, instances, out)
        out["segments"][:] = np.append(placement.labels, -1)[out["objects"]]


@pytest.mark.parametrize("changes", [{}, RECIPE, {"format": "zarr"}], ids=str)
def test_a_new_layout_and_sensor_work_together(stores, tmp_path, monkeypatch, changes):
    monkeypatch.setitem(LAYOUTS.places, "queue", f"{__name__}:Queue")
    monkeypatch.setitem(SENSORS.places, "segmenting", f"{__name__}:Segmenting")
    chosen = {"scenes.layout": "queue", "scenes.sensor": "segmenting", "scenes.background": 0.5}
    small(tmp_path, changes | chosen)
    run("verify", tmp_path, "--deep")

    scene = fractaldb_gen.open(tmp_path).scenes()[4]
    assert scene.boxes[:, 0].tolist() == [-2, 0, 2]
    assert abs(scene.points[:, :2]).max() == 3
    on_objects = scene.objects >= 0
    assert (scene.segments[on_objects] == scene.labels[scene.objects[on_objects]]).all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("categories --family blobs", "no family 'blobs'. Choose from ifs"),
        ("scenes --layout heap", "no layout 'heap'. Choose from paper"),
        ("scenes --sensor sonar", "no sensor 'sonar'. Choose from ideal"),
    ],
)
def test_an_unknown_name_is_refused_with_the_choices(tmp_path, line, message):
    assert message in refused(*line.split(), "--out", tmp_path / "db")
    assert not (tmp_path / "db").exists()
