"""What a task may ask of any backbone."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from fractaldb_gen.core.arrays import Arrays, Floats
from fractaldb_gen.settings.training import Training


class Seeds(NamedTuple):
    """The points of each cloud that a backbone describes."""

    xyz: Tensor  # (B, seeds, 3)
    features: Tensor  # (B, seeds, channels)


class Backbone(nn.Module, ABC):
    """Loader workers call `prepare` and `collate`, and `forward` takes the result as tensors."""

    channels: int
    """The length of a seed's features."""

    def __init__(self, settings: Training) -> None:
        super().__init__()

    @staticmethod
    @abstractmethod
    def prepare(cloud: Floats, settings: Training) -> Arrays:
        """All that `forward` needs of one cloud, which is (points, 3), or (points, 4) with height.

        Work that depends on coordinates alone belongs here. Tasks read two entries: `points` is
        the cloud, and `seeds` lists its rows that become seeds, in farthest-point order.
        """

    @staticmethod
    def collate(clouds: list[Arrays]) -> Arrays:
        """Prepared clouds as one batch. Override it if their arrays differ in length."""
        return {name: np.stack([cloud[name] for cloud in clouds]) for name in clouds[0]}

    @abstractmethod
    def forward(self, clouds: dict[str, Tensor]) -> Seeds:
        """The seeds of a batch, and their features."""
