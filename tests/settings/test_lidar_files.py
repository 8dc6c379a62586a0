import json
from math import radians

import pytest

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.calibration import Beams, read_beams

BEAMS = Beams(elevations=(-10.5, 2.0), azimuths=(1.25, -3.0))

VELODYNE = f"""lasers:
- {{laser_id: 0, rot_correction: {radians(-3)}, vert_correction: {radians(2)}}}
- {{laser_id: 1, rot_correction: {radians(1.25)}, vert_correction: {radians(-10.5)}}}
num_lasers: 2
"""
OUSTER = {"beam_altitude_angles": [2, -10.5], "beam_azimuth_angles": [3, -1.25]}
HESAI = "Channel,Elevation,Azimuth\r\n1,2,3\r\n2,-10.5,-1.25\r\n"


def read(tmp_path, content):
    (tmp_path / "lidar").write_text(content if isinstance(content, str) else json.dumps(content))
    return read_beams(tmp_path / "lidar")


@pytest.mark.parametrize(
    "content",
    [
        VELODYNE,
        "# elevation, azimuth\n" + VELODYNE,
        OUSTER,
        {"beam_intrinsics": OUSTER, "lidar_data_format": "error: unknown command"},
        {"beam_altitude_angles": [2, 0, 0, -10.5], "beam_azimuth_angles": [3, 0, 0, -1.25]},
        HESAI,
        "\ufeff" + HESAI + "ab" * 32 + ",,\n",
        "EEFF,1,1\n" + HESAI,
        'Azimuth;Laser id;"Elevation"\n3;1;2\n;;\n-1,25;2;-10,5',
    ],
)
def test_every_kind_of_file_gives_the_same_beams(tmp_path, content):
    assert read(tmp_path, content) == BEAMS


@pytest.mark.parametrize(
    "content",
    [
        OUSTER | {"lidar_mode": "512x20"},
        OUSTER | {"data_format": {"columns_per_frame": 512}},
        {"beam_intrinsics": OUSTER, "lidar_data_format": {"columns_per_frame": 512}},
        {"beam_intrinsics": OUSTER, "config_params": {"lidar_mode": "512x10"}},
    ],
)
def test_ouster_says_how_many_columns_it_has(tmp_path, content):
    assert read(tmp_path, content).columns == 512


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (VELODYNE.replace("num_lasers: 2", "num_lasers: 16"), "num_lasers is 16, and it lists 2"),
        ("lasers: [{vert_correction: -15, rot_correction: 0}]", "in radians"),
        ("lasers: [{vert_correction: 0}]", "no rot_correction"),
        (OUSTER | {"beam_azimuth_angles": [1]}, "2 altitudes, and 1 azimuths"),
        (dict.fromkeys(OUSTER, (0, 0, 0)), "not calibrated"),
        (HESAI + "3,-11", "line 4 has 2 cells"),
        (HESAI + "3,-11,5,1,5", "line 4 has 5 cells"),
        (HESAI + "3,n/a,0", "line 4 has 'n/a'"),
        (HESAI + "3,1,0\n" * 300, "1 to 256 lasers"),
        ("image_width: 640", "no LiDAR's calibration"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, content)
