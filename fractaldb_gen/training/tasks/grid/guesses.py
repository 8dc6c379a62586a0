"""Learning from scans that nobody has labelled, by a trained detector's own guesses.

The guesses are made once, by the weights that a run begins from. Half of the samples stay those of
the labelled data, which keeps the network from drifting after its own mistakes.
"""

import dataclasses

import numpy as np
import torch
from torch import Tensor

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.random import below, draw
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.consensus import consensus
from fractaldb_gen.detection.refusals import UnlikeCloudError
from fractaldb_gen.settings.training import Training
from fractaldb_gen.store import manifest
from fractaldb_gen.store.sources import source_at
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.boxes import BoxNetwork
from fractaldb_gen.training.tasks.grid.head import DOUBTFUL
from fractaldb_gen.training.tasks.grid.samples import Crops

_SURE = 0.5  # the score from which a box is learnt
_POSSIBLE = 0.15  # and under which its place is learnt as empty
_REAL_SHARE = 50  # of a hundred samples
_MOST_SCANS = 2000
_CHECKED = 20  # scans, for their pose and scale
_WHICH_KIND, _WHICH_SCAN = -11, -12  # draws of a sample's key


def unlabelled_scans(place: PathLike) -> Data:
    """Only a dataset will do."""
    if not manifest.exists(source_at(place)):
        raise UsageError(f"{place} is no dataset. Make one with `fractaldb-gen import scans`.")
    return Data(place)


def guess(teacher: BoxNetwork, scans: Data, labels: Labels, progress: Progress) -> Tensor:
    """A row for each box in the training scans: the scan's row, the box, and its label."""
    table = scans.db.scenes("train")
    if not table:
        raise UsageError(f"{scans.place} has nothing in its train split.")
    teacher.shared_classes(labels, "It cannot label scans for them.")
    shared = teacher.labels.shared_with(labels)
    our_labels = np.array([shared.get(n, DOUBTFUL) for n in range(len(teacher.class_names))])

    checked = Split(scans, "train", most=_CHECKED).rows_among(len(table))
    _check(teacher, [table[row].points for row in checked], scans)
    rows = Split(scans, "train", most=_MOST_SCANS).rows_among(len(table))
    by_scan = []
    with progress.bar("guess", len(rows)) as advance:
        for row in rows:
            by_scan.append(_guess_in(teacher, table[row].points, row, our_labels))
            advance(1, "")

    useful = [own for own in by_scan if (own[:, -1] != DOUBTFUL).any()]
    if not useful:
        raise UsageError(f"The model is sure of no box in {scans.place}, so it has none to learn.")
    guesses = np.concatenate(useful)
    sure = np.count_nonzero(guesses[:, -1] != DOUBTFUL)
    progress.note(f"It is sure of {sure:,} boxes, in {len(useful):,} of {len(rows):,} scans.")
    return torch.from_numpy(guesses)


def _check(teacher: BoxNetwork, clouds: list[Floats], scans: Data) -> None:
    """Scans that lie, or are in another unit, would teach only mistakes."""
    faults = []
    for cloud in clouds:
        try:
            teacher.detect(cloud)
        except UnlikeCloudError as fault:
            faults.append(fault)
    if len(faults) > len(clouds) / 3:
        raise UsageError(
            f"Many scans of {scans.place} do not suit the model. {faults[0]} "
            "Check the --unit and --up of their import."
        )


def _guess_in(teacher: BoxNetwork, points: Floats, row: int, our_labels: Array) -> Array:
    boxes, objectness, chances = found = consensus(teacher, points)
    labels = np.where(found.scores > _SURE, our_labels[chances.argmax(axis=1)], DOUBTFUL)
    return np.column_stack([np.full(len(boxes), row), boxes, labels])[objectness > _POSSIBLE]


class CropsWithGuesses(Crops):
    """Some of its samples are of the unlabelled `scans`, with their guessed boxes."""

    def __init__(self, split: Split, settings: Training, scans: Data, guesses: Tensor) -> None:
        self.scans = scans.db.scenes("train")
        _, starts = np.unique(guesses[:, 0].numpy(), return_index=True)
        self.guesses = np.split(guesses.numpy(), starts[1:])
        super().__init__(split, settings)

    def scene(self, index: int, key: int) -> Scene:
        if below(draw(key, _WHICH_KIND), 100) >= _REAL_SHARE:
            return super().scene(index, key)
        own = self.guesses[below(draw(key, _WHICH_SCAN), len(self.guesses))]
        scan = self.scans[int(own[0, 0])]
        return dataclasses.replace(scan, boxes=own[:, 1:8], labels=own[:, 8].astype(np.int32))
