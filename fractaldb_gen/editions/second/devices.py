"""The cameras and LiDARs of edition 2."""

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.sensors.lidar import evenly

_HDL_64E = evenly(-24.71, -8.95, 32) + evenly(-8.52, 2.02, 32)  # its two blocks of lasers


def revise(edition: Edition) -> Edition:
    return edition.revised(
        lidars={
            "kitti": FIRST.lidars["kitti"]._replace(elevations=_HDL_64E, columns=2080),
            "nuscenes": FIRST.lidars["nuscenes"]._replace(reach=100.0, ahead=QUARTER_TURN),
        },
    )
