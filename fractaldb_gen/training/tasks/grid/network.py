"""The top-down detector as a task."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from msgspec import structs
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.detector import finite_points
from fractaldb_gen.detection.grid import MULTIPLE, SLICES, STRIDE, Grid, GridDetector, Picture
from fractaldb_gen.detection.levelling import find_level
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.top_down import grid_of
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.base import Weights
from fractaldb_gen.training.tasks.boxes import BoxNetwork, ObjectSizes, sizes_of
from fractaldb_gen.training.tasks.grid import head
from fractaldb_gen.training.tasks.grid.judge import Judge
from fractaldb_gen.training.tasks.grid.samples import Crops, WholeScenes

_CELLS_IN_AN_OBJECT = 24  # along a large one
_CELLS_IN_A_STACKED_OBJECT = 16  # their scenes are many objects wide, and need several pictures
_LEAST_CELLS_IN_AN_OBJECT = 2.5  # along a small one
_HEADROOM = 1.25  # the height of a picture, in tall objects
_STACK = 1.5  # tall objects that a picture shows above a table or a shelf
_LEAST_RAISED = 0.05  # of the objects, for a stacked grid
_CROP = 1.6  # its side, in long objects
_LEAST_CROP, _MOST_CROP = 64, 128  # cells
_NEAR_ENOUGH = 2  # the ratio of two cells within which trained weights keep their own

_FIRST_OBJECTNESS = -4  # a logit: few places have an object


class GridNet(BoxNetwork, GridDetector):
    """A box, a class and an objectness at each place of a top-down picture."""

    scored_at_once = 1  # scenes differ in size
    most_validated = 200

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__(settings, labels)
        rows = sum(head.part_sizes(len(labels.class_names)))
        self.tiers = len(self.grid.tiers)
        self.last = nn.Linear(self.backbone_net.channels, self.tiers * rows)
        biases = self.last.bias.detach().view(self.tiers, rows)
        head.split(biases, 1).objectness.fill_(_FIRST_OBJECTNESS)
        self.judge_net = Judge()

    @classmethod
    def fitted(cls, settings: Training, split: Split, start: Training | None) -> Training:
        sizes = sizes_of(split)
        grid = _grid_for(sizes)
        if start and start.cell and 1 / _NEAR_ENOUGH < start.cell / grid.cell < _NEAR_ENOUGH:
            is_alike = start.stacked or not grid.stacked
            grid = grid_of(start) if is_alike else grid
        cell = settings.cell or grid.cell
        crop = settings.crop or np.clip(
            min(_CROP * sizes.longest, sizes.scene), _LEAST_CROP * cell, _MOST_CROP * cell
        )
        return structs.replace(
            settings,
            cell=cell,
            slice_height=settings.slice_height or grid.slice_height,
            crop=max(1, round(crop / cell / MULTIPLE)) * MULTIPLE * cell,
            stacked=grid.stacked if settings.stacked is None else settings.stacked,
        )

    @classmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        return Crops(split, settings) if training else WholeScenes(split)

    @property
    def grid(self) -> Grid:
        return grid_of(self.settings)

    def forward(self, batch: Batch) -> tuple[head.Outputs, Tensor]:
        crops, overviews = batch["cloud"]["picture"], batch["overview"]
        return self._on_crops(crops.flatten(0, 1)), self.judge_net(overviews.flatten(0, 1))

    def _on_crops(self, crops: Tensor) -> head.Outputs:
        """The crops are laid side by side as one picture.

        Alone, all of a crop is near its edge, and a network would come to rely on that.
        """
        rows = max(n for n in range(1, math.isqrt(len(crops)) + 1) if len(crops) % n == 0)
        mosaic = crops.unflatten(0, (rows, -1)).transpose(1, 2).flatten(2, 3).flatten(0, 1)
        features = self.backbone_net({"picture": mosaic[None]}).features
        side = crops.shape[1] // STRIDE
        by_crop = features.reshape(rows, side, -1, side, features.shape[2]).transpose(1, 2)
        return self._outputs(by_crop.reshape(len(crops), side * side, -1))

    def _outputs(self, features: Tensor) -> head.Outputs:
        """For each tier of each place."""
        with torch.autocast(features.device.type, enabled=False):
            by_tier = self.last(features.float()).unflatten(-1, (self.tiers, -1))
        return head.split(by_tier.flatten(-3, -2), -1)

    def loss(self, outputs: tuple[head.Outputs, Tensor], batch: Batch) -> dict[str, Tensor]:
        parts, verdicts = outputs
        terms = head.loss(parts, {name: batch[name].flatten(0, 1) for name in head.TARGETS})
        verdict = functional.cross_entropy(verdicts, batch["verdict"].flatten())
        return terms | {"loss": terms["loss"] + verdict, "verdict": verdict}

    def answers(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `Candidates` for one picture, as an exported file computes them."""
        places, features = self.backbone_net({"picture": picture[None]})
        parts = self._outputs(features[0])
        lifts = places.new_tensor([(0, 0, tier) for tier in self.grid.tiers.tolist()])
        places = (places[0, :, None] + lifts).flatten(0, 1)
        boxes = head.decoded(parts.box, places, STRIDE * self.grid.cell)
        return boxes, parts.objectness[:, 0].sigmoid(), parts.class_scores.softmax(-1)

    def propose(self, picture: Picture) -> Candidates:
        with self.evaluating():
            answers = self.answers(torch.from_numpy(picture).to(self.device))
        return Candidates(*(answer.cpu().numpy() for answer in answers))

    def verdict(self, overview: Floats) -> Array:
        with self.evaluating():
            [logits] = self.judge_net(torch.from_numpy(overview[None]).to(self.device))
        return np.asarray(logits.softmax(0).cpu())

    def candidates_in(self, batch: Batch) -> Iterator[Candidates]:
        return map(self.candidates, batch["points"].cpu().numpy())

    def features(self, points: ArrayLike) -> tuple[Integers, Tensor]:
        """A row of the cloud for each place that has any, in one tile around its middle."""
        rows, cloud = finite_points(points)
        cloud = find_level(cloud, along_walls=True).points_from_scan(cloud)
        is_near = (abs(cloud[:, :2]) < self.tiling.side / 2).all(axis=1)
        rows, cloud = rows[is_near], cloud[is_near]
        corner, shape = self.grid.around(cloud)
        picture = torch.from_numpy(self.grid.picture(cloud, corner, shape)).to(self.device)
        cells = ((cloud[:, :2] - corner) // self.grid.cell).astype(np.int64)
        is_shown = ((cells >= 0) & (cells < shape)).all(axis=1)
        x, y = cells[is_shown].T // STRIDE
        places, firsts = np.unique(x * (shape[1] // STRIDE) + y, return_index=True)
        features = self.backbone_net({"picture": picture[None]}).features
        return rows[is_shown][firsts], features[0, places]

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        """The last layer keeps all but the classes that the other run did not have."""
        assert labels, "only our own runs have this backbone"
        shared = self.labels.shared_with(labels)
        old_rows = sum(head.part_sizes(len(labels.class_names)))
        rewritten = {}
        for name, fresh in self.last.state_dict(prefix="last.").items():
            old = weights[name].unflatten(0, (-1, old_rows))
            old = old[torch.arange(self.tiers).clamp(max=len(old) - 1)]  # a new tier copies one
            *of_boxes, old_classes = head.split(old, 1)
            classes = head.split(fresh.unflatten(0, (self.tiers, -1)), 1).class_scores.clone()
            classes[:, list(shared)] = old_classes[:, list(shared.values())]
            rewritten[name] = torch.cat([*of_boxes, classes], 1).flatten(0, 1)
        report = f"The last layer keeps {len(shared)} of {len(self.class_names)} classes."
        return weights | rewritten, report


def _grid_for(sizes: ObjectSizes) -> Grid:
    stacked = bool(sizes.raised > _LEAST_RAISED)
    cells = _CELLS_IN_A_STACKED_OBJECT if stacked else _CELLS_IN_AN_OBJECT
    cell = min(sizes.large / cells, sizes.small / _LEAST_CELLS_IN_AN_OBJECT)
    cell = max(cell, sizes.longest / _MOST_CROP)
    top = min(sizes.top, _STACK * sizes.tall) if stacked else sizes.top
    return Grid(cell, max(cell, _HEADROOM * top / SLICES), stacked)
