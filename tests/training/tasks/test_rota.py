"""Which scene each crop is cut from. Here a scene is no more than its draw."""

from collections import Counter

import pytest

from fractaldb_gen.loaders import ResumableSampler
from fractaldb_gen.training.tasks.grid.rota import Rota, seats_for, turns_for


def rota_of(scenes, seats, turns, made=None):
    def make(draw):
        if made is not None:
            made.append(draw)
        return draw

    return Rota(ResumableSampler(scenes, seed=2), make, seats, turns)


def test_each_scene_is_made_once_and_gives_its_crops_a_lap_apart():
    made = []
    rota = rota_of(1000, seats=32, turns=8, made=made)
    draws = [rota[crop] for crop in range(32 * 40)]
    assert len(made) == len(set(made))
    assert max(Counter(draws).values()) == 8
    assert len(made) <= len(draws) / 8 + 32
    for start in range(len(draws) - 32):
        assert len(set(draws[start : start + 32])) == 32


def test_new_scenes_come_at_an_even_pace():
    made = []
    rota = rota_of(1000, seats=32, turns=8, made=made)
    counts = []
    for crop in range(32 * 10):
        rota[crop]
        counts.append(len(made))
    assert {counts[crop + 16] - counts[crop] for crop in range(31, 32 * 9, 16)} == {2}


def test_a_crop_has_the_same_scene_whatever_was_asked_for_before():
    rota = rota_of(50, seats=8, turns=4)
    in_turn = [rota[crop] for crop in range(200)]
    assert [rota[crop] for crop in range(199, 0, -7)] == in_turn[:0:-7]


@pytest.mark.parametrize("scans", [1, 7, 229, 260, 1000])
@pytest.mark.parametrize("seats", [1, 67, 256])
def test_an_epoch_has_nearly_every_scan(scans, seats):
    rota = rota_of(scans, seats, turns=4)
    assert len({rota[crop].item for crop in range(4 * scans)}) >= 0.97 * scans


def test_large_scenes_and_large_batches_get_fewer_seats():
    assert seats_for(4, 20_000) > seats_for(4, 120_000) > seats_for(4, 10**7) == 1
    assert seats_for(32, 20_000) == 1


@pytest.mark.parametrize("batch_size", [4, 15, 16, 32, 256])
def test_a_batch_of_any_size_is_cut_from_many_scenes(batch_size):
    rota = rota_of(1000, seats_for(batch_size, 20_000), turns_for(batch_size, 4))
    assert len({rota[crop].item for crop in range(4 * batch_size)}) >= 16
