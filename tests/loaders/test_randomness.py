"""With real DataLoaders and workers."""

import pytest
import torch
from support import assert_boxes_fit
from torch.utils.data import DataLoader

from fractaldb_gen.loaders import ResumableSampler, VoteNetDataset


def marks(loader):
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


def test_the_sampler_resumes_exactly_with_other_workers_and_ranks(stores):
    data = VoteNetDataset(stores / "recipe", endless=True, augment=True)

    def run(workers=0, **place):
        sampler = ResumableSampler(len(data), seed=3, stop=30, **place)
        return marks(DataLoader(data, sampler=sampler, num_workers=workers))

    whole = run()
    assert len(set(whole)) == 30 and run(2, start=17) == whole[17:]
    assert run(start=10, rank=1, world_size=2) == whole[11::2]
    items = [draw.item for draw in ResumableSampler(12, stop=24)]
    assert sorted(items[:12]) == sorted(items[12:]) == list(range(12)) and items[:12] != items[12:]
