"""VoteNet as the original composes it: channels first, with brute-force sampling at each level."""

import numpy as np
import torch
from torch.nn import functional

LEVELS = [(0.2, 64), (0.4, 32), (0.8, 16), (1.2, 16)]


def squared(points, to):
    delta = (points - to) ** 2
    return delta[:, 0] + delta[:, 1] + delta[:, 2]


def brute_sample(points, count):
    chosen = [0]
    nearest = np.where(squared(points, 0) > 1e-3, np.inf, -1)
    for _ in range(count - 1):
        nearest = np.minimum(nearest, squared(points, points[chosen[-1]]))
        chosen.append(nearest.argmax())
    return np.array(chosen)


def brute_ball(points, centres, radius, count):
    hits = [np.flatnonzero(squared(points, c) < np.float32(radius) ** 2)[:count] for c in centres]
    return np.array([np.pad(one, (0, count - len(one)), constant_values=one[0]) for one in hits])


def gather(values, rows):
    return torch.stack([own[own_rows] for own, own_rows in zip(values, rows, strict=True)])


class Reference:
    """It works on a float64 copy of a network's state, whose tensors collect gradients."""

    def __init__(self, network):
        self.settings, self.training = network.settings, network.training
        self.state = {name: value.double().cpu() for name, value in network.state_dict().items()}
        for name, _ in network.named_parameters():
            self.state[name].requires_grad_()

    def __call__(self, clouds):
        """The votes, the clusters and the last layer's outputs."""
        clouds = clouds.double().cpu()
        levels = [(clouds[..., :3], clouds[..., 3:])]
        for i, (radius, size) in enumerate(LEVELS):
            xyz, features = levels[-1]
            centres = gather(xyz, self.sample(xyz, self.settings.centres // 2**i))
            name = f"backbone_net.sa{i + 1}"
            levels.append((centres, self.abstract(name, xyz, features, centres, radius, size)))
        middle = self.propagate("backbone_net.fp1", *levels[3], *levels[4])
        features = self.propagate("backbone_net.fp2", *levels[2], levels[3][0], middle)

        seeds = levels[2][0]
        out = self.three_layers("vgen", features)
        votes = seeds + out[..., :3]
        features = functional.normalize(features + out[..., 3:], dim=-1)
        among_votes = self.training and self.settings.proposals_from == "votes"
        rows = self.sample(votes if among_votes else seeds, self.settings.proposals)
        clusters = gather(votes, rows)
        features = self.abstract("pnet.vote_aggregation", votes, features, clusters, 0.3, 16)
        return votes, clusters, self.three_layers("pnet", features)

    def sample(self, xyz, count):
        return [brute_sample(cloud, count) for cloud in xyz.detach().float().numpy()]

    def norm(self, x, name):
        parts = ("running_mean", "running_var", "weight", "bias")
        tensors = [self.state[f"{name}.{part}"] for part in parts]
        return functional.batch_norm(x, *tensors, self.training).relu()

    def mlp(self, x, name, depth):
        for i in range(depth):
            x = functional.conv2d(x, self.state[f"{name}.layer{i}.conv.weight"])
            x = self.norm(x, f"{name}.layer{i}.bn.bn")
        return x

    def abstract(self, name, xyz, features, centres, radius, size):
        pairs = zip(xyz.detach().float().numpy(), centres.detach().float().numpy(), strict=True)
        groups = [brute_ball(*pair, radius, size) for pair in pairs]
        offsets = (gather(xyz, groups) - centres[:, :, None]) / radius
        x = torch.cat([offsets, gather(features, groups)], -1).permute(0, 3, 1, 2)
        return self.mlp(x, f"{name}.mlp_module", 3).max(-1).values.mT

    def propagate(self, name, xyz, skip, known, features):
        distances, rows = (xyz[:, :, None] - known[:, None]).norm(dim=-1).topk(3, largest=False)
        weights = functional.normalize(1 / (distances + 1e-8), p=1, dim=-1)
        x = torch.cat([(gather(features, rows) * weights[..., None]).sum(2), skip], -1)
        return self.mlp(x.mT[..., None], f"{name}.mlp", 2)[..., 0].mT

    def three_layers(self, name, x):
        x = x.mT
        for i in (1, 2, 3):
            conv = f"{name}.conv{i}"
            x = functional.conv1d(x, self.state[f"{conv}.weight"], self.state[f"{conv}.bias"])
            if i < 3:
                x = self.norm(x, f"{name}.bn{i}")
        return x.mT
