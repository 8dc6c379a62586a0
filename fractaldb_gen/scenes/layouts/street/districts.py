"""The kinds of place that a street runs through. Of a tuple, each entry is as likely as another."""

from typing import NamedTuple

from fractaldb_gen.shapes.assembly import Range


class District(NamedTuple):
    """The habits of one kind of place."""

    lanes: tuple[int, ...]  # each way
    parking: tuple[str, ...]  # at a kerb
    plots: tuple[str, ...]  # behind the pavements
    headway: Range  # the most between moving vehicles
    people: int  # the most groups on a pavement
    median: float = 0.0  # the chance of a strip between the two ways
    junction: float = 0.5  # the chance of one
    lorries: float = 0.08  # their share of the traffic, with buses
    is_rural: bool = False  # with verges, ditches and banks, and no kerbs


_CITY = District(
    lanes=(1, 1, 1, 2),
    parking=("none", "along", "along", "along", "on kerb", "angled"),
    plots=("block",) * 8 + ("house", "car park", "green"),
    headway=(25, 110),
    people=6,
)
_SUBURB = District(
    lanes=(1,),
    parking=("none", "none", "along", "along", "on kerb", "on kerb", "angled"),
    plots=("house",) * 7 + ("green", "green", "block", "car park"),
    headway=(60, 200),
    people=3,
    lorries=0.04,
)
_AVENUE = District(
    lanes=(2, 2, 3),
    parking=("none", "none", "along"),
    plots=("block", "block", "car park", "green", "green", "yard", "house"),
    headway=(30, 120),
    people=4,
    median=0.6,
    junction=0.65,
    lorries=0.12,
)
_CAR_PARK = District(
    lanes=(1,),
    parking=("angled",),
    plots=("car park", "car park", "yard", "green", "block"),
    headway=(100, 250),
    people=3,
)
_COUNTRY = District(
    lanes=(1,),
    parking=("none",) * 7 + ("on kerb",),
    plots=("field", "field", "green", "green", "green", "house", "yard"),
    headway=(30, 110),
    people=1,
    junction=0.25,
    is_rural=True,
)
_MOTORWAY = District(
    lanes=(2, 2, 3),
    parking=("none",),
    plots=("field", "green", "green"),
    headway=(30, 100),
    people=0,
    median=1.0,
    junction=0.0,
    lorries=0.18,
    is_rural=True,
)

DISTRICTS = {_CITY: 6, _SUBURB: 6, _AVENUE: 3, _COUNTRY: 3, _CAR_PARK: 1, _MOTORWAY: 1}
"""With how often each is drawn."""
