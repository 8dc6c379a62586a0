"""A new family, layout or sensor is one file and one line, and all else then works with it."""

from typing import ClassVar

import numpy as np
import pytest
from support import RECIPE, SMALL, assert_boxes_fit, refused, run

import fractaldb_gen
from fractaldb_gen.core.columns import Column
from fractaldb_gen.core.random import draw, uniform
from fractaldb_gen.scenes.layouts.bare_room import SCENERY, BareRoom
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.placement import filling
from fractaldb_gen.scenes.sensors.cameras import pinhole
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.settings.parts import FAMILIES, LAYOUTS, SENSORS
from fractaldb_gen.shapes.family import Family


class Cuboids(Family):
    """Hollow boxes of random proportions."""

    parameters: ClassVar = {"half_sides": Column({"xyz": 3}, "<f4", "half the length of each side")}

    def make(self, numbers, out):
        for row, number in enumerate(numbers.tolist()):
            key = self.key_of(number)
            half_sides = [uniform(draw(key, 0), axis, 0.2, 1.0) for axis in range(3)]
            draws = [uniform(draw(key, 1), n, -1.0, 1.0) for n in range(3 * self.settings.points)]
            inside = np.reshape(draws, (-1, 3))
            on_cube = inside / abs(inside).max(axis=1, keepdims=True)
            out["half_sides"][row] = half_sides
            out["points"][row] = on_cube * half_sides


def test_a_new_family_builds_verifies_and_exports(tmp_path, monkeypatch):
    monkeypatch.setitem(FAMILIES.places, "cuboids", f"{__name__}:Cuboids")
    out = tmp_path / "db"
    run("categories", "--family", "cuboids", "--n", 20, "--out", out)
    run("scenes", "--n", 4, "--val", 2, "--out", out)
    run("verify", out, "--deep")
    run("export", "votenet", out, "--to", tmp_path / "exported")
    run("preview", out, "--categories", "--to", tmp_path / "gallery.png")
    run("preview", out, "--stats", "--to", tmp_path / "statistics.png")

    db = fractaldb_gen.open(out)
    assert db.settings.categories.family == "cuboids"
    half_sides = db.categories.column("half_sides")
    assert len(np.unique(half_sides, axis=0)) == 20
    for category, half in zip(db.categories, half_sides, strict=True):
        np.testing.assert_allclose(abs(category.points / half).max(axis=1), 1, rtol=1e-6)
    assert_boxes_fit(db.scenes()[0].points, db.scenes()[0].boxes)


class Queue(Layout):
    """Three objects along x."""

    scenery = SCENERY

    def arrange(self, key, instances):
        rows = np.array([draw(key, k) % len(instances) for k in range(3)])
        boxes = np.array([[x, 0, 0.5, 1, 1, 1, 0] for x in (-2, 0, 2)])
        return BareRoom(instances, (3, 3), np.inf, filling(boxes, rows, instances))


class Overhead(SimulatedSensor):
    """A camera on the ceiling."""

    def station(self, dice, world):
        down = View(0.0, 0.0, 3.0, 0.0, pitch=np.pi / 2)
        rays = pinhole(100, 60, 2 * self.settings.points)
        return Station(View(0.0, 0.0, 0.0, 0.0), [down], rays, Noise(0.1, 10.0, 0.001))


@pytest.mark.parametrize("changes", [{}, RECIPE, {"format": "zarr"}], ids=str)
def test_a_new_layout_and_sensor_work_together(stores, tmp_path, monkeypatch, changes):
    monkeypatch.setitem(LAYOUTS.places, "queue", f"{__name__}:Queue")
    monkeypatch.setitem(SENSORS.places, "overhead", f"{__name__}:Overhead")
    chosen = {"layout": "queue", "sensor": "overhead", "n": 5, "val": 1, "points": 3000}
    fractaldb_gen.build(config=SMALL | {"scenes": chosen}, set=changes, out=tmp_path)
    run("verify", tmp_path, "--deep")

    scene = fractaldb_gen.open(tmp_path).scenes()[4]
    assert scene.boxes[:, 0].tolist() == [-2, 0, 2]
    assert scene.viewpoints.tolist() == [[0, 0, 3]]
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
