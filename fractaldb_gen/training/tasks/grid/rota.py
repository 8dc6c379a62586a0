"""Which scene each crop of a run is cut from.

A scene takes longer to make than a crop, so each gives several. But crops of one scene teach much
the same, and a network learns more from them if they come many steps apart. So some scenes are
kept at hand, and give a crop each in turn.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

from fractaldb_gen.loaders import Draw, ResumableSampler

Made = TypeVar("Made")

_MOST_SEATS = 256
_MOST_POINTS = 8_000_000  # in all seats
_LARGE_BATCH = 16  # samples
_MOST_TURNS = 16
_LEAST_SCENES = 16  # in a large batch


def seats_for(batch_size: int, points: int) -> int:
    """For scenes of up to so many points.

    A large batch has many scenes anyway, and is made by workers that cannot share their seats.
    """
    if batch_size >= _LARGE_BATCH:
        return 1
    return min(_MOST_SEATS, 1 + _MOST_POINTS // max(1, points))


def turns_for(batch_size: int, crops: int) -> int:
    """Of a generated scene, for samples of so many crops. A large batch uses up its own scenes."""
    if batch_size >= _LARGE_BATCH:
        return min(_MOST_TURNS, batch_size * crops // _LEAST_SCENES)
    return _MOST_TURNS


class Rota(Generic[Made]):
    """It keeps a scene in each of its `seats`, until that has had so many `turns`.

    The scene of a crop follows from the crop's number alone, so a run resumes exactly.
    """

    def __init__(
        self, order: ResumableSampler, make: Callable[[Draw], Made], seats: int, turns: int
    ) -> None:
        self._order = order
        self._make = make
        self._seats = seats
        self._turns = turns
        self._seated: dict[int, tuple[int, Made]] = {}  # with its position in the order

    def __getitem__(self, crop: int) -> Made:
        lap, seat = divmod(crop, self._seats)
        head_start = seat % self._turns  # so that the scenes do not all leave at once
        position = (lap + head_start) // self._turns * self._seats + seat
        if seat not in self._seated or self._seated[seat][0] != position:
            self._seated[seat] = position, self._make(self._order.at(position))
        return self._seated[seat][1]
