"""Pictures of a dataset, drawn with no display."""

import io
import math
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from fractaldb_gen import dataset
from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.store import files

_MOST_POINTS, _GALLERY, _COLUMNS, _STATS_BYTES = 60_000, 32, 8, 40 * 10**6
_STYLE: Any = {"text.parse_math": False, "font.size": 9}


def _camera(turn: float, tilt: float) -> Array:
    """Rows are right, up and toward the viewer. Degrees; a tilt of 90 looks straight down."""
    (a, b), (c, d) = ((math.cos(math.radians(x)), math.sin(math.radians(x))) for x in (turn, tilt))
    return np.array([[a, b, 0], [-b * d, a * d, c], [b * c, -a * c, d]])


_ABOVE, _ASLANT = _camera(0, 90), _camera(25, 30)


def preview(folder: Path, to: Path, kind: str | None, index: int = 0, split: str = "train") -> None:
    """`kind` is "scene", "categories" or "stats". None draws a scene, if there are any."""
    if to.suffix.lower() != ".png":
        raise UsageError(f"{to} must end in .png.")
    db, image = dataset.open(folder), io.BytesIO()
    kind = kind or ("scene" if "scenes" in db.manifest.stages else "categories")
    with matplotlib.rc_context(_STYLE):
        if kind == "scene":
            figure = _scene(db, split, index)
        else:
            figure = _gallery(db) if kind == "categories" else _statistics(db, split)
        figure.savefig(
            image, format="png", dpi=110, bbox_inches="tight", metadata={"Software": None}
        )
    files.replace(to, image.getvalue())


def _dots(axes: Any, points: Array, colours: Array, camera: Array, size: float) -> None:
    seen = points @ camera.T
    order = seen[:, 2].argsort()
    axes.scatter(*seen[order, :2].T, s=size, c=colours[order], marker="s", linewidths=0)
    axes.set_aspect("equal")


def _scene(db: Dataset, split: str, index: int) -> Figure:
    scenes = db.scenes(split)
    if not -len(scenes) <= index < len(scenes):
        raise UsageError(f"There are {len(scenes):,} {split} scenes, and no scene {index}.")
    scene, names = scenes[index], db.class_names
    colours, corners = palette(len(scene.boxes)), boxes.corners(scene.boxes)
    points, objects = scene.points[:_MOST_POINTS], scene.objects[:_MOST_POINTS]
    figure = Figure((14, 5.6), layout="constrained")
    above, aslant = figure.subplots(1, 2, width_ratios=(2, 3))
    for axes, camera in (above, _ABOVE), (aslant, _ASLANT):
        for part, size in (objects < 0, 0.2), (objects >= 0, 0.4):  # walls must not hide objects
            _dots(axes, points[part], colours[objects[part]], camera, size)
        edges = list((corners @ camera.T)[:, boxes.EDGES, :2].reshape(-1, 2, 2))
        axes.add_collection(LineCollection(edges, colors=colours[:-1].repeat(12, 0) * 0.7, lw=0.6))
        axes.autoscale()
    for label, footprint in zip(scene.labels, corners, strict=True):
        place = footprint[:, 0].mean(), footprint[:, 1].max()
        above.text(*place, names[label][:24], size=6, ha="center", va="bottom")
    above.set(title="From above", xlabel="x (m)", ylabel="y (m)")
    aslant.set_title(
        f"{split} scene {index}: {len(scene.boxes)} objects, {len(scene.points):,} points"
    )
    aslant.set_axis_off()
    return figure


def _gallery(db: Dataset) -> Figure:
    categories, names = db.categories[:_GALLERY], db.manifest.class_names
    columns = min(_COLUMNS, len(categories))
    rows = -(-len(categories) // columns)
    figure = Figure((1.75 * columns, 1.9 * rows))
    figure.subplots_adjust(0, 0, 1, 1 - 0.1 / rows, 0, 0.1)
    for label, category in enumerate(categories):
        axes, points = figure.add_subplot(rows, columns, label + 1), category.points[:4000]
        _dots(
            axes, points, matplotlib.colormaps["viridis"](0.45 * (points[:, 2] + 1)), _ASLANT, 0.5
        )
        axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35))
        axes.set_title(
            f"{names[label][:20] if names else label}: {category.score:.3f}", size=8, pad=0
        )
        axes.set_axis_off()
    return figure


def _statistics(db: Dataset, split: str) -> Figure:
    figure = Figure((11, 7), layout="constrained")
    counts, sizes, scores, classes = figure.subplots(2, 2).flat
    scores.hist(db.categories.column("score"), 40, histtype="stepfilled")
    scores.set(title="Scores of the categories", xlabel="least variance", ylabel="categories")
    if "scenes" not in db.manifest.stages or not len(scenes := db.scenes(split)):
        for axes in counts, sizes, classes:
            axes.set_axis_off()
        figure.suptitle(f"No {split} scenes")
        return figure
    stop = min(len(scenes), _STATS_BYTES // (28 * scenes.settings.max_objects))
    count, labels, placed = (scenes.column(name, 0, stop) for name in ("count", "labels", "boxes"))
    figure.suptitle(f"{stop:,} of {len(scenes):,} {split} scenes")
    counts.hist(count, np.arange(count.max() + 2) - 0.5, histtype="stepfilled")
    counts.set(
        title=f"Objects in a scene (mean {count.mean():.2f})", xlabel="objects", ylabel="scenes"
    )
    sizes.hist(placed[labels >= 0, 3:6], 50, histtype="step", label=["dx", "dy", "dz"])
    sizes.set(title="Box sizes", xlabel="m", ylabel="boxes")
    sizes.legend()
    names = db.class_names
    totals = np.bincount(labels[labels >= 0], minlength=len(names))
    if len(names) <= 40:
        classes.bar(range(len(names)), totals, tick_label=[name[:16] for name in names])
        classes.tick_params(axis="x", rotation=90)
    else:
        edges = np.arange(
            totals.min(), totals.max() + 2 + np.ptp(totals) // 40, 1 + np.ptp(totals) // 40
        )
        classes.hist(totals, edges - 0.5, histtype="stepfilled")
        classes.set(xlabel="boxes", ylabel="classes")
    classes.set_title("Boxes of each class")
    return figure
