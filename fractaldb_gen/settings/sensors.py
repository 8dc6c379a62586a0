"""The settings that each sensor owns."""

from typing import Annotated, Literal

from msgspec import Meta

from fractaldb_gen.settings.section import Section


class IdealSettings(Section, frozen=True):
    """Of the paper's sensor."""

    background: Annotated[
        float, Meta(ge=0, lt=1, description="Share of points on a floor and four walls.")
    ] = 0.0


class DepthSettings(Section, frozen=True):
    """Of a depth camera."""

    camera: Annotated[
        Literal["any", "kinect1", "kinect2", "realsense"],
        Meta(description="The depth camera. With any, each scene draws one."),
    ] = "any"


class ScanSettings(DepthSettings, frozen=True):
    """Of a depth camera whose views are fused."""

    views: Annotated[int, Meta(ge=1, le=256, description="Views that a scan fuses.")] = 10


class LidarSettings(Section, frozen=True):
    """Of a spinning LiDAR."""

    beams: Annotated[
        Literal["kitti", "nuscenes", "waymo"], Meta(description="Whose LiDAR to simulate.")
    ] = "kitti"
