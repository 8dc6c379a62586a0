"""VoteNet's step in PyTorch's own operators, as the first release had it: the baseline.

It borrows a network's parameters and its loss, and none of its layers' code.
"""

import torch
from torch import Tensor
from torch.nn import functional

from fractaldb_gen.training.layers.points import ball_query, pick, squared_distances
from fractaldb_gen.training.tasks.detect import head
from fractaldb_gen.training.tasks.detect.layers import Proposals


class PlainLearner:
    """Adam in float32, with proposals sampled among the votes."""

    def __init__(self, network) -> None:
        self.network = network
        self.optimizer = torch.optim.Adam(network.parameters(), 2e-4, fused=True)

    def step(self, batch, _done: float) -> None:
        loss = self.network.loss(forward(self.network, batch["cloud"]), batch)["loss"]
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


def forward(network, clouds) -> Proposals:
    seeds, features = _backbone(network.backbone_net, clouds)
    out = _three_layers(network.vgen, features)
    votes = seeds + out[..., :3]
    features = functional.normalize(features + out[..., 3:], dim=-1)
    clusters = pick(votes, _farthest_points(votes.detach(), network.settings.proposals))
    groups = ball_query(votes, clusters, 0.3, 16)
    features = _abstract(network.pnet.vote_aggregation, votes, features, clusters, groups)
    parts = head.split(_three_layers(network.pnet, features), network.labels, -1)
    return Proposals(seeds, votes, clusters, parts)


def _backbone(backbone, clouds) -> tuple[Tensor, Tensor]:
    xyz, features = [clouds["points"][..., :3]], [clouds["points"][..., 3:]]
    centres = pick(xyz[0], clouds["centres"])
    for n, layer in enumerate([backbone.sa1, backbone.sa2, backbone.sa3, backbone.sa4], 1):
        groups = clouds[f"groups{n}"]
        xyz.append(centres[:, : groups.shape[1]])
        features.append(_abstract(layer, xyz[n - 1], features[n - 1], xyz[n], groups))
    third = _propagate(backbone.fp1, xyz[3], features[3], features[4], clouds["nearest3"])
    return xyz[2], _propagate(backbone.fp2, xyz[2], features[2], third, clouds["nearest2"])


def _farthest_points(xyz: Tensor, count: int) -> Tensor:
    distances = squared_distances(xyz, xyz)
    nearest = torch.where(xyz.square().sum(-1) > 1e-3, torch.inf, -1.0)[:, None]
    chosen = [torch.zeros(len(xyz), 1, 1, dtype=torch.long, device=xyz.device)]
    for _ in range(count - 1):
        to_last = distances.gather(1, chosen[-1].expand(-1, 1, xyz.shape[1]))
        nearest = torch.minimum(nearest, to_last)
        chosen.append(nearest.argmax(-1, keepdim=True))
    return torch.cat(chosen, 1)[..., 0]


def _abstract(layer, xyz: Tensor, features: Tensor, centres: Tensor, groups: Tensor) -> Tensor:
    offsets = (pick(xyz, groups) - centres[:, :, None]) / layer.radius
    weight = layer.mlp_module.first_conv.weight.flatten(1)
    if features.shape[-1] > 3:
        x = pick(features @ weight[:, 3:].T, groups) + offsets @ weight[:, :3].T
    else:
        x = torch.cat([offsets, pick(features, groups)], -1) @ weight.T
    return _mlp(layer.mlp_module, x).max(2).values.relu()


def _propagate(layer, xyz: Tensor, skip: Tensor, coarse: Tensor, nearest: Tensor) -> Tensor:
    weights = 1 / ((pick(xyz, nearest) - xyz[:, :, None]).norm(dim=-1, keepdim=True) + 1e-8)
    spread = (pick(coarse, nearest) * (weights / weights.sum(2, keepdim=True))).sum(2)
    return _mlp(layer.mlp, _conv(layer.mlp.first_conv, torch.cat([spread, skip], -1))).relu()


def _mlp(mlp, x: Tensor) -> Tensor:
    """From the first convolution's output to the last norm's."""
    x = _norm(mlp.units[0].bn[0], x)
    for unit in mlp.units[1:]:
        x = _norm(unit.bn[0], _conv(unit.conv, x.relu()))
    return x


def _three_layers(module, x: Tensor) -> Tensor:
    x = _norm(module.bn1, _conv(module.conv1, x)).relu()
    x = _norm(module.bn2, _conv(module.conv2, x)).relu()
    return _conv(module.conv3, x)


def _conv(conv, x: Tensor) -> Tensor:
    return functional.linear(x, conv.weight.flatten(1), conv.bias)


def _norm(norm, x: Tensor) -> Tensor:
    tensors = norm.running_mean, norm.running_var, norm.weight, norm.bias
    return functional.batch_norm(x.flatten(0, -2), *tensors, training=True).view(x.shape)
