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
    """A measurement beside its baseline or limit. It prints as a row under `HEADER`."""

    work: str
    ours: float
    other: float
    against: str  # what `other` is
    target: float | None = None  # the most that ours / other may be
    unit: str = "s"
    is_score: bool = False  # so that the target is the least

    @property
    def ratio(self) -> float:
        return self.ours / self.other

    @property
    def verdict(self) -> str:
        if not self.target:
            return ""
        is_met = self.ratio >= self.target if self.is_score else self.ratio <= self.target
        return f"{_ratio_text(self.target)}: {'met' if is_met else 'MISSED'}"

    def __str__(self) -> str:
        ours = _amount_text(self.ours, self.unit)
        other = f"{_amount_text(self.other, self.unit)} {self.against}"
        return f"| {self.work} | {ours} | {other} | {_ratio_text(self.ratio)} | {self.verdict} |"


def limited(work: str, ours: float, limit: float, unit: str = "s") -> Row:
    """A measurement whose target is to stay under a fixed limit."""
    return Row(work, ours, limit, "limit", target=1, unit=unit)


def scored(work: str, ours: float, least: float) -> Row:
    """A score whose target is to reach a fixed one."""
    return Row(work, ours, least, "at least", target=1, unit="", is_score=True)


Rows = Iterator[Row]
HEADER = "| Work | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|"


def _ratio_text(ratio: float) -> str:
    return f"1/{1 / ratio:.0f}" if 0 < ratio < 0.2 else f"{ratio:.2f}"


def _amount_text(value: float, unit: str) -> str:
    if unit == "s" and value < 1e-4:
        value, unit = value * 1e6, "us"
    elif unit == "s" and value < 0.1:
        value, unit = value * 1e3, "ms"
    number = f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
    return f"{number} {unit}".rstrip()


def timed(work: Callable[[], object]) -> float:
    """The seconds that one call takes."""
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
    """Remove a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    os.sync()  # or freeing these blocks would be charged to the next write


def size(folder: Path) -> int:
    """The bytes in all of a folder's files."""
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
