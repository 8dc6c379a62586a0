"""The trainer's samples of LiDAR sweeps, which differ in length."""

import pytest
from torch.utils.data import default_collate

import fractaldb_gen
from fractaldb_gen.loaders.augment import FAC
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks.contrast.samples import ViewSamples
from fractaldb_gen.training.tasks.detect.samples import DetectionSamples
from fractaldb_gen.training.tasks.segment import SegmentSamples


def view_samples(split, settings, training):
    return ViewSamples(split, settings, FAC, training=training, with_regions=False)


@pytest.fixture(scope="module")
def sweeps(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweeps")
    changes = {"scenes.n": 2, "scenes.val": 0, "scenes.beams": "nuscenes", "scenes.points": 35_000}
    fractaldb_gen.build("lidar", out=out, set=changes)
    assert len({len(scene.points) for scene in fractaldb_gen.open(out).scenes()}) == 2
    return Split(Data(out), "train")


@pytest.mark.parametrize("kind", [DetectionSamples, SegmentSamples, view_samples])
def test_their_samples_stack(sweeps, kind):
    samples = kind(sweeps, Training(centres=32, num_points=1000), training=False)
    batch = default_collate([samples[0], samples[1]])
    assert all(len(value) == 2 for value in batch.values() if not isinstance(value, dict))
