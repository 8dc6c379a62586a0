"""Simulated scans on one core, beside Open3D's RaycastingScene on the same triangles and rays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d

import fractaldb_gen
from benchmarks.harness import Row, Rows, limited, per_call, timed
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.scenes.sensors.casting import cast
from fractaldb_gen.scenes.sensors.station import Station
from fractaldb_gen.scenes.world import box_maps
from fractaldb_gen.shapes.meshes import Meshes
from fractaldb_gen.stages.scenes import SceneStage

_LIMITS = {"depth": 1.5e-3, "scan": 4e-3, "lidar": 8e-3}
_SCENES = 100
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
        vertices, faces = shot.meshes.joined(shot.maps)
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


def _preset_rows(preset: str, db: Dataset, limit: float) -> Rows:
    scenes = db.scenes()
    scenes[0]  # loads the kernels
    first = timed(lambda: [scenes.generate(_SCENES + i) for i in range(_SCENES)]) / _SCENES
    whole = per_call(scenes.__getitem__, _SCENES)
    with_all = per_call(lambda i: scenes.read(i, scenes.attributes), _SCENES)
    ours = _shots(db.stages["scenes"])
    theirs = [Open3dShot(shot) for shot in ours]
    casting = per_call(lambda i: ours[i].cast(), len(ours))
    their_casting = per_call(lambda i: theirs[i].cast(), len(ours))
    their_whole = per_call(lambda i: theirs[i].build_and_cast(), len(ours))

    yield limited(f"A whole `{preset}` scene from a recipe", whole, limit)
    yield Row("The same, among a process's first 100", first, whole, "later")
    yield Row("The same, with all its attributes", with_all, whole, "without")
    yield Row("The same, without", whole, their_casting, "Open3D's casting alone", target=0.5)
    yield Row("Our casting alone", casting, their_whole, "Open3D's tree and casting")

    rays = disputed = 0
    for our_shot, their_shot in zip(ours, theirs, strict=True):
        far = our_shot.station.noise.far
        apart = abs(our_shot.cast().clip(max=far) - their_shot.cast().clip(max=far))
        rays += len(apart)
        disputed += np.count_nonzero(apart > _AGREEMENT)
    yield Row("Ranges over 1 mm from Open3D's", disputed, rays, "rays", _MOST_DISAGREEMENT, unit="")


def _shots(stage: SceneStage) -> list[Shot]:
    shots = []
    for key in range(_SCENES):
        world = stage.layout.arrange(key, stage.instances.by_split["train"])
        if world and (station := stage.sensors["train"].station(Dice(-key), world)):
            maps = box_maps(station.framed(world.surface.boxes))
            shots.append(Shot(world.surface.meshes, maps, station))
    return shots
