"""The families, layouts and sensors that can be chosen.

A new part needs only a line here, as it can declare its settings in its own file. Those below have
theirs apart, so that `--help` does not wait for Numba.
"""

from fractaldb_gen.settings import families, layouts, sensors
from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.section import Section

FAMILIES = PartTable(
    "family",
    {
        "ifs": ("fractaldb_gen.shapes.ifs.family:Ifs", families.IfsSettings),
        "solids": ("fractaldb_gen.shapes.solids:Solids", Section),
        "harmonics": ("fractaldb_gen.shapes.harmonics:Harmonics", Section),
        "furniture": (
            "fractaldb_gen.shapes.furniture.family:Furniture",
            families.FurnitureSettings,
        ),
        "traffic": ("fractaldb_gen.shapes.traffic:Traffic", families.TrafficSettings),
    },
)

LAYOUTS = PartTable(
    "layout",
    {
        "paper": ("fractaldb_gen.scenes.layouts.paper:PaperLayout", layouts.PaperSettings),
        "room": ("fractaldb_gen.scenes.layouts.room.layout:RoomLayout", layouts.SiteSettings),
        "street": ("fractaldb_gen.scenes.layouts.street:StreetLayout", layouts.SiteSettings),
    },
)

SENSORS = PartTable(
    "sensor",
    {
        "ideal": ("fractaldb_gen.scenes.sensors.ideal:IdealSensor", sensors.IdealSettings),
        "depth": ("fractaldb_gen.scenes.sensors.depth:DepthSensor", sensors.DepthSettings),
        "scan": ("fractaldb_gen.scenes.sensors.scan:ScanSensor", sensors.ScanSettings),
        "lidar": ("fractaldb_gen.scenes.sensors.lidar:LidarSensor", sensors.LidarSettings),
    },
)
