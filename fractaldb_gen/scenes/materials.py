"""What surfaces are made of, as far as a camera or a laser can tell. The figures are rough."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, uniform
from fractaldb_gen.scenes.world import Thing, World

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
        for name, face_count in _runs_of(thing, world, materials):
            owner = -1 if materials[name].is_shared else number
            by_part.append(rows.setdefault((name, owner), len(rows)))
            face_counts.append(face_count)

    drawn = np.array([_finish(materials[name], dice) for name, _ in rows])
    return Finishes(np.repeat(by_part, face_counts), drawn[:, :3], drawn[:, 3])


def reflectances_of(world: World, materials: Mapping[str, Material], key: int) -> Floats:
    """Of each face for a laser, drawn for each material of each thing. Every sweep needs them."""
    surface = world.surface
    parts = [run for thing in surface.things for run in _runs_of(thing, world, materials)]
    rows = {name: row for row, name in enumerate(materials)}
    return _draw_reflectances(
        key,
        np.array([(*one.reflectance, one.is_shared) for one in materials.values()]),
        np.array([rows[name] for name, _ in parts]),
        np.array([face_count for _, face_count in parts]),
        surface.meshes.face_starts,
    )


@kernel
def _draw_reflectances(
    key: int, table: Array, part_rows: Integers, part_faces: Integers, face_starts: Integers
) -> Floats:
    """A row of the `table` is a material's least and most, and whether it is shared."""
    of_faces = np.empty(face_starts[-1], np.float32)
    face = thing = 0
    for part in range(len(part_rows)):
        while thing < len(face_starts) - 1 and face_starts[thing + 1] <= face:
            thing += 1
        row = part_rows[part]
        owner = -1 if table[row, 2] else thing
        reflectance = uniform(draw(key, owner), row, table[row, 0], table[row, 1])
        of_faces[face : face + part_faces[part]] = reflectance
        face += part_faces[part]
    return of_faces


def _runs_of(
    thing: Thing, world: World, materials: Mapping[str, Material]
) -> list[tuple[str, int]]:
    """The materials of a thing's faces in order, each with its count of faces."""
    if thing.mesh.materials:
        return thing.mesh.materials.runs
    scenery = world.scenery_of(thing)
    return [(scenery if scenery in materials else _UNKNOWN, len(thing.mesh.faces))]


def _finish(material: Material, dice: Dice) -> list[float]:
    """Red, green, blue and the reflectance."""
    brightness = dice.between(0.8, 1.0)
    channels = dice.choice(material.colours).to_bytes(3, "big")
    return [*(brightness * channel for channel in channels), dice.between(*material.reflectance)]
