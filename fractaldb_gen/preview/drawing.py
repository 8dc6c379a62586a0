"""What the pictures share: points as a camera sees them on flat axes, and the file."""

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fractaldb_gen.core.arrays import Array

_STYLE: Any = {"text.parse_math": False, "font.size": 9}  # a $ in a class's name is only a $


def camera(turn_degrees: float, tilt_degrees: float) -> Array:
    """(3, 3) whose rows point right, up and toward the viewer. A tilt of 90 looks straight down."""
    turn, tilt = math.radians(turn_degrees), math.radians(tilt_degrees)
    right = np.array([math.cos(turn), math.sin(turn), 0])
    ahead = np.array([-math.sin(turn), math.cos(turn), 0])
    sky = np.array([0, 0, 1])
    up = math.sin(tilt) * ahead + math.cos(tilt) * sky
    return np.array([right, up, np.cross(right, up)])


FROM_ABOVE = camera(0, 90)
ASLANT = camera(25, 30)


def draw_points(axes: Axes, points: Array, colours: Array, view: Array, size: float) -> None:
    """Draw (points, 3) through the camera `view`, the nearest last so that they cover the rest."""
    seen = points @ view.T
    order = seen[:, 2].argsort()
    x, y = seen[order, :2].T
    axes.scatter(x, y, s=size, c=colours[order], marker="s", linewidths=0)
    axes.set_aspect("equal")


def png(draw: Callable[[], Figure]) -> bytes:
    """The figure that `draw` makes in our style."""
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        draw().savefig(
            image, format="png", dpi=110, bbox_inches="tight", metadata={"Software": None}
        )
    return image.getvalue()
