"""What a task may ask of any backbone."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.training import Training

Cloud = dict[str, Any]
"""A backbone's inputs by name: of one cloud, or of a batch as arrays or tensors."""


class Seeds(NamedTuple):
    """The points of each cloud that a backbone describes."""

    xyz: Tensor  # (B, seeds, 3)
    features: Tensor  # (B, seeds, channels)


class Backbone(nn.Module, ABC):
    """Loader workers call `prepare` and `collate`, and `forward` takes the result as tensors."""

    channels: int
    """The length of a seed's features."""

    compiles: ClassVar[bool] = True
    """Whether `torch.compile` pays off."""

    def __init__(self, settings: Training) -> None:
        super().__init__()

    @staticmethod
    @abstractmethod
    def prepare(cloud: Floats, settings: Training) -> Cloud:
        """All that `forward` needs of one cloud, which is (points, 3), or (points, 4) with height.

        Work that depends on coordinates alone belongs here. Tasks read two entries: `points` is
        the cloud, and `seeds` lists its rows that become seeds, in farthest-point order.
        """

    @staticmethod
    def collate(clouds: list[Cloud]) -> Cloud:
        """Prepared clouds as one batch. Override it if their arrays differ in length."""
        return {name: np.stack([cloud[name] for cloud in clouds]) for name in clouds[0]}

    @abstractmethod
    def forward(self, clouds: Cloud) -> Seeds:
        """The seeds of a batch, and their features."""

    def compile(self, **options: Any) -> None:
        """As `nn.Module.compile`, which alone would leave out `describe_points`."""
        super().compile(**options)
        compiled = torch.compile(self.describe_points, **options)
        self.describe_points = compiled  # type: ignore[method-assign]

    # For tasks that need outputs for every point, and not for seeds. A backbone may lack these.

    def add_point_layers(self, outputs: int) -> None:
        """Grow the layers that `describe_points` needs."""
        raise NotImplementedError

    @staticmethod
    def prepare_points(cloud: Floats, settings: Training) -> Cloud:
        """As `prepare`, for `describe_points`."""
        raise UsageError(f"The backbone {settings.backbone} describes no single points.")

    def describe_points(self, clouds: Cloud) -> Tensor:
        """(B, points, outputs)."""
        raise NotImplementedError

    def last_point_layer(self, state: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
        """That layer's tensors in a state dict, as views with a row for each output."""
        raise NotImplementedError
