"""Kill builds at random moments until 100 were cut short, resume each, and compare the files."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import fractaldb_gen
from benchmarks.harness import COMMAND, Row, Rows, clear, fresh
from fractaldb_gen.pipeline.verify import verify

KILLS = 50  # in each format
_CHANGES = ["categories.n=200", "instances.per_category=5", "instances.recipe_only=false"]
_SHARD_SIZE = 100


def rows(scratch: Path) -> Rows:
    chance = random.Random(0)
    for format in "hdf5", "zarr":
        yield _kill_and_resume(format, scratch / "db", chance)


def _kill_and_resume(format: str, out: Path, chance: random.Random) -> Row:
    line = ["build", "--preset=tiny", f"--format={format}", f"--shard-size={_SHARD_SIZE}"]
    line += ["--set", *_CHANGES]
    seconds = fresh(out, *line, repeats=3)
    clean_sums = (out / "SHA256SUMS").read_bytes()

    while_writing = recovered = 0
    for _ in range(KILLS):
        while not _is_killed_in_time(line, out, delay=chance.uniform(0.3, 1) * seconds):
            pass
        if (out / "manifest.json").exists():
            while_writing += 1
            if fractaldb_gen.open(out).digest:
                assert verify(out).ok, "a damaged dataset passes for complete"
        fractaldb_gen.build("tiny", set=_CHANGES, format=format, shard_size=_SHARD_SIZE, out=out)
        if verify(out).ok and (out / "SHA256SUMS").read_bytes() == clean_sums:
            recovered += 1
    work = f"Kills in {format} ({while_writing} after writing began)"
    return Row(work, KILLS, recovered, "resumed to the clean build's files", target=1, unit="")


def _is_killed_in_time(line: list[str], out: Path, delay: float) -> bool:
    """Start a build from nothing and kill it. It is False if the build had ended by then."""
    clear(out)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    job = subprocess.Popen([*COMMAND, *line, "--out", out], start_new_session=True, **quiet)
    time.sleep(delay)
    os.killpg(job.pid, signal.SIGKILL)
    return job.wait() == -signal.SIGKILL
