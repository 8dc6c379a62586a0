"""Edition 2: how it differs from the first."""

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.scenes.sensors.lidar import evenly

_HDL_64E = evenly(-24.71, -8.95, 32) + evenly(-8.52, 2.02, 32)  # its two blocks of lasers

SECOND = FIRST.revised(
    lidars={
        "kitti": FIRST.lidars["kitti"]._replace(elevations=_HDL_64E, columns=2080),
        "nuscenes": FIRST.lidars["nuscenes"]._replace(reach=100.0, ahead=QUARTER_TURN),
    },
    plain_view=100,
    dice=Dice,
)
