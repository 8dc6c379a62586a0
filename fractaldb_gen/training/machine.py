"""The device, precision and processes that a run has."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.workers import usable_cores


@dataclass(frozen=True)
class Machine:
    device: torch.device
    workers: int  # of the loader
    rank: int = 0
    world_size: int = 1

    @property
    def half(self) -> torch.dtype | None:
        """The type for mixed precision, which only a GPU uses."""
        if self.device.type != "cuda":
            return None
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16

    def autocast(self) -> Any:
        return torch.autocast(self.device.type, self.half, enabled=bool(self.half))


@contextlib.contextmanager
def machine(device: str | None = None, workers: int | None = None) -> Iterator[Machine]:
    """CUDA if there is one. Under torchrun, this process's place in the group."""
    kind = device or ("cuda" if torch.cuda.is_available() else "cpu")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if kind == "cuda" and index >= torch.cuda.device_count():
        raise UsageError(f"PyTorch finds no CUDA device {index}. --device cpu needs none.")
    cores = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if kind == "cuda":
        torch.cuda.set_device(index)
        place, spare = torch.device(kind, index), min(16, max(1, cores - 2))
    else:
        torch.set_num_threads(min(cores, torch.get_num_threads()))
        place, spare = torch.device(kind), 0  # the network has a use for every core
    workers = spare if workers is None else workers
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Machine(place, workers)
        return
    group = torch.distributed
    group.init_process_group("nccl" if kind == "cuda" else "gloo")
    try:
        yield Machine(place, workers, group.get_rank(), group.get_world_size())
    finally:
        group.destroy_process_group()
