"""Do as the examples of docs/architecture.md say, and see that they have their effect."""

import re
import sys

import numpy as np
import pytest
from support import ROOT, run, simulated

import fractaldb_gen
from fractaldb_gen.core import attributes
from fractaldb_gen.editions import second
from fractaldb_gen.scenes import sensors
from fractaldb_gen.scenes.sensors.depth import DepthSensor
from fractaldb_gen.settings.parts import SENSORS
from fractaldb_gen.shapes.furniture import seats


def examples(heading):
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```py\n(.*?)```", section, re.DOTALL)


def entry(line, module=None):
    [(name, value)] = eval(f"{{{line}}}", dict(vars(module)) if module else {}).items()
    return name, value


def test_a_changed_design_reaches_the_newest_edition_alone(tmp_path, monkeypatch):
    def chair_heights(out, edition):
        db = simulated("scan", tmp_path / out, {"scenes.points": 5000}, edition=edition)
        boxes, labels = db.scenes().column("boxes"), db.scenes().column("labels")
        return boxes[labels == db.class_names.index("chair"), 5].tolist()

    released = chair_heights("before", 1)
    design, argument = examples("Changing a design")
    written = dict(vars(seats))
    exec(design, written)
    monkeypatch.setattr(seats, "pouffe", written["pouffe"], raising=False)
    revised = eval(f"SECOND.revised({argument})", {"SECOND": second.SECOND, "seats": seats})
    monkeypatch.setattr(second, "SECOND", revised)

    assert max(chair_heights("second", 2)) < 0.55 < max(released)
    assert chair_heights("first", 1) == released


def test_a_sensor_with_a_setting_is_one_file_and_one_line(tmp_path, monkeypatch):
    file, line = examples("Adding a sensor with a setting")
    name, place = entry(line)
    (tmp_path / "overhead.py").write_text(file)
    monkeypatch.setattr(sensors, "__path__", [*sensors.__path__, str(tmp_path)])
    monkeypatch.setitem(SENSORS.places, name, place)

    out = tmp_path / "db"
    run("categories", "--family", "furniture", "--points", 100, "--out", out)
    options = f"--layout room --sensor {name} --height 2 --n 3 --val 1 --points 2000"
    run("scenes", *options.split(), "--out", out)
    run("verify", out, "--deep")
    run("preview", out, "--to", tmp_path / "scene.png")
    db = fractaldb_gen.open(out)
    assert db.settings.scenes.height == 2
    assert db.scenes()[0].viewpoints.tolist() == [[0, 0, 2]]
    del sys.modules[place.partition(":")[0]]


@pytest.mark.parametrize(
    "changes", [{}, {"scenes.recipe_only": False, "scenes.attributes": "ranges"}]
)
def test_an_attribute_is_a_row_and_a_maker(tmp_path, monkeypatch, changes):
    row, maker = examples("Adding an attribute")
    monkeypatch.setitem(attributes.ATTRIBUTES, *entry(row, attributes))
    monkeypatch.setitem(DepthSensor.makers, *entry(maker))

    db = simulated("depth", tmp_path, changes)
    run("verify", tmp_path, "--deep")
    assert ("ranges" in db.tables()[-1].columns) == bool(changes)
    scene = db.scenes()[0]
    errors = scene.attributes["ranges"] - np.linalg.norm(scene.points, axis=1)
    assert 0 < np.median(abs(errors)) < 0.05
