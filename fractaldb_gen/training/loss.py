"""VoteNet's loss."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.training.layers import pick, squared_distances
from fractaldb_gen.training.network import Batch, Proposals

_NEAR, _FAR = 0.3, 0.6  # metres from a true centre: a positive proposal, and a negative one
_WEIGHTS = {
    "vote": 1,
    "objectness": 0.5,
    "centre": 1,
    "heading_class": 0.1,
    "heading_residual": 1,
    "size_class": 0.1,
    "size_residual": 1,
}


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / (mask.sum() + 1e-6)


def _cross_entropy(scores: Tensor, labels: Tensor) -> Tensor:
    return -scores.log_softmax(-1).gather(-1, labels[..., None])[..., 0]


def _huber(error: Tensor) -> Tensor:
    return functional.huber_loss(error, torch.zeros_like(error), reduction="none")


def detection_loss(
    out: Proposals, batch: Batch, templates: Tensor, class_weight: float
) -> dict[str, Tensor]:
    """`loss` and its terms. The batch's vote labels are those of the seeds."""
    targets = out.seeds[:, :, None] + batch["vote_label"].unflatten(-1, (3, 3))
    missed = (out.votes[:, :, None] - targets).abs().sum(-1).amin(-1)

    distance, box = squared_distances(out.clusters.detach(), batch["center_label"]).min(-1)
    positive, negative = distance < _NEAR**2, distance > _FAR**2
    objectness = _cross_entropy(out.objectness, positive.long()) * torch.where(positive, 0.8, 0.2)
    apart = squared_distances(out.centres, batch["center_label"])

    heading_bin, template, label, heading = (
        batch[f"{name}_label"].gather(1, box)
        for name in ("heading_class", "size_class", "sem_cls", "heading_residual")
    )
    turned = out.heading_residuals.gather(-1, heading_bin[..., None])[..., 0]
    half_bin = math.pi / out.heading_scores.shape[-1]
    grown = out.size_residuals.gather(2, template[..., None, None].expand(-1, -1, 1, 3))[:, :, 0]
    size = pick(batch["size_residual_label"], box) / templates[template]
    terms = {
        "vote": _mean(missed, batch["vote_label_mask"]),
        "objectness": _mean(objectness, positive | negative),
        "centre": _mean(apart.amin(2), positive) + _mean(apart.amin(1), batch["box_label_mask"]),
        "heading_class": _mean(_cross_entropy(out.heading_scores, heading_bin), positive),
        "heading_residual": _mean(_huber(turned - heading / half_bin), positive),
        "size_class": _mean(_cross_entropy(out.size_scores, template), positive),
        "size_residual": _mean(_huber(grown - size).mean(-1), positive),
        "class": _mean(_cross_entropy(out.class_scores, label), positive),
    }
    weights = _WEIGHTS | {"class": class_weight}
    total = torch.stack([weights[name] * term for name, term in terms.items()]).sum()
    return {"loss": 10 * total} | terms


def classification_loss(scores: Tensor, batch: Batch) -> dict[str, Tensor]:
    right = scores.argmax(-1) == batch["label"]
    return {"loss": _cross_entropy(scores, batch["label"]).mean(), "accuracy": right.float().mean()}
