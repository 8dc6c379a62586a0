"""The ray caster against a plain one, and the surfaces that it is given for bare points."""

import numpy as np
import pytest

from fractaldb_gen.scenes.sensors.cameras import pinhole
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.station import Station, View
from fractaldb_gen.scenes.world import box_maps
from fractaldb_gen.shapes import forms
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.family import sample_model
from fractaldb_gen.shapes.meshes import Meshes
from fractaldb_gen.shapes.patches import surface_of

RAYS = pinhole(80, 60, 3000)


def pose_of(view):
    return Station(None, [view], None, None).poses()[0]


def plain_cast(triangles, origin, directions):
    """Möller and Trumbore's test of each ray against each outer face: range, row, cosine."""
    a, b, c = triangles.transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    toward = -directions @ normals.T
    with np.errstate(all="ignore"):
        u = directions @ np.cross(origin - a, c - a).T / -toward
        v = directions @ np.cross(b - a, origin - a).T / -toward
        ranges = ((origin - a) * normals).sum(axis=1) / toward
        ranges[~((toward > 0) & (u >= 0) & (v >= 0) & (u + v <= 1) & (ranges > 0))] = np.inf
    first = ranges.argmin(axis=1)
    cosines = toward[np.arange(len(first)), first] / np.linalg.norm(normals[first], axis=1)
    return ranges.min(axis=1), first, cosines


@pytest.mark.parametrize("seed", range(5))
def test_rays_meet_what_a_plain_caster_says(seed):
    """Things lie all around the sensor, so many reach from behind it into the view."""
    random = np.random.default_rng(seed)
    shapes = [forms.BOX, forms.BALL, forms.SHADE] * 8
    boxes = random.uniform([-3, -3, -2, 0.02, 0.02, 0.02, -3], [3, 3, 2, 5, 1, 1, 3], (24, 7))
    meshes, maps = Meshes.of(shapes), box_maps(boxes)
    pose = pose_of(View(*random.uniform(-0.5, 0.5, 6)))
    hits = cast(meshes, maps, RAYS, pose, np.inf)

    vertices, faces = meshes.joined(maps)
    directions = RAYS.directions[:, : RAYS.size].T @ pose[:, :3].T
    ranges, first, cosines = plain_cast(vertices[faces], pose[:, 3], directions)
    met = np.isfinite(ranges)
    assert met.mean() > 0.1
    np.testing.assert_allclose(hits.ranges, ranges, rtol=1e-3)
    np.testing.assert_allclose(hits.facing[met], cosines[met], atol=1e-3)
    assert (hits.things == np.searchsorted(meshes.face_starts, first, "right") - 1)[met].all()


def test_a_view_at_yaw_0_looks_along_y_and_a_pitch_lowers_it():
    right, ahead, up, origin = pose_of(View(1.0, 2.0, 3.0, 0.0, np.pi / 6)).T
    np.testing.assert_allclose([right, origin], [[1, 0, 0], [1, 2, 3]], atol=1e-12)
    np.testing.assert_allclose([ahead, up], [[0, 0.75**0.5, -0.5], [0, 0.5, 0.75**0.5]], atol=1e-12)


def seen_from_around(mesh):
    """The ranges of 120,000 rays at a mesh, from ten sides."""
    meshes, maps = Meshes.of([mesh]), box_maps(np.array([[0, 0, 0, 1, 1, 1, 0.0]]))
    rays = pinhole(40, 40, 12_000)
    views = [View(2.5 * np.sin(t), -2.5 * np.cos(t), 1.0, t, 0.38) for t in np.linspace(-3, 3, 10)]
    return np.concatenate([cast(meshes, maps, rays, pose_of(v), np.inf).ranges for v in views])


def covered(mesh, points=4000):
    model = np.empty((points, 3), np.float32)
    sample_model(mesh, 0, model)
    return surface_of(model)


@pytest.mark.parametrize("form", [forms.BOX, forms.DRUM, forms.superquadric(8, 8, sides=40)])
def test_a_surface_made_of_points_stops_the_rays_that_the_true_one_does(form):
    true, patched = seen_from_around(form), seen_from_around(covered(form))
    met = np.isfinite(true)
    assert (patched[met] > true[met] + 0.1).mean() < 1e-3
    assert np.median(abs(patched[met] - true[met])) < 0.02
    assert np.isfinite(patched).sum() < 1.15 * met.sum()


def test_the_space_between_a_tables_legs_stays_open():
    parts = Assembly()
    parts.add(forms.BOX, (0, 1), (-0.5, 0.5), (0.95, 1))
    parts.legs((0, 1), 1, 0.95, 0.08)
    true, patched = seen_from_around(parts.mesh()), seen_from_around(covered(parts.mesh()))
    assert np.isfinite(patched[np.isfinite(true)]).mean() > 0.98
    assert np.isfinite(patched[np.isinf(true)]).mean() < 0.08


@pytest.mark.parametrize("spread", [(1, 1, 0), (1, 0, 0)], ids=["flat", "a line"])
def test_a_thin_cloud_with_repeated_points_has_a_finite_surface(spread):
    cloud = np.random.default_rng(0).uniform(-1, 1, (8, 3)) * spread
    mesh = surface_of(np.tile(cloud, (2, 1)).astype(np.float32))
    assert abs(mesh.vertices).max() == pytest.approx(1)
    assert min(mesh.size) > 0
