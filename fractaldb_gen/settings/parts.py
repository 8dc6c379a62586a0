"""The families, layouts and sensors that can be chosen.

A new part needs only a line here, as it can declare its settings in its own file. Those below have
theirs apart, so that `--help` does not wait for Numba.
"""

from fractaldb_gen.settings.families import FurnitureSettings, IfsSettings, TrafficSettings
from fractaldb_gen.settings.layouts import PaperSettings, SiteSettings
from fractaldb_gen.settings.owned import PartTable
from fractaldb_gen.settings.section import Section
from fractaldb_gen.settings.sensors import DepthSettings, IdealSettings, LidarSettings, ScanSettings

FAMILIES = PartTable(
    "family",
    {
        "ifs": ("fractaldb_gen.shapes.ifs.family:Ifs", IfsSettings),
        "solids": ("fractaldb_gen.shapes.solids:Solids", Section),
        "harmonics": ("fractaldb_gen.shapes.harmonics:Harmonics", Section),
        "furniture": (
            "fractaldb_gen.shapes.furniture.family:Furniture",
            FurnitureSettings,
        ),
        "traffic": ("fractaldb_gen.shapes.traffic:Traffic", TrafficSettings),
        "goods": ("fractaldb_gen.shapes.workplaces.goods:Goods", Section),
        "freight": ("fractaldb_gen.shapes.workplaces.freight:Freight", Section),
    },
)

LAYOUTS = PartTable(
    "layout",
    {
        "paper": ("fractaldb_gen.scenes.layouts.paper:PaperLayout", PaperSettings),
        "room": ("fractaldb_gen.scenes.layouts.room.layout:RoomLayout", SiteSettings),
        "street": ("fractaldb_gen.scenes.layouts.street:StreetLayout", SiteSettings),
        "table": ("fractaldb_gen.scenes.layouts.workplaces.table:TableLayout", SiteSettings),
        "warehouse": (
            "fractaldb_gen.scenes.layouts.workplaces.warehouse:WarehouseLayout",
            SiteSettings,
        ),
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
