"""What a sensor tells of its points besides their places. Each is made only when asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.materials import Finishes, finishes_of, reflectances_of
from fractaldb_gen.scenes.sensors.casting import Hits
from fractaldb_gen.scenes.sensors.returns import LOST
from fractaldb_gen.scenes.world import World
from fractaldb_gen.shapes.meshes import face_normals

_AMBIENT = 0.55  # of the light reaches every surface
_LIGHT = (0.36, 0.48, 0.8)  # the rest falls along this line, from both its ends
_AT_GRAZING = 0.3  # of a laser's return is left when it only grazes a surface
_HALF_RANGE = 60.0  # metres at which a return has half its strength, as sensors correct for range


class Exposure(NamedTuple):
    """One frame of all of a station's views, whose rays are numbered view by view."""

    hits: list[Hits]
    order: Array  # in which its rays were tried
    taken: int  # points

    def chosen(self) -> Integers:
        """The rays that gave the points."""
        things = np.concatenate([view.things for view in self.hits])
        returned: Integers = self.order[things.take(self.order) != LOST]
        return returned[: self.taken]


@dataclass
class Sighting:
    """The truth behind a scene's points. A flying one has that of the surface that its ray met."""

    key: int
    world: World
    maps: Array  # of the world's things, in the scene's frame
    edition: Edition
    exposures: Sequence[Exposure]
    columns: int  # in a view's grid of rays

    def of_points(self, of_rays: Callable[[Hits], Array]) -> Array:
        """Each point's value, given those of a view's rays."""
        values = [
            np.concatenate([of_rays(view) for view in exposure.hits]).take(chosen)
            for exposure, chosen in zip(self.exposures, self._chosen, strict=True)
        ]
        return np.concatenate(values)

    @cached_property
    def faces(self) -> Integers:
        """Each point's face, among all of the world's."""
        return self.of_points(Hits.faces)

    @cached_property
    def face_normals(self) -> Floats:
        return face_normals(*self.world.surface.meshes.joined(self.maps))

    @cached_property
    def finishes(self) -> Finishes:
        return finishes_of(self.world, self.edition.materials, Dice(self.key))

    @cached_property
    def _chosen(self) -> list[Integers]:
        return [exposure.chosen() for exposure in self.exposures]


Maker = Callable[[Sighting], Array]
"""It gives one attribute of every point."""


def normals(seen: Sighting) -> Array:
    """They face the sensor, as no ray meets the back of a face."""
    return seen.face_normals.take(seen.faces, axis=0)


def colours(seen: Sighting) -> Array:
    """The material's, shaded by the way that its face is turned. There are no shadows."""
    x, y, z = seen.face_normals.T.astype(np.float64)
    lit = abs(_LIGHT[0] * x + _LIGHT[1] * y + _LIGHT[2] * z)
    shade = _AMBIENT + (1 - _AMBIENT) * lit
    by_face = seen.finishes.colours.take(seen.finishes.of_faces, axis=0) * shade[:, None]
    levels: Array = np.rint(by_face).astype(np.uint8)
    return levels.take(seen.faces, axis=0)


def intensity(seen: Sighting) -> Array:
    """The material's reflectance, less at a slant and far away."""
    return weakened(seen, reflectances_of(seen.world, seen.edition.materials, seen.key))


def weakened(seen: Sighting, of_faces: Array) -> Array:
    """What each point's angle and range leave of its face's reflectance."""
    reflectance = of_faces.take(seen.faces)
    facing = seen.of_points(lambda hits: hits.facing).astype(np.float64)
    ranges = seen.of_points(lambda hits: hits.ranges).astype(np.float64)
    slant = _AT_GRAZING + (1 - _AT_GRAZING) * facing
    return np.minimum(reflectance * slant / (1 + ranges / _HALF_RANGE), 1.0)


def rings(seen: Sighting) -> Array:
    """The ray's row in its view, from the lowest up."""
    return seen.of_points(lambda hits: np.arange(len(hits.ranges)) // seen.columns)
