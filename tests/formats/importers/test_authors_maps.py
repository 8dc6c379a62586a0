"""A category's CSV, whose columns may be in the authors' order or in that of our `maps`."""

import numpy as np
import pytest

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.importers.authors_maps import read_system

THEIR_NAMES = list("abcdefghixyzp")
OUR_NAMES = list("abcxdefyghizp")


def system(seed, count=3):
    """(count, 13) in our order, with probabilities proportional to |det A|."""
    maps = np.random.default_rng(seed).uniform(-1, 1, (count, 3, 4))
    volumes = abs(np.linalg.det(maps[:, :, :3]))
    return np.column_stack([maps.reshape(count, 12), volumes / volumes.sum()])


def ordered(rows, names):
    return rows[:, [OUR_NAMES.index(name) for name in names]]


def read(tmp_path, rows, heading="", digits="%.18e"):
    np.savetxt(tmp_path / "a.csv", rows, digits, ",", header=heading, comments="")
    return read_system(tmp_path / "a.csv")[: len(rows)]


@pytest.mark.parametrize("names", [THEIR_NAMES, OUR_NAMES, THEIR_NAMES[::-1]])
def test_a_heading_is_followed(tmp_path, names):
    rows = system(0)
    rows[:, 12] = [0.2, 0.3, 0.5]  # these fit neither order
    found = read(tmp_path, ordered(rows, names), ",".join(names).upper())
    np.testing.assert_allclose(found, rows, atol=1e-6)


@pytest.mark.parametrize("names", [THEIR_NAMES, OUR_NAMES])
def test_the_heading_and_index_of_pandas(tmp_path, names):
    table = np.column_stack([np.arange(3), ordered(system(0), names)])
    heading = ",".join(["", *map(str, range(13))])
    found = read(tmp_path, table, heading, ["%d"] + ["%.17g"] * 13)
    np.testing.assert_allclose(found, system(0), atol=1e-6)


@pytest.mark.parametrize("digits", ["%.18e", "%.6f", "%.4f"])
@pytest.mark.parametrize("names", [THEIR_NAMES, OUR_NAMES])
def test_neither_order_is_misread_without_a_heading(tmp_path, names, digits):
    for seed in range(150):
        rows = system(seed, count=2 + seed % 6)
        try:
            found = read(tmp_path, ordered(rows, names), digits=digits)
        except UsageError as error:
            assert digits == "%.4f"
            assert "Name its columns" in str(error)
        else:
            np.testing.assert_allclose(found, rows, atol=1e-3)
