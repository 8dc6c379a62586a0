"""Settings that a family, a layout or a sensor owns."""

import json
import pickle
from typing import Annotated, Literal

import numpy as np
import pytest
from msgspec import Meta
from support import SMALL, python, refused, run

import fractaldb_gen
from fractaldb_gen.scenes.sensors.cameras import pinhole
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.scenes.sensors.simulated import SimulatedSensor
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.settings.owned import declared_settings
from fractaldb_gen.settings.parts import FAMILIES, LAYOUTS, SENSORS
from fractaldb_gen.settings.section import Section
from fractaldb_gen.shapes.solids import Solids

FEW = ["--sensor", "hovering", "--n", 2, "--val", 0, "--points", 900, "--recipe-only"]


class Lens(Section, frozen=True):
    fx: Annotated[float, Meta(gt=0, description="Focal length in pixels.")]
    width: int = 640


class HoveringSettings(Section, frozen=True):
    lens: Literal["wide"] | Lens = "wide"
    heights: tuple[float, ...] = (9.0,)


class Hovering(SimulatedSensor):
    own: HoveringSettings

    def station(self, dice, world):
        lens = Lens(fx=200) if self.own.lens == "wide" else self.own.lens
        across = 2 * np.degrees(np.arctan(lens.width / 2 / lens.fx))
        down = View(0.0, 0.0, dice.choice(self.own.heights), 0.0, pitch=np.pi / 2)
        rays = pinhole(across, across, 2 * self.settings.points)
        return Station(View(0.0, 0.0, 0.0, 0.0), [down], rays, Noise(0.1, 30.0, 0.001))


class FlatSettings(Section, frozen=True):
    height: float = 1.0


class Flat(Solids):
    own: FlatSettings

    def mesh(self, number, key):
        return super().mesh(number, key)._replace(size=(2.0, 2.0, self.own.height))


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    monkeypatch.setitem(SENSORS.places, "hovering", f"{__name__}:Hovering")
    monkeypatch.setitem(FAMILIES.places, "flat", f"{__name__}:Flat")


@pytest.fixture
def folder(tmp_path):
    fractaldb_gen.build(config={"categories": SMALL["categories"]}, out=tmp_path / "db")
    return tmp_path / "db"


@pytest.mark.parametrize("table", [FAMILIES, LAYOUTS, SENSORS], ids=lambda table: table.kind)
def test_a_table_lists_the_settings_that_its_parts_declare(table):
    assert table.listed == {name: declared_settings(table[name]) for name in table.listed}


def test_a_nested_setting_is_an_option_a_key_and_an_attribute(folder, tmp_path):
    run("scenes", *FEW, "--lens-fx", 640, "--out", folder)
    db = pickle.loads(pickle.dumps(fractaldb_gen.open(folder)))
    assert db.settings.scenes.lens == Lens(fx=640)
    x, _, z = db.scenes()[0].points.T
    assert (abs(x) / (9 - z)).max() == pytest.approx(0.5, abs=0.02)
    stored = json.loads((folder / "manifest.json").read_text())["settings"]["scenes"]
    assert (stored["lens"], "heights" in stored) == ({"fx": 640}, False)

    config = tmp_path / "config.yaml"
    config.write_text(
        "scenes: {sensor: hovering, n: 2, val: 0, points: 900, recipe_only: yes, lens: {fx: 64e1}}"
    )
    assert "Nothing to do" in run("build", "--config", config, "--out", folder).stderr
    change = ["--set", "scenes.lens.fx=500", "--out", folder]
    assert "{'fx': 640.0}, not {'fx': 500.0}" in refused("build", "--config", config, *change)
    rebuild = ["build", "--config", folder / "manifest.json", "--out", tmp_path / "again"]
    assert "digest matches" in run(*rebuild).stderr


def test_a_list_is_given_as_a_repeated_option_and_is_found_again(folder):
    line = ["scenes", *FEW, "--heights", 8, "--heights", "8.5", "--out", folder]
    run(*line)
    assert fractaldb_gen.open(folder).settings.scenes.heights == (8, 8.5)
    assert "Nothing to do" in run(*line).stderr


def test_a_family_owns_settings_too(tmp_path):
    run("categories", "--family", "flat", "--height", 0.5, "--n", 1, "--out", tmp_path)
    heights = fractaldb_gen.open(tmp_path).categories[0].points[:, 2]
    assert np.ptp(heights) == pytest.approx(0.5, abs=0.02)


def test_help_says_whose_each_option_is():
    text = " ".join(run("scenes", "--help").stdout.split())
    assert "--lens-fx X (hovering) Focal length in pixels. --lens-width N" in text
    assert "(depth, scan) The depth camera." in text


def test_help_imports_no_part():
    code = "from fractaldb_gen.cli import cli; import sys\n"
    code += "cli(['scenes', '--help'], standalone_mode=False); print('numba' in sys.modules)"
    assert python(code).endswith("False\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sensor hovering --lens-fx 0", "scenes.lens.fx must be a number, above 0"),
        ("--sensor hovering --lens-width 9", "scenes.lens.fx is missing"),
        ("--sensor hovering --lens long", "scenes.lens must be wide"),
        ("--sensor hovering --lens wide --lens-fx 5", "not both"),
        ("--lens-fx 5", "scenes.lens means nothing to the sensor ideal"),
    ],
)
def test_a_wrong_one_is_refused_by_its_key(tmp_path, options, message):
    assert message in refused("scenes", *options.split(), "--out", tmp_path / "db")


def test_a_manifest_loads_without_its_part(folder, monkeypatch):
    run("scenes", *FEW, "--lens-fx", 640, "--out", folder)
    stored = json.loads((folder / "manifest.json").read_text())["settings"]["scenes"]
    monkeypatch.delitem(SENSORS.places, "hovering")
    assert Scenes.from_stored(stored).stored() == stored


def test_the_released_names_hold_whichever_parts_are_chosen(presets):
    settings = presets["depth"].settings
    scenes, categories = settings.scenes, settings.categories
    assert (scenes.lambda_, scenes.room, scenes.camera, scenes.beams) == (15, 15, "any", "kitti")
    assert (scenes.stand_ins, scenes.views, scenes.background, scenes.gap) == (0.1, 10, 0, 0.25)
    assert (categories.sigma, categories.classes) == (0.15, "sunrgbd")
    assert not hasattr(scenes, "fog")

    listed = json.loads(run("info", presets["depth"].folder, "--json").stdout)["settings"]
    assert listed["scenes"].items() >= {"lambda": 15, "camera": "any", "sensor": "depth"}.items()
    assert listed["categories"].keys() == {
        "n",
        "sigma",
        "points",
        "shard_size",
        "family",
        "classes",
        "traffic_classes",
    }
