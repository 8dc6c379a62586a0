"""Random choices for plain Python code, such as the design of a chair or the plan of a room."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TypeVar

from fractaldb_gen.core.random import fractions

Option = TypeVar("Option")

_BLOCK = 128  # draws that are made at once


class Dice:
    """The draws of one key, one after another."""

    def __init__(self, key: int) -> None:
        blocks = (fractions(key, start, _BLOCK).tolist() for start in itertools.count(0, _BLOCK))
        self._fraction = itertools.chain.from_iterable(blocks).__next__

    def between(self, low: float, high: float) -> float:
        """A number in [low, high)."""
        fraction: float = self._fraction()
        return low + (high - low) * fraction

    def within(self, reach: float) -> float:
        """A number in [-reach, reach)."""
        fraction: float = self._fraction()
        return reach * (2 * fraction - 1)

    def count(self, least: int, most: int) -> int:
        """A whole number from `least` to `most`, both included."""
        return least + int((most - least + 1) * self._fraction())

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        fraction: float = self._fraction()
        return fraction < probability

    def choice(self, options: Sequence[Option]) -> Option:
        """Any of the options, each as likely as the others."""
        return options[int(len(options) * self._fraction())]

    def weighted(self, weights: Mapping[Option, int]) -> Option:
        """One of the keys, with a chance in proportion to its weight."""
        rest = self.count(1, sum(weights.values()))
        for option, weight in weights.items():
            rest -= weight
            if rest <= 0:
                return option
        raise AssertionError
