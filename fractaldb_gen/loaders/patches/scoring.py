"""Average precision for datasets with many classes, or with classes that a split lacks."""

from collections import defaultdict
from typing import Any

MANY_CLASSES = 40
"""With more, a box counts for its likeliest class alone. A copy for each would fill the memory."""


def score_classes(score_class: Any, found: Any, truth: Any, **options: Any) -> Any:
    """The recalls, precisions and average precision of each class that has a true box.

    Any other class would make VoteNet's mean NaN, and count as 0 in 3DETR's. `found` and `truth`
    are lists by scan, and `score_class` is the codebase's own `eval_det_cls`.
    """
    found_by_class: Any = defaultdict(lambda: defaultdict(list))
    for scan, entries in found.items():
        for label, corners, score in entries:
            found_by_class[label][scan].append((corners, score))
    truth_by_class: Any = defaultdict(lambda: defaultdict(list))
    for scan, entries in truth.items():
        for label, corners in entries:
            truth_by_class[label][scan].append(corners)

    recalls, precisions, averages = {}, {}, {}
    for label, true_boxes in truth_by_class.items():
        scores = score_class(found_by_class[label], true_boxes, **options)
        recalls[label], precisions[label], averages[label] = scores
    return recalls, precisions, averages
