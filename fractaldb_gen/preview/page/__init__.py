"""One page of scenes to turn in a browser. It holds all that it needs, plotly.js included."""

import base64
import json
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset, Scene
from fractaldb_gen.preview.outlines import box_lines
from fractaldb_gen.preview.request import Request

_HERE = Path(__file__).parent
_MOST_POINTS = 120_000  # of a scene. They are in random order, so the first are a fair sample.
_MOST_POINTS_IN_ALL = 10**7  # 210 MB
_COLOURS = 64


def html(request: Request, count: int, run: Path | None) -> str:
    """So many scenes, each beside what the `run` makes of it if there is one."""
    scenes = request.db.scenes(request.split)
    rows = request.scene_rows(count)
    most = _MOST_POINTS_IN_ALL // min(_MOST_POINTS, scenes.settings.points)
    if len(rows) > most:
        raise UsageError(f"A page holds {most:,} of these scenes. Lower --count.")
    network = _predictor(run) if run else None

    shown = []
    for row in rows:
        scene = scenes[row]
        entry = _truth(scene, request.db) | {"title": request.title(row, scene)}
        shown.append(entry | {"predicted": _prediction(scene, network) if network else None})
    data = {"scenes": shown, "palette": (255 * palette(_COLOURS)).round().tolist()}
    return Template((_HERE / "viewer.html").read_text("utf-8")).substitute(
        data=json.dumps(data).replace("<", r"\u003c"),  # or a name could end its script element
        plotly=get_plotlyjs(),
        viewer=(_HERE / "viewer.js").read_text("utf-8"),
    )


def _predictor(run: Path) -> Any:
    from fractaldb_gen.training.checkpoints import load_network

    network = load_network(run, None)
    if not (hasattr(network, "detect") or hasattr(network, "segment")):
        task = network.settings.task
        raise UsageError(f"{run} has --task {task}, which gives no boxes and no classes.")
    return network


def _truth(scene: Scene, db: Dataset) -> dict[str, Any]:
    return {
        "xyz": [_packed(axis, "<f4") for axis in scene.points.T],
        "objects": _packed(scene.objects, "<i2"),
        "classes": _classes(scene.point_classes, db.point_class_names),
        "boxes": _boxes(scene.boxes, [db.class_names[label] for label in scene.labels]),
        "viewpoints": [] if scene.viewpoints is None else scene.viewpoints.tolist(),
    }


def _prediction(scene: Scene, network: Any) -> dict[str, Any]:
    if hasattr(network, "segment"):
        return {
            "boxes": [],
            "classes": _classes(network.segment(scene.points), network.class_names),
        }
    placed, labels, scores = network.detect(scene.points)
    found = _boxes(placed, [network.class_names[label] for label in labels])
    scored = zip(found, scores.tolist(), strict=True)
    return {"boxes": [box | {"score": score} for box, score in scored], "classes": None}


def _classes(of_points: Array, names: list[str]) -> dict[str, Any]:
    """The names that occur, and each point's row among them. None stands for no class."""
    present, rows = np.unique(of_points[:_MOST_POINTS], return_inverse=True)
    return {
        "names": [names[label] if label >= 0 else None for label in present],
        "rows": _packed(rows, "<i2"),
    }


def _boxes(placed: Array, names: list[str]) -> list[dict[str, Any]]:
    lines = box_lines(placed.astype(np.float64)).round(3).tolist()
    tops = (placed[:, :3] + placed[:, 3:6] * [0, 0, 0.5]).tolist()
    return [
        {"name": name, "lines": own_lines, "top": top}
        for name, own_lines, top in zip(names, lines, tops, strict=True)
    ]


def _packed(of_points: Array, dtype: str) -> str:
    return base64.b64encode(of_points[:_MOST_POINTS].astype(dtype).tobytes()).decode()
