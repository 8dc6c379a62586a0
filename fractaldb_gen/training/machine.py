"""The device, threads and processes that a command has, and what happens when memory runs out."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from llvmlite import binding
from torch import distributed

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.workers import usable_cores

Result = TypeVar("Result")

_MAX_WORKERS = 16
_OLDEST_COMPILED = (7, 0)  # the compute capability that Triton needs
_LONGEST_WAIT = timedelta(days=7)  # for the first process's own work. A step has NCCL's 10 minutes.
# PyTorch reports these as plain RuntimeErrors.
_NO_MEMORY = re.compile("can't allocate memory|out of memory|bad_alloc|ALLOC_FAILED|unable to mmap")
_WORKER_DIED = re.compile("DataLoader worker .* (is killed|exited unexpectedly)")


@dataclass(frozen=True)
class Machine:
    """This process's device, and its place among those of a run."""

    device: torch.device
    workers: int  # of the loader
    rank: int = 0
    world_size: int = 1
    patient_group: "distributed.ProcessGroup | None" = None  # all processes, for long waits

    @property
    def is_first(self) -> bool:
        """Whether this is the process that reads and writes the run's folder."""
        return self.rank == 0

    @property
    def can_compile(self) -> bool:
        """Whether this is a GPU that `torch.compile` has code for. A CPU has kernels of our own."""
        if self.device.type != "cuda":
            return False
        return torch.cuda.get_device_capability(self.device) >= _OLDEST_COMPILED

    def product_type(self, *, cpu_bfloat16: bool) -> torch.dtype:
        """The type in which training multiplies matrices."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.bfloat16 if native else torch.float16
        native = binding.get_host_cpu_features().get("avx512bf16")
        return torch.bfloat16 if native and cpu_bfloat16 else torch.float32

    def from_first(self, work: Callable[[], Result]) -> Result:
        """Do work in the first process alone, and give all of them its result or its error."""
        if self.world_size == 1:
            return work()
        outcome: list[Any] = [None]
        if self.is_first:
            try:
                outcome = [work()]
            except FractalError as error:
                outcome = [error]
        distributed.broadcast_object_list(outcome, group=self.patient_group)
        if isinstance(outcome[0], FractalError):
            raise outcome[0]
        result: Result = outcome[0]
        return result


def choose_device(kind: str | None) -> torch.device:
    """CUDA if there is one, unless `kind` says otherwise. Under torchrun, this process's own."""
    kind = kind or ("cuda" if torch.cuda.is_available() else "cpu")
    if kind == "cpu":
        return torch.device("cpu")
    if kind != "cuda":
        raise UsageError(f"The device must be cuda or cpu, not {kind!r}.")
    index = int(os.environ.get("LOCAL_RANK", 0))
    if index >= torch.cuda.device_count():
        raise UsageError(f"PyTorch finds no CUDA device {index}. --device cpu needs none.")
    return torch.device("cuda", index)


def default_workers(device: torch.device, cores: int) -> int:
    """On a CPU the network has a use for every core. One core drives a GPU."""
    return 0 if device.type == "cpu" else min(_MAX_WORKERS, cores - 1)


@contextlib.contextmanager
def machine(
    device: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
) -> Iterator[Machine]:
    """Set PyTorch up for a block. Under torchrun, this process joins the group."""
    # oneDNN keeps the code of 1,024 shapes of product, and a sparse network meets more in turn.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    place = choose_device(device)
    cores = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if workers is None:
        workers = default_workers(place, cores)
    if place.type == "cuda":
        torch.cuda.set_device(place)

    with contextlib.ExitStack() as stack:
        stack.enter_context(explained_memory_errors())
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads or min(cores, torch.get_num_threads()))
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            yield Machine(place, workers)
        else:
            distributed.init_process_group("nccl" if place.type == "cuda" else "gloo")
            stack.callback(distributed.destroy_process_group)
            rank, world_size = distributed.get_rank(), distributed.get_world_size()
            patient_group = distributed.new_group(timeout=_LONGEST_WAIT)
            yield Machine(place, workers, rank, world_size, patient_group)


@contextlib.contextmanager
def explained_memory_errors() -> Iterator[None]:
    """Turn the many ways to run out of memory into our error."""
    advice = "Lower --batch-size or --width. For VoteNet, also --num-points or --centres."
    try:
        yield
    except torch.OutOfMemoryError:
        raise FractalError(f"The GPU is out of memory. {advice}") from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            raise FractalError(f"Out of memory. {advice}") from None
        if _WORKER_DIED.search(str(error)):
            raise FractalError(
                "A loader worker died, most likely for lack of memory or of shared memory. "
                "Lower --workers or --batch-size, or give Docker a larger --shm-size."
            ) from None
        raise
