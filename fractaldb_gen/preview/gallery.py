"""Pages of shapes side by side: the categories, or some instances of each."""

import math

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.preview.drawing import ASLANT, draw_points
from fractaldb_gen.preview.request import Request

_ROWS, _COLUMNS = 4, 8
_MOST_POINTS = 4000
_LONGEST_NAME = 20
_REACH = (-1.35, 1.35)  # of a model that spans 2, seen aslant
_NOISE_COLOUR = (0.9, 0.1, 0.1, 1.0)


def draw_categories(request: Request) -> Figure:
    """Each has its score, if its family has one."""
    categories = request.db.categories
    names = request.db.stages["categories"].class_names()
    labels, caption = _page(len(categories), _ROWS * _COLUMNS, request.page)
    columns = min(_COLUMNS, len(labels))
    figure, cells = _sheet(math.ceil(len(labels) / columns), columns, caption)
    for axes, label in zip(cells.flat, labels, strict=False):
        category = categories[label]
        name = names[label][:_LONGEST_NAME]
        title = f"{name}: {category.score:.3f}" if category.score else name
        _draw_shape(axes, category.points, 0, title)
    return figure


def draw_instances(request: Request) -> Figure:
    """A row for each category. The points that come from another are red."""
    db = request.db
    instances = db.instances(request.split)
    assert db.settings.instances
    names = db.stages["categories"].class_names()
    categories = instances.column("category")
    present = np.unique(categories)
    places, caption = _page(len(present), _ROWS, request.page)
    shown = [
        [instances[int(row)] for row in np.flatnonzero(categories == label)[:_COLUMNS]]
        for label in present[places]
    ]
    if any(instance.noise_category >= 0 for row in shown for instance in row):
        caption += ". Noise points are red."

    figure, cells = _sheet(len(shown), _COLUMNS, caption)
    for row_of_cells, row in zip(cells, shown, strict=True):
        for axes, instance in zip(row_of_cells, row, strict=False):
            title = names[instance.category][:_LONGEST_NAME]
            noise = 0
            if instance.noise_category >= 0:
                title += f" + {names[instance.noise_category][:_LONGEST_NAME]}"
                noise = round(db.settings.instances.noise * len(instance.points))
            _draw_shape(axes, instance.points, noise, title)
    return figure


def _page(count: int, per_page: int, page: int) -> tuple[range, str]:
    pages = math.ceil(count / per_page)
    if page > pages:
        raise UsageError(f"There are {pages:,} pages, and no page {page}.")
    return range(count)[(page - 1) * per_page :][:per_page], f"Page {page:,} of {pages:,}"


def _sheet(rows: int, columns: int, caption: str) -> tuple[Figure, Array]:
    figure = Figure((1.75 * columns, 1.9 * rows))
    figure.subplots_adjust(left=0, bottom=0, right=1, top=1 - 0.1 / rows, wspace=0, hspace=0.1)
    figure.text(0.5, 0, caption, ha="center", va="top")
    cells = figure.subplots(rows, columns, squeeze=False)
    for axes in cells.flat:
        axes.set_axis_off()
    return figure, cells


def _draw_shape(axes: Axes, points: Array, noise: int, title: str) -> None:
    """The last `noise` points are marked."""
    colours = matplotlib.colormaps["viridis"](0.45 * (points[:, 2] + 1))
    colours[len(points) - noise :] = _NOISE_COLOUR
    every = math.ceil(len(points) / _MOST_POINTS)
    draw_points(axes, points[::every], colours[::every], ASLANT, size=0.5)
    axes.set_title(title, size=8, pad=0)
    axes.set(xlim=_REACH, ylim=_REACH)
