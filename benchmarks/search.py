"""The search for categories on one core, beside a plain scalar Numba search in float64."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import llvmlite.binding
import numba
import numpy as np

from benchmarks.harness import Row, Rows, timed
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs.search import search


@numba.njit
def plain_search(candidates: int, sigma: float, points: int) -> int:
    """Every candidate's whole orbit, one step at a time. Returns how many are accepted."""
    accepted = 0
    for _ in range(candidates):
        maps = np.random.uniform(-1, 1, (np.random.randint(2, 8), 3, 4))
        edges, total = np.empty(len(maps)), 0.0
        for j, m in enumerate(maps):
            total += abs(
                m[0, 0] * (m[1, 1] * m[2, 2] - m[1, 2] * m[2, 1])
                - m[0, 1] * (m[1, 0] * m[2, 2] - m[1, 2] * m[2, 0])
                + m[0, 2] * (m[1, 0] * m[2, 1] - m[1, 1] * m[2, 0])
            )
            edges[j] = total
        x = y = z = sum_x = sum_y = sum_z = square_x = square_y = square_z = 0.0
        low, high = np.inf, -np.inf
        for u in np.random.random(points) * total:
            j = 0
            for k in range(len(maps) - 1):
                j += u > edges[k]
            x, y, z = (
                maps[j, 0, 0] * x + maps[j, 0, 1] * y + maps[j, 0, 2] * z + maps[j, 0, 3],
                maps[j, 1, 0] * x + maps[j, 1, 1] * y + maps[j, 1, 2] * z + maps[j, 1, 3],
                maps[j, 2, 0] * x + maps[j, 2, 1] * y + maps[j, 2, 2] * z + maps[j, 2, 3],
            )
            low, high = min(low, min(x, y, z)), max(high, max(x, y, z))
            if max(-low, high) > 1e6:
                break
            sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
            square_x, square_y, square_z = square_x + x * x, square_y + y * y, square_z + z * z
        else:
            least = min(
                square_x - sum_x**2 / points,
                square_y - sum_y**2 / points,
                square_z - sum_z**2 / points,
            )
            accepted += least / points * (2 / (high - low)) ** 2 > sigma
    return accepted


def rows(_scratch: Path) -> Rows:
    """Both searches accept the same share, to 1%, so we compare the time for a candidate."""
    cases = [(0.15, 4000, 5 * 10**6), (0.2, 4000, 3 * 10**6), (0.05, 4000, 300_000)]
    for sigma, points, count in [*cases, (0, 4000, 10_000), (0.15, 10_000, 3 * 10**6)]:
        yield compare(Categories(sigma=sigma, points=points), count)
    features = llvmlite.binding.get_host_cpu_features().flatten()
    for name, off in (
        ("AVX-512", r"\+(avx512|avx10|evex)"),
        ("any AVX", r"\+(avx|evex|fma|f16c|vaes|vpclmul)"),
    ):
        narrower = re.sub(off, r"-\1", features)
        if narrower != features:
            line = [sys.executable, "-m", "benchmarks.search"]
            text = subprocess.check_output(line, env=os.environ | {"NUMBA_CPU_FEATURES": narrower})
            yield Row(f"At sigma 0.15, both without {name}", *json.loads(text), "plain search")


def compare(settings: Categories, count: int) -> Row:
    """The best of three runs each, of which the first compiles."""
    plain = min(timed(lambda: plain_search(5000, settings.sigma, settings.points)) for _ in "123")
    ours = min(timed(lambda: search(1, settings, 0, count)) for _ in "123")
    work = f"A candidate at sigma {settings.sigma:g}, {settings.points:,} points"
    target = 0.99 / 100 if settings == Categories() else None
    return Row(work, ours / count, plain / 5000, "plain search", target)


if __name__ == "__main__":
    print(json.dumps(compare(Categories(), 5 * 10**6)[1:3]))
