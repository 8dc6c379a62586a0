"""Against brute force, and against the layers as the original composes them."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import fractaldb_gen
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import layers, neighbours
from fractaldb_gen.training.data import open_data
from fractaldb_gen.training.loss import detection_loss
from fractaldb_gen.training.network import Head, Proposals, VoteNet


def squared(points, to):
    delta = (points - to) ** 2
    return delta[:, 0] + delta[:, 1] + delta[:, 2]


def brute_sample(points, count):
    chosen, nearest = [0], np.where(squared(points, 0) > 1e-3, np.inf, -1)
    for _ in range(count - 1):
        nearest = np.minimum(nearest, squared(points, points[chosen[-1]]))
        chosen.append(nearest.argmax())
    return np.array(chosen)


def brute_ball(points, centres, radius, count):
    hits = [np.flatnonzero(squared(points, c) < np.float32(radius) ** 2)[:count] for c in centres]
    return np.array([np.pad(one, (0, count - len(one)), constant_values=one[0]) for one in hits])


@pytest.mark.parametrize("case", ["scene", "blob", "near the origin", "repeats", "few"])
def test_sampling_and_grouping(stores, case):
    random = np.random.default_rng(0)
    points = {
        "scene": fractaldb_gen.open(stores / "walls").scenes()[0].points,
        "blob": random.normal(3, 0.3, (1537, 3)),
        "near the origin": random.normal(0, 0.03, (600, 3)),
        "repeats": np.tile(random.normal(0, 1, (300, 3)), (3, 1)),
        "few": random.normal(0, 1, (17, 3)),
    }[case].astype(np.float32)
    count = min(200, len(points))
    centres = points[brute_sample(points, count)]
    buckets = neighbours.sort_into_buckets(points)
    np.testing.assert_array_equal(
        points[neighbours.farthest_points(points, buckets, count)], centres
    )
    rows, groups = layers.sample_and_group(torch.from_numpy(points)[None], count, 0.3, 16)
    np.testing.assert_array_equal(points[rows[0]], centres)
    np.testing.assert_array_equal(groups[0], brute_ball(points, centres, 0.3, 16))
    for radius, size in (0.05, 8), (0.2, 64), (9, 100):
        found = neighbours.ball_query(buckets, centres, radius, size)
        np.testing.assert_array_equal(found, brute_ball(points, centres, radius, size))
    expected = [squared(centres[:13], point).argsort(kind="stable")[:3] for point in points]
    np.testing.assert_array_equal(neighbours.three_nearest(points, centres[:13]), expected)


def reference_forward(state, cloud, settings):
    """VoteNet for one cloud, channels first, sampling anew at each level, from a state dict."""

    def norm(x, name):
        parts = (
            state[f"{name}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return functional.batch_norm(x, *parts).relu()

    def mlp(x, name, depth):
        for i in range(depth):
            x = functional.conv2d(x, state[f"{name}.layer{i}.conv.weight"])
            x = norm(x, f"{name}.layer{i}.bn.bn")
        return x

    def abstract(name, xyz, features, count, radius, size):
        centres = xyz[brute_sample(xyz.numpy(), count)]
        groups = brute_ball(xyz.numpy(), centres.numpy(), radius, size)
        x = torch.cat([(xyz[groups] - centres[:, None]) / radius, features[groups]], -1)
        return centres, mlp(x.permute(2, 0, 1)[None], f"{name}.mlp_module", 3).amax(-1)[0].T

    def propagate(name, xyz, skip, known, features):
        distances, rows = (xyz[:, None] - known).norm(dim=-1).topk(3, largest=False)
        weights = functional.normalize(1 / (distances + 1e-8), p=1)
        x = torch.cat([(features[rows] * weights[..., None]).sum(1), skip], -1)
        return mlp(x.T[None, ..., None], f"{name}.mlp", 2)[0, ..., 0].T

    def three(name, x):
        x = x.T[None]
        for i in (1, 2, 3):
            x = functional.conv1d(x, state[f"{name}.conv{i}.weight"], state[f"{name}.conv{i}.bias"])
            x = norm(x, f"{name}.bn{i}") if i < 3 else x
        return x[0].T

    levels = [(cloud[:, :3], cloud[:, 3:])]
    for i, (radius, size) in enumerate([(0.2, 64), (0.4, 32), (0.8, 16), (1.2, 16)]):
        levels.append(
            abstract(f"backbone_net.sa{i + 1}", *levels[-1], settings.centres >> i, radius, size)
        )
    middle = propagate("backbone_net.fp1", *levels[3], *levels[4])
    features = propagate("backbone_net.fp2", *levels[2], levels[3][0], middle)
    out = three("vgen", features)
    votes, features = levels[2][0] + out[:, :3], functional.normalize(features + out[:, 3:])
    clusters, features = abstract(
        "pnet.vote_aggregation", votes, features, settings.proposals, 0.3, 16
    )
    return votes, clusters, three("pnet", features)


@pytest.mark.parametrize("height", [True, False])
@torch.no_grad()
def test_the_network_means_what_the_original_does(stores, height):
    settings = Training(centres=128, proposals=16, height=height)
    batch = torch.utils.data.default_collate(
        [open_data(stores / "walls", "train", settings, training=False)[i] for i in (0, 1)]
    )
    torch.manual_seed(0)
    network = VoteNet(settings, Head(10, 12, 10))
    for _ in range(10):  # so that the running statistics are not trivial
        network(batch)
    out = network.eval()(batch)
    votes, clusters, head = reference_forward(
        network.state_dict(), batch["point_clouds"][1], settings
    )
    ours = [
        out.objectness,
        out.centres - out.clusters,
        *out[5:8],
        out.size_residuals.flatten(2),
        out.class_scores,
    ]
    torch.testing.assert_close(
        (out.votes[1], out.clusters[1]), (votes, clusters), atol=1e-4, rtol=0
    )
    torch.testing.assert_close(torch.cat(ours, -1)[1], head, atol=1e-3, rtol=0)


def test_norm_is_batch_norm():
    ours, theirs = layers.Norm(5), torch.nn.BatchNorm2d(5)
    for x in torch.randn(3, 2, 4, 6, 5):
        torch.testing.assert_close(ours(x), theirs(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_the_state_dict_has_the_originals_names_order_and_shapes():
    def norm(name, width):
        parts = ("weight", "bias", "running_mean", "running_var")
        return [
            *((f"{name}.{part}", (width,)) for part in parts),
            (f"{name}.num_batches_tracked", ()),
        ]

    def mlp(name, *widths):
        for i in range(len(widths) - 1):
            yield f"{name}.layer{i}.conv.weight", (widths[i + 1], widths[i], 1, 1)
            yield from norm(f"{name}.layer{i}.bn.bn", widths[i + 1])

    def three(name, width, last):
        for i, out in enumerate([width, width, last], 1):
            yield from [
                (f"{name}.conv{i}.weight", (out, width, 1)),
                (f"{name}.conv{i}.bias", (out,)),
            ]
        yield from norm(f"{name}.bn1", width) + norm(f"{name}.bn2", width)

    expected = [*mlp("backbone_net.sa1.mlp_module", 4, 64, 64, 128)]
    for level, inputs in (2, 131), (3, 259), (4, 259):
        expected += mlp(f"backbone_net.sa{level}.mlp_module", inputs, 128, 128, 256)
    expected += [
        *mlp("backbone_net.fp1.mlp", 512, 256, 256),
        *mlp("backbone_net.fp2.mlp", 512, 256, 256),
    ]
    expected += [
        *three("vgen", 256, 259),
        *mlp("pnet.vote_aggregation.mlp_module", 259, 128, 128, 128),
    ]
    expected += three("pnet", 128, 79)
    network = VoteNet(Training(), Head(10, 12, 10))
    assert [(name, value.shape) for name, value in network.state_dict().items()] == expected
    assert (len(expected), sum(p.numel() for p in network.parameters())) == (146, 951_506)
    assert VoteNet(
        Training(width=2), Head(1, 1, 1)
    ).backbone_net.sa1.mlp_module.layer2.conv.weight.shape == (256, 128, 1, 1)


def test_the_loss_against_loops():
    torch.manual_seed(0)
    shapes = [
        (9, 3),
        (9, 3),
        (30, 3),
        (30, 2),
        (30, 3),
        (30, 12),
        (30, 12),
        (30, 4),
        (30, 4, 3),
        (30, 7),
    ]
    out = Proposals(
        *(torch.randn(2, *shape) * (0.4 if i == 2 else 1) for i, shape in enumerate(shapes))
    )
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
    templates, found = torch.rand(4, 3) + 0.5, {}

    def add(name, value):
        found.setdefault(name, []).append(float(value))

    def huber(x):
        return 0.5 * x * x if abs(x) < 1 else abs(x) - 0.5

    for b in range(2):
        truth = {name.removesuffix("_label"): value[b] for name, value in batch.items()}
        centres = truth["center"][real[b] > 0]
        for s in truth["vote_label_mask"].nonzero()[:, 0]:
            add(
                "vote",
                min(
                    (out.seeds[b, s] + v - out.votes[b, s]).abs().sum()
                    for v in truth["vote"][s].view(3, 3)
                ),
            )
        for centre in centres:
            add("back", min(math.dist(centre, c) ** 2 for c in out.centres[b]))
        for p in range(30):
            distance, k = min((math.dist(out.clusters[b, p], c), k) for k, c in enumerate(centres))
            if distance > 0.6:
                add("objectness", -0.2 * out.objectness[b, p].log_softmax(0)[0])
            if distance >= 0.3:
                continue
            turn, size = truth["heading_class"][k], truth["size_class"][k]
            add("objectness", -0.8 * out.objectness[b, p].log_softmax(0)[1])
            add("centre", min(math.dist(out.centres[b, p], c) ** 2 for c in centres))
            add("heading_class", functional.cross_entropy(out.heading_scores[b, p], turn))
            add(
                "heading_residual",
                huber(
                    out.heading_residuals[b, p, turn] - truth["heading_residual"][k] * 12 / math.pi
                ),
            )
            add("size_class", functional.cross_entropy(out.size_scores[b, p], size))
            add(
                "size_residual",
                sum(
                    map(
                        huber,
                        out.size_residuals[b, p, size]
                        - truth["size_residual"][k] / templates[size],
                    )
                )
                / 3,
            )
            add("class", functional.cross_entropy(out.class_scores[b, p], truth["sem_cls"][k]))
    assert 3 < len(found["class"]) < len(found["objectness"]) < 60
    m = {name: np.mean(values) for name, values in found.items()}
    m["centre"] += m.pop("back")
    box = (
        m["centre"]
        + 0.1 * m["heading_class"]
        + m["heading_residual"]
        + 0.1 * m["size_class"]
        + m["size_residual"]
    )
    m["loss"] = 10 * (m["vote"] + 0.5 * m["objectness"] + box + 0.1 * m["class"])
    assert {
        name: float(v) for name, v in detection_loss(out, batch, templates, 0.1).items()
    } == pytest.approx(m, rel=1e-4)
