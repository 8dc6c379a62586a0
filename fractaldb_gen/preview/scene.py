"""One scene with its boxes, from above and aslant."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.dataset import Scene
from fractaldb_gen.preview.drawing import ASLANT, FROM_ABOVE, draw_points
from fractaldb_gen.preview.outlines import box_lines
from fractaldb_gen.preview.request import Request, floor_height, is_scan

_MOST_POINTS = 60_000
_LONGEST_NAME = 24
_MOST_TILES = 30  # along the floor's longer side
_FLOOR_TO_CEILING = (0.75, 0.25)  # greys
_NAME_PLATE = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}


def draw(request: Request) -> Figure:
    [row] = request.scene_rows(1)
    scene = request.db.scenes(request.split)[row]

    figure = Figure((14, 5.6), layout="constrained")
    above, aslant = figure.subplots(1, 2, width_ratios=(2, 3))
    draw_scene(above, scene, FROM_ABOVE)
    draw_scene(aslant, scene, ASLANT)
    _name_boxes(above, scene, request.db.class_names)

    above.set(title="From above", xlabel="x (m)", ylabel="y (m)")
    aslant.set_title(request.title(row, scene))
    aslant.set_axis_off()
    return figure


def draw_scene(axes: Axes, scene: Scene, view: Array) -> None:
    """Its floor, points and boxes, and the sensor's places."""
    axes.add_collection(_lines(_floor(scene), view, colors="0.88", linewidths=0.5, zorder=0))
    _draw_cloud(axes, scene, view)
    lines = box_lines(scene.boxes)
    darker = 0.7 * palette(len(scene.boxes))[:-1]
    colours = darker.repeat(lines.shape[1], axis=0)
    axes.add_collection(_lines(lines, view, colors=colours, linewidths=0.7))
    if scene.viewpoints is not None:
        x, y, _ = (scene.viewpoints @ view.T).T
        axes.plot(x, y, "k^", markersize=6)
        axes.annotate("sensor", (x[0], y[0]), (-30, -3), textcoords="offset points", size=7)
    axes.autoscale()


def _lines(ends: Array, view: Array, **style: Any) -> LineCollection:
    """From (..., 2, 3)."""
    return LineCollection(list((ends.reshape(-1, 2, 3) @ view.T)[..., :2]), **style)


def _floor(scene: Scene) -> Array:
    """The lines between its tiles, which are a whole number of metres wide."""
    low, high = scene.points[:, :2].min(axis=0), scene.points[:, :2].max(axis=0)
    tile = 1 + int((high - low).max()) // _MOST_TILES
    xs, ys = (
        tile * np.arange(math.floor(start / tile), math.ceil(stop / tile) + 1)
        for start, stop in zip(low, high, strict=True)
    )
    z = floor_height(scene)
    along_y = [[(x, ys[0], z), (x, ys[-1], z)] for x in xs]
    along_x = [[(xs[0], y, z), (xs[-1], y, z)] for y in ys]
    return np.array(along_x + along_y)


def _draw_cloud(axes: Axes, scene: Scene, view: Array) -> None:
    points, objects = scene.points[:_MOST_POINTS], scene.objects[:_MOST_POINTS]
    colours = palette(len(scene.boxes))[objects]
    background = objects < 0  # drawn first, so that walls hide no object
    scale = 1.0
    if is_scan(scene) and background.any():
        # A scan is mostly background, and may be sparse: shade it by height, in larger dots.
        heights = Normalize()(points[background, 2])
        colours[background] = np.interp(heights, [0, 1], _FLOOR_TO_CEILING)[:, None]
        scale = min(_MOST_POINTS / len(points), 8)
    draw_points(axes, points[background], colours[background], view, size=0.2 * scale)
    draw_points(axes, points[~background], colours[~background], view, size=0.4 * scale)


def _name_boxes(above: Axes, scene: Scene, names: list[str]) -> None:
    for label, corners in zip(scene.labels, boxes.corners(scene.boxes), strict=True):
        x, y = corners[:, 0].mean(), corners[:, 1].max()
        above.text(
            x, y, names[label][:_LONGEST_NAME], size=6, ha="center", va="bottom", bbox=_NAME_PLATE
        )
