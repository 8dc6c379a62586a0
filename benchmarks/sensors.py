"""Simulated scans on one core, beside Open3D's RaycastingScene on the same triangles and rays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d
import trimesh

import fractaldb_gen
from benchmarks.harness import Row, Rows, limited, per_call, timed
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.formats.importers.shapes import import_shapes
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.station import Station
from fractaldb_gen.scenes.world import box_maps
from fractaldb_gen.settings.shape_import import ShapeImport
from fractaldb_gen.shapes.meshes import Mesh, Meshes
from fractaldb_gen.stages.scenes import SceneStage

_LIMITS = {"depth": 1.5e-3, "scan": 4e-3, "lidar": 8e-3, "tabletop": 1e-3}
_SCENES = 100
_PARTS = 50  # imported meshes of 20,000 triangles
_PART_SCENES = 5
_AGREEMENT = 1e-3  # metres
_MOST_DISAGREEMENT = 0.001  # Open3D also sees the backs of walls, through windows


class Shot(NamedTuple):
    """A world's geometry, and the rays of all its views."""

    meshes: Meshes
    maps: np.ndarray
    station: Station

    def cast(self) -> np.ndarray:
        """Each ray's range, by our caster."""
        rays, reach = self.station.rays, self.station.noise.far
        hits = [cast(self.meshes, self.maps, rays, pose, reach) for pose in self.station.poses()]
        return np.concatenate([view.ranges for view in hits])


class Open3dShot:
    """The same in Open3D's tensors, which are made before any timing."""

    def __init__(self, shot: Shot) -> None:
        one_sided = [Mesh(mesh.vertices, mesh.triangles) for mesh in shot.meshes.members]
        vertices, faces = Meshes.of(one_sided).joined(shot.maps)
        self.vertices = open3d.core.Tensor(vertices.astype(np.float32))
        self.faces = open3d.core.Tensor(faces.astype(np.uint32))
        directions = shot.station.rays.directions[:, : shot.station.rays.size].T
        views = [
            np.hstack(np.broadcast_arrays(pose[:, 3], directions @ pose[:, :3].T))
            for pose in shot.station.poses()
        ]
        self.rays = open3d.core.Tensor(np.concatenate(views).astype(np.float32))
        self.build_and_cast()

    def build_and_cast(self) -> np.ndarray:
        self.scene = open3d.t.geometry.RaycastingScene(nthreads=1)
        self.scene.add_triangles(self.vertices, self.faces)
        return self.cast()

    def cast(self) -> np.ndarray:
        """With the tree already built."""
        return self.scene.cast_rays(self.rays, nthreads=1)["t_hit"].numpy()


def rows(scratch: Path) -> Rows:
    for preset, limit in _LIMITS.items():
        sizes = {"scenes.n": _SCENES, "scenes.val": 0}
        fractaldb_gen.build(preset, set=sizes, out=scratch / preset)
        yield from _preset_rows(preset, fractaldb_gen.open(scratch / preset), limit)
    yield from _imported_rows(scratch)


def _preset_rows(preset: str, db: Dataset, limit: float) -> Rows:
    scenes = db.scenes()
    scenes[0]  # loads the kernels
    first = timed(lambda: [scenes.generate(_SCENES + i) for i in range(_SCENES)]) / _SCENES
    whole = per_call(scenes.__getitem__, _SCENES)
    with_all = per_call(lambda i: scenes.read(i, scenes.attributes), _SCENES)
    ours = _shots(db.stages["scenes"], _SCENES)
    theirs = [Open3dShot(shot) for shot in ours]
    casting = per_call(lambda i: ours[i].cast(), len(ours))
    their_casting = per_call(lambda i: theirs[i].cast(), len(ours))
    their_whole = per_call(lambda i: theirs[i].build_and_cast(), len(ours))

    yield limited(f"A whole `{preset}` scene from a recipe", whole, limit)
    yield Row("The same, among a process's first 100", first, whole, "later")
    yield Row("The same, with all its attributes", with_all, whole, "without")
    yield Row("The same, without", whole, their_casting, "Open3D's casting alone", target=1 / 3)
    yield Row("Our casting alone", casting, their_whole, "Open3D's tree and casting")
    yield _agreement(ours, theirs)


def _imported_rows(scratch: Path) -> Rows:
    """Of the paper's scenes, whose counts vary, those that have just `_PARTS` objects."""
    (scratch / "parts").mkdir()
    for number, size in enumerate(np.random.default_rng(0).uniform(0.3, 0.6, (_PARTS, 3))):
        ring = trimesh.creation.torus(1, 0.4, major_sections=100, minor_sections=100)
        ring.apply_scale(size / ring.extents).export(scratch / f"parts/{number}.stl")
    out = scratch / "imported"
    import_shapes(scratch / "parts", out, ShapeImport(keep_size=True))
    crowd = {"lambda": _PARTS, "max_objects": 2 * _PARTS, "room": 8, "gap": 0.05}
    scenes = {"n": 200, "val": 0, "sensor": "depth", "recipe_only": True} | crowd
    fractaldb_gen.build(config={"scenes": scenes}, out=out)

    stage = fractaldb_gen.open(out).stages["scenes"]
    instances, sensor = stage.sources["train"], stage.sensors["train"]
    worlds = {key: stage.layout.arrange(key, instances) for key in range(200)}
    keys = [key for key, world in worlds.items() if len(world.surface.rows) == _PARTS]
    ours = [_shot(stage, key) for key in keys[:_PART_SCENES]]
    theirs = [Open3dShot(shot) for shot in ours]

    def whole_scene(i: int) -> None:
        sensor.observe(keys[i], stage.layout.arrange(keys[i], instances), stage.blank())

    yield Row(
        f"A whole scene of {_PARTS} imported meshes of 20,000 triangles",
        per_call(whole_scene, len(ours)),
        per_call(lambda i: theirs[i].build_and_cast(), len(ours)),
        "Open3D's tree and casting",
        target=0.5,
    )
    yield _agreement(ours, theirs)


def _agreement(ours: list[Shot], theirs: list[Open3dShot]) -> Row:
    rays = disputed = 0
    for our_shot, their_shot in zip(ours, theirs, strict=True):
        far = our_shot.station.noise.far
        apart = abs(our_shot.cast().clip(max=far) - their_shot.cast().clip(max=far))
        rays += len(apart)
        disputed += np.count_nonzero(apart > _AGREEMENT)
    return Row(
        "Ranges over 1 mm from Open3D's", disputed, rays, "rays", _MOST_DISAGREEMENT, unit=""
    )


def _shots(stage: SceneStage, count: int) -> list[Shot]:
    return [shot for key in range(count) if (shot := _shot(stage, key))]


def _shot(stage: SceneStage, key: int) -> Shot | None:
    world = stage.layout.arrange(key, stage.sources["train"])
    station = world and stage.sensors["train"].station(Dice(-key), world)
    if not station:
        return None
    return Shot(world.surface.meshes, box_maps(station.framed(world.surface.boxes)), station)
