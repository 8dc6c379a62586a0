"""What the sensors of edition 1 alone do."""

from fractaldb_gen.core.angles import cos_sin
from fractaldb_gen.scenes.sensors.lidar import LidarSensor


class BrokenRingsSensor(LidarSensor):
    """Each sector is tilted its own way, and sweeps are stacked until there are enough points."""

    takes_one_frame = False

    def tilt_toward(self, yaw: float, nod: float, lean: float) -> tuple[float, float]:
        cos, sin = cos_sin(yaw)
        return nod * cos + lean * sin, nod * sin - lean * cos
