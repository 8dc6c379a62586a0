"""The colours of classes. They follow from a dataset's list of names, whatever is shown."""

from collections.abc import Iterable, Iterator
from itertools import cycle

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.names import loosely

_FIXED = {
    "chair": "#ff6b57",
    "table": "#35b5f5",
    "sofa": "#b57bff",
    "bed": "#3ecf6e",
    "desk": "#f2d22e",
    "dresser": "#ff85d0",
    "nightstand": "#f59120",
    "bookshelf": "#5f74f5",
    "toilet": "#5fe8dc",
    "bathtub": "#9aa31a",
    "car": "#1f8fd6",
    "pedestrian": "#f53d8a",
    "cyclist": "#b4eb3c",
    "object": "#c9b6e8",
    # What surrounds the objects is dull.
    "floor": "#857561",
    "wall": "#8e9aab",
    "ceiling": "#d2cdc0",
    "clutter": "#5f8a82",
    "road": "#666c7a",
    "sidewalk": "#a89a9a",
    "building": "#b08655",
    "vegetation": "#3f9140",
}
"""These names have their colour in every dataset."""

_LEVELS = 17  # of each channel, among which the other colours are chosen
_LIGHTNESS = (0.58, 0.88)  # what shows both on the page's dark and on a picture's white
_LEAST_CHROMA = 0.07  # grey stands for no class
_WEIGHTS = (0.7, 1, 1.3)  # in small dots, hues are easier to tell apart than lightnesses

# Oklab (Ottosson, 2020), in which a distance is about a seen difference.
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def class_colours(names: Iterable[str]) -> dict[str, str]:
    """A colour such as "#ff6b57" for each name. Further names do not change those before them."""
    keys = {name: loosely(name) for name in names}
    others = [key for key in dict.fromkeys(keys.values()) if key not in _FIXED]
    chosen = dict(zip(others, cycle(_farthest_colours()), strict=False)) | _FIXED
    return {name: chosen[key] for name, key in keys.items()}


def _farthest_colours() -> Iterator[str]:
    """Each is the least like all before it (Glasbey et al., 2007)."""
    grid = np.linspace(0, 255, _LEVELS).astype(np.uint8)[np.indices([_LEVELS] * 3).reshape(3, -1).T]
    seen = _oklab(grid)
    is_clear = (_LIGHTNESS[0] < seen[:, 0]) & (seen[:, 0] < _LIGHTNESS[1])
    is_clear &= np.hypot(seen[:, 1], seen[:, 2]) > _LEAST_CHROMA
    grid, seen = grid[is_clear], seen[is_clear] * _WEIGHTS

    fixed = _oklab(np.array([list(bytes.fromhex(colour[1:])) for colour in _FIXED.values()]))
    gaps = np.linalg.norm(seen[:, None] - fixed * _WEIGHTS, axis=2).min(axis=1)
    for _ in grid:
        row = gaps.argmax()
        yield f"#{grid[row].tobytes().hex()}"
        gaps = np.minimum(gaps, np.linalg.norm(seen - seen[row], axis=1))


def _oklab(rgb: Array) -> Array:
    light = (rgb / 255) ** 2.2
    return np.asarray(np.cbrt(light @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB))
