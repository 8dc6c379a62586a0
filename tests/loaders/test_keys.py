"""Where a sample's randomness comes from, with real DataLoaders and forks."""

import json

import pytest
import torch
from support import assert_boxes_fit, python
from torch.utils.data import DataLoader

from fractaldb_gen.loaders import VoteNetDataset


def marks(loader):
    """A number for each sample, which tells it from any other."""
    return [sample["point_clouds"].sum().item() for sample in loader]


def two_epochs(data, seed, **options):
    torch.manual_seed(seed)
    loader = DataLoader(data, sampler=[0] * 6, **options)
    return marks(loader) + marks(loader)


@pytest.mark.parametrize(
    ("store", "context", "persistent"),
    [
        ("hdf5", None, False),
        ("zarr", "fork", False),
        ("hdf5", "fork", True),
        ("recipe", "spawn", True),
    ],
)
def test_augmentation_differs_by_worker_and_epoch_and_repeats_by_seed(
    stores, store, context, persistent
):
    data = VoteNetDataset(stores / store, augment=True)
    data[0]
    options = {"multiprocessing_context": context, "persistent_workers": persistent}
    options["num_workers"] = 2 if context else 0
    seen = two_epochs(data, 1, **options)
    assert len(set(seen)) == 12
    # A spawned worker must give what a forked one does.
    options["multiprocessing_context"] = context and "fork"
    assert two_epochs(data, 1, **options) == seen
    assert not set(two_epochs(data, 2, **options)) & set(seen)


def test_ranks_with_one_seed_differ(stores, monkeypatch):
    seen = set()
    for rank in range(3):
        monkeypatch.setenv("RANK", str(rank))
        seen |= set(two_epochs(VoteNetDataset(stores / "hdf5", augment=True), 1))
    assert len(seen) == 36


def test_endless_scenes_are_new_valid_and_repeatable(stores):
    data = VoteNetDataset(stores / "hdf5", endless=True)
    seen = two_epochs(data, 1, num_workers=2)
    assert len({*seen, *marks(DataLoader(VoteNetDataset(stores / "hdf5")))}) == 12 + 12
    assert two_epochs(data, 1, num_workers=2) == seen
    scene = data.scene(0, -(2**63))
    assert_boxes_fit(scene.points, scene.boxes)


# A program of its own, because what matters is what it has imported and seeded.
PROGRAM = """
import json, multiprocessing, os, sys
import numpy as np
from fractaldb_gen.loaders import VoteNetDataset
data = VoteNetDataset(os.environ["DATASET"], endless=True, augment=True)

def mark(_=None):
    np.random.random()  # workers have random needs of their own
    return float(data[0]["point_clouds"].sum())

def seeded_mark(seed):
    seed_with(seed)
    return mark()

def in_forks(work, tasks):
    marks = []
    for task in tasks:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            marks.append(pool.apply(work, [task]))
    return marks

def numpys_next(_=None):
    return np.random.normal()

seen = {}
SETUP
seen["unseeded forks"] = in_forks(mark, range(3))
seen["seeded"] = [seeded_mark(seed) for seed in (1, 1, 2)]
seed_with(7)
seen["forks"] = in_forks(mark, range(3)) + [mark()]
seen["seeded forks"] = in_forks(seeded_mark, (1, 1, 2))
numpys_next()
seen["numpy"] = in_forks(numpys_next, [0]) + [numpys_next()]
seen["torch"] = "torch" in sys.modules
print(json.dumps(seen))
"""
SETUPS = {
    "numpy": "seed_with = np.random.seed",
    "numpy beside torch": "import torch; seed_with = np.random.seed",
    "torch": "import torch; seed_with = torch.manual_seed",
    "torch, 64 bits": "import torch; seed_with = lambda seed: torch.manual_seed(2**63 + seed)",
    "both": "import torch; seed_with = lambda seed: (torch.manual_seed(seed), np.random.seed(0))",
}


@pytest.fixture(scope="module")
def programs(stores):
    """What the program printed under each setup."""
    env = {"DATASET": str(stores / "recipe")}
    return {
        name: json.loads(python(PROGRAM.replace("SETUP", setup), env))
        for name, setup in SETUPS.items()
    }


def test_either_librarys_seed_repeats_samples_here_and_in_a_fork(programs):
    for setup, seen in programs.items():
        first, again, other = seen["seeded"]
        assert first == again != other, setup
        assert seen["seeded forks"] == seen["seeded"], setup


def test_forks_differ_from_each_other_and_from_their_parent(programs):
    for setup, seen in programs.items():
        assert len(set(seen["unseeded forks"])) == 3, setup
        assert len(set(seen["forks"])) == 4, setup


def test_importing_pytorch_changes_no_sample(programs):
    assert not programs["numpy"]["torch"]
    for name in "seeded", "forks":
        assert programs["numpy"][name] == programs["numpy beside torch"][name]
        assert programs["torch"][name] == programs["both"][name]


def test_a_fork_keeps_the_numbers_of_numpys_generator(programs):
    in_fork, in_parent = programs["numpy"]["numpy"]
    assert in_fork == in_parent


def test_seeds_give_the_samples_of_the_first_release(programs):
    assert programs["numpy"]["seeded"][0] == pytest.approx(8733.263, abs=0.1)
    assert programs["torch"]["seeded"][0] == pytest.approx(2985.898, abs=0.1)


def test_importing_the_loaders_leaves_forks_alone():
    code = """
import os
import numpy as np
import fractaldb_gen.loaders

np.random.seed(1)
generator = np.random.get_bit_generator()
if not os.fork():
    os._exit(np.random.get_bit_generator() is not generator)
print(os.wait()[1])"""
    assert int(python(code)) == 0
