"""The detector against the original's formulation."""

import collections
import math

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from training.reference import Reference
from training.runs import DEVICES, network_and_batch

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.detect import head
from fractaldb_gen.training.tasks.detect.layers import Proposals
from fractaldb_gen.training.tasks.detect.loss import detection_loss

# On a CPU, float32 takes the fused kernels, and float64 the operators that a GPU takes. In float32,
# rounding flips a few ReLUs and maxima, which moves the gradient.
TOLERANCES = {torch.float32: (1e-3, 3e-2), torch.float64: (1e-7, 1e-7)}


def relative_error(ours, expected):
    return float((ours.detach().cpu() - expected.detach()).norm() / expected.detach().norm())


def flat_gradient(tensors):
    return torch.cat([tensor.grad.flatten() for tensor in tensors])


def with_signed_scales(network):
    generator = torch.Generator().manual_seed(0)
    for name, value in network.named_parameters():
        if ".bn" in name:
            value.data += torch.randn(value.shape, generator=generator)
    return network


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("height", "training", "proposals_from"),
    [(True, True, "votes"), (False, True, "seeds"), (True, False, "votes")],
)
@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
def test_outputs_gradients_and_statistics(stores, device, dtype, height, training, proposals_from):
    tolerance, gradient_tolerance = TOLERANCES[dtype]
    settings = Training(centres=128, proposals=16, height=height, proposals_from=proposals_from)
    network, batch = network_and_batch(stores / "walls", settings, device)
    with_signed_scales(network).to(device, dtype)
    batch["cloud"]["points"] = batch["cloud"]["points"].to(dtype)
    with torch.no_grad():
        for _ in range(6):  # so that the running statistics are not trivial
            network(batch)
    reference = Reference(network.train(training))

    out = network(batch)
    ours = out.votes, out.clusters, torch.cat([part.flatten(2) for part in out.parts], -1)
    expected = reference(batch["cloud"]["points"])
    assert max(map(relative_error, ours, expected)) < tolerance

    for outputs in ours, expected:
        sum(values.sin().sum() for values in outputs).backward()
    parameters = dict(network.named_parameters())
    true_gradient = flat_gradient(reference.state[name] for name in parameters)
    assert relative_error(flat_gradient(parameters.values()), true_gradient) < gradient_tolerance
    for name, value in network.state_dict().items():
        if "running" in name:
            assert relative_error(value, reference.state[name]) < tolerance


@pytest.mark.parametrize("device", DEVICES)
def test_bfloat16_keeps_geometry_and_losses_in_float32(stores, device):
    network, batch = network_and_batch(stores / "walls", Training(centres=128), device)
    batch["cloud"]["points"][..., :2] += 80  # where bfloat16 has steps of half a metre
    exact = network.to(device)(batch)
    with torch.autocast(device, torch.bfloat16):
        mixed = network(batch)
    assert (mixed.votes - exact.votes).abs().mean() < 0.03
    tensors = [mixed.votes, mixed.centres, *mixed.parts, *network.loss(mixed, batch).values()]
    assert {tensor.dtype for tensor in tensors} == {torch.float32}


def test_the_loss_against_loops():
    torch.manual_seed(0)
    labels = Labels(list("abcdefg"), (), 12, np.ones((4, 3)))
    parts = head.split(torch.randn(2, 30, sum(head.part_sizes(labels))), labels, -1)
    out = Proposals(torch.randn(2, 9, 3), torch.randn(2, 9, 3), torch.randn(2, 30, 3) * 0.4, parts)
    real = torch.tensor([[1.0, 1, 1, 0], [1, 0, 0, 0]])
    batch = {
        "vote_label": torch.randn(2, 9, 9),
        "vote_label_mask": torch.randint(2, (2, 9)),
        "center_label": torch.where(real[..., None] > 0, torch.randn(2, 4, 3) * 0.2, 1e4),
        "box_label_mask": real,
        "heading_class_label": torch.randint(12, (2, 4)),
        "heading_residual_label": torch.randn(2, 4) * 0.2,
        "size_class_label": torch.randint(4, (2, 4)),
        "size_residual_label": torch.randn(2, 4, 3),
        "sem_cls_label": torch.randint(7, (2, 4)),
    }
    templates = torch.rand(4, 3) + 0.5
    found = collections.defaultdict(list)

    def huber(x):
        return 0.5 * x * x if abs(x) < 1 else abs(x) - 0.5

    for b in range(2):
        truth = {name.removesuffix("_label"): value[b] for name, value in batch.items()}
        centres = truth["center"][real[b] > 0]
        for s in truth["vote_label_mask"].nonzero()[:, 0]:
            targets = out.seeds[b, s] + truth["vote"][s].view(3, 3)
            found["vote"].append(min((target - out.votes[b, s]).abs().sum() for target in targets))
        for centre in centres:
            found["back"].append(min(math.dist(centre, c) ** 2 for c in out.centres[b]))
        for p in range(30):
            own = head.Parts(*(part[b, p] for part in parts))
            distance, k = min((math.dist(out.clusters[b, p], c), k) for k, c in enumerate(centres))
            if distance > 0.6:
                found["objectness"].append(-0.2 * own.objectness.log_softmax(0)[0])
            if distance >= 0.3:
                continue
            turn, size = truth["heading_class"][k], truth["size_class"][k]
            turn_error = own.heading_residuals[turn] - truth["heading_residual"][k] * 12 / math.pi
            size_errors = own.size_residuals[size] - truth["size_residual"][k] / templates[size]
            found["objectness"].append(-0.8 * own.objectness.log_softmax(0)[1])
            found["centre"].append(min(math.dist(out.centres[b, p], c) ** 2 for c in centres))
            found["heading_class"].append(cross_entropy(own.heading_scores, turn))
            found["heading_residual"].append(huber(turn_error))
            found["size_class"].append(cross_entropy(own.size_scores, size))
            found["size_residual"].append(sum(map(huber, size_errors)) / 3)
            found["class"].append(cross_entropy(own.class_scores, truth["sem_cls"][k]))
    assert 3 < len(found["class"]) < len(found["objectness"]) < 60

    mean = {name: float(sum(values) / len(values)) for name, values in found.items()}
    mean["centre"] += mean.pop("back")
    residuals = mean["centre"] + mean["heading_residual"] + mean["size_residual"]
    classes = mean["heading_class"] + mean["size_class"] + mean["class"]
    mean["loss"] = 10 * (mean["vote"] + 0.5 * mean["objectness"] + residuals + 0.1 * classes)
    terms = detection_loss(out, batch, templates, Training())
    assert {name: float(term) for name, term in terms.items()} == pytest.approx(mean, rel=1e-4)
