"""Small things that are picked up from tables, each in a pose that it rests in. In metres."""

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.assembly import Assembly, centred
from fractaldb_gen.shapes.forms import BOX, revolved
from fractaldb_gen.shapes.meshes import Mesh, Size
from fractaldb_gen.shapes.workplaces.family import WorkplaceFamily

_ROUND = circle(16, start=0.5)  # which lies on a face, and not on an edge
_SQUARISH = [(1, 0.6), (0.6, 1), (-0.6, 1), (-1, 0.6), (-1, -0.6), (-0.6, -1), (0.6, -1), (1, -0.6)]
_TIN = revolved(_ROUND, [(1, 0), (1, 1)])

# The ranges of the longest, the middle and the shortest side, with how often each is drawn
_CARTONS = {
    ((0.22, 0.34), (0.15, 0.24), (0.045, 0.1)): 4,  # cereal
    ((0.12, 0.23), (0.08, 0.16), (0.035, 0.08)): 5,  # tea, rice or biscuits
    ((0.18, 0.36), (0.13, 0.26), (0.09, 0.16)): 3,  # shoes, or a parcel
    ((0.15, 0.3), (0.11, 0.22), (0.018, 0.05)): 3,  # a book or a game
    ((0.18, 0.36), (0.045, 0.1), (0.035, 0.07)): 3,  # foil, spaghetti or milk
    ((0.08, 0.17), (0.08, 0.14), (0.07, 0.13)): 2,  # nearly a cube
    ((0.06, 0.13), (0.04, 0.08), (0.02, 0.05)): 2,  # pills or soap
}

# The ranges of the diameter and the height
_CANS = {
    ((0.052, 0.068), (0.09, 0.17)): 3,  # a drink
    ((0.065, 0.105), (0.08, 0.14)): 4,  # food
    ((0.07, 0.15), (0.03, 0.07)): 2,  # fish or sweets
    ((0.045, 0.09), (0.16, 0.3)): 3,  # crisps, or a spray
    ((0.1, 0.17), (0.11, 0.24)): 3,  # coffee or paint
}


def carton(parts: Assembly, dice: Dice) -> None:
    """On its largest face, on its side or on its end."""
    parts.material = "paper"
    long, middle, short = (dice.between(*sides) for sides in dice.weighted(_CARTONS))
    poses = {(middle, long, short): 4, (short, long, middle): 3, (short, middle, long): 3}
    depth, width, height = dice.weighted(poses)
    parts.add(BOX, centred(depth), centred(width), (0, height))


def can(parts: Assembly, dice: Dice) -> None:
    """A tin, a tube, a jar with a lid, or a tub that widens toward its top."""
    parts.material = dice.choice(("metal", "paper", "plastic"))
    diameter, height = (dice.between(*sides) for sides in dice.weighted(_CANS))
    style = dice.weighted({"tin": 7, "jar": 1, "tub": 2})
    form = _TIN
    if style == "jar":
        lid = dice.between(0.7, 0.9)
        form = revolved(_ROUND, [(1, 0), (1, 0.8), (lid, 0.87), (lid, 1)])
    elif style == "tub":
        form = revolved(_ROUND, [(dice.between(0.7, 0.9), 0), (1, 1)])
    can_lie = style != "tub" and height > diameter
    _add_round(parts, form, (diameter, diameter, height), can_lie and dice.chance(0.25))


def bottle(parts: Assembly, dice: Dice) -> None:
    """Round for drinks, or flat or square for soap, sauce and oil."""
    parts.material = "plastic"
    height = dice.between(0.12, 0.33)
    depth = width = min(max(height * dice.between(0.22, 0.42), 0.04), 0.11)
    outline = _ROUND
    if dice.chance(0.35):
        outline = dice.choice((_ROUND, _SQUARISH))
        depth, width = depth * dice.between(0.6, 1), width * dice.between(1, 1.4)
    shoulder = dice.between(0.5, 0.8)
    throat = shoulder + (0.95 - shoulder) * dice.between(0.3, 1)
    neck = dice.between(0.025, 0.036) / width
    bulge = (0.7 + 0.3 * neck, (shoulder + throat) / 2)
    form = revolved(outline, [(1, 0), (1, shoulder), bulge, (neck, throat), (neck, 1)])
    _add_round(parts, form, (depth, width, height), is_lying=dice.chance(0.2))


def bowl(parts: Assembly, dice: Dice) -> None:
    """A bowl, a dish or a beaker. It is hollow, and now and then upside down."""
    parts.material = dice.choice(("enamel", "plastic"))
    if dice.chance(0.3):
        diameter, height = dice.between(0.07, 0.1), dice.between(0.07, 0.13)
        foot = dice.between(0.65, 1)
    else:
        diameter = dice.between(0.11, 0.27)
        height, foot = diameter * dice.between(0.2, 0.55), dice.between(0.35, 0.7)
    belly = foot + (1 - foot) * dice.between(0.45, 0.8)
    wall = 0.008 / diameter
    outside = [(foot, 0.0), (belly, 0.45), (1.0, 1.0)]
    inside = [(1 - wall, 1.0), (belly - wall, 0.48), (foot - wall, 0.1)]
    profile = outside + inside
    if dice.chance(0.12):
        profile = [(scale, -z) for scale, z in reversed(profile)]
    parts.add(revolved(_ROUND, profile), centred(diameter), centred(diameter), (0, height))


def _add_round(parts: Assembly, form: Mesh, size: Size, is_lying: bool) -> None:
    """`size` is that of the thing when it stands."""
    depth, width, height = size
    if is_lying:
        half_axes = [(0.0, 0.0, depth / 2), (width / 2, 0.0, 0.0), (0.0, height / 2, 0.0)]
        parts.turned(form, (0.0, 0.0, 0.0), half_axes)
    else:
        parts.add(form, centred(depth), centred(width), (0, height))


class Goods(WorkplaceFamily):
    """What kitchens and shops are full of."""

    name = "goods"
    place = "table"
    kinds = ("carton", "can", "bottle", "bowl")
