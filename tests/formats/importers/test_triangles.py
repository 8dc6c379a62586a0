"""`import shapes --keep-triangles`."""

import numpy as np
import pytest
import trimesh
from support import refused, run, write_files

import fractaldb_gen
from fractaldb_gen.formats.importers import shapes

CONE = trimesh.creation.cone(radius=1, height=4, sections=12)  # no sampled point is at its tip
FILES = {
    "cone/a.stl": CONE.export(file_type="stl"),
    "cone/b.npy": np.random.default_rng(0).uniform(-1, 1, (100, 3)),
}


@pytest.mark.parametrize("container", ["hdf5", "zarr"])
def test_a_mesh_keeps_its_triangles_in_the_frame_of_its_points(tmp_path, container):
    out = tmp_path / "db"
    options = ["--keep-triangles", "--up", "y", "--points", 500, "--format", container]
    run("import", "shapes", write_files(tmp_path / "in", FILES), "--out", out, *options)
    run("scenes", "--n", 2, "--val", 0, "--points", 1000, "--out", out)
    assert "OK" in run("verify", out, "--deep").stdout

    db = fractaldb_gen.open(out)
    vertices, triangles = db.instances().mesh(0)
    assert (len(vertices), db.manifest.format_version) == (len(CONE.vertices), 3)
    x, y, z = np.moveaxis(CONE.triangles, 2, 0)
    np.testing.assert_allclose(vertices[triangles], np.stack([x, 2 - z, y], 2) / 2, atol=1e-6)
    x, y, z = db.instances()[0].points.T
    assert (np.hypot(x, z) <= (y + 1) / 4 + 1e-5).all()
    assert db.instances().mesh(1) is None
    assert sum(path.stat().st_size for path in (out / "instances").rglob("*")) < 500_000


def test_too_many_triangles_are_refused_only_if_they_are_to_be_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "MOST_TRIANGLES", 10)
    line = ["import", "shapes", write_files(tmp_path / "in", FILES), "--out", tmp_path / "db"]
    assert "a.stl has 24 triangles" in refused(*line, "--keep-triangles")
    run(*line)
    assert fractaldb_gen.open(tmp_path / "db").instances().mesh(0) is None
