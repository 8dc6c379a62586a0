"""An imported mesh keeps its triangles, and the sensors see them."""

import numpy as np
import pytest
import trimesh
from cad import MUG, PALLET, imported
from support import run, write_files

import fractaldb_gen
from fractaldb_gen.formats.importers import shapes
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.rays import Rays
from fractaldb_gen.scenes.world import box_maps
from fractaldb_gen.shapes.forms import BOX
from fractaldb_gen.shapes.meshes import Meshes, face_normals

SLOPES = np.linspace(-0.01, 0.01, 101)
RAYS = Rays.of(*np.meshgrid(SLOPES, SLOPES))
CONE = trimesh.creation.cone(radius=1, height=4, sections=12)  # no sampled point is at its tip
FILES = {
    "cone/a.stl": CONE.export(file_type="stl"),
    "cone/b.npy": np.random.default_rng(0).uniform(-1, 1, (100, 3)),
}


@pytest.mark.parametrize("container", ["hdf5", "zarr"])
def test_a_mesh_keeps_its_triangles_in_the_frame_of_its_points(tmp_path, container):
    out = tmp_path / "db"
    options = ["--up", "y", "--points", 500, "--format", container]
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


def look(db):
    """From afar along y, at a shape that fills the view of a wall. Which rays meet it, and how."""
    mesh = db.stages["instances"].by_split["train"].mesh(0)
    meshes = Meshes.of([mesh, BOX])
    maps = box_maps(np.array([[0, 100, 0, 2, 0.2, 2, 0], [0, 110, 0, 9, 1, 9, 0]], float))
    hits = cast(meshes, maps, RAYS, np.eye(3, 4), np.inf)
    normals = face_normals(*meshes.joined(maps))[hits.faces()]
    facing = -(normals * RAYS.directions[:, : RAYS.size].T).sum(axis=1)
    np.testing.assert_allclose(facing, hits.facing, atol=1e-3)
    return (hits.things == 0).reshape(101, 101), hits.ranges


@pytest.mark.parametrize("subdivisions", [0, 3])
def test_a_pallets_fork_pockets_stay_open(tmp_path, monkeypatch, subdivisions):
    monkeypatch.setattr(shapes, "MOST_TRIANGLES", 1000)
    pallet = PALLET
    for _ in range(subdivisions):
        pallet = pallet.subdivide()
    db = imported(tmp_path, {"pallet": pallet})
    assert len(db.instances().mesh(0).triangles) <= 1000
    assert db.stages["instances"].by_split["train"].real_size(0) == pytest.approx([1.2, 0.8, 0.144])

    is_met, _ = look(db)
    assert not is_met[18:83, 11:44].any()
    assert not is_met[18:83, 57:90].any()
    assert is_met[1:-1, 46:55].all()
    assert is_met[87:-1, 1:-1].all()


def test_a_large_mesh_of_loose_faces_gets_no_holes(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "MOST_TRIANGLES", 1000)
    corners = trimesh.creation.icosphere(4, radius=200).triangles.reshape(-1, 3)
    corners = corners + np.random.default_rng(0).normal(0, 0.001, corners.shape)
    loose = trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)
    db = imported(tmp_path, {"ball": loose})
    assert len(db.instances().mesh(0).triangles) <= 1000
    is_met, _ = look(db)
    assert is_met[20:80, 20:80].all()


def test_a_mugs_handle_stays_open(tmp_path):
    is_met, _ = look(imported(tmp_path, {"mug": MUG}))
    assert is_met[50, 1:68].all()
    assert not is_met[50, 73:88].any()
    assert is_met[50, 93:99].all()


def test_the_winding_changes_nothing(tmp_path):
    faces = MUG.faces.copy()
    faces[::2] = faces[::2, ::-1]
    mixed = trimesh.Trimesh(MUG.vertices, faces, process=False)
    _, ranges = look(imported(tmp_path / "a", {"mug": MUG}))
    np.testing.assert_allclose(look(imported(tmp_path / "b", {"mug": mixed}))[1], ranges, 1e-5)


@pytest.mark.parametrize("face", [[0, 1, 2], [2, 1, 0]])
def test_an_open_surface_is_seen_from_either_side(tmp_path, face):
    sheet = trimesh.Trimesh([[0, 0, 0], [100, 0, 0], [0, 0, 100]], [face])
    is_met, _ = look(imported(tmp_path, {"sheet": sheet}))
    assert is_met.mean() == pytest.approx(0.5, abs=0.02)


def test_one_loose_file_is_a_class_in_both_splits(tmp_path):
    db = imported(tmp_path, {"pallet": PALLET, "mug": MUG})
    line = "scenes --layout room --sensor depth --n 2 --val 2 --points 3000"
    run(*line.split(), "--out", db.folder)
    db = fractaldb_gen.open(db.folder)
    assert db.class_names == ["mug", "pallet"]
    assert db.instances("val").column("category").tolist() == [0, 1]
    for scene in db.scenes("val"):
        toward_sensor = -(scene.points * scene.normals).sum(axis=1)
        assert (toward_sensor[scene.objects >= 0] > 0).all()
