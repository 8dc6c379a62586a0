"""Where a sample's randomness comes from. A sample is a pure function of its index and its key."""

import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.random import draw, permuted, stream


class Draw(NamedTuple):
    """An index together with the key that decides its augmentation. `data[draw]` takes it."""

    item: int
    key: int


def current_rank() -> int:
    distributed = getattr(sys.modules.get("torch"), "distributed", None)
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    return int(os.environ.get("RANK") or os.environ.get("SLURM_PROCID") or 0)


def fresh_key(rank: int, index: int) -> int:
    """A key from the global generator, which a DataLoader seeds anew for each worker and epoch.

    The rank is mixed in because all ranks are often given one seed.
    """
    torch = sys.modules.get("torch")
    word = torch.randint(2**62, (), device="cpu") if torch else np.random.randint(2**62)
    return draw(draw(int(word), rank), index)


@dataclass(frozen=True)
class ResumableSampler:
    """A DataLoader's sampler whose every sample depends on its position in the run alone.

    It goes through shuffled epochs of `size` items. `start` and `stop` count the samples of all
    ranks together, so a run resumes exactly, even with other numbers of workers or ranks.
    """

    size: int
    seed: int = 0
    start: int = 0
    stop: int | None = None
    rank: int = 0
    world_size: int = 1

    def __iter__(self) -> Iterator[Draw]:
        order, keys = stream(self.seed, "order"), stream(self.seed, "samples")
        for position in itertools.count(self.start + self.rank, self.world_size):
            if self.stop is not None and position >= self.stop:
                return
            epoch, place = divmod(position, self.size)
            yield Draw(permuted(draw(order, epoch), self.size, place), draw(keys, position))

    def __len__(self) -> int:
        if self.stop is None:
            raise TypeError("a sampler without `stop` has no length")
        return len(range(self.start + self.rank, self.stop, self.world_size))
