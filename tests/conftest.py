import fcntl
import gc
import json
import os
import shutil
import sys

import numpy as np
import pytest
from support import RECIPE, run, simulated, small

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and PyTorch's threads would spin

# Some containers set it, and each of the commands that tests start would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# The libraries are millions of objects, and Python would walk over them all again and again.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder that `fill` has filled, in only one of the processes that share the tests."""
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder(name, fill):
        with (root / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / name).exists():
                draft = tmp_path_factory.mktemp("draft")
                fill(draft)
                draft.rename(root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def stores(tmp_path_factory):
    """One dataset in each format and as a recipe. Tests must not change them."""
    root = tmp_path_factory.mktemp("stores")
    small(root / "hdf5", shard_size=5)
    if sys.version_info >= (3, 11):
        small(root / "zarr", shard_size=5, format="zarr")
    small(root / "recipe", RECIPE)
    small(root / "walls", {"scenes.background": 0.25})
    return root


@pytest.fixture(scope="session")
def presets(tmp_path_factory):
    """A few scenes of each preset that simulates a sensor, by its name. They are recipes."""
    root = tmp_path_factory.mktemp("presets")
    return {name: simulated(name, root / name) for name in ("depth", "scan", "lidar")}


@pytest.fixture(scope="session")
def flat_street(tmp_path_factory):
    """Sweeps of edition 1, whose ground is one plane."""
    return simulated("lidar", tmp_path_factory.mktemp("flat"), edition=1)


@pytest.fixture(params=["hdf5", "zarr"])
def copy(request, stores, tmp_path):
    return shutil.copytree(stores / request.param, tmp_path / "copy")


@pytest.fixture(scope="session")
def turned(tmp_path_factory):
    """One scene of a 2 x 0.4 x 0.6 box at 0.5 rad, on which a wrong sign or half size shows."""
    import trimesh  # here, so that `make gpu-check` can run its tests without that extra

    root = tmp_path_factory.mktemp("turned")
    for folder in ("3DIFS_param", "3Dfractalmodel/long box", "3Dfractalscene"):
        (root / "in" / folder).mkdir(parents=True)
    halving = [[*np.eye(3).ravel() / 2, *corner, 0.25] for corner in np.eye(4, 3)]
    np.savetxt(root / "in/3DIFS_param/long box.csv", halving, delimiter=",")
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    points[:2] = [[-1, -1, -1], [1, 1, 1]]
    trimesh.PointCloud(points).export(root / "in/3Dfractalmodel/long box/a.ply")
    one = {"size": [2, 0.4, 0.6], "c_pos": [1, -2, 0.3], "theta": 0.5}
    one |= {"class_name": "long box", "file_name": "a.ply"}
    (root / "in/3Dfractalscene/scene_00000.json").write_text(json.dumps([one]))
    run("import", "authors", root / "in", "--out", root / "db", "--scene-points", 2000)
    return root / "db"
