"""Two views of a scene, each with the backbone's inputs."""

import numpy as np

from fractaldb_gen.loaders import TwoViewDataset
from fractaldb_gen.loaders.augment import Augmentation
from fractaldb_gen.loaders.base import Loader
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.batches import Sample
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.base import with_height
from fractaldb_gen.training.tasks.contrast.regions import regions_of
from fractaldb_gen.training.tasks.limits import limited

MOST_MATCHES = 4096


class ViewSamples(Loader[Sample]):
    """Views that are scored are turned too, each always the same way."""

    labels = Labels([])

    def __init__(
        self,
        split: Split,
        settings: Training,
        augmentation: Augmentation,
        *,
        training: bool,
        with_regions: bool,
    ) -> None:
        source = limited(split.source(), settings) if training else split.source()
        self.views = TwoViewDataset(
            source,
            num_points=settings.num_points,
            augment=settings.augment,
            endless=training and settings.endless,
            augmentation=augmentation,
        )
        self.settings = settings
        self.with_regions = with_regions
        super().__init__(source.scenes, random=training)

    def sample(self, index: int, key: int) -> Sample:
        views = self.views.sample(index, key)
        prepare = BACKBONES[self.settings.backbone].prepare_points
        first, second = (with_height(xyz, self.settings) for xyz in views["points"])
        upright = views["points"] @ np.linalg.inv(views["transforms"]).swapaxes(1, 2)
        matches = views["matches"][:MOST_MATCHES]
        sample = {
            "first": prepare(first, self.settings),
            "second": prepare(second, self.settings),
            "matches": matches,
            "match_xyz": upright[0, matches[:, 0]],
        }
        if self.with_regions:
            regions = regions_of(upright.reshape(-1, 3), views["objects"].ravel())
            sample["regions"] = regions.reshape(2, -1)
        return sample
