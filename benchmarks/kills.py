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

KILLS = 50
CHANGES = ["categories.n=200", "instances.per_category=5", "instances.recipe_only=false"]


def rows(scratch: Path) -> Rows:
    chance, out = random.Random(0), scratch / "db"
    for format in "hdf5", "zarr":
        line = [
            "build",
            "--preset",
            "tiny",
            "--format",
            format,
            "--shard-size",
            "100",
            "--set",
            *CHANGES,
        ]
        seconds = fresh(out, *line, repeats=3)
        clean, good, midway = (out / "SHA256SUMS").read_bytes(), 0, 0
        for _ in range(KILLS):
            while not _killed(line, out, chance.uniform(0.3, 1) * seconds):
                pass
            midway += (out / "manifest.json").exists()
            if (out / "manifest.json").exists() and fractaldb_gen.open(out).digest:
                assert verify(out).ok, "a damaged dataset passes for complete"
            fractaldb_gen.build("tiny", set=CHANGES, format=format, shard_size=100, out=out)
            good += verify(out).ok and (out / "SHA256SUMS").read_bytes() == clean
        work = f"Kills in {format} ({midway} after writing began)"
        yield Row(work, KILLS, good, "resumed to the clean build's files", 1, "")


def _killed(line: list[str], out: Path, delay: float) -> bool:
    clear(out)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    job = subprocess.Popen([*COMMAND, *line, "--out", out], start_new_session=True, **quiet)
    time.sleep(delay)
    os.killpg(job.pid, signal.SIGKILL)
    return job.wait() == -signal.SIGKILL
