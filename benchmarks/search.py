"""The search for categories on one core, beside a plain scalar Numba search in float64."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import llvmlite.binding
import numpy as np

from benchmarks.harness import Row, Rows, timed
from benchmarks.plain_search import plain_search
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs.search import search

_CASES = [  # with the number of candidates that our search is timed on
    (Categories.of(sigma=0.15, points=4000), 5_000_000),
    (Categories.of(sigma=0.2, points=4000), 3_000_000),
    (Categories.of(sigma=0.05, points=4000), 300_000),
    (Categories.of(sigma=0, points=4000), 10_000),
    (Categories.of(sigma=0.15, points=10_000), 3_000_000),
]
_PLAIN_CANDIDATES = 5000  # that the plain search is timed on
_FEATURES_TO_DROP = {
    "AVX-512": r"\+(avx512|avx10|evex)",
    "any AVX": r"\+(avx|evex|fma|f16c|vaes|vpclmul)",
}

_AGREEMENT_CASES = [  # with enough candidates that some hundreds are accepted
    (Categories.of(sigma=0), 3000),
    (Categories.of(sigma=0.05), 100_000),
    (Categories.of(sigma=0.15), 2_000_000),
]
_MOST_DISAGREEMENT = 0.01  # of what the plain search accepts
_TIMES_AS_FAST = 600
_SEED = 1


def rows(_scratch: Path) -> Rows:
    """Times for a candidate hold for an accepted category too, as far as the searches agree."""
    for settings, candidates in _CASES:
        yield time_row(settings, candidates)
    yield from _rows_on_narrower_vectors()
    for settings, candidates in _AGREEMENT_CASES:
        yield agreement_row(settings, candidates)


def time_row(settings: Categories, candidates: int) -> Row:
    """The time for a candidate."""
    plain = _best_of_three(lambda: plain_search(_SEED, settings, _PLAIN_CANDIDATES))
    ours = _best_of_three(lambda: search(_SEED, settings, 0, candidates))
    work = f"A candidate at sigma {settings.sigma:g}, {settings.points:,} points"
    target = 1 / _TIMES_AS_FAST if settings == Categories() else None
    return Row(work, ours / candidates, plain / _PLAIN_CANDIDATES, "plain search", target)


def agreement_row(settings: Categories, candidates: int) -> Row:
    """How many of the same candidates one search accepts and the other does not."""
    plain = plain_search(_SEED, settings, candidates)
    ours = search(_SEED, settings, 0, candidates)
    work = f"Accepted by one search alone, of {candidates:,} at sigma {settings.sigma:g}"
    disputed = len(np.setxor1d(ours, plain))
    return Row(work, disputed, len(plain), "accepted by the plain one", _MOST_DISAGREEMENT, unit="")


def _best_of_three(work: Callable[[], object]) -> float:
    return min(timed(work) for _ in range(3))  # the first run compiles


def _rows_on_narrower_vectors() -> Rows:
    """The first case again, in processes that are told that this CPU lacks some features."""
    features = llvmlite.binding.get_host_cpu_features().flatten()
    for name, pattern in _FEATURES_TO_DROP.items():
        narrower = re.sub(pattern, r"-\1", features)
        if narrower != features:
            line = [sys.executable, "-m", "benchmarks.search"]
            text = subprocess.check_output(line, env=os.environ | {"NUMBA_CPU_FEATURES": narrower})
            ours, plain = json.loads(text)
            yield Row(f"At sigma 0.15, both without {name}", ours, plain, "plain search")


if __name__ == "__main__":
    row = time_row(*_CASES[0])
    print(json.dumps([row.ours, row.other]))
