"""One page of scenes to turn in a browser. It holds all that it needs, plotly.js included."""

import base64
import contextlib
import json
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
from plotly.offline import get_plotlyjs

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset, Scene
from fractaldb_gen.detection.detector import Detections, Detector
from fractaldb_gen.detection.levelling import fair_sample
from fractaldb_gen.preview.outlines import box_lines
from fractaldb_gen.preview.request import Request
from fractaldb_gen.training.loading import predictor

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.segment import Segmenter

_HERE = Path(__file__).parent
_MOST_POINTS = 120_000  # of a scene. They are in random order, so the first are a fair sample.
_MOST_POINTS_IN_ALL = 10**7  # 210 MB
_COLOURS = 64
_TOP_EDGES = slice(4, 8)

MOST_SCANS = _MOST_POINTS_IN_ALL // _MOST_POINTS


def html(request: Request, count: int, run: Path | None) -> str:
    """So many scenes, each beside what the `run` makes of it if there is one."""
    scenes = request.db.scenes(request.split)
    rows = request.scene_rows(count)
    most = _MOST_POINTS_IN_ALL // min(_MOST_POINTS, scenes.settings.points)
    if len(rows) > most:
        raise UsageError(f"A page holds {most:,} of these scenes. Lower --count.")

    shown = []
    with predictor(run) if run else contextlib.nullcontext() as network:
        for row in rows:
            scene = scenes.read(row, ["colours", "intensity"])
            entry = _truth(scene, request.db) | {"title": request.title(row, scene)}
            shown.append(entry | {"predicted": _prediction(scene, network) if network else None})
    return html_of(shown)


def scan_entry(title: str, points: Array, found: Detections, names: list[str]) -> dict[str, Any]:
    """A scan that has no labels, with the boxes that were found in it."""
    points = fair_sample(points, _MOST_POINTS)
    nothing = np.full(len(points), -1)
    return {
        "title": title,
        "xyz": [_packed(axis, "<f4") for axis in points.T],
        "objects": _packed(nothing, "<i2"),
        "classes": _classes(nothing, []),
        "boxes": None,
        "viewpoints": [],
        "predicted": _found(found, names),
    }


def html_of(shown: list[dict[str, Any]]) -> str:
    """The page of these entries."""
    data = {"scenes": shown, "palette": (255 * palette(_COLOURS)).round().tolist()}
    return Template((_HERE / "viewer.html").read_text("utf-8")).substitute(
        data=json.dumps(data).replace("<", r"\u003c"),  # or a name could end its script element
        plotly=get_plotlyjs(),
        viewer=(_HERE / "viewer.js").read_text("utf-8"),
    )


def _truth(scene: Scene, db: Dataset) -> dict[str, Any]:
    return {
        "xyz": [_packed(axis, "<f4") for axis in scene.points.T],
        "objects": _packed(scene.objects, "<i2"),
        "classes": _classes(scene.point_classes, db.point_class_names),
        "boxes": _boxes(scene.boxes, [db.class_names[label] for label in scene.labels]),
        "viewpoints": [] if scene.viewpoints is None else scene.viewpoints.tolist(),
        "colour": None if scene.colours is None else _packed(scene.colours, "u1"),
        "intensity": None if scene.intensity is None else _packed(scene.intensity, "<f4"),
    }


def _prediction(scene: Scene, network: "Detector | Segmenter") -> dict[str, Any]:
    if not isinstance(network, Detector):
        classes = _classes(network.segment(scene.points), network.class_names)
        return {"boxes": [], "classes": classes}
    found = network.detect(scene.points, check=False)  # a dataset is upright, and in metres
    return _found(found, [network.class_names[label] for label in found.labels])


def _found(found: Detections, names: list[str]) -> dict[str, Any]:
    scored = zip(_boxes(found.boxes, names, found.rotations), found.scores.tolist(), strict=True)
    return {"boxes": [box | {"score": score} for box, score in scored], "classes": None}


def _classes(of_points: Array, names: list[str]) -> dict[str, Any]:
    """The names that occur, and each point's row among them. None stands for no class."""
    present, rows = np.unique(of_points[:_MOST_POINTS], return_inverse=True)
    return {
        "names": [names[label] if label >= 0 else None for label in present],
        "rows": _packed(rows, "<i2"),
    }


def _boxes(placed: Array, names: list[str], rotations: Array | None = None) -> list[dict[str, Any]]:
    outlines = box_lines(placed.astype(np.float64), rotations)
    lines = outlines.round(3).tolist()
    tops = outlines[:, _TOP_EDGES].mean(axis=(1, 2)).tolist()
    return [
        {"name": name, "lines": own_lines, "top": top}
        for name, own_lines, top in zip(names, lines, tops, strict=True)
    ]


def _packed(of_points: Array, dtype: str) -> str:
    return base64.b64encode(of_points[:_MOST_POINTS].astype(dtype).tobytes()).decode()
