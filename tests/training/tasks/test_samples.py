import numpy as np
import pytest
from support import assert_boxes_fit, inside, make_scan, write_scans

import fractaldb_gen
from fractaldb_gen.core import boxes
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.detect.samples import DetectionSamples
from fractaldb_gen.training.tasks.limits import Limited


def test_limited_scenes_and_boxes_are_fixed_subsets(stores):
    scenes = fractaldb_gen.open(stores / "hdf5").scenes()
    limited = Limited(scenes, Training(scene_share=0.25, boxes_per_scene=2))
    assert len(limited) == 3
    assert set(limited.rows) < set(Limited(scenes, Training(scene_share=0.5)).rows)
    for i, scene in enumerate(limited):
        assert len(scene.boxes) == min(2, len(scenes[limited.rows[i]].boxes))
        assert (scene.boxes == limited[i].boxes).all()
        assert_boxes_fit(scene.points[scene.objects >= 0], scene.boxes)
        for k, box in enumerate(scene.boxes):
            assert (inside(scene.points, box) == (scene.objects == k)).all()


def test_chosen_rows_give_the_samples_and_the_templates(four_scenes):
    data = Data(four_scenes / "sun")
    scene = data.source("train").scenes[2]
    settings = Training(centres=32, num_points=100, augment=False)
    samples = DetectionSamples(Split(data, "train", [2]), settings, training=True)
    assert len(samples) == 1
    np.testing.assert_array_equal(samples[0]["boxes"][: len(scene.boxes)], scene.boxes)
    for label, template in enumerate(samples.labels.templates):
        sizes = scene.boxes[scene.labels == label, 3:6]
        np.testing.assert_allclose(template, sizes.mean(axis=0) if len(sizes) else 1, rtol=1e-6)


@pytest.mark.parametrize(("heading", "turns"), [("half", [0, 2]), ("quarter", [0, 1, 2, 3])])
def test_boxes_that_differ_by_the_turn_give_one_label(tmp_path, heading, turns):
    def written(quarters):
        sides = [1, 2] if quarters % 2 else [2, 1]
        return [0, 0, 0.5, *sides, 1, boxes.wrap(0.3 + quarters * np.pi / 2)]

    scans = [make_scan(f"room{quarters}", [written(quarters)], [0]) for quarters in turns]
    write_scans(tmp_path / "rooms", scans, class_names=["bed", "sofa"])
    split = Split(Data(tmp_path / "rooms"), "train")
    settings = Training(centres=32, num_points=100, augment=False, heading=heading)
    samples = DetectionSamples(split, settings, training=True)

    np.testing.assert_allclose(samples.labels.templates[0], [2, 1, 1])
    for sample in samples:
        np.testing.assert_allclose(sample["boxes"][0], [0, 0, 0.5, 2, 1, 1, 0.3 - np.pi], atol=1e-6)
        assert sample["heading_class_label"][0] == 5
