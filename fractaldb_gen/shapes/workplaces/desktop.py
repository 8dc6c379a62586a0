"""Tables, and the unlabelled things on them, which are unlike any goods. In metres."""

import math

import numpy as np

from fractaldb_gen.core.angles import circle, cos_sin
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred
from fractaldb_gen.shapes.forms import BOX, CYLINDER, DRUM, SHADE, ring_faces
from fractaldb_gen.shapes.meshes import normalised

_HEM = circle(10)
_FOLDS = (0.8, 0.5, 0.2)  # of the way from a cloth's middle to its hem


def bench(parts: Assembly, dice: Dice) -> None:
    """A table, a desk or a counter, whose top is the whole top of its box."""
    x, width = centred(dice.between(0.6, 1.1)), dice.between(0.8, 1.9)
    base = dice.weighted({"legs": 5, "panels": 2, "cupboards": 2})
    height = dice.between(0.85, 0.95) if base == "cupboards" else dice.between(0.6, 0.8)
    underside = height - dice.between(0.02, 0.06)
    parts.add(BOX, x, centred(width), (underside, height))
    if base == "legs":
        parts.legs(x, width - dice.between(0, 0.15), underside, dice.between(0.03, 0.07))
    elif base == "panels":
        parts.pair(BOX, x, (width / 2 - 0.03, width / 2), (0, underside))
    else:
        parts.add(BOX, (x[0], x[1] - 0.03), centred(width), (0, underside))


def round_table(parts: Assembly, dice: Dice) -> None:
    diameter, height = dice.between(0.7, 1.3), dice.between(0.5, 0.78)
    parts.add(DRUM, centred(diameter), centred(diameter), (height - 0.03, height))
    parts.add(CYLINDER, centred(0.08), centred(0.08), (0, height - 0.03))
    parts.add(SHADE, centred(diameter / 2), centred(diameter / 2), (0, 0.04))


def cloth(parts: Assembly, dice: Dice) -> None:
    """A crumpled towel or rag: rings of random folds, of which the hem lies on the table."""
    parts.material = "cloth"
    hem = np.array(_HEM) * [[dice.between(0.65, 1)] for _ in _HEM]
    vertices = [(x, y, 0.0) for x, y in hem]
    for scale in _FOLDS:
        vertices += [(scale * x, scale * y, dice.between(0.1, 1)) for x, y in hem]
    sheet = normalised(np.array(vertices), ring_faces(1 + len(_FOLDS), len(hem)))
    x, y = centred(dice.between(0.15, 0.3)), centred(dice.between(0.18, 0.4))
    parts.add(sheet, x, y, (0, dice.between(0.012, 0.045)))


def cable(parts: Assembly, dice: Dice) -> None:
    parts.material = "rubber"
    thickness = dice.between(0.004, 0.01)
    x = y = heading = 0.0
    bend = dice.within(0.7)
    for _ in range(dice.count(6, 12)):
        heading = math.remainder(heading + bend + dice.within(0.5), math.tau)
        cos, sin = cos_sin(heading)
        start = (x, y, 0.0)
        x, y = x + 0.05 * cos, y + 0.05 * sin
        parts.rod(start, (x, y, 0.0), thickness)


def papers(parts: Assembly, dice: Dice) -> None:
    """A few loose sheets."""
    parts.material = "paper"
    width = dice.between(0.15, 0.3)
    for layer in range(dice.count(1, 3)):
        x, y = centred(0.7 * width, dice.within(0.04)), centred(width, dice.within(0.04))
        parts.add(BOX, x, y, centred(0.001, 0.001 * layer))


def pen(parts: Assembly, dice: Dice) -> None:
    parts.material = "plastic"
    end = (0.0, dice.between(0.12, 0.19), 0.0)
    parts.rod((0.0, 0.0, 0.0), end, dice.between(0.007, 0.013), CYLINDER)


def keyboard(parts: Assembly, dice: Dice) -> None:
    parts.material = "plastic"
    width = dice.between(0.36, 0.46)
    parts.add(BOX, centred(0.14), centred(width), (0, 0.008))
    parts.add(BOX, centred(0.11), centred(width - 0.02), (0.008, dice.between(0.011, 0.016)))


def laptop(parts: Assembly, dice: Dice) -> None:
    """It is open, since a shut one is much like a flat carton."""
    parts.material = "metal"
    width = dice.between(0.28, 0.38)
    depth = 0.68 * width
    parts.add(BOX, (0, depth), centred(width), (0, 0.015))
    parts.add(BOX, (0, 0.007), centred(width), (0.015, depth), lean=-dice.between(0.02, 0.1))
