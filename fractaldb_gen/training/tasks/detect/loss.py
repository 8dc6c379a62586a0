"""VoteNet's loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch
from fractaldb_gen.training.layers.points import pick, squared_distances
from fractaldb_gen.training.tasks.detect.head import Parts, at_bin, at_template
from fractaldb_gen.training.tasks.detect.layers import Proposals

_NEAR = 0.3  # metres from a true centre, within which a proposal is positive
_FAR = 0.6  # and beyond which it is negative
_POSITIVE_WEIGHT, _NEGATIVE_WEIGHT = 0.8, 0.2
_WEIGHTS = {
    "vote": 1,
    "objectness": 0.5,
    "centre": 1,
    "heading_residual": 1,
    "size_class": 0.1,
    "size_residual": 1,
}


def detection_loss(
    out: Proposals,
    batch: Batch,
    templates: Tensor,
    settings: Training,
) -> dict[str, Tensor]:
    """`loss` and its terms. The batch's vote labels are those of the seeds."""
    true_centres = batch["center_label"]
    to_nearest, nearest = squared_distances(out.clusters.detach(), true_centres).min(-1)
    positive = to_nearest < _NEAR**2
    negative = to_nearest > _FAR**2

    objectness = _cross_entropy(out.parts.objectness, positive.long())
    objectness = objectness * torch.where(positive, _POSITIVE_WEIGHT, _NEGATIVE_WEIGHT)
    apart = squared_distances(out.centres, true_centres)
    terms = {
        "vote": _mean(_vote_errors(out, batch), batch["vote_label_mask"]),
        "objectness": _mean(objectness, positive | negative),
        "centre": _mean(apart.amin(2), positive) + _mean(apart.amin(1), batch["box_label_mask"]),
    }
    for name, errors in _box_errors(out.parts, batch, nearest, templates).items():
        terms[name] = _mean(errors, positive)

    weights = _WEIGHTS | {"class": settings.class_weight, "heading_class": settings.heading_weight}
    total = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
    return {"loss": 10 * total} | terms


def _vote_errors(out: Proposals, batch: Batch) -> Tensor:
    """For each seed, the L1 distance from its vote to the nearest of its three targets."""
    targets = out.seeds[:, :, None] + batch["vote_label"].unflatten(-1, (3, 3))
    errors: Tensor = (out.votes[:, :, None] - targets).abs().sum(-1).amin(-1)
    return errors


def _box_errors(
    parts: Parts, batch: Batch, nearest: Tensor, templates: Tensor
) -> dict[str, Tensor]:
    """For each proposal, its errors against its `nearest` true box."""
    heading_bin = batch["heading_class_label"].gather(1, nearest)
    half_bin = math.pi / parts.heading_scores.shape[-1]
    turn = batch["heading_residual_label"].gather(1, nearest) / half_bin
    template = batch["size_class_label"].gather(1, nearest)
    growth = pick(batch["size_residual_label"], nearest) / templates[template]
    label = batch["sem_cls_label"].gather(1, nearest)
    return {
        "heading_class": _cross_entropy(parts.heading_scores, heading_bin),
        "heading_residual": _huber(at_bin(parts.heading_residuals, heading_bin), turn),
        "size_class": _cross_entropy(parts.size_scores, template),
        "size_residual": _huber(at_template(parts.size_residuals, template), growth).mean(-1),
        "class": _cross_entropy(parts.class_scores, label),
    }


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean where the mask is set, or 0 if that is nowhere."""
    return (values * mask).sum() / (mask.sum() + 1e-6)


def _cross_entropy(scores: Tensor, labels: Tensor) -> Tensor:
    return -scores.log_softmax(-1).gather(-1, labels[..., None])[..., 0]


def _huber(values: Tensor, targets: Tensor) -> Tensor:
    return functional.huber_loss(values, targets, reduction="none")
