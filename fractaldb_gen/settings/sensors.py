"""The settings that each sensor owns."""

from typing import Annotated, Literal, get_args

from msgspec import Meta
from msgspec.structs import replace

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.settings.calibration import Beams, Intrinsics, intrinsics_of, read_beams
from fractaldb_gen.settings.calibration.beams import Columns
from fractaldb_gen.settings.calibration.documents import name_or_file
from fractaldb_gen.settings.section import Section

CameraName = Literal[
    "any",
    "kinect1",
    "kinect2",
    "azure-kinect",
    "realsense",
    "d415",
    "d435",
    "d455",
    "l515",
    "zed",
    "apple",
]
LidarName = Literal["any", "kitti", "nuscenes", "waymo", "vlp16", "os0", "os1", "xt32", "mid360"]


def _read_camera(given: PathLike) -> str | Intrinsics:
    """A depth image's unit moves no simulated point, and so is kept out of the digest."""
    found = name_or_file(given, "camera", get_args(CameraName))
    return found if isinstance(found, str) else replace(intrinsics_of(found), depth_scale=None)


def _read_lidar(given: PathLike) -> str | Beams:
    found = name_or_file(given, "LiDAR", get_args(LidarName))
    return found if isinstance(found, str) else read_beams(found)


def _read_scanning_camera(given: PathLike) -> str:
    found = name_or_file(given, "camera", get_args(CameraName))
    if not isinstance(found, str):
        raise UsageError(
            "A scan takes only its camera's range and noise, which no calibration has. "
            "Give the camera's name, or choose the sensor depth."
        )
    return found


_CAMERA_HELP = (
    "The depth camera. A file, for depth only, is ROS's YAML, or Open3D's or BOP's JSON. "
    "With any, each scene draws one."
)
_LIDAR_HELP = (
    "The LiDAR. A file is Velodyne's YAML, Ouster's JSON or Hesai's CSV. "
    "With any, each scene draws one."
)

Height = Annotated[float, Meta(ge=0.02, le=100)]
Pitch = Annotated[float, Meta(ge=-90, le=90)]
Distance = Annotated[float, Meta(ge=0.01, le=1000)]


class IdealSettings(Section, frozen=True):
    """Of the paper's sensor."""

    background: Annotated[
        float, Meta(ge=0, lt=1, description="Share of points on a floor and four walls.")
    ] = 0.0


class DeviceSettings(Section, frozen=True):
    """How one device is mounted, and how well it sees. None leaves that to it, or to the layout."""

    sensor_height: Annotated[
        tuple[Height, Height] | None,
        Meta(description="Metres above the ground or the table, or a range such as 0.4..0.8."),
    ] = None
    pitch: Annotated[
        tuple[Pitch, Pitch] | None,
        Meta(description="Degrees downward, up to 90, or a range such as 20..60."),
    ] = None
    min_range: Annotated[
        Distance | None, Meta(description="Nothing nearer returns, in m. By default the device's.")
    ] = None
    max_range: Annotated[
        Distance | None, Meta(description="Nothing farther returns, in m. By default the device's.")
    ] = None
    sensor_noise: Annotated[
        Annotated[float, Meta(ge=0, le=0.1)] | None,
        Meta(description="Standard deviation of a range of 1 m, in m. By default the device's."),
    ] = None


class DepthSettings(DeviceSettings, frozen=True):
    """Of a depth camera."""

    camera: Annotated[
        CameraName | Intrinsics, Meta(description=_CAMERA_HELP, extra={"read": _read_camera})
    ] = "any"


class ScanSettings(Section, frozen=True):
    """Of a depth camera whose views are fused."""

    camera: Annotated[
        CameraName, Meta(description=_CAMERA_HELP, extra={"read": _read_scanning_camera})
    ] = "any"
    views: Annotated[int, Meta(ge=1, le=256, description="Views that a scan fuses.")] = 10


class LidarSettings(DeviceSettings, frozen=True):
    """Of a LiDAR that sees all round."""

    beams: Annotated[
        LidarName | Beams, Meta(description=_LIDAR_HELP, extra={"read": _read_lidar})
    ] = "kitti"
    columns: Annotated[
        Columns | None, Meta(description="Shots of each laser in a sweep. By default the device's.")
    ] = None
