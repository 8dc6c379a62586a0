"""What the tasks that find boxes share. Each has its own targets, loss, decoding and `adapt`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Mask
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.candidates import Candidates, suppress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.levelling import fair_sample, find_level
from fractaldb_gen.detection.metrics import Scorer
from fractaldb_gen.loaders.base import SceneSource
from fractaldb_gen.training.batches import Batch
from fractaldb_gen.training.data import NoLabelsError, Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.base import Network, Scores

_MEASURED_SCENES = 100


class BoxNetwork(Network, Detector):
    """A scored batch has each scene's `boxes` and their `labels`, with -1 for padding."""

    main_score = "mAP@0.25"

    @abstractmethod
    def candidates_in(self, batch: Batch) -> Iterator[Candidates]:
        """For each scene of a batch that is scored, its candidates."""

    def suppress(self, found: Candidates) -> Candidates:
        """Those that are scored."""
        return suppress(found)

    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        if any_class:
            scorer = Scorer(["any"])
            our_labels = np.zeros(len(labels.class_names), np.int64)
        else:
            scorer = Scorer(self.class_names)
            our_labels = self.shared_classes(labels, "--any-class scores boxes of any class.")
        for batch in feed:
            boxes = batch["boxes"].cpu().numpy()
            classes = np.append(our_labels, -1)[batch["labels"].cpu().numpy()]
            for i, found in enumerate(self.candidates_in(batch)):
                if any_class:
                    found = found._replace(chances=np.ones((len(found.boxes), 1)))
                is_scored = classes[i] >= 0
                scorer.add(self.suppress(found), boxes[i, is_scored], classes[i, is_scored])
        return scorer.result()


def boxed_source(split: Split) -> SceneSource:
    """The scenes of a split, unless none of them has a box."""
    source = split.source()
    if not source.class_names:
        raise NoLabelsError(f"{split.data.place} has no boxes. Import it with its label files.")
    if len(source.scenes) and not any(len(scene.boxes) for scene in source.scenes):
        raise NoLabelsError(f"The {split.name} scans of {split.data.place} have no boxes.")
    return source


class ObjectSizes(NamedTuple):
    """How large a dataset's things are, in metres. An object's size is its longer side."""

    small: float  # a tenth of the objects are smaller
    large: float  # a quarter are larger
    longest: float  # but for one in fifty
    top: float  # the highest that an object reaches above the floor, but for one in fifty
    tall: float  # the greatest height of one, likewise
    scene: float  # the longer side of a wide scene
    raised: float  # the share of the objects that are high above the floor, or on another


def sizes_of(split: Split) -> ObjectSizes:
    """From scenes with boxes, evenly spaced in the split."""
    scenes = boxed_source(split).scenes
    if not scenes:
        raise UsageError(f"{split.data.place} has nothing in its {split.name} split.")
    stride = max(1, len(scenes) // _MEASURED_SCENES)
    in_turn = (scenes[row] for first in range(stride) for row in range(first, len(scenes), stride))
    boxes, spans, on_others = [], [], []
    for scene in islice((scene for scene in in_turn if len(scene.boxes)), _MEASURED_SCENES):
        boxes.append(find_level(scene.points).boxes_from_scan(scene.boxes))
        on_others.append(_are_on_others(scene.boxes))
        low, high = np.quantile(fair_sample(scene.points, 1000)[:, :2], [0.01, 0.99], axis=0)
        spans.append((high - low).max())
    _, _, z, length, width, height, _ = np.concatenate(boxes).T
    small, large, longest = np.quantile(np.maximum(length, width), [0.1, 0.75, 0.98]).tolist()
    top, tall = np.quantile([z + height / 2, height], 0.98, axis=1).tolist()
    raised = np.concatenate(on_others) | (z - height / 2 > 2 * height)
    scene_side = float(np.quantile(spans, 0.9))
    return ObjectSizes(small, large, longest, top, tall, scene_side, raised.mean())


def _are_on_others(boxes: Array) -> Mask:
    """Which boxes have their bottom about at another's top, and their centre over it."""
    x, y, z, length, width, height, _ = boxes.T
    is_over = np.hypot(x[:, None] - x, y[:, None] - y) < np.minimum(length, width) / 2
    gaps = (z - height / 2)[:, None] - (z + height / 2)
    return np.asarray((is_over & (abs(gaps) < height / 4)).any(axis=1))
