"""A small U-Net over a cloud's top-down picture."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.detection.grid import SLICES, STRIDE, Grid
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.backbones.base import Backbone, Cloud, Seeds

_CHANNELS = (24, 48, 80, 112)  # after each halving. Each step of --width adds half as many.


def grid_of(settings: Training) -> Grid:
    """The grid of a run whose settings have been fitted to its data."""
    assert settings.cell
    assert settings.slice_height
    return Grid(settings.cell, settings.slice_height, bool(settings.stacked))


class TopDown(Backbone):
    """Its seeds are the middles of a picture's places, on the floor, row by row."""

    def __init__(self, settings: Training) -> None:
        super().__init__(settings)
        stem, fine, middle, coarse = (8 * round(n * (settings.width + 1) / 16) for n in _CHANNELS)
        self.channels = 2 * fine
        self.step = STRIDE * grid_of(settings).cell

        def layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
                nn.BatchNorm2d(outputs, momentum=settings.norm_momentum),
                nn.ReLU(inplace=True),
            )

        self.stem = layer(SLICES, stem, 2)
        self.to_fine = nn.Sequential(layer(stem, fine, 2), _Residual(layer(fine, fine)))
        self.to_middle = nn.Sequential(layer(fine, middle, 2), _Residual(layer(middle, middle)))
        self.to_coarse = nn.Sequential(layer(middle, coarse, 2), _Residual(layer(coarse, coarse)))
        self.from_coarse = nn.Conv2d(coarse, middle, 1, bias=False)
        self.from_middle = nn.Sequential(
            _Residual(layer(middle, middle)), nn.Conv2d(middle, fine, 1, bias=False)
        )
        self.neck = nn.Sequential(layer(fine, fine), layer(fine, self.channels, kernel=1))
        # As pictures are, or each call would copy the weights.
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @staticmethod
    def prepare(cloud: Floats, settings: Training) -> Cloud:
        """A crop: the square of `settings.crop` from the origin on."""
        grid = grid_of(settings)
        assert settings.crop
        cells = round(settings.crop / grid.cell)
        return {"picture": grid.picture(cloud, np.zeros(2), (cells, cells))}

    def forward(self, clouds: Cloud) -> Seeds:
        pictures = clouds["picture"].float().permute(0, 3, 1, 2)  # channels stay last in memory
        convolution, norm, relu = self.stem.children()
        scaled = convolution(pictures) * (1 / 128)  # which is less work than to scale the voxels
        fine = self.to_fine(relu(norm(scaled)))
        middle = self.to_middle(fine)
        middle = middle + _doubled(self.from_coarse(self.to_coarse(middle)))
        features = self.neck(fine + _doubled(self.from_middle(middle))).permute(0, 2, 3, 1)

        x, y = (torch.arange(count, device=fine.device) + 0.5 for count in fine.shape[2:])
        x, y = torch.meshgrid(x * self.step, y * self.step, indexing="ij")
        places = torch.stack([x, y, torch.zeros_like(x)], -1)
        return Seeds(places.reshape(1, -1, 3), features.flatten(1, 2))


class _Residual(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.layer(features)
        return features + change


def _doubled(features: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(features, scale_factor=2)
    return doubled
