"""Do as the examples of docs/architecture.md say, and see that they have their effect."""

import re

import numpy as np
import pytest
from support import ROOT, run, simulated

from fractaldb_gen.core import attributes
from fractaldb_gen.editions import second
from fractaldb_gen.scenes.sensors.depth import DepthSensor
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
