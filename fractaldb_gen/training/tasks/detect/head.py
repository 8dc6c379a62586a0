"""The detector's last layer: what its rows mean, and which of them another network can take.

It can take objectness and the centre, and the heading if the number of bins is the same. It takes
each class of the same name with its size, rewritten to predict the same metres under the new
template. Where all classes share one template, as in the paper's layout, the size is always kept.
Another codebase's checkpoint names neither classes nor templates, so it gives no class or size.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.loaders import DatasetConfig
from fractaldb_gen.training.labels import Labels


class Parts(NamedTuple):
    """The layer's rows or outputs, in their order."""

    objectness: Tensor  # 2
    offsets: Tensor  # 3: from the aggregated vote to the centre
    heading_scores: Tensor  # one for each bin
    heading_residuals: Tensor  # in half bins
    size_scores: Tensor  # one for each template
    size_residuals: Tensor  # (templates, 3), in units of the template
    class_scores: Tensor


def part_sizes(labels: Labels) -> list[int]:
    """The number of rows in each of the `Parts`."""
    bins = labels.heading_bins
    templates = len(labels.templates)
    return [2, 3, bins, bins, templates, 3 * templates, len(labels.class_names)]


def split(values: Tensor, labels: Labels, dim: int) -> Parts:
    """Views of `values`, whose axis `dim` runs over the layer's rows."""
    parts = Parts(*values.split(part_sizes(labels), dim))
    return parts._replace(size_residuals=parts.size_residuals.unflatten(dim, (-1, 3)))


def at_bin(residuals: Tensor, bins: Tensor) -> Tensor:
    """Heading residuals (B, proposals, bins) at one bin for each proposal."""
    return residuals.take_along_dim(bins[..., None], 2)[:, :, 0]


def at_template(residuals: Tensor, templates: Tensor) -> Tensor:
    """Size residuals (B, proposals, templates, 3) at one template for each proposal."""
    return residuals.take_along_dim(templates[..., None, None], 2)[:, :, 0]


def decode_boxes(centres: Tensor, parts: Parts, labels: Labels) -> Array:
    """Each proposal's likeliest box, (B, proposals, 7)."""
    bins = parts.heading_scores.argmax(-1)
    templates = parts.size_scores.argmax(-1)
    turn = at_bin(parts.heading_residuals, bins) * (math.pi / labels.heading_bins)
    growth = at_template(parts.size_residuals, templates).cpu().numpy()
    template_rows = templates.cpu().numpy()
    config = DatasetConfig(labels.class_names, labels.heading_bins, labels.templates)
    return config.param2obb(
        centres.cpu().numpy(),
        bins.cpu().numpy(),
        turn.cpu().numpy(),
        template_rows,
        growth * labels.templates[template_rows],
    )


def keep_rows(rows: Tensor, labels: Labels, old_rows: Tensor, old_labels: Labels | None) -> str:
    """Overwrite `rows` with the old rows that mean the same, and say which those were.

    A row is its weights and then its bias. Templates that are NaN are unknown.
    """
    ours = split(rows, labels, 0)
    if old_labels is None:
        # Without names or templates, only the leading parts can be told, and the heading's bins
        # only if the layers have one shape.
        same_shape = len(old_rows) == len(rows)
        count = sum(part_sizes(labels)[: 4 if same_shape else 2])
        rows[:count] = old_rows[:count]
        kept = "objectness, centre and heading" if same_shape else "objectness and centre"
        return f"The last layer keeps {kept}, as the checkpoint names no classes or templates."

    old = split(old_rows, old_labels, 0)
    ours.objectness.copy_(old.objectness)
    ours.offsets.copy_(old.offsets)
    kept = "objectness, centre"
    if labels.heading_bins == old_labels.heading_bins:
        ours.heading_scores.copy_(old.heading_scores)
        ours.heading_residuals.copy_(old.heading_residuals)
        kept += ", heading"

    classes = labels.shared_with(old_labels)
    ours.class_scores[list(classes)] = old.class_scores[list(classes.values())]
    sizes = _keep_sizes(ours, labels, old, old_labels, classes)
    return (
        f"The last layer keeps {kept}, {len(classes)} of {len(labels.class_names)} classes and "
        f"{sizes} of {len(labels.templates)} sizes."
    )


def _keep_sizes(
    ours: Parts,
    labels: Labels,
    old: Parts,
    old_labels: Labels,
    classes: dict[int, int],
) -> int:
    """Carry over the sizes of the shared `classes`. Returns for how many templates."""
    had_one_template = len(old_labels.templates) == 1
    if len(labels.templates) == 1 and had_one_template:
        templates = {0: 0}
        ours.size_scores.copy_(old.size_scores)
    elif len(labels.templates) < len(labels.class_names):
        templates = {}  # one row cannot stand for a row for each class
    elif had_one_template:
        templates = dict.fromkeys(classes, 0)
        # Choosing a template is now choosing a class.
        ours.size_scores[list(classes)] = old.class_scores[list(classes.values())]
    else:
        templates = classes
        ours.size_scores[list(classes)] = old.size_scores[list(classes.values())]

    if np.isnan(labels.templates).any():
        return 0
    for template, old_template in templates.items():
        # A size is template * (1 + residual), and must come out as it did.
        ratio = torch.as_tensor(old_labels.templates[old_template] / labels.templates[template])
        residual = old.size_residuals[old_template] * ratio[:, None]
        residual[:, -1] += ratio - 1
        ours.size_residuals[template] = residual
    return len(templates)
