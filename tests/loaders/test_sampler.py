"""ResumableSampler, with real DataLoaders and workers."""

import numpy as np
import pytest
import torch
from torch.utils.data import ConcatDataset, DataLoader, Subset

from fractaldb_gen import UsageError
from fractaldb_gen.loaders import Draw, ResumableSampler, VoteNetDataset


def clouds(data, sampler, **options):
    """Each sample's points, as bytes."""
    batches = DataLoader(data, sampler=sampler, **options)
    return [cloud.numpy().tobytes() for batch in batches for cloud in batch["point_clouds"]]


def test_each_epoch_is_a_new_order_of_all_items():
    items = [draw.item for draw in ResumableSampler(12, stop=24)]
    first, second = items[:12], items[12:]
    assert sorted(first) == sorted(second) == list(range(12))
    assert first != second


def test_a_run_resumes_exactly_with_other_workers_and_ranks(stores):
    data = VoteNetDataset(stores / "recipe", endless=True, augment=True)

    def run(workers=0, **place):
        sampler = ResumableSampler(len(data), seed=3, stop=30, **place)
        return clouds(data, sampler, num_workers=workers)

    whole = run()
    assert len(set(whole)) == 30
    assert run(workers=2, start=17) == whole[17:]
    assert run(start=10, rank=1, world_size=2) == whole[11::2]


ROWS = [7, 2, 9, 4]
WRAPPERS = {
    "list": lambda data: Subset(data, ROWS),
    "array": lambda data: Subset(data, np.array(ROWS)),
    "tensor": lambda data: Subset(data, torch.tensor(ROWS)),
    "nested": lambda data: Subset(Subset(data, range(1, 12)), [row - 1 for row in ROWS]),
    "joined": lambda data: ConcatDataset([Subset(data, ROWS[:1]), Subset(data, ROWS[1:])]),
}


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_keys_reach_a_dataset_through_pytorchs_wrappers(stores, wrapper, workers):
    data = VoteNetDataset(stores / "hdf5", augment=True)
    sampler = ResumableSampler(len(ROWS), start=2, stop=12)
    expected = [data[Draw(ROWS[d.item], d.key)]["point_clouds"].tobytes() for d in sampler]
    assert clouds(WRAPPERS[wrapper](data), sampler, batch_size=3, num_workers=workers) == expected


def test_a_draw_spent_on_another_dataset_leaves_no_key_behind(stores):
    data = VoteNetDataset(stores / "hdf5", augment=True)
    torch.manual_seed(0)
    expected = data[0]
    names = ["a", "b", "c"]
    assert sorted(DataLoader(names, None, sampler=ResumableSampler(3, stop=3))) == names
    torch.manual_seed(0)
    np.testing.assert_equal(data[0], expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 0}, "size must be from 1"),
        ({"size": [1, 2]}, "size must be a whole number"),
        ({"world_size": 0}, "world_size must be at least 1"),
        ({"rank": 2, "world_size": 2}, "rank must be from 0 to 1, not 2"),
        ({"rank": -1}, "rank must be from 0 to 0"),
        ({"rank": "0"}, "rank must be a whole number"),
        ({"start": -8}, "start must be from 0"),
        ({"stop": 2.5}, "stop must be a whole number"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        ResumableSampler(**{"size": 5} | arguments)
