"""Samples for trainers, from a dataset of any format. Nothing here needs PyTorch."""

from fractaldb_gen.loaders.detr import ThreeDETRConfig, ThreeDETRDataset
from fractaldb_gen.loaders.patches import patch_3detr, patch_votenet
from fractaldb_gen.loaders.sampler import Draw, ResumableSampler
from fractaldb_gen.loaders.shapes import ShapeDataset
from fractaldb_gen.loaders.views import TwoViewDataset
from fractaldb_gen.loaders.votenet import DatasetConfig, VoteNetDataset

__all__ = [
    "DatasetConfig",
    "Draw",
    "ResumableSampler",
    "ShapeDataset",
    "ThreeDETRConfig",
    "ThreeDETRDataset",
    "TwoViewDataset",
    "VoteNetDataset",
    "patch_3detr",
    "patch_votenet",
]
