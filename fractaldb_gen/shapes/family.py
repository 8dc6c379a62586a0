"""What a family of shapes provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults, Integers
from fractaldb_gen.core.columns import Columns
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.settings.dataset import Categories


@dataclass
class Family(ABC):
    """A kind of shape. Its candidates are numbered, and the first accepted ones are categories."""

    seed: int
    settings: Categories

    version: ClassVar[int] = 1
    """Datasets record it. It must rise if the same settings ever give other bits."""

    parameters: ClassVar[Columns] = {}
    """What is stored of a category, besides its points."""

    def check_settings(self) -> None:
        """Raise a UsageError if the settings cannot work. By default, all do."""
        return

    def warm_up(self) -> None:
        """Run the kernels of `accepted` once, so that forked workers inherit their code."""
        return

    def accepted(self, candidates: range) -> Integers:
        """The numbers of those candidates that are good shapes, in order. By default, all."""
        return np.arange(candidates.start, candidates.stop)

    @abstractmethod
    def make(self, keys: Integers, out: Arrays) -> None:
        """Fill a row of `out` for each random key: the `parameters`, and "points".

        A model's points lie in [-1, 1], with z up. Their order must be random, because instances
        and scenes take runs of them as samples.
        """

    def faults(self, arrays: Arrays, imported: bool) -> Faults:
        """Check stored categories against the family's own rules. By default, it has none."""
        yield from ()


def search_key(seed: int) -> int:
    """Candidate n of any family has draw n of this key as its own."""
    return stream(seed, "categories")


def candidate_keys(seed: int, numbers: Integers) -> Integers:
    """The random key of each of these candidates."""
    key = search_key(seed)
    return np.array([draw(key, number) for number in numbers.tolist()], np.int64)
