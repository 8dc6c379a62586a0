import numpy as np
import pytest
import shapely
from shapely import affinity
from support import inside

import fractaldb_gen
from fractaldb_gen.detection.candidates import Candidates, blended, hold_points, suppress
from fractaldb_gen.detection.metrics import Scorer
from fractaldb_gen.detection.overlap import iou


def shapely_iou(a, b):
    def footprint(box):
        flat = shapely.box(-box[3] / 2, -box[4] / 2, box[3] / 2, box[4] / 2)
        return affinity.translate(affinity.rotate(flat, box[6], (0, 0), True), *box[:2])

    height = max(0, min(a[2] + a[5] / 2, b[2] + b[5] / 2) - max(a[2] - a[5] / 2, b[2] - b[5] / 2))
    shared = footprint(a).intersection(footprint(b)).area * height
    return shared / (a[3:6].prod() + b[3:6].prod() - shared)


def test_iou_matches_shapely_and_is_1_for_a_box_with_itself():
    low = [-1, -1, -1, 0.1, 0.1, 0.1, -4]
    high = [1, 1, 1, 3, 3, 3, 4]
    pairs = np.random.default_rng(0).uniform(low, high, (1000, 2, 7))
    expected = [shapely_iou(*pair) for pair in pairs]
    assert [iou(*pair) for pair in pairs] == pytest.approx(expected, abs=1e-9)
    for box in pairs[:, 0]:
        quarter = box[[0, 1, 2, 4, 3, 5, 6]] + [0, 0, 0, 0, 0, 0, np.pi / 2]
        assert [iou(box, box), iou(box, quarter)] == pytest.approx([1, 1])
    assert iou(box, box * [1, 1, 1, -1, -1, 1, 1]) == 0


@pytest.mark.parametrize("classes", [6, 1000])
def test_the_truth_scores_1_even_where_classes_are_absent(stores, classes):
    scorer = Scorer([str(label) for label in range(classes)])
    for scene in fractaldb_gen.open(stores / "hdf5").scenes():
        sure = np.ones(len(scene.boxes))
        found = Candidates(scene.boxes.astype(float), sure, np.eye(classes)[scene.labels])
        scorer.add(found, scene.boxes, scene.labels)
    result = scorer.result()
    assert [result[f"{kind}@{at}"] for kind in ("mAP", "recall") for at in (0.25, 0.5)] == [1] * 4
    assert len(result["per_class"]) == 6


def test_a_case_worked_by_hand():
    def cubes(*places):
        return np.array([[x, 0, 0, 1, 1, 1, 0] for x in places], float).reshape(-1, 7)

    scorer = Scorer(["a", "b"])
    # A hit, its suppressed twin, a miss, a hit of IoU 1/3, and a hit that is too unsure to count.
    objectness = np.array([0.9, 0.85, 0.8, 0.7, 0.04])
    found = Candidates(cubes(0, 0.1, 50, 10.5, 20), objectness, np.eye(2)[[0] * 5])
    scorer.add(suppress(found), cubes(0, 10, 20), np.zeros(3, int))
    scorer.add(Candidates(cubes(), np.empty(0), np.empty((0, 2))), cubes(0), np.ones(1, int))
    result = scorer.result()
    expected = {
        "AP@0.25": (1 + 2 / 3) / 3,
        "AP@0.5": 1 / 3,
        "recall@0.25": 2 / 3,
        "recall@0.5": 1 / 3,
    }
    assert result["per_class"] == {"a": pytest.approx(expected), "b": dict.fromkeys(expected, 0)}
    assert result["mAP@0.25"] == pytest.approx(expected["AP@0.25"] / 2)


def test_a_box_needs_five_points():
    random = np.random.default_rng(0)
    cloud = random.uniform(-1, 1, (200, 4)).astype(np.float32)
    boxes = random.uniform([-1, -1, -1, 1, 0.1, 0.5, -3], [1, 1, 1, 2, 0.4, 1, 3], (300, 7))
    counts = np.array([inside(cloud, box, slack=0).sum() for box in boxes])
    assert {4, 5} < set(counts)
    np.testing.assert_array_equal(hold_points(boxes, cloud), counts >= 5)


def test_a_crowd_is_suppressed_and_blended_as_by_comparing_every_pair():
    random = np.random.default_rng(0)
    count = 300
    centres, sizes = random.uniform(0, [9, 9, 0.3], (count, 3)), random.uniform(1, 3, (count, 3))
    sizes[0] = [12, 1, 2]  # it reaches far beyond its neighbours
    boxes = np.column_stack([centres, sizes, random.uniform(-3, 3, count)])
    objectness = np.linspace(1, 0.1, count)
    found = Candidates(boxes, objectness, random.dirichlet([1, 1], count))
    overlaps = np.array([[iou(one, other) for other in boxes] for one in boxes])
    labels = found.chances.argmax(axis=1)

    rows = []
    for row in range(count):
        if (overlaps[row, rows] <= np.where(labels[rows] == labels[row], 0.25, 0.5)).all():
            rows.append(row)
    kept = suppress(found)
    assert np.array_equal(kept.boxes, boxes[rows])

    weights = (overlaps[rows] > 0.5) * objectness**2
    weights /= weights.sum(axis=1, keepdims=True)
    assert blended(kept, found).chances == pytest.approx(weights @ found.chances)
    assert blended(kept, found).boxes[:, :3] == pytest.approx(weights @ centres)


def test_an_object_gets_one_box_whatever_its_class_but_a_chair_may_stand_under_a_table():
    table, desk, chair = [0, 0, 0, 2, 1, 1, 0], [0.1, 0, 0, 2, 1, 1, 0], [0, 0, 0, 0.8, 1, 1, 0]
    found = Candidates(np.array([table, desk, chair]), np.array([0.9, 0.8, 0.7]), np.eye(3))
    assert suppress(found).objectness.tolist() == [0.9, 0.7]
    assert len(suppress(found, as_votenet=True).boxes) == 3
