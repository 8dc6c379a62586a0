"""Random choices for plain Python code, such as the design of a chair or the plan of a room."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import TypeVar

from numba.np.unsafe.ndarray import to_fixed_tuple

from fractaldb_gen.core.jit import kernel
from fractaldb_gen.core.random import draw, fractions, stream

Option = TypeVar("Option")

_BLOCK = 32  # draws that are made at once


class Dice:
    """The draws of one key, one after another."""

    def __init__(self, key: int) -> None:
        self._key = key
        blocks = map(_block, itertools.repeat(key), itertools.count(0, _BLOCK))
        self._fraction = itertools.chain.from_iterable(blocks).__next__
        self._turns: dict[str, int] = {}

    def of(self, rule: str) -> "Dice":
        """New dice for one turn of a rule, so that it may change and leave other rules' draws."""
        turn = self._turns[rule] = self._turns.get(rule, 0) + 1
        return Dice(draw(self._key ^ _rule_key(rule), turn))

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


@kernel
def _block(key: int, start: int) -> tuple[float, ...]:
    """A tuple leaves a kernel sooner than an array does."""
    block: tuple[float, ...] = to_fixed_tuple(fractions(key, start, _BLOCK), _BLOCK)
    return block


@functools.cache
def _rule_key(rule: str) -> int:
    return stream(0, "rule", rule)
