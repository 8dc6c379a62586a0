import faulthandler
import gc
import multiprocessing
import os
import resource
import signal
import threading
import time

import numpy as np
import pytest
from support import collectors, leave_garbage

from fractaldb_gen import FractalError, UsageError
from fractaldb_gen.core.workers import Workers, usable_cores


def results_of(function, tasks, count=2):
    with Workers(count).running(function, tasks) as results:
        return dict(results)


def test_workers_inherit_a_function_that_cannot_be_pickled():
    results = results_of(lambda task: (task * task, os.getpid()), list(range(20)))
    assert {task: square for task, (square, _) in results.items()} == {n: n * n for n in range(20)}
    assert os.getpid() not in {pid for _, pid in results.values()}


def test_workers_leave_their_parents_garbage_alone(tmp_path):
    leave_garbage(tmp_path)
    results_of(lambda _: gc.collect(), [0, 1])
    assert collectors(tmp_path) == [os.getpid()]


def test_there_must_be_a_worker():
    with pytest.raises(UsageError, match="at least 1"):
        Workers(0)


@pytest.mark.parametrize(("count", "advice"), [(1, "more memory"), (2, "fewer --workers")])
def test_running_out_of_memory_gives_our_message(count, advice):
    with pytest.raises(FractalError, match=f"ran out of memory.*{advice}"):
        results_of(lambda _: np.empty(2**60, np.uint8), [0, 1], count)


def die(_task=None):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_gives_our_message():
    with pytest.raises(FractalError, match="A worker was killed"):
        results_of(die, [0, 1])


def test_a_crash_is_not_blamed_on_memory():
    def crash(_task):
        faulthandler.disable()  # or pytest's would print
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)

    with pytest.raises(FractalError, match=r"^A worker crashed.*SIGSEGV\.$"):
        results_of(crash, [0, 1])


class SlowToArrive:
    """A result that keeps the parent from reading others for a second."""

    def __reduce__(self):
        return time.sleep, (1,)


def test_a_worker_killed_halfway_through_sending_its_result_hangs_nothing():
    both_running = multiprocessing.get_context("fork").Barrier(2)

    def work(task):
        both_running.wait()
        if task == 0:
            return SlowToArrive()
        time.sleep(0.2)
        threading.Timer(0.1, die).start()
        return bytes(10**6)  # more than a pipe holds

    with pytest.raises(FractalError, match="A worker was killed"):
        results_of(work, [0, 1])


@pytest.mark.parametrize(
    ("files", "is_limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, files, is_limited):
    (tmp_path / "cpu").mkdir()
    without_quota = usable_cores(tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == (1 if is_limited else without_quota)
