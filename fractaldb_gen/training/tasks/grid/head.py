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

from fractaldb_gen.core.arrays import Array, Arrays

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
    """For a crop of `side` x `side` places in each tier. Each learns the box nearest to it."""
    middles = np.indices((side, side)).reshape(2, -1).T + 0.5
    if not len(boxes):  # then one far away is learnt nowhere
        boxes, labels = np.array([[-9 * step, 0, 0, step, step, step, 0]]), np.zeros(1, np.int64)
    across = _nearness_across(boxes / step, middles)
    nearness = (across[:, :, None] * _nearness_up(boxes, tiers)[:, None]).reshape(len(boxes), -1)
    is_in_doubt = (nearness[labels == DOUBTFUL] > _LEAST_DOUBT).any(axis=0)
    nearness[labels == DOUBTFUL] = 0

    owners, own_nearness = nearness.argmax(axis=0), nearness.max(axis=0)
    own_nearness[own_nearness < _LEAST_NEARNESS] = 0
    totals = np.bincount(owners, own_nearness, len(boxes))  # so that each box weighs the same
    numbers = _encoded(boxes, step)[owners]
    numbers[:, _OFFSET] -= middles.repeat(len(tiers), axis=0)
    numbers[:, _BOTTOM] -= np.tile(tiers / step, len(middles))
    return {
        "box": numbers.astype(np.float32),
        "label": labels[owners].clip(0).astype(np.int64),
        "nearness": own_nearness.astype(np.float32),
        "weight": (own_nearness / totals[owners].clip(1e-6)).astype(np.float32),
        "is_known": (own_nearness > 0) | ~is_in_doubt,
    }


def _nearness_across(boxes: Array, middles: Array) -> Array:
    """(boxes, places): 1 at the place of a box's centre, and less around it. All are in steps."""
    offsets = boxes[:, None, :2] - middles
    away = offsets[..., 0] ** 2 + offsets[..., 1] ** 2
    nearest = away.min(axis=1, keepdims=True)
    spreads = np.maximum(0.7, np.sqrt(boxes[:, 3:4] * boxes[:, 4:5]) / 5)
    nearness: Array = np.exp((nearest - away) / (2 * spreads**2)) * (nearest <= 1)
    return nearness


def _nearness_up(boxes: Array, tiers: Array) -> Array:
    """(boxes, tiers): the same for a box's bottom."""
    away = (boxes[:, 2:3] - boxes[:, 5:6] / 2 - tiers) ** 2
    spread = _TIER_SPREAD * tiers[-1] or 1
    nearness: Array = np.exp((away.min(axis=1, keepdims=True) - away) / (2 * spread**2))
    return nearness


def _encoded(boxes: Array, step: float) -> Array:
    x, y, z = boxes[:, :3].T / step
    length, width, height = np.log((boxes[:, 3:6].T / step).clip(0.01) / _USUAL_SIDE)
    bottom = z - boxes[:, 5] / step / 2
    outline, axis, front = ([np.cos(n * boxes[:, 6]), np.sin(n * boxes[:, 6])] for n in (4, 2, 1))
    stretch = (length - width) / 2 * axis
    return np.array(
        [x, y, bottom, (length + width) / 2, height, *stretch, *outline, *axis, *front]
    ).T


def decoded(numbers: Tensor, places: Tensor, step: float) -> Tensor:
    """Boxes (places, 7) in metres, from the `box` outputs at the places (places, 3)."""
    cos, sin = numbers[:, _OUTLINE].split(1, dim=1)
    yaws = torch.atan2(sin, cos) / 4 + numbers.new_tensor([0, 1, 2, -1]) * (math.pi / 2)
    fits = _along(numbers[:, _AXIS], 2 * yaws) + _along(numbers[:, _FRONT], yaws)
    yaw = yaws.gather(1, fits.argmax(1, keepdim=True))

    stretch = _along(numbers[:, _STRETCH], 2 * yaw)
    size, height, bottom = (numbers[:, n, None] for n in (_SIZE, _HEIGHT, _BOTTOM))
    sides = _USUAL_SIDE * step * torch.cat([size + stretch, size - stretch, height], 1).exp()
    centres = places + torch.cat([numbers[:, _OFFSET] * step, bottom * step + sides[:, 2:] / 2], 1)
    return torch.cat([centres, sides, yaw], 1)


def _along(vectors: Tensor, angles: Tensor) -> Tensor:
    return vectors[:, :1] * angles.cos() + vectors[:, 1:] * angles.sin()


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
