"""Keys for samples that are asked for by index alone. A sample depends on its index and its key.

A key comes from the global generator that the program seeded, PyTorch's or NumPy's, so that a seed
repeats a run. It is mixed with whatever tells apart processes whose generators are alike.

That is PyTorch's generator in a DataLoader's worker or after `torch.manual_seed`, and NumPy's after
`np.random.seed` alone. In any other fork the key is mixed with the fork's number, until the fork
seeds the generator again. A PyTorch seed of 2^40 or more looks like PyTorch's own, so NumPy's
generator is used if that is seeded too.
"""

import functools
import os
import sys
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from fractaldb_gen.core.random import draw

_WORDS = 2**62

_LARGEST_CHOSEN_SEED = 2**40
"""PyTorch seeds itself with 64 random bits, so a seed below this one came from the program."""

_SEEDED_BY_PARENT = np.random.SeedSequence(0)
"""Stands as the `seed_seq` of NumPy's generator from a fork until `np.random.seed` clears it."""


@dataclass
class _Process:
    """What this process knows of the forks that led to it."""

    lineage: tuple[int, ...] = ()  # (2, 1) is the first fork of the program's second fork
    children: int = 0
    inherited_torch_seed: int | None = None


_process = _Process()


def current_rank() -> int:
    """This process's rank in a distributed run, or 0."""
    distributed = getattr(sys.modules.get("torch"), "distributed", None)
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    return int(os.environ.get("RANK") or os.environ.get("SLURM_PROCID") or 0)


@functools.cache
def count_forks() -> None:
    """From now on, give each fork of this process keys of its own."""
    os.register_at_fork(before=_count_child, after_in_child=_start_child)


def fresh_key(rank: int, index: int) -> int:
    """A new key for sample `index`. The rank is mixed in, as all ranks are often given one seed."""
    torch = sys.modules.get("torch")
    if torch and (_torch_is_seeded(torch) or not _numpy_is_seeded()):
        word = int(torch.randint(_WORDS, (), device="cpu"))
        is_inherited = _torch_is_inherited(torch)
    else:
        word = np.random.randint(_WORDS)
        is_inherited = _numpy_seed_sequence() is not None
    if is_inherited:  # if this is a fork, the parent's other forks draw the same word
        for child in _process.lineage:
            word = draw(word, child)
    return draw(draw(word, rank), index)


def _torch_is_seeded(torch: ModuleType) -> bool:
    return _in_dataloader_worker(torch) or torch.initial_seed() < _LARGEST_CHOSEN_SEED


def _torch_is_inherited(torch: ModuleType) -> bool:
    has_parents_seed: bool = torch.initial_seed() == _process.inherited_torch_seed
    return has_parents_seed and not _in_dataloader_worker(torch)


def _in_dataloader_worker(torch: ModuleType) -> bool:
    """A DataLoader seeds PyTorch anew for each of its workers and epochs."""
    return torch.utils.data.get_worker_info() is not None


def _numpy_is_seeded() -> bool:
    return _numpy_seed_sequence() in (None, _SEEDED_BY_PARENT)


def _numpy_seed_sequence() -> object:
    """Where NumPy's global generator came from. It is None after `np.random.seed`."""
    return get_bit_generator().seed_seq


def _count_child() -> None:
    _process.children += 1


def _start_child() -> None:
    """Note what a new fork has inherited. Neither generator's numbers change."""
    _process.lineage += (_process.children,)
    _process.children = 0
    if torch := sys.modules.get("torch"):
        _process.inherited_torch_seed = torch.initial_seed()
    if _numpy_seed_sequence() is None:
        state = np.random.get_state()
        set_bit_generator(np.random.MT19937(_SEEDED_BY_PARENT))
        np.random.set_state(state)
