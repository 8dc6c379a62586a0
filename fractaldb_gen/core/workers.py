"""Where tasks run: in this process, in a pool of forked ones, or on a Dask cluster."""

import contextlib
import gc
import itertools
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, TypeVar

from fractaldb_gen.core.errors import FractalError, UsageError

Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_PER_WORKER = 2  # one that runs and one that waits, so that no worker idles
_SECONDS_BETWEEN_COUNTS = 2  # of the workers, while no task ends
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGABRT)
_QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]  # cgroups 2 and 1


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, under its affinity mask and its container's quota."""
    has_mask = hasattr(os, "sched_getaffinity")  # macOS has none
    cores = len(os.sched_getaffinity(0)) if has_mask else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        try:
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
        except (OSError, ValueError):
            continue
        if quota not in ("max", "-1"):
            return min(cores, math.ceil(int(quota) / int(period)))
    return cores


def disown_garbage(_worker: int = 0) -> None:
    """Call this first in a fork, which must never clean up what its parent has left lying around.

    An ONNX Runtime session, for one, would wait for threads that only the parent has, or crash.
    """
    gc.freeze()


class Workers:
    """Local processes, forked: they need no main guard, and inherit compiled code.

    They inherit the function too, with all that it refers to. Only tasks and results are pickled.
    `count` defaults to one for each usable core.
    """

    def __init__(self, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise UsageError(f"workers must be at least 1, not {count}.")
        may_have_children = not multiprocessing.current_process().daemon
        self.count = (count or usable_cores()) if may_have_children else 1

    @contextlib.contextmanager
    def running(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], *, small: bool = False
    ) -> Iterator[Iterator[tuple[Task, Result]]]:
        """Each task with its result, in any order. Tasks are drawn only as workers need them.

        Leaving the block stops what still runs. `small` work is not worth starting a pool.
        """
        size = min(self.count, len(tasks)) if isinstance(tasks, list) else self.count
        if small or size <= 1:
            with _explaining_lack_of_memory("Run the same command again with more memory."):
                yield ((task, function(task)) for task in tasks)
            return
        advice = "Run the same command again, with fewer --workers if it recurs."
        pool = _ForkedPool(size, function)
        try:
            with _explaining_lack_of_memory(advice), pool:
                yield _feed(pool, _run_inherited, iter(tasks), pool.living_workers)
        except BrokenProcessPool:
            if crash := pool.crash():
                message = f"A worker crashed in compiled code, with {crash.name}."
                raise FractalError(message) from None
            message = f"A worker was killed, perhaps for lack of memory. {advice}"
            raise FractalError(message) from None

    def close(self) -> None:
        """Let go of the workers. A pool lasts no longer than its tasks."""


class Cluster(Workers):
    """The workers of a Dask scheduler, which must see the dataset at the same path."""

    def __init__(self, address: str) -> None:
        import distributed

        try:
            self._client: Any = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FractalError(f"No Dask scheduler answers at {address}: {error}") from None
        self.count = self._threads()

    def _threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))  # they come and go

    @contextlib.contextmanager
    def running(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], *, small: bool = False
    ) -> Iterator[Iterator[tuple[Task, Result]]]:
        """As `Workers.running`, but the function is pickled, and small work is sent out too."""
        import distributed

        executor = self._client.get_executor(pure=False)
        advice = "Run the same command again, with more memory for each thread of the cluster."
        # Tasks still out are left to end, or to `close`: cancelling races with their results.
        try:
            with _explaining_lack_of_memory(advice):
                yield _feed(executor, function, iter(tasks), self._threads)
        except (distributed.KilledWorker, distributed.comm.CommClosedError, futures.CancelledError):
            raise FractalError(
                "The cluster lost its scheduler, or a task's worker again and again. "
                "Run the same command again."
            ) from None

    def close(self) -> None:
        """Leave the scheduler, which drops our unfinished tasks."""
        self._client.close()


@contextlib.contextmanager
def _explaining_lack_of_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise FractalError(f"The work ran out of memory. {advice}") from error


def _feed(
    executor: futures.Executor,
    function: Callable[[Task], Result],
    tasks: Iterator[Task],
    count_workers: Callable[[], int],
) -> Iterator[tuple[Task, Result]]:
    """Keep every worker busy, and give each task with its result as it ends."""
    pending: dict[futures.Future[Result], Task] = {}
    while True:
        wanted = max(0, _TASKS_PER_WORKER * count_workers() - len(pending))
        for task in itertools.islice(tasks, wanted):
            pending[executor.submit(function, task)] = task
        if not pending:
            return
        ended, _ = futures.wait(pending, _SECONDS_BETWEEN_COUNTS, futures.FIRST_COMPLETED)
        for future in ended:
            yield pending.pop(future), future.result()


class _ForkedPool(futures.ProcessPoolExecutor):
    """A pool whose workers inherit one function, and end at once with it or with its process.

    The standard pool waits for running tasks, outlives a killed parent, and waits for ever for the
    rest of a result whose sender was killed.
    """

    def __init__(self, size: int, function: Callable[[Any], Any]) -> None:
        self._size = size
        self._parent_pipe = os.pipe()  # never written to: workers wait for it to close
        fork = multiprocessing.get_context("fork")
        super().__init__(size, fork, _start_worker, (function, *self._parent_pipe))
        self._workers = self._processes  # which the standard pool forgets when it shuts down

    def living_workers(self) -> int:
        """The pool's size. It raises BrokenProcessPool if a worker has ended."""
        if not all(process.is_alive() for process in list(self._workers.values())):
            raise BrokenProcessPool
        return self._size

    def crash(self) -> signal.Signals | None:
        """The signal by which a worker has ended of its own fault, if one has."""
        statuses = {process.exitcode for process in self._workers.values()}
        return next((crash for crash in _CRASHES if -crash in statuses), None)

    def __exit__(self, *_error: object) -> None:
        for end in self._parent_pipe:
            os.close(end)
        # With no sender left, the pool's reader meets the end of a half-sent result.
        self._result_queue._writer.close()  # type: ignore[attr-defined]
        self.shutdown()


_inherited_function: Callable[[Any], Any]


def _run_inherited(task: Any) -> Any:
    return _inherited_function(task)


def _start_worker(function: Callable[[Any], Any], read_end: int, write_end: int) -> None:
    """This worker ends once the parent closes the pipe, which even SIGKILL makes it do."""
    disown_garbage()
    global _inherited_function
    _inherited_function = function

    def end_with_parent() -> None:
        os.read(read_end, 1)
        os._exit(0)

    os.close(write_end)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
