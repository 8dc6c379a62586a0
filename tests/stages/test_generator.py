"""A dataset records what made it, and a program that would make other points refuses it."""

import json
import shutil

import pytest
from support import RECIPE, contents, refused, run, simulated, small

import fractaldb_gen
from fractaldb_gen import FractalError
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.scenes.layouts.paper import PaperLayout
from fractaldb_gen.scenes.layouts.room import homes
from fractaldb_gen.scenes.sensors import ideal
from fractaldb_gen.shapes import clutter, patches
from fractaldb_gen.shapes.furniture.family import Furniture
from fractaldb_gen.shapes.ifs.family import Ifs
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.traffic import Traffic
from fractaldb_gen.stages import instances


@pytest.fixture
def recipe(stores, tmp_path):
    return shutil.copytree(stores / "recipe", tmp_path / "recipe")


def test_the_method_and_probes_are_recorded_outside_the_digest(recipe):
    manifest = fractaldb_gen.open(recipe).manifest
    record = manifest.stages["scenes"]
    assert record.method == {"layout paper": 1, "sensor ideal": 1, "method FractalNoiseMix": 1}
    assert [len(set(hashes)) for hashes in record.probes.values()] == [3, 3]
    record.method = record.probes = {}
    assert manifest.stage_digest("scenes") == record.digest


def test_the_default_family_layout_and_sensor_are_in_no_file(stores, tmp_path):
    named = {"categories.family": "ifs", "scenes.layout": "paper", "scenes.sensor": "ideal"}
    small(tmp_path, RECIPE | named)
    assert contents(tmp_path) == contents(stores / "recipe")
    settings = json.loads((tmp_path / "manifest.json").read_text())["settings"]
    assert not {"family", "layout", "sensor"} & {*settings["categories"], *settings["scenes"]}


@pytest.mark.parametrize(
    ("owner", "attribute", "part"),
    [
        (ideal.IdealSensor, "version", "sensor ideal"),
        (PaperLayout, "version", "layout paper"),
        (instances, "VERSION", "method FractalNoiseMix"),
    ],
)
def test_another_version_of_a_part_is_refused_by_name(recipe, monkeypatch, owner, attribute, part):
    monkeypatch.setattr(owner, attribute, 2)
    message = f"version 1 of the {part}"
    with pytest.raises(FractalError, match=message):
        fractaldb_gen.open(recipe).scenes()[5]
    assert message in run("verify", recipe, status=1).stdout


@pytest.mark.parametrize(
    ("preset", "family", "owner", "attribute", "part"),
    [
        ("depth", "solids", Furniture, "version", "family furniture"),
        ("depth", "solids", Traffic, "version", "family traffic"),
        ("depth", "solids", clutter, "VERSION", "set of clutter"),
        ("lidar", "solids", Traffic, "version", "family traffic"),
        ("lidar", "solids", clutter, "VERSION", "set of clutter"),
        ("depth", "ifs", patches, "VERSION", "method of surfaces"),
        ("depth", "ifs", instances, "VERSION", "method FractalNoiseMix"),
    ],
)
def test_scenes_record_the_parts_that_their_settings_do_not_name(
    tmp_path, monkeypatch, preset, family, owner, attribute, part
):
    changes = {"categories.family": family, "categories.classes": "all", "categories.n": 2}
    changes |= {"instances.recipe_only": False, "scenes.points": 1000}
    db = simulated(preset, tmp_path / "db", changes)
    assert db.manifest.stages["scenes"].method[part] == 1

    monkeypatch.setattr(owner, attribute, 2)
    message = f"version 1 of the {part}"
    with pytest.raises(FractalError, match=message):
        fractaldb_gen.open(tmp_path / "db").scenes()[5]
    rebuild = ["build", "--config", tmp_path / "db/manifest.json", "--out", tmp_path / "again"]
    assert message in refused(*rebuild, status=1)


def test_stored_points_outlive_their_method_and_are_not_mixed_with_another(copy, monkeypatch):
    monkeypatch.setattr(Ifs, "version", 2)
    monkeypatch.setattr(ideal.IdealSensor, "version", 2)
    scenes = fractaldb_gen.open(copy).scenes()
    assert scenes[0].points.any()
    run("verify", copy)

    assert "family ifs" in run("verify", copy, "--deep", status=1).stdout
    with pytest.raises(FractalError, match="sensor ideal"):
        scenes.generate(100)
    lost = max(copy.glob("scenes/**/*0*"), key=lambda path: path.stat().st_size)
    lost.unlink()
    assert "sensor ideal" in refused("verify", copy, "--repair", status=1)
    assert not lost.exists()


def test_a_changed_kernel_is_caught_by_the_probes(recipe, monkeypatch, tmp_path):
    monkeypatch.setattr(ideal, "_OBJECTS", 7)
    with pytest.raises(FractalError, match=r"recipe of scenes .* probe items differ"):
        fractaldb_gen.open(recipe).scenes()[11]

    before = contents(recipe)
    assert "probe items differ" in run("verify", recipe, "--repair", status=1).stdout
    assert contents(recipe) == before
    rebuild = ["build", "--config", recipe / "manifest.json", "--out", tmp_path / "again"]
    assert "gives other points here" in refused(*rebuild, status=1)


def test_no_scenes_are_built_on_a_recipe_whose_instances_have_changed(recipe, monkeypatch):
    points = InstanceSource.points
    monkeypatch.setattr(InstanceSource, "points", lambda *arguments: -points(*arguments))
    message = refused("scenes", "--n", 2, "--overwrite", "--out", recipe, status=1)
    assert "recipe of instances" in message


@pytest.mark.parametrize("stage", ["instances", "scenes"])
def test_a_recipe_is_repaired_when_the_shard_of_its_probe_items_is_lost(recipe, stage):
    whole = contents(recipe)
    (recipe / stage / "train/00000.h5").unlink()
    run("verify", recipe, "--repair")
    assert contents(recipe) == whole


@pytest.mark.parametrize("sensor", ["depth", "ideal"])
def test_a_change_that_the_probes_miss_never_gives_new_points_under_old_boxes(
    tmp_path, monkeypatch, sensor
):
    changes = {"scenes.n": 120, "scenes.points": 1000, "scenes.sensor": sensor}
    before = list(simulated("depth", tmp_path, changes).scenes())
    changed = set()

    def kitchen_with_another_draw(room):
        changed.add(row)
        room.dice.chance(0.5)
        homes.kitchen(room)

    kitchen = SECOND.rooms["kitchen"]._replace(furnish=kitchen_with_another_draw)
    monkeypatch.setitem(SECOND.rooms, "kitchen", kitchen)
    scenes = fractaldb_gen.open(tmp_path).scenes()
    refusals = {}
    for row, old in enumerate(before):
        try:
            assert (scenes[row].points == old.points).all()
        except FractalError as error:
            refusals[row] = str(error)
    assert refusals
    assert refusals.keys() <= changed  # a rule has its own dice, so some kitchens stay the same
    assert all(f"train scene {row} has other boxes" in refusals[row] for row in refusals)
