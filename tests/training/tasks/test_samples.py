import numpy as np
from support import assert_boxes_fit, inside

import fractaldb_gen
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.detect.samples import DetectionSamples, Limited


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
