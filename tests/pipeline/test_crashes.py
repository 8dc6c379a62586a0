"""Real processes, stopped while they write. `python -m benchmarks kills` does it 100 times."""

import os
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import distributed
import psutil
import pytest
from support import contents, finish, run, spawn, stamps

import fractaldb_gen

JOB = ["build", "--preset", "tiny", "--set", "scenes.n=2000", "--shard-size", 50, "--workers", 2]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    root = tmp_path_factory.mktemp("clean")
    for format in ("hdf5", "zarr"):
        run(*JOB, "--format", format, "--out", root / format)
    return {format: contents(root / format) for format in ("hdf5", "zarr")}


def wait_for(condition, job):
    deadline = time.monotonic() + 100
    while not condition():
        assert job.poll() is None, job.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def writing(folder, *arguments):
    """A build that has some scenes on disk, and its workers."""
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    job = spawn(*JOB, *arguments, "--out", folder, start_new_session=True, preexec_fn=heed)
    wait_for(lambda: len(list(folder.glob(".work/scenes-*/*.json"))) >= 6, job)
    return job, psutil.Process(job.pid).children()


def assert_gone(workers):
    assert len(workers) == 2
    deadline = time.monotonic() + 20
    for worker in workers:
        try:
            while worker.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, "a worker was left behind"
                time.sleep(0.01)
        except psutil.NoSuchProcess:
            continue


@pytest.mark.parametrize(
    ("format", "stop", "status"),
    [
        ("hdf5", lambda job, _: job.kill(), -signal.SIGKILL),
        ("zarr", lambda job, _: os.killpg(job.pid, signal.SIGKILL), -signal.SIGKILL),
        ("hdf5", lambda job, _: os.killpg(job.pid, signal.SIGINT), 130),
        ("hdf5", lambda _, workers: workers[0].kill(), 1),
    ],
    ids=["kill the parent", "kill all", "Ctrl-C", "kill a worker"],
)
def test_a_stopped_build_passes_for_nothing_and_resumes(clean, tmp_path, format, stop, status):
    job, workers = writing(tmp_path, "--format", format)
    stop(job, workers)
    finish(job, status)
    assert_gone(workers)
    was_killed = status < 0
    assert was_killed or not list(tmp_path.rglob("*.tmp"))
    assert "unfinished" in run("verify", tmp_path, status=1).stdout
    assert not (tmp_path / "SHA256SUMS").exists()
    assert not list(tmp_path.glob("scenes/**/zarr.json"))
    with pytest.raises(fractaldb_gen.FractalError, match="unfinished"):
        fractaldb_gen.open(tmp_path).scenes()

    shards = "scenes/train/*.h5" if format == "hdf5" else "scenes/train.zarr/objects/c/*/0"
    harmed, *whole = sorted(tmp_path.glob(shards))
    harmed.write_bytes(bytes(harmed.stat().st_size))
    before = {path: path.stat().st_mtime_ns for path in whole}
    run(*JOB, "--format", format, "--out", tmp_path)
    assert contents(tmp_path) == clean[format]
    assert not (tmp_path / ".work").exists()
    assert before
    assert before.items() < stamps(tmp_path).items()


def test_a_write_that_fails_is_an_error_and_resumes(clean, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * 10**6, 2 * 10**6))

    assert "Make room" in finish(spawn(*JOB, "--out", tmp_path, preexec_fn=limit), 1)
    assert not list(tmp_path.rglob("*.tmp"))
    run("verify", tmp_path, status=1)
    run(*JOB, "--out", tmp_path)
    assert contents(tmp_path) == clean["hdf5"]


def test_a_lack_of_memory_is_an_error_that_leaves_no_drafts(tmp_path):
    """A scene of 140 MB, where 100 MB are left."""
    run("build", "--preset", "tiny", "--set", "scenes.n=1", "--out", tmp_path)
    code = f"""
import psutil, resource, fractaldb_gen
from fractaldb_gen.cli import main
fractaldb_gen.open({str(tmp_path)!r}).scenes().generate(0)
limit = psutil.Process().memory_info().vms + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
main()"""
    line = ["scenes", "--n", "1", "--val", "0", "--points", "10000000", "--overwrite"]
    job = subprocess.Popen(
        [sys.executable, "-c", code, *line, "--out", tmp_path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert "Out of memory" in finish(job, 1)
    assert not list(tmp_path.rglob("*.tmp"))


def test_an_interrupted_overwrite_never_mixes_old_and_new(clean, tmp_path):
    run(*JOB, "--seed", 1, "--set", "scenes.n=3000", "--out", tmp_path)
    old = {digest for path, digest in contents(tmp_path).items() if path.startswith("scenes")}
    job, _ = writing(tmp_path, "--seed", 0, "--overwrite")
    os.killpg(job.pid, signal.SIGKILL)
    job.communicate()
    assert not old & set(contents(tmp_path).values())
    run("verify", tmp_path, status=1)
    run(*JOB, "--seed", 0, "--overwrite", "--out", tmp_path)
    assert contents(tmp_path) == clean["hdf5"]


def test_a_second_command_waits_or_is_refused(clean, tmp_path):
    first, _ = writing(tmp_path)
    os.killpg(first.pid, signal.SIGSTOP)
    same = spawn(*JOB, "--out", tmp_path)
    other = spawn(*JOB, "--seed", 5, "--out", tmp_path)
    try:
        assert "seed = 0, not 5" in finish(other, 2)
        assert "Waiting" in same.stderr.readline()
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    finish(first)
    finish(same)
    assert contents(tmp_path) == clean["hdf5"]


@pytest.mark.parametrize("format", ["hdf5", "zarr"])
def test_parts_run_at_once_and_the_plain_command_fills_the_gap(clean, tmp_path, format):
    line = [*JOB, "--format", format, "--out", tmp_path]
    for job in [spawn(*line, "--part", f"{part}/4") for part in (4, 1, 2)]:
        finish(job)
    run("verify", tmp_path, status=1)
    written = stamps(tmp_path / "scenes")
    run(*line)
    assert contents(tmp_path) == clean[format]
    assert written.items() < stamps(tmp_path / "scenes").items()
    assert len(written) / len(stamps(tmp_path / "scenes")) == pytest.approx(0.75, abs=0.06)


def test_dask_survives_a_killed_worker(clean, tmp_path):
    dask, place = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--scheduler-file", place, "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    cluster = [psutil.Popen([*dask, "scheduler", "--port", "0", *shared], cwd=tmp_path)]
    worker = [*dask, "worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    cluster += [psutil.Popen([*worker, *shared], cwd=tmp_path) for _ in range(2)]
    try:
        wait_for(lambda: place.exists() and place.stat().st_size, cluster[0])
        with distributed.Client(scheduler_file=str(place)) as client:
            client.wait_for_workers(2, timeout=60)
            with distributed.get_task_stream(client) as tasks:
                job, children = writing(tmp_path / "db", "--scheduler", client.scheduler.address)
                cluster[1].kill()
                finish(job)
    finally:
        for process in cluster:
            if process.poll() is None:
                process.kill()
            process.wait()
    assert not children
    assert any("accepted" in str(task["key"]) for task in tasks.data)
    assert contents(tmp_path / "db") == clean["hdf5"]
