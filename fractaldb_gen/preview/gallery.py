"""The first categories side by side, each with its score if its family has one."""

import math

import matplotlib
from matplotlib.figure import Figure

from fractaldb_gen.preview.drawing import ASLANT, draw_points
from fractaldb_gen.preview.pictures import Request

_MOST_CATEGORIES = 32
_MOST_COLUMNS = 8
_MOST_POINTS = 4000
_LONGEST_NAME = 20
_REACH = (-1.35, 1.35)  # of a model that spans 2, seen aslant


def draw(request: Request) -> Figure:
    categories = request.db.categories[:_MOST_CATEGORIES]
    names = request.db.stages["categories"].class_names()
    columns = min(_MOST_COLUMNS, len(categories))
    rows = math.ceil(len(categories) / columns)
    figure = Figure((1.75 * columns, 1.9 * rows))
    figure.subplots_adjust(left=0, bottom=0, right=1, top=1 - 0.1 / rows, wspace=0, hspace=0.1)

    for label, category in enumerate(categories):
        axes = figure.add_subplot(rows, columns, label + 1)
        points = category.points[:_MOST_POINTS]
        by_height = matplotlib.colormaps["viridis"](0.45 * (points[:, 2] + 1))
        draw_points(axes, points, by_height, ASLANT, size=0.5)
        name = names[label][:_LONGEST_NAME]
        title = f"{name}: {category.score:.3f}" if category.score else name
        axes.set_title(title, size=8, pad=0)
        axes.set(xlim=_REACH, ylim=_REACH)
        axes.set_axis_off()
    return figure
