"""Shapes that have real sizes keep them, and the settings are checked against those."""

import numpy as np
import pytest
import trimesh
from support import contents, refused, run

import fractaldb_gen

SCENES = ["scenes", "--n", 1000, "--val", 0, "--points", 100, "--recipe-only"]


def imported(folder, **sizes):
    """A dataset with a class for each of these boxes, at its size in metres."""
    for name, size in sizes.items():
        (folder / "in" / name).mkdir(parents=True)
        trimesh.creation.box(size).export(folder / "in" / name / "a.off")
    run("import", "shapes", folder / "in", "--out", folder / "db", "--keep-size", "--points", 200)
    return folder / "db"


def test_instances_with_sizes_are_not_replaced_by_ones_without(tmp_path):
    db = imported(tmp_path, mug=(0.08, 0.1, 0.12), jar=(0.1, 0.1, 0.12))
    before = contents(db)
    assert "would lose their sizes" in refused("instances", "--overwrite", "--out", db)
    with pytest.raises(fractaldb_gen.UsageError, match="would lose their sizes"):
        fractaldb_gen.build(config={"instances": {}, "scenes": {}}, out=db, overwrite=True)
    assert contents(db) == before

    run("scenes", "--layout", "room", "--n", 2, "--val", 0, "--points", 500, "--out", db)
    np.testing.assert_allclose(fractaldb_gen.open(db).scenes()[0].boxes[:, 5], 0.12, rtol=1e-4)


def test_small_things_may_have_a_small_room(tmp_path):
    db = imported(tmp_path, mug=(0.08, 0.1, 0.12))
    run(*SCENES, "--room", 1.5, "--gap", 0.02, "--out", db)
    assert abs(fractaldb_gen.open(db).scenes().column("boxes")[..., :2]).max() <= 0.75


@pytest.mark.parametrize("shapes", ["imported", "traffic", "traffic,solids"])
def test_large_things_are_refused_a_room_that_would_thin_their_scenes(tmp_path, shapes):
    """A scene that does not fit is drawn again, which bends the Poisson distribution."""
    db = tmp_path / "db"
    if shapes == "imported":
        imported(tmp_path, van=(5, 2, 2), mug=(0.08, 0.1, 0.12))
    else:
        run("categories", "--family", shapes, "--n", 4, "--points", 200, "--out", db)
        run("instances", "--per-category", 50, "--recipe-only", "--out", db)
    before = contents(db)
    message = refused(*SCENES, "--room", 12, "--out", db)
    assert "too many for a room of 12 m" in message
    assert contents(db) == before

    def counts(room):
        run(*SCENES, "--room", room, "--overwrite", "--out", db)
        return fractaldb_gen.open(db).scenes().column("count")

    advised = float(message.split("--room ")[1].split()[0])
    assert advised < 30
    assert (counts(advised) != counts(100)).mean() < 0.005


def test_a_dry_run_checks_the_room_before_any_shape_is_made(tmp_path):
    line = ["build", "--preset", "paper", "--set", "categories.family=traffic", "--dry-run"]
    assert "too many for a room of 15 m" in refused(*line, "--out", tmp_path / "db")
