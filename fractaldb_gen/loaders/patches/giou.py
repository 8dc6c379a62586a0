"""The generalised IoU (Rezatofighi et al., CVPR 2019) of upright boxes of any yaw, with gradients.

Each pair is measured in the frame in which the true box is the unit cube. That leaves ratios of
volumes as they are, and turns every intersection into a clamp.
"""

from typing import Any

Tensor = Any  # of PyTorch, whose methods are all that is needed

_SHORTEST = 1e-5  # side of a true box, in metres
_PARALLEL = 1e-5  # an edge that moves less along an axis crosses no side of the unit square there


def generalized_iou(found: Tensor, truth: Tensor) -> Tensor:
    """(scenes, F, T), from 3DETR's corners (scenes, F, 8, 3) and (scenes, T, 8, 3).

    The box that encloses a pair lies along the true one, so a perfect box scores 1 at any yaw.
    """
    corners = _in_unit_cubes(found, truth)  # (scenes, F, T, 8, 3)
    footprint = corners[..., :4, :2]
    low, high = corners.amin(-2), corners.amax(-2)

    volume = _area(footprint) * (high - low)[..., 2]
    shared_height = (high.clamp(0, 1) - low.clamp(0, 1))[..., 2]
    shared = _area(_within_unit_square(footprint)) * shared_height
    union = volume + 1 - shared
    spans = high.clamp(min=1) - low.clamp(max=0)
    enclosing = spans[..., 0] * spans[..., 1] * spans[..., 2]
    return shared / union + union / enclosing - 1


def _in_unit_cubes(found: Tensor, truth: Tensor) -> Tensor:
    """Every found corner, in units of the three edges that meet at a true box's first corner."""
    origins = truth[:, None, :, :1]
    edges = truth[:, None, :, [1, 3, 4]] - origins  # the last is upright
    duals = edges / edges.square().sum(-1, keepdim=True).clamp(min=_SHORTEST**2)
    offsets = found[:, :, None] - origins
    return (offsets[..., None, :] * duals[..., None, :, :]).sum(-1)  # `@` may round to TF32


def _within_unit_square(polygon: Tensor) -> Tensor:
    """An outline of the part of a polygon (..., corners, 2) that lies in the unit square.

    Each edge gets a further corner wherever it crosses the line of a side. Clamping then lays the
    pieces that are outside along the sides, where they enclose nothing.
    """
    steps = polygon.roll(-1, -2) - polygon
    divisors = steps.masked_fill(steps.abs() < _PARALLEL, 1)
    lines = polygon.new_tensor([[0], [1]])
    crossings = (lines - polygon[..., None, :]) / divisors[..., None, :]
    shares = polygon.new_zeros((*polygon.shape[:-1], 5))  # of each edge, from its start
    shares[..., 1:] = crossings.flatten(-2).clamp(0, 1).sort(-1).values
    outline = polygon[..., None, :] + shares[..., None] * steps[..., None, :]
    return outline.flatten(-3, -2).clamp(0, 1)


def _area(polygon: Tensor) -> Tensor:
    """By the shoelace formula, about the first corner so that a far polygon keeps its precision."""
    x, y = (polygon - polygon[..., :1, :]).unbind(-1)
    return (x * y.roll(-1, -1) - y * x.roll(-1, -1)).sum(-1).abs() / 2
