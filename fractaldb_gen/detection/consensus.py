"""What a detector finds in a cloud however that is turned or mirrored."""

import numpy as np

from fractaldb_gen.core.arrays import Array, Floats
from fractaldb_gen.core.jit import kernel
from fractaldb_gen.detection.candidates import Candidates, blended, joined, suppress
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.overlap import iou

_VIEWS = np.array(  # of x and y. Each is its own inverse.
    [[[1, 0], [0, 1]], [[-1, 0], [0, -1]], [[0, 1], [1, 0]], [[0, -1], [-1, 0]]], np.float32
)
_AGREEING = 0.4  # an IoU


def consensus(detector: Detector, points: Floats) -> Candidates:
    """The means over some views. A box that a view lacks has an objectness of 0 in it."""
    by_view = [_seen_through(view, detector, points) for view in _VIEWS]
    found = joined(by_view, len(detector.class_names))
    kept = suppress(blended(suppress(found), found))
    votes = [_best_near(kept.boxes, own.boxes, own.objectness) for own in by_view]
    return kept._replace(objectness=np.mean(votes, axis=0))


def _seen_through(view: Floats, detector: Detector, points: Floats) -> Candidates:
    found = detector.candidates(np.column_stack([points[:, :2] @ view, points[:, 2]]))
    boxes = found.boxes
    x, y = view @ [np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]
    boxes = np.column_stack([boxes[:, :2] @ view, boxes[:, 2:6], np.arctan2(y, x)])
    return found._replace(boxes=boxes)


@kernel
def _best_near(boxes: Array, others: Array, objectness: Array) -> Array:
    """For each box, the greatest objectness of the others that agree with it."""
    best = np.zeros(len(boxes))
    for i in range(len(boxes)):
        for j in range(len(others)):
            if objectness[j] > best[i] and iou(boxes[i], others[j]) > _AGREEING:
                best[i] = objectness[j]
    return best
