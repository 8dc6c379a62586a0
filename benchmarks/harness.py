"""Timers, and the row that sets a measurement beside its baseline or limit."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

COMMAND = [str(Path(sys.executable).with_name("fractaldb-gen"))]


class Row(NamedTuple):
    work: str
    ours: float
    other: float
    against: str  # what `other` is
    target: float | None = None  # the most that ours / other may be
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.ours / self.other

    def __str__(self) -> str:
        verdict = ""
        if self.target:
            verdict = f"{_times(self.target)}: {'met' if self.ratio <= self.target else 'MISSED'}"
        ours, other = (_amount(value, self.unit) for value in (self.ours, self.other))
        return (
            f"| {self.work} | {ours} | {other} {self.against} | {_times(self.ratio)} | {verdict} |"
        )


Rows = Iterator[Row]
HEADER = "| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|"


def _times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio >= 0.2 else f"1/{1 / ratio:.0f}"


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 0.1:
        value, unit = (value * 1e3, "ms") if value >= 1e-4 else (value * 1e6, "us")
    return f"{value:.3g} {unit}" if value < 1000 else f"{value:,.0f} {unit}"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def per_call(work: Callable[[int], object], calls: int, seconds: float = 0.5) -> float:
    """The median, over passes after a first, of the mean time of work(0), work(1), ..."""

    def one_pass() -> None:
        for i in range(calls):
            work(i)

    one_pass()
    times = [timed(one_pass)]
    while sum(times) < seconds:
        times.append(timed(one_pass))
    return statistics.median(times) / calls


def run(*arguments: object, env: dict[str, str] | None = None) -> float:
    """The time of a whole command."""
    line = [*COMMAND, *map(str, arguments)]
    environment = os.environ | (env or {})
    return timed(lambda: subprocess.run(line, check=True, capture_output=True, env=environment))


def fresh(
    out: Path, *arguments: object, repeats: int = 1, env: dict[str, str] | None = None
) -> float:
    """The median time of a command that makes `out` from nothing."""
    times = []
    for _ in range(repeats):
        clear(out)
        times.append(run(*arguments, "--out", out, env=env))
    return statistics.median(times)


def clear(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    os.sync()  # or freeing these blocks would be charged to the next write


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def raw_write(folder: Path, total: int) -> float:
    """The time to write and sync this many bytes from memory."""
    block = os.urandom(4 * 2**20)

    def write() -> None:
        with (folder / "raw").open("wb") as file:
            for start in range(0, total, len(block)):
                file.write(block[: total - start])
            file.flush()
            os.fsync(file.fileno())

    folder.mkdir()
    seconds = timed(write)
    clear(folder)
    return seconds
