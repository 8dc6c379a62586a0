"""E57 files, written node by node."""

import numpy as np
import pytest

from fractaldb_gen import UsageError
from fractaldb_gen.formats.scans import read_scan

pye57 = pytest.importorskip("pye57")
libe57 = pye57.libe57

POINTS = np.random.default_rng(0).uniform(-3, 3, (50, 3))
CARTESIAN = dict(zip(["cartesianX", "cartesianY", "cartesianZ"], POINTS.T, strict=True))


def write(path, *scans):
    """Each scan is a dict of fields, and one of nested dicts for its header."""
    with pye57.E57(str(path), "w") as file:
        image = file.image_file
        image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")

        def node(value):
            if not isinstance(value, dict):
                return libe57.FloatNode(image, float(value))
            structure = libe57.StructureNode(image)
            for name, child in value.items():
                structure.set(name, node(child))
            return structure

        for fields, header in scans:
            scan, prototype = node(header), node(dict.fromkeys(fields, 0))
            points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
            scan.set("points", points)
            file.data3d.append(scan)
            columns = {name: np.zeros(50) + values for name, values in fields.items()}
            buffers = libe57.VectorSourceDestBuffer()
            for name, values in columns.items():
                buffers.append(libe57.SourceDestBuffer(image, name, values, 50, True, True))
            writer = points.writer(buffers)
            writer.write(50)
            writer.close()
    return path


def test_scans_are_joined_by_their_poses(tmp_path):
    x, y, z = POINTS.T
    ranges = np.linalg.norm(POINTS, axis=1)
    spherical = {
        "sphericalRange": ranges,
        "sphericalAzimuth": np.arctan2(y, x),
        "sphericalElevation": np.arcsin(z / ranges),
        "sphericalInvalidState": np.arange(50) < 5,
        "nor:normalX": 1,
        "nor:normalY": 0,
        "nor:normalZ": 0,
    }
    quarter_turn = {"x": 0, "y": 0, "z": 0.5**0.5, "w": 0.5**0.5}
    far = {"x": 500_000, "y": 4_000_000, "z": 30}
    scan = read_scan(
        write(
            tmp_path / "a.e57",
            (
                CARTESIAN | {"cartesianInvalidState": np.arange(50) % 3},
                {"pose": {"translation": far}},
            ),
            (spherical, {"pose": {"rotation": quarter_turn, "translation": far}}),
        ),
        attributes=True,
    )
    expected = np.vstack([POINTS[::3], np.column_stack([-y, x, z])[5:]]) + list(far.values())
    np.testing.assert_allclose(scan.frame.points_to_file(scan.points), expected, 0, 1e-5)
    assert scan.attributes.values["normals"][-1] == pytest.approx([0, 1, 0], abs=1e-3)


def test_colours_and_intensity_follow_each_scans_limits(tmp_path):
    def scan(low, high):
        fields = {"colorRed": high, "colorGreen": low, "colorBlue": low + 0.2 * (high - low)}
        ends = {"Minimum": low, "Maximum": high}
        header = {
            "colorLimits": {name + end: ends[end] for name in fields for end in ends},
            "intensityLimits": {f"intensity{end}": ends[end] for end in ends},
        }
        return CARTESIAN | fields | {"intensity": (low + high) / 2}, header

    path = write(tmp_path / "a.e57", scan(0, 255), scan(0, 65535), scan(-2048, 2047))
    found = read_scan(path, attributes=True).attributes.values
    assert (found["colours"] == [255, 0, 51]).all()
    assert found["intensity"] == pytest.approx(0.5)


def test_a_cut_or_empty_file_is_refused_and_kept(tmp_path):
    path = write(tmp_path / "a.e57", (CARTESIAN, {}))
    cut = path.read_bytes()[:-1024]
    path.write_bytes(cut)
    with pytest.raises(UsageError, match=r"a\.e57 cannot be read as E57: .{9,200}$"):
        read_scan(path)
    assert path.read_bytes() == cut
    with pytest.raises(UsageError, match="no scan"):
        read_scan(write(tmp_path / "b.e57"))
