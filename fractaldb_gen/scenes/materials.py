"""What surfaces are made of, as far as a camera or a laser can tell. The figures are rough."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Integers
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.world import World

_UNKNOWN = "plastic"  # for a mesh that names no material, unless its scenery is one


class Material(NamedTuple):
    """Each thing that is made of it draws a colour and a reflectance of its own."""

    colours: tuple[int, ...]  # as 0xRRGGBB
    reflectance: tuple[float, float]  # its range for a laser, head on
    is_shared: bool = False  # all of it in a scene looks alike, as a room's walls do


class Finishes(NamedTuple):
    """How each face of a world looks."""

    of_faces: Integers  # (faces,): rows in the other two
    colours: Array  # (finishes, 3), from 0 to 255
    reflectances: Array


def finishes_of(world: World, materials: Mapping[str, Material], dice: Dice) -> Finishes:
    """Draw a finish for each material of each thing."""
    rows: dict[tuple[str, int], int] = {}
    by_part, face_counts = [], []
    for number, thing in enumerate(world.surface.things):
        scenery = world.scenery_of(thing)
        whole = (scenery if scenery in materials else _UNKNOWN, len(thing.mesh.faces))
        for name, face_count in thing.mesh.materials or [whole]:
            owner = -1 if materials[name].is_shared else number
            by_part.append(rows.setdefault((name, owner), len(rows)))
            face_counts.append(face_count)

    drawn = np.array([_finish(materials[name], dice) for name, _ in rows])
    return Finishes(np.repeat(by_part, face_counts), drawn[:, :3], drawn[:, 3])


def _finish(material: Material, dice: Dice) -> list[float]:
    """Red, green, blue and the reflectance."""
    brightness = dice.between(0.8, 1.0)
    channels = dice.choice(material.colours).to_bytes(3, "big")
    return [*(brightness * channel for channel in channels), dice.between(*material.reflectance)]
