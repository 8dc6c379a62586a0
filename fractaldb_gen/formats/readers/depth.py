"""A camera's depths as points in its optical frame, which has x right, y down and z ahead."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.headings import METRES_IN
from fractaldb_gen.formats.readers.geometry import Geometry, Hints
from fractaldb_gen.settings.calibration import Intrinsics, intrinsics_of

COLOUR = "it is a colour image, and not the camera's depths, which have one channel of 16 bits"
EIGHT_BITS = "it has 8 bits, as a mask or a picture of depths has. Depths need 16 bits, or floats"

_SATURATED = 2**16 - 1
_BOP_CAMERAS = "scene_camera.json"  # beside depth/
_TUM_LIST = "depth.txt"  # likewise
_WIDEST = 10  # a slope beyond that of any lens but a fisheye
_GLANCE = 2000  # pixels
_STRAIGHT = 0.99  # the correlation of a camera's rays with their pixels


def from_file(pixels: Array, path: Path, hints: Hints) -> Geometry:
    """The same as `from_pixels`, with the user's camera, or that of the BOP scene it lies in."""
    if pixels.dtype.itemsize == 1:
        raise ValueError(EIGHT_BITS)
    height, width = pixels.shape
    of_scene = path.absolute().parent.parent / _BOP_CAMERAS
    if not hints.camera and not of_scene.is_file():
        raise ValueError(
            f"as a depth image of {width} x {height} pixels it needs --camera, with a calibration "
            "file or a device's name"
        )
    try:
        camera = intrinsics_of(hints.camera or of_scene, (width, height), path.stem)
    except UsageError as error:
        raise ValueError(error) from None  # so that the image is named too
    is_step_known = hints.depth_step or camera.depth_scale or pixels.dtype.kind == "f"
    if not is_step_known and of_scene.with_name(_TUM_LIST).is_file():
        raise ValueError(
            f"it is laid out as TUM's are, with a {_TUM_LIST}, and such sets count depth in two "
            "ways. Give --depth-step 0.2 for TUM's and ETH3D's, or --depth-step 1 for millimetres"
        )
    return from_pixels(pixels, camera, hints)


def from_pixels(pixels: Array, camera: Intrinsics, hints: Hints) -> Geometry:
    """A row for each pixel of (height, width), in the user's unit. 0 and 65,535 met nothing."""
    height, width = pixels.shape
    if (width, height) != (camera.width, camera.height):
        raise ValueError(
            f"it has {width} x {height} pixels, and the calibration is for {camera.width} x "
            f"{camera.height}. Give --camera the calibration of this stream, at this size"
        )
    step = _metres_in_step(pixels, camera, hints)
    depths = pixels.astype(np.float64).ravel()
    depths[(depths <= 0) | (depths == _SATURATED) | np.isinf(depths)] = np.nan
    depths *= step / METRES_IN[hints.unit or "m"]
    return Geometry(_rays(camera) * depths[:, None], from_camera=True, depth_step=step)


def _metres_in_step(pixels: Array, camera: Intrinsics, hints: Hints) -> float:
    if hints.depth_step:
        return hints.depth_step * METRES_IN["mm"]
    if pixels.dtype.kind == "f":
        return METRES_IN[hints.unit or "m"]
    whole_unit = hints.unit if hints.unit and hints.unit != "m" else "mm"  # none counts in metres
    return camera.depth_scale or METRES_IN[whole_unit]


@lru_cache(maxsize=1)
def _rays(camera: Intrinsics) -> Array:
    """(pixels, 3): where each pixel's ray has z = 1. NaN where the lens's model breaks down."""
    rows, columns = np.indices((camera.height, camera.width)).reshape(2, -1)
    with np.errstate(all="ignore"):
        x, y = camera.slopes(columns, rows)
        return np.column_stack([x, y, np.where(abs(x) + abs(y) < _WIDEST, 1, np.nan)])


def organised(cloud: Geometry, width: int) -> Geometry:
    """A cloud that is stored in rows of `width`, marked as a camera's if it shows to be one.

    A camera's points lie ahead, x / z follows their columns, and y / z their rows.
    """
    pixels = np.flatnonzero(np.isfinite(cloud.points).all(axis=1) & (cloud.points[:, 2] != 0))
    pixels = pixels[:: 1 + len(pixels) // _GLANCE]
    x, y, z = cloud.points[pixels].astype(np.float64).T
    if not 1 < width < len(cloud.points) or len(pixels) < 3 or z.min() < 0:
        return cloud
    rows, columns = np.divmod(pixels, width)
    return replace(cloud, from_camera=_follows(x / z, columns) and _follows(y / z, rows))


def _follows(slopes: Array, places: Array) -> bool:
    """They must also pass the optical axis, which those of a map of heights seldom do."""
    passes_axis = slopes.min() < 0 < slopes.max()
    return bool(passes_axis and np.ptp(places) and np.corrcoef(slopes, places)[0, 1] > _STRAIGHT)
