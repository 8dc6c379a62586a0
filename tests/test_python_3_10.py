"""What works beside a codebase that is held at Python 3.10 and NumPy 1.26, as anywhere else."""

import importlib
import json
import sys
import tarfile

import numpy as np
import pytest
from released.item_hashes import item_hashes
from support import ROOT, contents, refused, run

import fractaldb_gen
from fractaldb_gen import loaders


def test_every_module_outside_the_trainer_loads():
    for path in (ROOT / "fractaldb_gen").rglob("[!_]*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if "training" in parts or "adapters" in parts:
            compile(path.read_bytes(), path, "exec")
        else:
            importlib.import_module(".".join(parts))


@pytest.mark.parametrize("loader", ["VoteNetDataset", "ThreeDETRDataset", "TwoViewDataset"])
def test_samples_stay_in_single_precision(presets, loader):
    """NumPy 1 makes a double of a float32 number times a Python one."""
    sample = getattr(loaders, loader)(presets["depth"], augment=True)[0]
    assert {array.dtype.name for array in sample.values()} <= {"float32", "int64", "bool"}
    assert all(np.isfinite(array).all() for array in sample.values())


def test_either_format_is_read(tmp_path):
    with tarfile.open(ROOT / "tests/released/version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    for name in ("hdf5", "zarr"):
        assert item_hashes(fractaldb_gen.open(tmp_path / name)) == expected[name]["items"]
        run("verify", tmp_path / name, "--deep")


@pytest.mark.skipif(sys.version_info >= (3, 11), reason="`make test-3.10` runs it")
def test_a_format_that_needs_a_later_python_is_refused_before_any_loss(tmp_path):
    run("categories", "--n", 2, "--out", tmp_path)
    before = contents(tmp_path)
    line = ["categories", "--n", 2, "--format", "zarr", "--overwrite", "--out", tmp_path]
    assert "needs Python 3.11" in refused(*line)
    assert contents(tmp_path) == before
