"""Shapes that have real sizes keep them, and the settings are checked against those."""

import numpy as np
import pytest
import trimesh
from support import contents, refused, run

import fractaldb_gen


def imported(folder, **sizes):
    """A dataset with a class for each of these boxes, at its size in metres."""
    for name, size in sizes.items():
        (folder / "in" / name).mkdir(parents=True)
        trimesh.creation.box(size).export(folder / "in" / name / "a.off")
    run("import", "shapes", folder / "in", "--out", folder / "db", "--keep-size", "--points", 200)
    return folder / "db"


@pytest.mark.parametrize(
    "line", ["instances --overwrite", "build --overwrite --set instances.val=1 scenes.n=2"]
)
def test_instances_with_sizes_are_not_replaced_by_ones_without(tmp_path, line):
    db = imported(tmp_path, mug=(0.08, 0.1, 0.12), jar=(0.1, 0.1, 0.12))
    before = contents(db)
    (tmp_path / "c.yaml").write_text("instances: {}")
    config = ["--config", tmp_path / "c.yaml"] if line.startswith("build") else []
    assert "would lose their sizes" in refused(*line.split(), *config, "--out", db)
    assert contents(db) == before

    run("scenes", "--layout", "room", "--n", 2, "--val", 0, "--points", 500, "--out", db)
    np.testing.assert_allclose(fractaldb_gen.open(db).scenes()[0].boxes[:, 5], 0.12, rtol=1e-4)
