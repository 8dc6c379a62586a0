"""One scene with its boxes, from above and aslant."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.colours import palette
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Scene
from fractaldb_gen.preview.drawing import ASLANT, FROM_ABOVE, draw_points
from fractaldb_gen.preview.pictures import Request

_MOST_POINTS = 60_000
_LONGEST_NAME = 24
_FLOOR_TO_CEILING = (0.75, 0.25)  # greys
_NAME_PLATE = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}


def draw(request: Request) -> Figure:
    db, split, index = request
    scenes = db.scenes(split)
    if not -len(scenes) <= index < len(scenes):
        raise UsageError(f"There are {len(scenes):,} {split} scenes, and no scene {index}.")
    scene = scenes[index]

    figure = Figure((14, 5.6), layout="constrained")
    above, aslant = figure.subplots(1, 2, width_ratios=(2, 3))
    for axes, view in (above, FROM_ABOVE), (aslant, ASLANT):
        _draw_cloud(axes, scene, view)
        _draw_boxes(axes, scene, view)
    _name_boxes(above, scene, db.class_names)

    above.set(title="From above", xlabel="x (m)", ylabel="y (m)")
    objects = "1 object" if len(scene.boxes) == 1 else f"{len(scene.boxes)} objects"
    counts = f"{objects}, {len(scene.points):,} points"
    source = f" ({scene.name})" if scene.name else ""
    aslant.set_title(f"{split} scene {index}{source}: {counts}")
    aslant.set_axis_off()
    return figure


def _draw_cloud(axes: Axes, scene: Scene, view: Array) -> None:
    points, objects = scene.points[:_MOST_POINTS], scene.objects[:_MOST_POINTS]
    colours = palette(len(scene.boxes))[objects]
    background = objects < 0  # drawn first, so that walls hide no object
    scale = 1.0
    is_scan = scene.name is not None or scene.viewpoints is not None
    if is_scan and background.any():
        # A scan is mostly background, and may be sparse: shade it by height, in larger dots.
        heights = Normalize()(points[background, 2])
        colours[background] = np.interp(heights, [0, 1], _FLOOR_TO_CEILING)[:, None]
        scale = min(_MOST_POINTS / len(points), 8)
    draw_points(axes, points[background], colours[background], view, size=0.2 * scale)
    draw_points(axes, points[~background], colours[~background], view, size=0.4 * scale)


def _draw_boxes(axes: Axes, scene: Scene, view: Array) -> None:
    corners = boxes.corners(scene.boxes) @ view.T
    edges = corners[:, boxes.EDGES, :2].reshape(-1, 2, 2)
    darker = 0.7 * palette(len(scene.boxes))[:-1]
    colours = darker.repeat(len(boxes.EDGES), axis=0)
    axes.add_collection(LineCollection(list(edges), colors=colours, linewidths=0.6))
    axes.autoscale()


def _name_boxes(above: Axes, scene: Scene, names: list[str]) -> None:
    for label, corners in zip(scene.labels, boxes.corners(scene.boxes), strict=True):
        x, y = corners[:, 0].mean(), corners[:, 1].max()
        above.text(
            x, y, names[label][:_LONGEST_NAME], size=6, ha="center", va="bottom", bbox=_NAME_PLATE
        )
