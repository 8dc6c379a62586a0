"""One scene with its boxes, from above and aslant."""

import math
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.levelling import fair_sample
from fractaldb_gen.preview.colours import class_colours
from fractaldb_gen.preview.drawing import FROM_ABOVE, camera, draw_points
from fractaldb_gen.preview.framing import Framing, framing
from fractaldb_gen.preview.outlines import box_lines
from fractaldb_gen.preview.request import Request
from fractaldb_gen.training.data import Data
from fractaldb_gen.training.tasks.grid.classes import telling_names

_MOST_POINTS = 60_000
_LONGEST_NAME = 24
_MOST_NAMES = 30
_NAMES_IN_A_ROW = 10
_MOST_TILES = 30  # along the floor's longer side
_FLOOR_TO_CEILING = (0.78, 0.35)  # greys
_STREET = 2  # the width in depths from which one view goes under the other
_MARGIN = 0.03  # of a view's width


def draw(request: Request) -> Figure:
    [row] = request.scene_rows(1)
    scene = request.db.scenes(request.split)[row]
    names = telling_names(Data(request.db.folder), request.db.class_names)
    return picture(scene, request.title(row, scene), names)


def picture(scene: Scene, title: str, class_names: list[str]) -> Figure:
    """Both views are cut to the objects, which have their classes' colours."""
    names = [class_names[label] for label in scene.labels]
    by_name = class_colours(class_names)
    colours = np.reshape([to_rgb(by_name[name]) for name in names], (-1, 3))
    frame = framing(scene, scene.boxes)
    width, depth, _ = frame.high - frame.low

    if width > _STREET * depth:
        figure = Figure((14, 10), layout="constrained")
        above, aslant = figure.subplots(2, 1)
    else:
        figure = Figure((14, 6), layout="constrained")
        above, aslant = figure.subplots(1, 2, width_ratios=(np.clip(width / depth, 0.5, 1), 1.5))
    draw_scene(above, scene, colours, frame, FROM_ABOVE)
    draw_scene(aslant, scene, colours, frame, camera(frame.turn, frame.tilt))
    above.set(title="From above", xlabel="x (m)", ylabel="y (m)")
    aslant.set_title(title)
    aslant.set_axis_off()

    if counts := Counter(names).most_common(_MOST_NAMES):
        keys = [Patch(color=by_name[name]) for name, _ in counts]
        words = [f"{count} x {name[:_LONGEST_NAME]}" for name, count in counts]
        figure.legend(keys, words, loc="outside lower center", ncols=_NAMES_IN_A_ROW, frameon=False)
    return figure


def draw_scene(axes: Axes, scene: Scene, colours: Array, frame: Framing, view: Array) -> None:
    """Its floor, points and boxes, and the sensor's places. `colours` are the boxes'."""
    axes.add_collection(_lines(_floor(frame), view, colors="0.9", linewidths=0.5, zorder=0))
    _draw_cloud(axes, scene, colours, frame, view)
    lines = box_lines(scene.boxes)
    darker = 0.75 * colours.repeat(lines.shape[1], axis=0)
    axes.add_collection(_lines(lines, view, colors=darker, linewidths=0.9))
    if scene.viewpoints is not None:
        x, y, _ = (scene.viewpoints @ view.T).T
        axes.plot(x, y, "k^", markersize=6)
        axes.annotate("sensor", (x[0], y[0]), (6, -3), textcoords="offset points", size=8)

    corners = boxes.corners(scene.boxes).reshape(-1, 3)
    middle = (frame.low + frame.high) / 2
    framed = np.vstack([scene.points[frame.holds(scene.points)], corners, middle]) @ view.T
    low, high = framed.min(axis=0), framed.max(axis=0)
    margin = _MARGIN * max(high[0] - low[0], 1)
    axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))


def _lines(ends: Array, view: Array, **style: Any) -> LineCollection:
    """From (..., 2, 3)."""
    return LineCollection(list((ends.reshape(-1, 2, 3) @ view.T)[..., :2]), **style)


def _floor(frame: Framing) -> Array:
    """The lines between its tiles, which are a whole number of metres wide."""
    low, high = frame.low[:2], frame.high[:2]
    tile = 1 + int((high - low).max()) // _MOST_TILES
    xs, ys = (
        tile * np.arange(math.floor(start / tile), math.ceil(stop / tile) + 1)
        for start, stop in zip(low, high, strict=True)
    )
    along_y = [[(x, ys[0], frame.floor), (x, ys[-1], frame.floor)] for x in xs]
    along_x = [[(xs[0], y, frame.floor), (xs[-1], y, frame.floor)] for y in ys]
    return np.array(along_x + along_y)


def _draw_cloud(axes: Axes, scene: Scene, colours: Array, frame: Framing, view: Array) -> None:
    """The background is shaded by height, and drawn first so that walls hide no object."""
    rows = fair_sample(np.arange(len(scene.points)), _MOST_POINTS)
    points, objects = scene.points[rows], scene.objects[rows]
    size = 0.4 * min(_MOST_POINTS / len(points), 8)  # a sparse cloud has larger dots
    background = points[objects < 0]
    greys = np.interp(background[:, 2], (frame.low[2], frame.high[2]), _FLOOR_TO_CEILING)
    draw_points(axes, background, greys[:, None].repeat(3, axis=1), view, size)
    draw_points(axes, points[objects >= 0], colours[objects[objects >= 0]], view, 1.5 * size)
