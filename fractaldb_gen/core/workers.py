"""Where tasks run: in this process, in a pool of forked ones, or on a Dask cluster."""

import contextlib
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


def usable_cores() -> int:
    """The cores that this process may use, under its affinity mask and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


class Workers:
    """Local processes, forked: they need no main guard, and inherit compiled code.

    They inherit the function too, with all that it refers to. Only tasks and results are pickled.
    """

    def __init__(self, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise UsageError(f"workers must be at least 1, not {count}.")
        nested = multiprocessing.current_process().daemon  # may have no children
        self.count = 1 if nested else count or usable_cores()

    @contextlib.contextmanager
    def running(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], *, small: bool = False
    ) -> Iterator[Iterator[tuple[Task, Result]]]:
        """Each task with its result, in any order. Tasks are drawn only as workers need them.

        Leaving the block stops what still runs. `small` work is not worth starting a pool.
        """
        size = min(self.count, len(tasks)) if isinstance(tasks, list) else self.count
        if small or size <= 1:
            yield ((task, function(task)) for task in tasks)
            return
        lifeline = os.pipe()
        fork = multiprocessing.get_context("fork")
        pool = futures.ProcessPoolExecutor(size, fork, _start_worker, (function, *lifeline))
        try:
            yield _feed(pool, _run_inherited, iter(tasks), lambda: size)
        except BrokenProcessPool:
            raise FractalError(
                "A worker was killed, perhaps for lack of memory. Run the same command again, "
                "with fewer --workers if it recurs."
            ) from None
        finally:
            for end in lifeline:
                os.close(end)
            pool.shutdown()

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
        import distributed

        # Tasks still out are left to end, or to `close`: cancelling races with their results.
        try:
            yield _feed(self._client.get_executor(pure=False), function, iter(tasks), self._threads)
        except (distributed.KilledWorker, distributed.comm.CommClosedError, futures.CancelledError):
            raise FractalError(
                "The cluster lost its scheduler, or a task's worker again and again. "
                "Run the same command again."
            ) from None

    def close(self) -> None:
        self._client.close()


def _feed(
    executor: futures.Executor,
    function: Callable[[Task], Result],
    tasks: Iterator[Task],
    slots: Callable[[], int],
) -> Iterator[tuple[Task, Result]]:
    pending: dict[futures.Future[Result], Task] = {}
    while True:
        for task in itertools.islice(tasks, max(0, 2 * slots() - len(pending))):
            pending[executor.submit(function, task)] = task
        if not pending:
            return
        for done in futures.wait(pending, 5, futures.FIRST_COMPLETED).done:
            yield pending.pop(done), done.result()


_inherited: Callable[[Any], Any]


def _run_inherited(task: Any) -> Any:
    return _inherited(task)


def _start_worker(function: Callable[[Any], Any], read_end: int, write_end: int) -> None:
    """This worker ends once the parent closes the pipe, which even SIGKILL makes it do."""
    global _inherited
    _inherited = function

    def watch() -> None:
        os.read(read_end, 1)
        os._exit(0)

    os.close(write_end)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=watch, daemon=True).start()
