"""What the loop and the commands may ask of any task."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from typing_extensions import Self

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import shuffled
from fractaldb_gen.detection.detector import finite_points
from fractaldb_gen.loaders.detection import floor_of
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import batches
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.backbones.base import Cloud
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.data import Split
from fractaldb_gen.training.labels import Labels

Scores = dict[str, Any]
Weights = dict[str, Tensor]

BACKBONE = "backbone_net."
"""What the names of a backbone's tensors start with."""

_ORIGIN_STEP = 100  # metres


def with_height(xyz: Array, settings: Training) -> Floats:
    """A cloud as backbones take it: with each point's height above the floor, if they want it."""
    if settings.height:
        xyz = np.column_stack([xyz, xyz[:, 2] - floor_of(xyz[:, 2])])
    return xyz.astype(np.float32, order="C")


def fair_cloud(points: ArrayLike, settings: Training, most: int) -> tuple[Floats, Integers, Array]:
    """A fair sample of a cloud's finite points, always the same, as backbones take it.

    It has up to `most`, unless the settings say how many. The others are as in `OneCloud`.
    """
    finite, xyz = finite_points(points)
    count = settings.num_points or min(most, len(finite))
    chosen = np.resize(shuffled(0, len(finite))[:count], count)

    xyz = xyz[chosen].astype(np.float64)
    origin = (np.median(xyz, axis=0) / _ORIGIN_STEP).round() * _ORIGIN_STEP
    cloud = with_height(xyz - origin, settings)  # float32 cannot hold map coordinates
    return cloud, finite[chosen], origin


class OneCloud(NamedTuple):
    """A user's cloud as a batch of one."""

    batch: Batch
    rows: Integers  # of the user's cloud, for each point in the batch
    origin: Array  # (3,), in float64: what was taken off the coordinates


class Network(nn.Module, ABC):
    """A backbone, with the last layers, samples, loss and score of one task."""

    main_score: ClassVar[str]
    """The entry of `score` that picks the best checkpoint. Higher is better."""

    default_points: ClassVar[int]
    """The most points in a sample, unless the settings say how many."""

    scored_at_once: int = 8

    most_validated: ClassVar[int | None] = None
    """The most samples that a run scores as it goes, for a task whose scoring is slow."""

    def __init__(self, settings: Training, labels: Labels) -> None:
        super().__init__()
        self.settings = settings
        self.labels = labels
        self.backbone_net = BACKBONES[settings.backbone](settings)

    @classmethod
    def seeded(cls, settings: Training, labels: Labels) -> Self:
        """A network whose weights come from the settings' seed. PyTorch's own is left alone."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            return cls(settings, labels)

    @classmethod
    def fitted(cls, settings: Training, split: Split, start: Training | None) -> Training:
        """A new run's settings, with those that follow from its data, or from its `start`'s."""
        return settings

    @classmethod
    @abstractmethod
    def samples(cls, split: Split, settings: Training, *, training: bool) -> Samples:
        """The task's samples of a split, to train on or to score."""

    @abstractmethod
    def forward(self, batch: Batch) -> Any:
        """The outputs for a batch of samples. In training it runs in mixed precision."""

    @abstractmethod
    def loss(self, outputs: Any, batch: Batch) -> dict[str, Tensor]:
        """`loss`, and any other numbers to log."""

    @abstractmethod
    def score(self, feed: Iterable[Batch], labels: Labels, *, any_class: bool) -> Scores:
        """Scores on batches whose classes are those of `labels`."""

    def adapt(self, weights: Weights, labels: Labels | None) -> tuple[Weights, str]:
        """Another run's weights, with what depends on its `labels` rewritten for ours.

        `labels` is None if they are unknown. The text tells the user what could not be kept.
        """
        return weights, ""

    @property
    def class_names(self) -> list[str]:
        """A name for each label that the network predicts."""
        return self.labels.class_names

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Evaluation mode without gradients for a block."""
        with contextlib.ExitStack() as stack, torch.no_grad():
            if self.training:
                stack.callback(self.train)
                self.eval()
            yield

    def features(self, points: ArrayLike) -> tuple[Integers, Tensor]:
        """The rows of a cloud's seeds, and the backbone's features (seeds, channels) for them.

        `points` is (N, 3) or wider, in metres, with z up. Gradients flow through the features.
        """
        batch, rows, _ = self.one_cloud(points)
        seeds = batch["cloud"]["seeds"][0].cpu().numpy()
        return rows[seeds], self.backbone_net(batch["cloud"]).features[0]

    def one_cloud(self, points: ArrayLike) -> OneCloud:
        """A user's `fair_cloud` as a batch of one."""
        cloud, rows, origin = fair_cloud(points, self.settings, self.default_points)
        backbone = type(self.backbone_net)
        sample = {"cloud": self._prepare(cloud)}
        batch = batches.to_device(batches.collate([sample], backbone), self.device)
        return OneCloud(batch, rows, origin)

    def _prepare(self, cloud: Floats) -> Cloud:
        return self.backbone_net.prepare(cloud, self.settings)

    def shared_classes(self, labels: Labels, advice: str = "") -> Integers:
        """For each class of `labels`, the network's label for it, or -1. Some must be shared."""
        shared = labels.shared_with(self.labels)
        if not shared:
            same_names = not set(labels.class_names).isdisjoint(self.class_names)
            why = " The numbers are alike, but not known to name the same categories."
            raise UsageError(
                f"The run was trained on other classes than the data's.{why if same_names else ''}"
                f" {advice}".strip()
            )
        return np.array([shared.get(label, -1) for label in range(len(labels.class_names))])


class PointNetwork(Network):
    """A task whose backbone gives so many `outputs` for every point."""

    def __init__(self, settings: Training, labels: Labels, outputs: int) -> None:
        super().__init__(settings, labels)
        self.backbone_net.add_point_layers(outputs)

    def features(self, points: ArrayLike) -> tuple[Integers, Tensor]:
        """The rows of a fair sample of a cloud, and the outputs for them."""
        batch, rows, _ = self.one_cloud(points)
        return rows, self.backbone_net.describe_points(batch["cloud"])[0]

    def _prepare(self, cloud: Floats) -> Cloud:
        return self.backbone_net.prepare_points(cloud, self.settings)
