"""The colours that tell a scene's objects apart, in pictures and exported files."""

import colorsys

import numpy as np

from fractaldb_gen.core.arrays import Array

_GOLDEN_RATIO = 0.618034  # as a step in hue, it never returns to an earlier colour
_GREY = (0.75, 0.75, 0.75)


def palette(count: int) -> Array:
    """RGB in 0..1 for each of `count` objects, then grey, which the background's -1 takes."""
    colours = []
    for row in range(count):
        hue = _GOLDEN_RATIO * row % 1
        brightness = 0.7 if row % 2 else 0.9
        colours.append(colorsys.hsv_to_rgb(hue, 0.8, brightness))
    return np.array([*colours, _GREY])
