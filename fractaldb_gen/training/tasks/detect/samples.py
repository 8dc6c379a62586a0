"""VoteNet's samples, with the backbone's inputs, of all of a split or of part of it."""

import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.formats.votenet_files import Scans
from fractaldb_gen.loaders import VoteNetDataset
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.loaders.detection import SampledScene
from fractaldb_gen.loaders.sizes import labelled_boxes, mean_sizes
from fractaldb_gen.loaders.votes import votes
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.batches import Sample
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.tasks.boxes import boxed_source
from fractaldb_gen.training.tasks.limits import limited

PAPER_POINTS = 40_000


class DetectionSamples(VoteNetDataset):
    """Only the seeds have vote labels: the loss needs no others."""

    def __init__(self, split: Split, settings: Training, *, training: bool) -> None:
        whole = split.data.source(split.name)
        source = _narrowed(split, settings, training=training)
        self.settings = settings
        self.backbone = BACKBONES[settings.backbone]
        self.labels = split.data.labels(
            source.class_names, heading_bins=source.heading_bins, templates=source.templates
        )
        most_points, most_boxes = _limits(whole)
        super().__init__(
            source,
            num_points=settings.num_points or min(PAPER_POINTS, most_points),
            use_height=settings.height,
            augment=training and settings.augment,
            endless=training and settings.endless,
            max_objects=max(1, most_boxes),
        )

    def view(self, index: int, key: int) -> SampledScene:
        view = super().view(index, key)
        return view._replace(boxes=_as_learnt(view.boxes, self.source, self.settings))

    def sample(self, index: int, key: int) -> Sample:
        view = self.view(index, key)
        cloud = self.backbone.prepare(view.cloud, self.settings)
        seeds = cloud["seeds"]
        offsets, flags = votes(view.cloud[seeds], view.objects[seeds], view.boxes)
        return {
            "cloud": cloud,
            "vote_label": offsets,
            "vote_label_mask": flags,
            "boxes": self.padded(view.boxes),
            "labels": self.padded(view.labels, np.int64, fill=-1),
            **self.box_labels(view),
        }


def _as_learnt(placed: Floats, source: SceneSource, settings: Training) -> Floats:
    """Of the ways to write each box that the settings take as one, always the same."""
    if settings.heading == "full" or source.heading_bins == 1:
        return placed
    if settings.heading == "quarter":
        placed = boxes.lengthwise(placed)
    return boxes.frontless(placed, source.heading_bins)


def _narrowed(split: Split, settings: Training, *, training: bool) -> SceneSource:
    """The source with only the scenes and boxes that the split and the settings choose."""
    source = boxed_source(split)
    if not training or not source.scenes:
        return source
    hides_labels = split.rows is not None and source.traits.scanned  # others' must stay unseen
    swaps_sides = settings.heading == "quarter" and len(source.templates) > 1
    if hides_labels or swaps_sides:
        labelled = (
            (_as_learnt(placed, source, settings), labels)
            for placed, labels in labelled_boxes(source.scenes)
        )
        source = source._replace(templates=mean_sizes(labelled, len(source.class_names)))
    return limited(source, settings)


def _limits(source: SceneSource) -> tuple[int, int]:
    """The most points that are worth sampling in a scene, and the most boxes that one has."""
    if source.largest:
        return source.largest
    assert isinstance(source.scenes, Scans)
    return PAPER_POINTS, source.scenes.most_boxes
