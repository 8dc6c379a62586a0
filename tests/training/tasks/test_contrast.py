"""Each contrastive loss against a plain loop, and each task under the one training loop."""

import math

import numpy as np
import pytest
import torch
from support import make_scan, write_scans
from torch.nn import functional
from training.runs import evaluate, metrics, network_and_batch, train

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks import TASKS
from fractaldb_gen.training.tasks.contrast.regions import BACKGROUND, FOREGROUND, regions_of

POINTS = 40
SMALL = {"centres": 32, "num_points": 300}


@pytest.fixture
def views():
    torch.manual_seed(0)
    return tuple(functional.normalize(torch.randn(2, 2, POINTS, 32), dim=-1))


def loss_of(task, views, batch, **settings):
    network = TASKS[task].seeded(Training(task=task, centres=32, **settings), Labels([]))
    return network, network.loss(views, batch)


def nce(anchor, positive, negatives):
    chances = [math.exp(float(anchor @ other) / 0.4) for other in [positive, *negatives]]
    return -math.log(chances[0] / sum(chances))


def test_pointcontrast_sets_a_match_against_all_the_batchs_others(views):
    matches = torch.tensor([[[0, 5], [1, 6], [2, 7]], [[0, 9], [3, 8], [0, 9]]])
    pairs = [(scene, a, b) for scene in range(2) for a, b in matches[scene].tolist()]
    expected = [
        nce(
            views[0][scene, a],
            views[1][scene, b],
            [views[1][s, d] for s, c, d in pairs if (s, c) != (scene, a)],
        )
        for scene, a, b in pairs
    ]
    _, terms = loss_of("pointcontrast", views, {"matches": matches})
    assert terms["loss"].item() == pytest.approx(np.mean(expected), rel=1e-5)


def test_csc_takes_negatives_from_each_partition_in_turn(views):
    xyz = torch.randn(2, POINTS, 3) * torch.rand(2, POINTS, 1)
    rows = torch.arange(POINTS).expand(2, 2, POINTS).mT
    expected = []
    for scene, i in np.ndindex(2, POINTS):
        partitions = {(far, above): [] for far in (False, True) for above in (False, True)}
        for j, step in enumerate(xyz[scene] - xyz[scene, i]):
            if step.norm() > 0.1:
                partitions[bool(step.norm() > 1), bool(step[2] > 0)].append(views[1][scene, j])
        expected += [nce(views[0][scene, i], views[1][scene, i], p) for p in partitions.values()]
    _, terms = loss_of("csc", views, {"matches": rows, "match_xyz": xyz}, voxel=0.05)
    assert terms["loss"].item() == pytest.approx(np.mean(expected), rel=1e-5)


@torch.no_grad()
def test_fac_groups_the_foreground_and_sets_it_against_the_background(views):
    regions = torch.tensor([-1, 0, 1, 2, FOREGROUND, FOREGROUND + 3])[torch.randint(6, (2, 2, 40))]
    regions[0, 1][regions[0, 1] == 2] = -1  # the second view misses an object
    network, terms = loss_of("fac", views, {"regions": regions})

    def unit(vector):
        return vector / vector.norm()

    def related(mean, others):
        weights = torch.stack([mean @ other / 0.4 for other in others.values()]).softmax(0)
        joined = torch.cat([mean, weights @ torch.stack(list(others.values()))])
        return unit(mean + network.siamese(joined))

    grouping, background = ([], []), ([], [])
    for scene in range(2):
        means = [
            {r: unit(views[v][scene, own == r].sum(0)) for r in set(own.tolist()) - {-1}}
            for v, own in enumerate(regions[scene])
        ]
        described = [{r: related(m, means[1 - v]) for r, m in means[v].items()} for v in (0, 1)]
        objects = [r for r in means[0] if r < FOREGROUND and r in means[1]]
        behind = [m for view in described for r, m in view.items() if r >= FOREGROUND]
        for v, r in ((v, r) for v in (0, 1) for r in objects):
            others = [means[1 - v][other] for other in objects if other != r]
            own = views[v][scene, regions[scene, v] == r]
            grouping[v].extend(nce(point, means[1 - v][r], others) for point in own)
            background[v].append(nce(described[v][r], described[1 - v][r], behind))
    for name, errors in {"grouping": grouping, "background": background}.items():
        assert terms[name].item() == pytest.approx(np.mean([np.mean(e) for e in errors]), rel=1e-4)


def test_regions_are_the_largest_objects_or_else_the_least_flat_clusters():
    scan = make_scan("room", [[0, 0, 1, 2, 2, 2, 0]], [0], points=4000)
    on_object = scan.segments == 1
    clustered = regions_of(scan.points, np.full(4000, -1))
    assert (clustered[on_object] < FOREGROUND).mean() > 0.9
    assert (clustered[~on_object] >= FOREGROUND).mean() > 0.6

    objects = np.append(np.repeat(np.arange(25), np.arange(1, 26)), np.full(3675, -1))
    regions = regions_of(scan.points, objects)
    assert (regions[:325] == np.where(objects[:325] < 5, -1, 24 - objects[:325])).all()
    assert set(regions[325:]) == set(range(FOREGROUND, FOREGROUND + BACKGROUND))


def test_the_score_is_1_for_features_that_tell_points_apart_and_0_for_like_ones(stores):
    network, batch = network_and_batch(stores / "hdf5", Training(task="csc", **SMALL))
    first = functional.normalize(torch.randn(2, 300, 32), dim=-1)
    second = first.roll(60, dims=1)  # the last 60 rows of one view are the first of the other
    for features, expected in [((first, second), 1), ((first * 0, second), 0)]:
        network.forward = lambda _batch, features=features: features
        assert network.score([batch], network.labels, any_class=False)["matched"] == expected


@pytest.mark.parametrize("backbone", ["pointnet2", "sr-unet"])
@pytest.mark.parametrize("task", ["pointcontrast", "csc", "fac"])
def test_each_task_trains_on_bare_scans_and_starts_a_detector(stores, tmp_path, task, backbone):
    scans = [make_scan(name, [[1, 0, 1, 2, 2, 2, 0]], [0]) for name in "abc"]
    bare = [scan._replace(boxes=scan.boxes[:0], labels=scan.labels[:0]) for scan in scans]
    write_scans(tmp_path / "scans", bare[:2], bare[2:], class_names=(), segments=False)
    options = f"--backbone {backbone} --num-points 200 --validations 0"
    train(tmp_path / "scans", tmp_path / "pre", f"{options} --task {task} --steps 2")
    assert 0 < metrics(tmp_path / "pre")[-1]["loss"] < 10
    assert evaluate(tmp_path / "pre", stores / "walls")["scenes"] == 5

    said = train(stores / "hdf5", tmp_path / "run", f"{options} --steps 1 --init {tmp_path}/pre")
    last_layer = "backbone_net.net.final.kernel, backbone_net.net.final.bias, "
    assert f"fresh weights: {last_layer if backbone == 'sr-unet' else ''}vgen, pnet." in said
