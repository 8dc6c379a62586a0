"""Indexing, distances and neighbours for batches of points that are already on the device."""

import numpy as np
import torch
from torch import Tensor

from fractaldb_gen.training.layers import neighbours

_FAR = 1e9  # metres: stands in for the infinite coordinates of a run that has diverged


def pick(values: Tensor, rows: Tensor) -> Tensor:
    """Each cloud's `rows` (B, ...) of its `values` (B, N, C), as (B, ..., C)."""
    batch, count, channels = values.shape
    starts = torch.arange(batch, device=rows.device) * count
    flat_rows = (rows.long().reshape(batch, -1) + starts[:, None]).flatten()
    return values.reshape(-1, channels).index_select(0, flat_rows).reshape(*rows.shape, channels)


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(B, N, 3) and (B, M, 3) give (B, N, M). A matrix product would cancel most of the digits."""

    def along(axis: int) -> Tensor:
        return (a[:, :, None, axis] - b[:, None, :, axis]).square()

    return along(0).add_(along(1)).add_(along(2))  # in place: each can take gigabytes


@torch.no_grad()
def farthest_points(xyz: Tensor, count: int) -> Tensor:
    """Rows (B, count) of each cloud, as `neighbours.farthest_points` chooses them.

    Each choice waits for the last, so a GPU would need several launches for each. One copy to the
    host and back replaces them all.
    """
    clouds = xyz.float().nan_to_num().clamp(-_FAR, _FAR).contiguous().cpu().numpy()
    rows = [
        neighbours.farthest_points(cloud, neighbours.sort_into_buckets(cloud), count)
        for cloud in clouds
    ]
    return torch.from_numpy(np.stack(rows)).to(xyz.device)


@torch.no_grad()
def ball_query(xyz: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    """For each centre, the first `count` rows within the radius, padded with the first of them."""
    size = xyz.shape[1]
    rows = torch.arange(size, dtype=torch.int32, device=xyz.device)
    within = squared_distances(centres, xyz) < radius * radius
    hits = torch.where(within, rows, size).topk(min(count, size), largest=False).values
    first = hits[..., :1] % size  # row 0, if nothing is within the radius
    return torch.where(hits < size, hits, first)
