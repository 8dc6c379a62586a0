"""A sheet of histograms: objects in a scene, box sizes, classes, and scores or sizes of scans."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.preview.request import Request

_MOST_BOXES = 1_400_000  # padding included: 40 MB of them
_MOST_BARS = 40
_LONGEST_NAME = 16


def draw(request: Request) -> Figure:
    db, split = request.db, request.split
    figure = Figure((11, 7), layout="constrained")
    counts, sizes, scores, classes = figure.subplots(2, 2).flat
    if db.settings.categories and db.categories[0].score is not None:
        all_scores = db.categories.column("score")
        _draw_scores(scores, all_scores[all_scores > 0])  # the other families have none
    if not db.settings.scenes or not len(db.scenes(split)):
        for axes in figure.axes:
            axes.set_visible(axes.has_data())
        figure.suptitle(f"No {split} scenes")
        return figure

    scenes = db.scenes(split)
    stop = min(len(scenes), _MOST_BOXES // scenes.settings.max_objects)
    figure.suptitle(f"{stop:,} of {len(scenes):,} {split} scenes")
    labels = scenes.column("labels", 0, stop)
    real = labels >= 0  # the rest is padding
    _draw_counts(counts, scenes.column("count", 0, stop))
    _draw_sizes(sizes, scenes.column("boxes", 0, stop)[real, 3:6])
    _draw_classes(classes, labels[real], db.class_names)
    if db.settings.holds_scans:
        _draw_point_counts(scores, scenes.column("point_count", 0, stop))
    scores.set_visible(scores.has_data())
    return figure


def _draw_point_counts(axes: Axes, counts: Array) -> None:
    axes.hist(counts, _MOST_BARS, range=(0, counts.max()), histtype="stepfilled")
    axes.set(title="Points in a scan", xlabel="points", ylabel="scans")


def _draw_scores(axes: Axes, scores: Array) -> None:
    axes.hist(scores, _MOST_BARS, histtype="stepfilled")
    axes.set(title="Scores of the categories", xlabel="least variance", ylabel="categories")


def _draw_counts(axes: Axes, counts: Array) -> None:
    edges = np.arange(counts.max() + 2) - 0.5
    axes.hist(counts, list(edges), histtype="stepfilled")
    title = f"Objects in a scene (mean {counts.mean():.2f})"
    axes.set(title=title, xlabel="objects", ylabel="scenes")


def _draw_sizes(axes: Axes, sizes: Array) -> None:
    axes.set(title="Box sizes", xlabel="m", ylabel="boxes")
    if len(sizes):
        axes.hist(list(sizes.T), 50, histtype="step", label=["dx", "dy", "dz"])
        axes.legend()


def _draw_classes(axes: Axes, labels: Array, names: list[str]) -> None:
    """A bar for each class or, if they are too many, how many classes have each total."""
    axes.set_title("Boxes of each class")
    totals = np.bincount(labels, minlength=len(names))
    if len(names) <= _MOST_BARS:
        axes.bar(range(len(names)), totals)
        axes.set_xticks(range(len(names)), [name[:_LONGEST_NAME] for name in names], rotation=90)
        return
    width = 1 + np.ptp(totals) // _MOST_BARS
    edges = np.arange(totals.min(), totals.max() + 1 + width, width) - 0.5
    axes.hist(totals, list(edges), histtype="stepfilled")
    axes.set(xlabel="boxes", ylabel="classes")
