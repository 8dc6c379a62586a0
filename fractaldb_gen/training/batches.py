"""From a task's samples to batches on the device."""

import os
import shutil
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils import data

from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.workers import disown_garbage
from fractaldb_gen.loaders import Draw
from fractaldb_gen.training.backbones.base import Backbone
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.machine import Machine

Sample = dict[str, Any]
"""Arrays by name. An entry that is itself a dict is a cloud that the backbone has prepared."""

Batch = dict[str, Any]
"""Samples joined along a first axis, as tensors."""

SHARED_MEMORY = "/dev/shm"


class Samples(Protocol):
    """A task's samples of one split. Each is a pure function of its index or `Draw`."""

    labels: Labels

    def __len__(self) -> int: ...

    def __getitem__(self, index: int | Draw) -> Sample: ...


def collate(samples: list[Sample], backbone: type[Backbone]) -> Sample:
    """Join samples along a first axis, still as arrays."""
    joined: Sample = {}
    for name, first in samples[0].items():
        values = [sample[name] for sample in samples]
        joined[name] = backbone.collate(values) if isinstance(first, dict) else np.stack(values)
    return joined


def to_device(values: Any, device: torch.device) -> Any:
    """Nested arrays or tensors, as tensors on the device. Lists stay on the host."""
    if isinstance(values, list):
        return values
    if isinstance(values, dict):
        return {name: to_device(value, device) for name, value in values.items()}
    tensor = torch.as_tensor(values).to(device, non_blocking=True)
    return tensor.int() if tensor.dtype == torch.uint16 else tensor  # few operators take uint16


def load(
    samples: Samples,
    order: Iterable[int | Draw],
    size: int,
    backbone: type[Backbone],
    host: Machine,
) -> Generator[Batch, None, None]:
    """Batches of `size` samples in the given order, made by the machine's loader workers."""
    loader = data.DataLoader(
        _Batches(samples, backbone),
        batch_size=None,
        sampler=data.BatchSampler(order, size, drop_last=False),  # type: ignore[arg-type]
        collate_fn=_hand_over,
        num_workers=host.workers,
        worker_init_fn=disown_garbage,
        prefetch_factor=1 if host.workers else None,
        pin_memory=host.device.type == "cuda",
        generator=torch.Generator(),  # or it would draw from PyTorch's own
    )
    for batch in loader:
        if isinstance(batch, Exception):
            raise batch
        yield to_device(batch, host.device)


@dataclass
class _Batches(data.Dataset[Any]):
    """Whole batches. Foreseen errors travel as values, without a worker's traceback."""

    samples: Samples
    backbone: type[Backbone]

    def __getitem__(self, draws: list[int | Draw]) -> Sample | Exception:
        try:
            return collate([self.samples[draw] for draw in draws], self.backbone)
        except FractalError as error:
            return error
        except MemoryError:
            return MemoryError()


def _hand_over(batch: Any) -> Any:
    """A worker's batch in shared memory if there is room, or else as arrays, which go by pipe.

    At the paper's size one batch is larger than all the shared memory that Docker gives.
    """
    worker = data.get_worker_info()
    if not worker or isinstance(batch, Exception) or not os.path.isdir(SHARED_MEMORY):
        return batch
    if _size(batch) * (worker.num_workers + 1) > shutil.disk_usage(SHARED_MEMORY).free:
        return batch
    try:
        return _shared(batch)
    except RuntimeError:  # it has just run out, and PyTorch leaves an empty file behind
        for path in Path(SHARED_MEMORY).glob(f"torch_{os.getpid()}_*"):
            if not path.stat().st_size:
                path.unlink()
        return batch


def _size(values: Any) -> int:
    if isinstance(values, dict):
        return sum(map(_size, values.values()))
    return 0 if isinstance(values, list) else int(values.nbytes)


def _shared(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _shared(value) for name, value in values.items()}
    return values if isinstance(values, list) else torch.from_numpy(values).share_memory_()
