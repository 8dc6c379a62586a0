"""The cameras and LiDARs of edition 2.

The L515 follows its data sheet roughly. The noise of the Azure Kinect, in its narrow mode, and of
Apple's LiDAR are our own estimates.
"""

from typing import Any

from fractaldb_gen.core.angles import QUARTER_TURN
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.sensors.cameras import COMMON_NOISE, Camera, Lens
from fractaldb_gen.scenes.sensors.lidars import Lidar, LidarKind, evenly
from fractaldb_gen.settings.calibration import NOMINAL


def _camera(name: str, share: int = 1, **errors: Any) -> tuple[str, Camera]:
    return name, Camera(Lens.calibrated(NOMINAL[name]), COMMON_NOISE._replace(**errors), share)


# A stereo camera errs by a tenth of a pixel over its baseline. The rest follow their data sheets.
_CAMERAS = [
    _camera("azure-kinect", 2, near=0.5, far=5.46, constant=1.5e-3, square=3e-4, grazing=5.6e-4),
    _camera("d415", near=0.3, far=6.0, square=1.8e-3, warp=0.004),
    _camera("d435", near=0.2, far=6.0, square=3.1e-3, warp=0.006),
    _camera("d455", near=0.4, far=8.0, square=1.6e-3),
    _camera("l515", near=0.25, far=9.0, constant=2e-3, linear=1.3e-3, warp=3e-4, dark=0.08),
    _camera("zed", near=0.3, far=20.0, square=1.9e-3, warp=0.006, dark=0.0, flying=0.6),
    _camera(
        "apple",
        near=0.2,
        far=5.0,
        constant=2e-3,
        linear=1.5e-3,
        warp=0.006,
        flying=0.9,  # a network fills in its image, which so has soft edges and no holes
        dropout=0.0,
        least_facing=0.02,
        dark=0.0,
    ),
]

# Most labelled frames of rooms are from it or from its twins, which see little of a large object.
_NARROW = FIRST.cameras["kinect1"]._replace(share=12)

_HDL_64E = evenly(-24.71, -8.95, 32) + evenly(-8.52, 2.02, 32)  # its two blocks of lasers

_LIDARS = {
    "kitti": FIRST.lidars["kitti"]._replace(elevations=_HDL_64E, columns=2080),
    "nuscenes": FIRST.lidars["nuscenes"]._replace(reach=100.0, ahead=QUARTER_TURN),
    "vlp16": Lidar(evenly(-15, 15, 16), columns=1800, deviation=0.03),
    "os0": Lidar(
        evenly(-45, 45, 128),
        columns=1024,
        height=1.0,
        reach=50.0,
        near=0.3,
        azimuths=(8.9, 3.0, -3.0, -8.9) * 32,
    ),
    "os1": Lidar(
        evenly(-21.5, 21.5, 64), 1024, reach=120.0, deviation=0.03, azimuths=(4.2, -1.4) * 32
    ),
    "xt32": Lidar(evenly(-16, 15, 32), columns=2000, reach=120.0, near=0.05, deviation=0.01),
    "mid360": Lidar(  # 20,000 rays in a tenth of a second, from -7 to 52 degrees
        evenly(-6.41, 51.41, 50), columns=400, height=0.6, reach=70.0, near=0.1, repeats=False
    ),
}

_ON_A_ROOF = LidarKind(
    lasers=(64,),
    columns=(1800, 2080, 2648),
    lowest=(-25.5, -17),
    highest=(2, 5),
    crowding=(0, 0.5),
    heights=(1.6, 2.3),
    reach=(75, 120),
    share=32,
)
_LIDAR_KINDS = {
    "64 lasers that look down": _ON_A_ROOF,
    "32 lasers at equal steps": _ON_A_ROOF._replace(
        lasers=(32,),
        columns=(1088, 1800, 2080),
        lowest=(-31, -16),
        highest=(10, 16),
        crowding=(0, 0),
        share=22,
    ),
    "crowded at the horizon": _ON_A_ROOF._replace(
        lasers=(32, 40, 64, 128),
        columns=(1800,),
        lowest=(-26, -20),
        highest=(7, 15),
        crowding=(0.6, 0.85),
        reach=(100, 200),
        share=22,
    ),
    "as far up as down": _ON_A_ROOF._replace(
        lasers=(32, 64, 128),
        columns=(1024, 2048),
        lowest=(-23, -11),
        highest=(11, 23),
        crowding=(0, 0),
        heights=(0.8, 2.3),
        share=12,
    ),
    "16 lasers": LidarKind((16,), (1800,), (-16, -10), (10, 16), (0, 0), (0.5, 2.1), (60, 100), 8),
    "wide": LidarKind((64, 128), (1024,), (-52, -35), (35, 52), (0, 0), (0.5, 2.1), (35, 60), 4),
}


def revise(edition: Edition) -> Edition:
    materials = edition.materials
    return edition.revised(
        cameras=dict(_CAMERAS) | {"kinect1": _NARROW},
        lidars=_LIDARS,
        lidar_kinds=_LIDAR_KINDS,
        check_sensor=None,
        materials={  # now that reflectance decides which rays return
            "glass": materials["glass"]._replace(reflectance=(0.005, 0.04)),
            "rubber": materials["rubber"]._replace(reflectance=(0.06, 0.14)),
        },
    )
