"""The contrastive losses. Features have length 1, so a dot product is a cosine.

Each is a cross-entropy in which an anchor must pick its positive among some negatives.
"""

import torch
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.training.layers.points import squared_distances

TEMPERATURE = 0.4


def odds(anchors: Tensor, others: Tensor) -> Tensor:
    """Each anchor's weight for each of the others. Cosines are too small to overflow."""
    return (anchors / TEMPERATURE @ others.mT).exp()


def _errors(of_positives: Tensor, of_all: Tensor, is_negative: Tensor) -> Tensor:
    """Each anchor's cross-entropy, from its `odds`."""
    return torch.log1p(of_all.where(is_negative, 0).sum(-1) / of_positives)


def point_info_nce(anchors: Tensor, matches: Tensor, is_negative: Tensor) -> Tensor:
    """Each anchor, (n, C), must pick its match among those that are its negatives, (n, n)."""
    of_all = odds(anchors, matches)
    return _errors(of_all.diagonal(), of_all, is_negative).mean()


def scene_contexts(anchors: Tensor, matches: Tensor, xyz: Tensor, voxel: float) -> Tensor:
    """The mean of that loss over four partitions of the negatives around each anchor.

    They are above or below it, and 2 to 20 voxels away or farther. `xyz` is (B, n, 3).
    """
    partitions = _partitions(xyz, voxel)
    of_all = odds(anchors, matches)
    of_matches = of_all.diagonal(dim1=1, dim2=2)
    return torch.stack([_errors(of_matches, of_all, part) for part in partitions]).mean()


def _partitions(xyz: Tensor, voxel: float) -> list[Tensor]:
    # An exact `cdist` would launch a block of GPU threads for each distance.
    squared = squared_distances(xyz, xyz)
    is_far = squared > (20 * voxel) ** 2
    is_near = (squared > (2 * voxel) ** 2) & ~is_far
    is_above = xyz[:, None, :, 2] > xyz[:, :, None, 2]
    return [shell & side for shell in (is_near, is_far) for side in (is_above, ~is_above)]


def region_means(features: Tensor, regions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each region's mean direction, (B, count, C), and whether it has a point. -1 is no region."""
    members = regions[:, None] == torch.arange(count, device=regions.device)[:, None]
    return functional.normalize(members.float() @ features, dim=-1), members.any(-1)


def grouping(features: Tensor, regions: Tensor, means: Tensor, is_choice: Tensor) -> Tensor:
    """Each point of a region that `is_choice` must pick that one among those regions' `means`."""
    is_own = regions[..., None] == torch.arange(means.shape[1], device=regions.device)
    of_all = odds(features, means)
    of_own = of_all.gather(-1, regions.clamp(min=0)[..., None])[..., 0]
    errors = _errors(of_own, of_all, is_choice[:, None] & ~is_own)
    return _mean(errors, (is_own & is_choice[:, None]).any(-1))


def against_background(
    anchors: Tensor,
    matches: Tensor,
    is_anchor: Tensor,
    backgrounds: Tensor,
    is_background: Tensor,
) -> Tensor:
    """Each foreground region must pick itself in the other view among background regions."""
    of_matches = odds(anchors, matches).diagonal(dim1=1, dim2=2)
    errors = _errors(of_matches, odds(anchors, backgrounds), is_background[:, None])
    return _mean(errors, is_anchor)


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return values.where(mask, 0).sum() / mask.sum().clamp(min=1)
