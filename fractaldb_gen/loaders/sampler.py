"""A sampler that decides each sample's index and its randomness, so that a run resumes exactly."""

import itertools
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from fractaldb_gen.core.random import draw, permuted, stream
from fractaldb_gen.loaders.arguments import whole_number


@dataclass(frozen=True)
class Draw:
    """An index together with the key that decides its augmentation. `data[draw]` takes it.

    It also serves as the integer that PyTorch's `Subset` and `ConcatDataset` expect.
    """

    item: int
    key: int
    position: int = field(default=0, compare=False)  # among the samples of a run

    def __index__(self) -> int:
        # A Subset passes on `indices[draw]`, a plain integer. The key waits for it here.
        _waiting.draws[self] = None
        return self.item

    def __lt__(self, other: int) -> bool:
        return self.item < other

    def __sub__(self, other: int) -> "Draw":
        return replace(self, item=self.item - other)


class _Waiting(threading.local):
    """The draws that were turned into integers, oldest first. None outlives its batch."""

    def __init__(self) -> None:
        self.draws: weakref.WeakKeyDictionary[Draw, None] = weakref.WeakKeyDictionary()


_waiting = _Waiting()


def sampled_key(index: object) -> int | None:
    """The key that a sampler gave this index, directly or through a `Subset`, if it gave one."""
    if isinstance(index, Draw):
        _waiting.draws.pop(index, None)
        return index.key
    oldest = next(iter(_waiting.draws), None)
    if oldest is None:
        return None
    del _waiting.draws[oldest]
    return oldest.key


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

    def __post_init__(self) -> None:
        whole_number("size", self.size, 1, 2**62)
        whole_number("start", self.start, 0, 2**62)
        if self.stop is not None:
            whole_number("stop", self.stop, 0)
        whole_number("world_size", self.world_size, 1)
        whole_number("rank", self.rank, 0, self.world_size - 1)

    def __iter__(self) -> Iterator[Draw]:
        for position in itertools.count(self.start + self.rank, self.world_size):
            if self.stop is not None and position >= self.stop:
                return
            yield self.at(position)

    def at(self, position: int) -> Draw:
        """The draw at a position among those of all ranks."""
        order_key, samples_key = self._keys
        epoch, place = divmod(position, self.size)
        item = permuted(draw(order_key, epoch), self.size, place)
        return Draw(item, draw(samples_key, position), position)

    @cached_property
    def _keys(self) -> tuple[int, int]:
        return stream(self.seed, "order"), stream(self.seed, "samples")

    def __len__(self) -> int:
        if self.stop is None:
            raise TypeError("a sampler without `stop` has no length")
        return len(range(self.start + self.rank, self.stop, self.world_size))
