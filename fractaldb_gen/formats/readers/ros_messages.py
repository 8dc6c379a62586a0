"""The ROS messages that hold a scan, once rosbags has decoded them."""

import io
import struct
from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.formats.readers import depth, images
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, from_columns, from_records
from fractaldb_gen.settings.calibration import Intrinsics
from fractaldb_gen.settings.calibration.camera_files import of_ros_message

_FIELD_TYPES = dict(enumerate(map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]), 1))
_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
_COMPRESSED_HEADER = struct.Struct("<iff")  # the format, and two numbers that quantise 1 / depth


def point_cloud(message: Any, hints: Hints) -> Geometry:
    """Of a PointCloud2."""
    if not message.width * message.height:
        return Geometry(np.empty((0, 3)))
    step = message.point_step
    has_rows = message.height > 1 and message.row_step  # drivers often leave it unset, or stale
    row_step = message.row_step if has_rows else message.width * step
    columns = {
        field.name: _grid(message, _FIELD_TYPES[field.datatype], field.offset, row_step, step)
        for field in message.fields
        if field.count <= 1 and field.datatype in _FIELD_TYPES
    }
    cloud = from_columns({name: grid.ravel() for name, grid in columns.items()}, hints)
    # Some simulators call a frame optical whose x points ahead.
    if "optical" in message.header.frame_id.lower() and not (cloud.points[:, 2] < 0).any():
        return replace(cloud, from_camera=True)
    return depth.organised(cloud, message.width)


def livox_cloud(message: Any, hints: Hints) -> Geometry:
    """Of Livox's CustomMsg."""
    rows = [(one.x, one.y, one.z, one.reflectivity, one.line) for one in message.points]
    layout = [*((axis, "f4") for axis in "xyz"), ("reflectivity", "u1"), ("ring", "u1")]
    return from_records(np.array(rows, layout), hints)


def holds_depths(message: Any, topic: str) -> bool:
    """Whether an Image or a CompressedImage seems to. mono16 may as well be infrared."""
    if not hasattr(message, "encoding"):
        return "compressedDepth" in message.format
    if message.encoding == "mono16":
        return "depth" in topic.lower()
    return message.encoding in _DEPTH_TYPES


def depth_pixels(message: Any) -> Array:
    """(height, width), of an Image or a CompressedImage."""
    if not hasattr(message, "encoding"):
        return _decompressed(message)
    if message.encoding not in _DEPTH_TYPES:
        raise ValueError(
            depth.EIGHT_BITS if message.encoding in ("mono8", "8UC1") else depth.COLOUR
        )
    kind = np.dtype(_DEPTH_TYPES[message.encoding])
    return _grid(message, kind, 0, message.step, kind.itemsize)


def _decompressed(message: Any) -> Array:
    """image_transport's compressedDepth puts a header before a PNG."""
    data = message.data.tobytes()
    if "compressedDepth" not in message.format:
        if not data.startswith(b"\x89PNG"):
            raise ValueError(depth.COLOUR)
        return images.pixels_of(io.BytesIO(data))
    if "rvl" in message.format:
        raise ValueError("its depths are compressed with RVL. Record them raw, or as PNG")
    pixels = images.pixels_of(io.BytesIO(data[_COMPRESSED_HEADER.size :]))
    if not message.format.startswith("32FC1"):
        return pixels
    _, scale, offset = _COMPRESSED_HEADER.unpack_from(data)
    return np.where(pixels > 0, scale / (pixels.astype(np.float64) - offset), np.nan)


def _grid(message: Any, kind: np.dtype[Any], offset: int, row_step: int, step: int) -> Array:
    """(height, width): the numbers that lie in a message's bytes at these steps."""
    if offset + kind.itemsize > step or message.width * step > row_step:
        raise ValueError("its fields or its rows overlap")
    if len(message.data) < (message.height - 1) * row_step + message.width * step:
        raise ValueError(f"it has too few bytes for {message.width} x {message.height} points")
    stored = kind.newbyteorder(">" if message.is_bigendian else "<")
    shape = (message.height, message.width)
    return np.ndarray(shape, stored, message.data, offset, (row_step, step)).astype(kind)


def camera_of(info: Any, topic: str) -> Intrinsics:
    """Of a CameraInfo. K and D are for raw images, and P for a topic such as image_rect."""
    fields = {name.lower(): value for name, value in asdict(info).items()}  # ROS 1 has capitals
    matrix, distortion = fields["k"], fields["d"].tolist()
    if "_rect" in topic and fields["p"].any():
        matrix, distortion = fields["p"].reshape(3, 4)[:, :3].ravel(), []
        fields["distortion_model"] = None
    fields |= {"k": matrix.tolist(), "d": distortion}
    return msgspec.convert(of_ros_message(fields), Intrinsics)
