"""Read a camera's intrinsics from a file of ROS, Open3D or BOP."""

import struct
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.settings.calibration.documents import (
    Fields,
    mapping,
    mapping_in,
    name_or_file,
    number,
    numbers,
    reading,
    whole_number,
)
from fractaldb_gen.settings.calibration.intrinsics import NOMINAL, Intrinsics

Size = tuple[int, int]  # width and height

_FISHEYES = ("equidistant", "fisheye", "kannala")
_SAME_SHAPE = 0.01  # 848 x 480 is as wide as 1280 x 720 to within this share


def intrinsics_of(name_or_path: PathLike, size: Size | None = None, stem: str = "") -> Intrinsics:
    """Of a device that is known by name, or from a calibration file.

    Given an image's `size`, they are that image's, or are refused. Its file's `stem` picks its
    entry in BOP's `scene_camera.json`, of which the first is taken otherwise.
    """
    source = name_or_file(name_or_path, "camera", NOMINAL)
    if isinstance(source, str):
        return _at_size(source, size) if size else NOMINAL[source]

    with reading(source) as data:
        found = msgspec.convert(_fields(mapping_in(data), source, size, stem), Intrinsics)
        if size and size != (found.width, found.height):
            raise ValueError(
                f"it is for images of {found.width} x {found.height} pixels, and this one has "
                f"{size[0]} x {size[1]}. Give the calibration of the depth image, in the mode that "
                "took it. That of the colour camera serves only if depth was aligned to colour"
            )
    return found


def _at_size(name: str, size: Size) -> Intrinsics:
    nominal, (width, height) = NOMINAL[name], size
    across, down = width / nominal.width, height / nominal.height
    if abs(across / down - 1) > _SAME_SHAPE:
        raise UsageError(
            f"The camera {name} is known at {nominal.width} x {nominal.height} pixels, and an "
            f"image of {width} x {height} has another shape. Give its calibration file instead."
        )
    focal, cx, cy = nominal.fx * across, (width - 1) / 2, (height - 1) / 2
    return replace(nominal, width=width, height=height, fx=focal, fy=focal, cx=cx, cy=cy)


def _fields(document: Fields, path: Path, size: Size | None, stem: str) -> Fields:
    if "camera_matrix" in document:
        return _of_ros_file(document)
    if "k" in document or "K" in document:
        return of_ros_message({key.lower(): value for key, value in document.items()})
    if "intrinsic" in document:  # a view that Open3D saved
        document = mapping(document["intrinsic"], "intrinsic")
    if "intrinsic_matrix" in document:
        return _size(document) | _pinhole(document, "intrinsic_matrix", by_columns=True)
    if "fx" in document:
        pinhole = {key: number(document[key], key) for key in ("fx", "fy", "cx", "cy")}
        return _size(document) | pinhole | _bop_scale(document)
    if "cam_K" in document:  # one entry of a scene's file
        return _of_bop_scene({"0": document}, size or _size_of_images(path.parent), "")
    if any(isinstance(entry, dict) and "cam_K" in entry for entry in document.values()):
        return _of_bop_scene(document, size or _size_of_images(path.parent), stem)
    raise ValueError(
        "it is no camera's calibration. That has ROS's camera_matrix or K, "
        "Open3D's intrinsic_matrix, or BOP's cam_K or fx"
    )


def _of_ros_file(document: Fields) -> Fields:
    values = {
        key: value["data"] if isinstance(value, dict) and "data" in value else value
        for key, value in document.items()
    }
    lens = _pinhole(values, "camera_matrix") | _distortion(values, "distortion_coefficients")
    return _size(values, "image_") | lens


def of_ros_message(message: Fields) -> Fields:
    """Its matrix is the whole sensor's, of which the image may be a part, or be binned."""
    fields = _size(message) | _pinhole(message, "k") | _distortion(message, "d")
    region = mapping(message.get("roi") or {}, "roi")
    for axis, side in (("x", "width"), ("y", "height")):
        binning = whole_number(message.get(f"binning_{axis}", 0), "binning") or 1
        offset = number(region.get(f"{axis}_offset", 0), "roi")
        fields[side] = (whole_number(region.get(side, 0), "roi") or fields[side]) // binning
        fields[f"f{axis}"] /= binning
        fields[f"c{axis}"] = (fields[f"c{axis}"] - offset) / binning
    return fields


def _of_bop_scene(entries: Fields, size: Size, stem: str) -> Fields:
    key = str(int(stem)) if stem.isdecimal() else next(iter(entries))
    if key not in entries:
        raise ValueError(f"it has no entry for image {stem}")
    entry = mapping(entries[key], f"entry {key}")
    return {"width": size[0], "height": size[1]} | _pinhole(entry, "cam_K") | _bop_scale(entry)


def _size_of_images(scene: Path) -> Size:
    """BOP's file does not say it, but lies beside them."""
    image = min(scene.glob("depth/*.png"), default=None)
    header = image.read_bytes()[:24] if image else b""
    if len(header) < 24 or not header.startswith(b"\x89PNG"):
        raise ValueError(
            "BOP's scene_camera.json has no image size, and no depth/*.png is beside it. "
            "Give the dataset's camera.json instead"
        )
    width, height = struct.unpack(">II", header[16:])
    return width, height


def _bop_scale(entry: Fields) -> Fields:
    if "depth_scale" not in entry:
        return {}
    return {"depth_scale": number(entry["depth_scale"], "depth_scale") / 1000}  # BOP's gives mm


def _size(values: Fields, prefix: str = "") -> Fields:
    return {key: whole_number(values[prefix + key], prefix + key) for key in ("width", "height")}


def _pinhole(values: Fields, key: str, by_columns: bool = False) -> Fields:
    matrix = values[key]
    if isinstance(matrix, list) and len(matrix) == 3:
        matrix = [entry for row in matrix for entry in numbers(row, key)]
    matrix = numbers(matrix, key)
    if len(matrix) != 9:
        raise ValueError(f"{key} must have 9 numbers, and has {len(matrix)}")
    if by_columns:
        matrix = matrix[0::3] + matrix[1::3] + matrix[2::3]

    fx, _, cx, _, fy, cy, *last_row = matrix
    if not (fx and fy):
        raise ValueError(f"{key} has a focal length of 0, so the camera is not calibrated")
    if last_row != [0, 0, 1]:
        order = "fx 0 0 0 fy 0 cx cy 1" if by_columns else "fx 0 cx 0 fy cy 0 0 1"
        raise ValueError(f"{key} must go by {'columns' if by_columns else 'rows'}, as {order}")
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy}


def _distortion(values: Fields, key: str) -> Fields:
    model = values.get("distortion_model")
    if isinstance(model, str) and model.lower().startswith(_FISHEYES):
        raise ValueError(f"its lens is a fisheye ({model}). Rectify the images, and give their K")
    coefficients = numbers(values.get(key) or [], key)
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    if len(coefficients) > 8:
        raise ValueError(f"{key} has {len(coefficients)} coefficients, and only 8 are known")
    return {"distortion": coefficients}
