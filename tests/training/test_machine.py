import gc
import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from support import collectors, finish, leave_garbage, spawn
from training.runs import NEEDS_GPU, train_line

from fractaldb_gen import FractalError
from fractaldb_gen.training import batches
from fractaldb_gen.training.backbones.base import Backbone
from fractaldb_gen.training.machine import Machine, default_workers, machine


class Made:
    """Samples that a function makes from their index."""

    def __init__(self, make):
        self.make = make

    def __getitem__(self, index):
        return {"value": self.make(index)}


def from_a_worker(make):
    with machine("cpu", workers=1) as host:
        return [batch["value"] for batch in batches.load(Made(make), range(4), 2, Backbone, host)]


def test_a_rank_keeps_one_core_to_drive_its_gpu():
    assert [default_workers(torch.device("cuda"), cores) for cores in (1, 4, 64)] == [0, 3, 16]
    assert default_workers(torch.device("cpu"), 64) == 0


@pytest.mark.parametrize(("capability", "compiles"), [((6, 1), False), ((7, 0), True)])
def test_a_card_that_is_too_old_is_not_compiled_for(monkeypatch, capability, compiles):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _device: capability)
    assert Machine(torch.device("cuda"), 0).can_compile == compiles


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_running_out_of_memory_is_our_error(device):
    with pytest.raises(FractalError, match=r"ut of memory.*--batch-size"), machine(device):
        torch.empty(2**55, device=device)


def test_other_errors_are_not_taken_for_it():
    with pytest.raises(RuntimeError, match="size"), machine("cpu"):
        torch.ones(2) + torch.ones(3)


def test_a_command_that_runs_out_of_memory_leaves_nothing(stores, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    options = "--steps 1 --num-points 9000 --centres 8192 --neighbours 256 --width 8"
    line = train_line(stores / "hdf5", tmp_path / "run", f"{options} --batch-size 8")
    assert "Out of memory" in finish(spawn(*line, preexec_fn=limit_memory), status=1)
    assert not list(tmp_path.iterdir())


def test_a_worker_that_runs_out_of_memory_or_is_killed_gives_our_error():
    with pytest.raises(FractalError, match=r"^Out of memory"):
        from_a_worker(lambda _: np.empty(2**55))
    with pytest.raises(FractalError, match="worker died"):
        from_a_worker(lambda _: os.kill(os.getpid(), signal.SIGKILL))


def test_a_worker_leaves_its_parents_garbage_alone(tmp_path):
    leave_garbage(tmp_path)
    from_a_worker(lambda _: gc.collect())
    assert collectors(tmp_path) == [os.getpid()]


def test_batches_go_by_pipe_where_shared_memory_is_missing_or_runs_out(monkeypatch, tmp_path):
    def values(index):
        return np.full(100_000, index)

    def values_without_room(index):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # shared memory is a file
        (tmp_path / "worker").write_text(str(os.getpid()))
        return values(index)

    shared = from_a_worker(values)
    assert all(batch.is_shared() for batch in shared)
    ran_out = from_a_worker(values_without_room)
    worker = (tmp_path / "worker").read_text()
    assert not list(Path(batches.SHARED_MEMORY).glob(f"torch_{worker}_*"))
    monkeypatch.setattr(batches, "SHARED_MEMORY", tmp_path / "none")
    for piped in ran_out, from_a_worker(values):
        torch.testing.assert_close(piped, shared)
        assert not any(batch.is_shared() for batch in piped)
