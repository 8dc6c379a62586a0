"""The families, layouts and sensors that can be chosen, and the settings that each one owns.

A new part needs only a line here, as it can declare its settings in its own file. Those below stand
apart from their parts so that `--help` does not wait for Numba.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.section import Section

Length = Annotated[float, Meta(ge=0.01, le=100)]
Ratio = Annotated[float, Meta(ge=0.01, le=100)]


class IfsSettings(Section, frozen=True):
    """Of the paper's fractals."""

    sigma: Annotated[
        float, Meta(ge=0, description="Variance that a fractal must pass along every axis.")
    ] = 0.15


class FurnitureSettings(Section, frozen=True):
    """Of furniture."""

    classes: Annotated[
        Literal["all", "sunrgbd", "scannet"],
        Meta(description="Whose classes to make. Rooms have the rest as clutter."),
    ] = "all"


class PaperSettings(Section, frozen=True):
    """Of the paper's layout."""

    lambda_: Annotated[
        float, Meta(gt=0, le=500, description="Poisson mean of the objects in a scene.")
    ] = field(default=15.0, name="lambda")
    room: Annotated[
        float, Meta(gt=0, le=1000, description="Side of the square that holds the centres, in m.")
    ] = 15.0
    min_size: Annotated[Length, Meta(description="Least longest side of an object, in m.")] = 0.75
    max_size: Annotated[Length, Meta(description="Most longest side of an object, in m.")] = 1.25
    min_aspect: Annotated[Ratio, Meta(description="Least stretch of its y and z against x.")] = 0.9
    max_aspect: Annotated[Ratio, Meta(description="Most stretch of its y and z against x.")] = 1.1
    gap: Annotated[
        float, Meta(ge=0, le=100, description="Least distance between objects, in m.")
    ] = 0.25
    max_yaw: Annotated[
        float, Meta(ge=0, le=180, description="Most that an object is turned, in degrees.")
    ] = 180.0


class SiteSettings(Section, frozen=True):
    """Of a layout that asks for things by kind."""

    stand_ins: Annotated[
        float,
        Meta(ge=0, le=1, description="Share of named objects whose place another category takes."),
    ] = 0.1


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


FAMILIES = PartTable(
    "family",
    {
        "ifs": ("fractaldb_gen.shapes.ifs.family:Ifs", IfsSettings),
        "solids": ("fractaldb_gen.shapes.solids:Solids", Section),
        "harmonics": ("fractaldb_gen.shapes.harmonics:Harmonics", Section),
        "furniture": ("fractaldb_gen.shapes.furniture.family:Furniture", FurnitureSettings),
        "traffic": ("fractaldb_gen.shapes.traffic:Traffic", Section),
    },
)

LAYOUTS = PartTable(
    "layout",
    {
        "paper": ("fractaldb_gen.scenes.layouts.paper:PaperLayout", PaperSettings),
        "room": ("fractaldb_gen.scenes.layouts.room.layout:RoomLayout", SiteSettings),
        "street": ("fractaldb_gen.scenes.layouts.street:StreetLayout", SiteSettings),
    },
)

SENSORS = PartTable(
    "sensor",
    {
        "ideal": ("fractaldb_gen.scenes.sensors.ideal:IdealSensor", IdealSettings),
        "depth": ("fractaldb_gen.scenes.sensors.depth:DepthSensor", DepthSettings),
        "scan": ("fractaldb_gen.scenes.sensors.scan:ScanSensor", ScanSettings),
        "lidar": ("fractaldb_gen.scenes.sensors.lidar:LidarSensor", LidarSettings),
    },
)
