"""What the last layer says at each place: its targets, its loss, and the boxes that it means.

A box's outline is a size, a stretch along twice its yaw, and the direction of four times its yaw.
All four ways to write one box agree on those, so labels need no front. Where they have one, the
directions of the yaw and of twice the yaw choose among the four.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.core.arrays import Array, Arrays, Integers, Mask
from fractaldb_gen.core.jit import kernel

# The numbers that describe a box. Lengths are in steps, which are the sides of places.
_OFFSET = slice(0, 2)  # from the middle of the place to the centre
_BOTTOM = 2  # from the place's tier
_SIZE = 3  # the logarithm of the footprint's mean side
_HEIGHT = 4  # a logarithm too
_STRETCH = slice(5, 7)
_OUTLINE, _AXIS, _FRONT = slice(7, 9), slice(9, 11), slice(11, 13)  # of 4, 2 and 1 times the yaw
_NUMBERS = 13

_ON_THE_FLOOR = np.zeros(1)
_TIER_SPREAD = 1 / 8  # of the height of the highest
_USUAL_SIDE = 3  # steps
_LEAST_NEARNESS = 0.3  # of a place that learns a box
_BOX_WEIGHT, _OBJECTNESS_WEIGHT = 0.5, 0.7
_LEAST_DOUBT = 0.1  # a nearness

TARGETS = ("box", "label", "nearness", "weight", "is_known")

DOUBTFUL = -1
"""The label of a box that may or may not be an object. Nothing is learnt near it."""


class Outputs(NamedTuple):
    """The layer's rows or outputs, in their order."""

    box: Tensor
    objectness: Tensor  # one logit, of how good the box is
    class_scores: Tensor


def part_sizes(classes: int) -> list[int]:
    """The number of rows in each of the `Outputs`."""
    return [_NUMBERS, 1, classes]


def split(values: Tensor, dim: int) -> Outputs:
    """Views of `values`, whose axis `dim` runs over the layer's rows."""
    return Outputs(*values.split(part_sizes(values.shape[dim] - sum(part_sizes(0))), dim))


def targets(
    boxes: Array, labels: Array, side: int, step: float, tiers: Array = _ON_THE_FLOOR
) -> Arrays:
    """For a crop of `side` x `side` places in each tier. Each learns the box nearest to it.

    The boxes' centres are in the crop.
    """
    in_steps = boxes / np.array([*[step] * 6, 1])
    middles, tiers = np.arange(side) + 0.5, tiers / step
    shape = (side, side, len(tiers))
    owners = np.zeros(shape, np.int64)
    nearness = np.zeros(shape)
    is_in_doubt = np.zeros(shape, bool)
    _share_out(in_steps, labels == DOUBTFUL, middles, tiers, owners, nearness, is_in_doubt)
    numbers = np.zeros((*shape, _NUMBERS), np.float32)
    _encode(in_steps, middles, tiers, owners, nearness, numbers)

    totals = np.bincount(owners.ravel(), nearness.ravel()) + 1e-9  # so each box weighs the same
    return {
        "box": numbers.reshape(-1, _NUMBERS),
        "label": np.append(np.maximum(labels, 0), 0)[owners].ravel(),  # there may be no box
        "nearness": nearness.astype(np.float32).ravel(),
        "weight": (nearness / totals[owners]).astype(np.float32).ravel(),
        "is_known": ((nearness > 0) | ~is_in_doubt).ravel(),
    }


@kernel
def _share_out(
    boxes: Array,
    is_doubtful: Mask,
    middles: Array,
    tiers: Array,
    owners: Integers,
    nearness: Array,
    is_in_doubt: Mask,
) -> None:
    """Give each place the box nearest to it, if any is near."""
    for row in range(len(boxes)):
        x, y, z, length, width, height, _ = boxes[row]
        spread = max(0.7, math.sqrt(length * width) / 5)
        along_x, along_y = _bell(x, middles, spread), _bell(y, middles, spread)
        upward = _bell(z - height / 2, tiers, _TIER_SPREAD * tiers[-1] or 1.0)
        for place in np.ndindex(nearness.shape):
            near = along_x[place[0]] * along_y[place[1]] * upward[place[2]]
            if is_doubtful[row]:
                is_in_doubt[place] |= near > _LEAST_DOUBT
            elif near > max(nearness[place], _LEAST_NEARNESS):
                owners[place], nearness[place] = row, near


@kernel
def _bell(peak: float, places: Array, spread: float) -> Array:
    """1 at the place nearest to the peak, and less around it."""
    nearest = math.inf
    for place in places:
        nearest = min(nearest, (place - peak) ** 2)
    bell = np.empty(len(places))
    for i in range(len(places)):
        bell[i] = math.exp((nearest - (places[i] - peak) ** 2) / (2 * spread**2))
    return bell


@kernel
def _encode(
    boxes: Array, middles: Array, tiers: Array, owners: Integers, nearness: Array, numbers: Array
) -> None:
    """Fill in the numbers of the places that learn a box."""
    for i, j, tier in np.ndindex(nearness.shape):
        if not nearness[i, j, tier]:
            continue
        x, y, z, length, width, height, yaw = boxes[owners[i, j, tier]]
        out = numbers[i, j, tier]
        out[_OFFSET][0], out[_OFFSET][1] = x - middles[i], y - middles[j]
        out[_BOTTOM] = z - height / 2 - tiers[tier]
        out[_SIZE] = (_logarithm(length) + _logarithm(width)) / 2
        out[_HEIGHT] = _logarithm(height)
        _point(out[_STRETCH], 2 * yaw, (_logarithm(length) - _logarithm(width)) / 2)
        _point(out[_OUTLINE], 4 * yaw, 1.0)
        _point(out[_AXIS], 2 * yaw, 1.0)
        _point(out[_FRONT], yaw, 1.0)


@kernel
def _logarithm(side: float) -> float:
    return math.log(max(side, 0.01) / _USUAL_SIDE)


@kernel
def _point(vector: Array, angle: float, length: float) -> None:
    vector[0], vector[1] = length * math.cos(angle), length * math.sin(angle)


def decoded(numbers: Tensor, places: Tensor, step: float) -> Tensor:
    """Boxes (places, 7) in metres, from the `box` outputs at the places (places, 3)."""
    numbers = numbers.T.contiguous()  # long rows are many times as fast as short ones
    cos, sin = numbers[_OUTLINE]
    yaws = torch.atan2(sin, cos) / 4 + numbers.new_tensor([[0], [1], [2], [-1]]) * (math.pi / 2)
    fits = _along(numbers[_AXIS], 2 * yaws) + _along(numbers[_FRONT], yaws)
    [yaw] = yaws.gather(0, fits.max(0, keepdim=True).indices)

    stretch = _along(numbers[_STRETCH], 2 * yaw)
    logarithms = torch.stack([numbers[_SIZE] + stretch, numbers[_SIZE] - stretch, numbers[_HEIGHT]])
    sides = _USUAL_SIDE * logarithms.exp()
    offsets = torch.cat([numbers[_OFFSET], numbers[_BOTTOM] + sides[2:] / 2])
    return torch.cat([places.T + step * offsets, step * sides, yaw[None]]).T.contiguous()


def _along(vectors: Tensor, angles: Tensor) -> Tensor:
    return vectors[0] * angles.cos() + vectors[1] * angles.sin()


def loss(parts: Outputs, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    """Both are for each place of each crop."""
    weights = truth["weight"] / truth["weight"].sum().clamp(min=1)
    errors = (parts.box - truth["box"]).abs()
    classes = functional.cross_entropy(parts.class_scores.mT, truth["label"], reduction="none")

    # Objectness ranks the boxes, so it learns how good each is: the quality focal loss.
    logits = parts.objectness[..., 0]
    quality = (_likely_overlap(errors.detach(), truth["box"]) * truth["nearness"]).sqrt()
    surprise = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    focal = surprise * (logits.sigmoid() - quality) ** 2 * truth["is_known"]

    terms = {
        "box": (_weighed(errors) * weights).sum(),
        "class": (classes * weights).sum(),
        "objectness": focal.sum() / truth["weight"].sum().clamp(min=1),
    }
    total = _BOX_WEIGHT * terms["box"] + terms["class"] + _OBJECTNESS_WEIGHT * terms["objectness"]
    return {"loss": total, **terms}


def _weighed(errors: Tensor) -> Tensor:
    """Their sum at each place. A box's front counts least, since its outline matters most."""
    place = errors[..., _OFFSET].sum(-1) + 0.7 * errors[..., _BOTTOM]
    shape = 3 * errors[..., _SIZE] + 2 * errors[..., _HEIGHT] + 2 * errors[..., _STRETCH].sum(-1)
    front = errors[..., _AXIS].sum(-1) + errors[..., _FRONT].sum(-1)
    return place + shape + 0.5 * errors[..., _OUTLINE].sum(-1) + 0.15 * front


def _likely_overlap(errors: Tensor, boxes: Tensor) -> Tensor:
    """About the IoU that these errors leave: each costs the share of the box that it moves."""
    shift = errors[..., _OFFSET].sum(-1) / (_USUAL_SIDE * boxes[..., _SIZE].exp())
    lift = errors[..., _BOTTOM] / (_USUAL_SIDE * boxes[..., _HEIGHT].exp())
    growth = errors[..., _SIZE] + errors[..., _HEIGHT] / 2 + errors[..., _STRETCH].sum(-1) / 2
    return (-(shift + lift + growth)).exp()
