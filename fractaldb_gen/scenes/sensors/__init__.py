"""Sensors: which points of a scene are seen."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.scenes.sensors.sensor import Sensor

SENSORS: "Choices[type[Sensor]]" = Choices(
    "sensor",
    {
        "ideal": "fractaldb_gen.scenes.sensors.ideal:IdealSensor",
        "depth": "fractaldb_gen.scenes.sensors.depth:DepthSensor",
        "scan": "fractaldb_gen.scenes.sensors.scan:ScanSensor",
        "lidar": "fractaldb_gen.scenes.sensors.lidar:LidarSensor",
    },
)
