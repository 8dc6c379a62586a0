"""A scene as the page's scripts read it. An array with a row for each point is in base64."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.levelling import fair_sample
from fractaldb_gen.preview.comparison import BoxAnswer, PointAnswer
from fractaldb_gen.preview.framing import framing
from fractaldb_gen.preview.outlines import box_lines

Json = dict[str, Any]
Answer = BoxAnswer | PointAnswer | None


class Names(NamedTuple):
    """Of the classes, by label."""

    boxes: Sequence[str]
    points: Sequence[str]
    model: Sequence[str]


def entry(scene: Scene, answer: Answer, names: Names, least: float) -> Json:
    """All but its points. The view frames the truth, and the boxes from the score `least`."""
    shown: Json = {
        "name": scene.name,
        "pointCount": len(scene.points),
        "sensors": [] if scene.viewpoints is None else scene.viewpoints.tolist(),
        "truth": _boxes(scene.boxes, scene.labels, names.boxes),
    }
    framed: Array = scene.boxes
    if isinstance(answer, BoxAnswer):
        shown |= _with_predictions(shown["truth"], answer, names.model)
        framed = np.concatenate([framed, answer.found.from_score(least).boxes])
    elif isinstance(answer, PointAnswer) and answer.is_wrong is not None:
        shown["wrongCount"] = int(answer.is_wrong.sum())
        shown["scoredCount"] = int((scene.point_classes >= 0).sum())
    frame = framing(scene, framed)._asdict()
    return shown | {"frame": {name: np.asarray(value).tolist() for name, value in frame.items()}}


def cloud(scene: Scene, answer: Answer, names: Names, most: int) -> Json:
    """Its arrays with a row for each point, for up to `most` of them."""
    rows = fair_sample(np.arange(len(scene.points)), most)
    arrays: Json = {"xyz": _packed(scene.points[rows], "<f4")}
    if names.boxes:
        arrays["objects"] = _packed(scene.objects[rows], "<i2")
    if names.points:
        arrays["classes"] = _classes(scene.point_classes[rows], names.points)
    if scene.colours is not None:
        arrays["colours"] = _packed(scene.colours[rows], "u1")
    if scene.intensity is not None:
        arrays["intensity"] = _packed(np.rint(65535 * scene.intensity[rows]), "<u2")
    if isinstance(answer, PointAnswer):
        arrays["predictedClasses"] = _classes(answer.classes[rows], names.model)
        if answer.is_wrong is not None:
            arrays["isWrong"] = _packed(answer.is_wrong[rows], "u1")
    return arrays


def _with_predictions(truth: list[Json], answer: BoxAnswer, names: Sequence[str]) -> Json:
    found, matching = answer
    predicted = _boxes(found.boxes, found.labels, names, found.rotations)
    predicted = _with(predicted, score=found.scores)
    if matching:
        truth = _with(truth, isScored=matching.truth_is_scored)
        predicted = _with(
            predicted,
            isScored=matching.is_scored,
            hits=matching.hits,
            nearest=matching.nearest,
            overlap=matching.overlaps,
        )
    return {"truth": truth, "predicted": predicted, "isMatched": matching is not None}


def _boxes(
    placed: Array, labels: Array, names: Sequence[str], rotations: Array | None = None
) -> list[Json]:
    placed = placed.astype(np.float64)
    return _with(
        [{"name": names[label]} for label in labels],
        size=placed[:, 3:6].round(4),
        lines=box_lines(placed, rotations).round(4),
    )


def _with(boxes: list[Json], **columns: Array) -> list[Json]:
    """Each box with its row of each column."""
    return [
        box | {name: column[row].tolist() for name, column in columns.items()}
        for row, box in enumerate(boxes)
    ]


def _classes(of_points: Array, names: Sequence[str]) -> Json:
    """The names that occur, and each point's row among them. None stands for no class."""
    present, rows = np.unique(of_points, return_inverse=True)
    return {
        "names": [names[label] if label >= 0 else None for label in present],
        "rows": _packed(rows, "<i2"),
    }


def _packed(of_points: Array, dtype: str) -> str:
    return base64.b64encode(of_points.astype(dtype).tobytes()).decode()
