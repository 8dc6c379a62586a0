"""The families that make meshes, alone and mixed with others."""

import numpy as np
import pytest
import trimesh
from support import refused, rows_of, run

import fractaldb_gen
from fractaldb_gen.editions.second import SECOND
from fractaldb_gen.formats.votenet_files import SUNRGBD_SIZES
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.parts import FAMILIES
from fractaldb_gen.shapes import forms
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.designs import designed
from fractaldb_gen.shapes.family import half_sides, sample_model
from fractaldb_gen.shapes.meshes import top_at

DESIGNS = SECOND.designs
KITTI_SIZES = {
    "Car": (3.9, 1.6, 1.56),
    "Pedestrian": (0.8, 0.6, 1.73),
    "Cyclist": (1.76, 0.6, 1.73),
}


def build(out, family, n, **instances):
    config = {
        "categories": {"family": family, "n": n, "points": 300, "sigma": 0.1},
        "instances": {"per_category": 3, "val": 1} | instances,
    }
    fractaldb_gen.build(config=config, out=out, shard_size=4)
    return fractaldb_gen.open(out)


def assert_closed_and_outward(mesh):
    """A sensor sees only the outside of a face, so each part must enclose a positive volume."""
    assert abs(mesh.vertices).max(axis=0) == pytest.approx(1)
    whole = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    assert whole.is_watertight
    assert whole.is_winding_consistent
    part_of_face = trimesh.graph.connected_component_labels(whole.face_adjacency, len(mesh.faces))
    assert (np.bincount(part_of_face, np.linalg.det(whole.triangles)) > 0).all()


@pytest.mark.parametrize("name", DESIGNS)
def test_designs_are_closed_and_all_differ(name):
    meshes = [designed(DESIGNS[name], key) for key in range(12)]
    assert len({mesh.size for mesh in meshes}) == 12
    for mesh in meshes:
        assert_closed_and_outward(mesh)


@pytest.mark.parametrize("name", ["solids", "harmonics"])
def test_instances_are_closed_and_more_like_their_own_category_than_others(name):
    family = FAMILIES[name](0, Categories())
    meshes = [[family.mesh(number, key) for key in range(4)] for number in range(12)]
    for mesh in (mesh for category in meshes for mesh in category):
        assert_closed_and_outward(mesh)
    sizes = np.log([[mesh.size for mesh in category] for category in meshes])
    assert 0.02 < sizes.std(axis=1).mean() < 0.8 * sizes.std(axis=0).mean()


@pytest.mark.parametrize(("name", "published"), (SUNRGBD_SIZES | KITTI_SIZES).items())
def test_sizes_are_near_the_published_means(name, published):
    """By the median, as a few walls of books are several times as long as the rest."""
    sizes = np.array([designed(DESIGNS[name], key).size for key in range(200)])
    np.testing.assert_allclose(np.median(sizes, axis=0), published, rtol=0.25)


@pytest.mark.parametrize("name", ["chair", "sofa", "bed", "toilet"])
def test_the_high_end_is_at_the_back(name):
    vertices = np.concatenate([designed(DESIGNS[name], key).vertices for key in range(30)])
    assert np.median(vertices[vertices[:, 2] > 0.9, 0]) < -0.4


def test_a_surface_is_sampled_by_area():
    parts = Assembly()
    parts.add(forms.BOX, (5, 9), (0, 2), (1, 0))
    points = np.empty((8000, 3), np.float32)
    sample_model(parts.mesh(), 0, points)
    assert half_sides(parts.mesh()) == (1, 0.5, 0.25)
    on_faces = np.isclose(abs(points), [1, 0.5, 0.25])
    assert on_faces.any(axis=1).all()
    assert on_faces.mean(axis=0) == pytest.approx(np.array([2, 4, 8]) / 14, abs=0.02)
    assert points.mean(axis=0) == pytest.approx(0, abs=0.02)


def test_the_top_is_the_highest_surface_over_a_place():
    parts = Assembly()
    parts.add(forms.BOX, (-1, 1), (-1, 0), (-1, 0))
    parts.add(forms.BOX, (-1, 0), (-1, 1), (0.5, 1))
    vertices, faces, *_ = parts.mesh()
    tops = [top_at(vertices, faces, x, y) for x, y in [(0.5, -0.5), (-0.5, -0.5), (0.5, 0.5)]]
    assert tops == [0, 1, -np.inf]


def test_named_classes_come_first_and_the_others_take_turns(tmp_path):
    mixed = build(tmp_path / "mixed", "ifs,traffic,solids", 10)
    run("verify", tmp_path / "mixed", "--deep")
    assert mixed.class_names[2:5] == ["Cyclist", "000003", "000004"]
    for family, labels in {"ifs": [3, 5, 7, 9], "solids": [4, 6, 8], "traffic": [0, 1, 2]}.items():
        alone = build(tmp_path / family, family, len(labels))
        for label, category in zip(labels, alone.categories, strict=True):
            assert (mixed.categories[label].points == category.points).all()
    assert mixed.categories.column("score").nonzero()[0].tolist() == [3, 5, 7, 9]


def test_only_fractals_are_mixed_with_noise(tmp_path):
    stored = build(tmp_path / "stored", "solids,ifs", 4)
    recipe = build(tmp_path / "recipe", "solids,ifs", 4, recipe_only=True)
    for instance, made in zip(stored.instances(), recipe.instances(), strict=True):
        assert (instance.points == made.points).all()
        of_model = rows_of(instance.points) & rows_of(stored.categories[instance.category].points)
        if instance.category % 2:
            assert instance.noise_category >= 0
            assert len(of_model) == 240
        else:
            assert (instance.noise_category, len(of_model)) == (-1, 0)


@pytest.mark.parametrize(
    ("options", "count", "first"),
    [("", 20, "bed"), ("--classes sunrgbd", 10, "bed"), ("--classes scannet", 18, "cabinet")],
)
def test_furniture_has_as_many_categories_as_classes(tmp_path, options, count, first):
    run("categories", "--family", "furniture", *options.split(), "--out", tmp_path)
    db = fractaldb_gen.open(tmp_path)
    assert (len(db.categories), len(db.class_names), db.class_names[0]) == (count, count, first)


@pytest.mark.parametrize("typed", ["Traffic, solids", " traffic solids,", ["Traffic", "solids"]])
def test_a_list_of_families_as_people_type_it(tmp_path, typed):
    assert (
        build(tmp_path / "a", typed, 5).digest == build(tmp_path / "b", "traffic,solids", 5).digest
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--family solids,solids", "twice"),
        ("--family solids,blobs", "no family 'blobs'"),
        ("--family ,", "no family"),
        ("--family furniture,solids --n 20", "no category is left for solids"),
        ("--family solids --classes scannet", "Leave it out, or choose furniture"),
    ],
)
def test_families_that_cannot_be_meant_are_refused(tmp_path, options, message):
    assert message in refused("categories", *options.split(), "--out", tmp_path / "db")
    assert not (tmp_path / "db").exists()
