"""From CAD files and a calibration to a detector, by the tutorial's commands.

Open3D renders the frames that it is scored on, so they share no code with our scenes or sensors.
"""

import json
from pathlib import Path

import numpy as np
import open3d
import trimesh
import yaml
from numpy.random import Generator
from PIL import Image
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, creation

from benchmarks.harness import Row, Rows, limited, run
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.detection.candidates import Candidates
from fractaldb_gen.detection.metrics import Scorer

_FRAMES = 100
_WIDTH, _HEIGHT = 640, 480
_MATRIX = np.array([[605.0, 0, 327.0], [0, 604.0, 246.0], [0, 0, 1]])
_SENSOR_HEIGHT, _PITCH = 0.6, 70
_TABLE = 0.75  # metres above the floor
_LEAST_PIXELS = 300  # of a part that counts


def parts() -> dict[str, Trimesh]:
    """In millimetres, standing on z = 0."""

    def turned(*profile: tuple[float, float]) -> Trimesh:
        return creation.revolve(profile, sections=64)

    def block(low: tuple[float, ...], high: tuple[float, ...]) -> Trimesh:
        return creation.box(bounds=[low, high])

    handle = creation.torus(28, 6, transform=_pose(Rotation.from_euler("x", 90, True), [66, 0, 50]))
    walls = [((0, 0, 0), (220, 150, 6)), ((0, 0, 0), (6, 150, 110)), ((214, 0, 0), (220, 150, 110))]
    walls += [((0, 0, 0), (220, 6, 110)), ((0, 144, 0), (220, 150, 110))]
    return {
        "mug": turned((0, 0), (42, 0), (42, 100), (37, 100), (37, 7), (0, 7)) + handle,
        "bottle": turned((0, 0), (34, 0), (34, 140), (13, 185), (13, 220), (0, 220)),
        "crate": trimesh.util.concatenate([block(*wall) for wall in walls]),
        "bracket": block((0, 0, 0), (120, 70, 12)) + block((0, 0, 0), (12, 70, 90)),
    }


def _pose(rotation: Rotation, place: object) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), place
    return matrix


def _lay_out(random: Generator, meshes: list[Trimesh]) -> list[tuple[int, Trimesh, Array]]:
    """Up to five parts apart on a table at z = 0. Each has its label, its mesh and its box."""
    placed: list[tuple[int, Trimesh, Array]] = []
    for label in random.integers(len(meshes), size=5).tolist():
        mesh = meshes[label].copy()
        mesh.apply_translation(-mesh.bounds.mean(axis=0))
        x, y, yaw = random.uniform([-0.25, 0.05, -np.pi], [0.25, 0.4, np.pi])
        box = np.array([x, y, mesh.extents[2] / 2, *mesh.extents, yaw])
        gaps = (
            np.hypot(*(box - other)[:2]) - (np.hypot(*box[3:5]) + np.hypot(*other[3:5])) / 2
            for *_, other in placed
        )
        if min(gaps, default=1) > 0:
            mesh.apply_transform(_pose(Rotation.from_euler("z", yaw), box[:3]))
            placed.append((label, mesh, box))
    return placed


def _render(random: Generator, meshes: list[Trimesh], to_camera: Array) -> tuple[Array, Array]:
    """A depth image in millimetres with a stereo camera's noise, and each mesh's pixels."""
    table = creation.box(bounds=[(-0.6, -0.3, -0.03), (0.6, random.uniform(0.5, 0.8), 0)])
    floor = creation.box(bounds=[(-5, -5, -_TABLE - 0.1), (5, 5, -_TABLE)])
    scene = open3d.t.geometry.RaycastingScene()
    for mesh in *meshes, table, floor:
        scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    hits = scene.cast_rays(scene.create_rays_pinhole(_MATRIX, to_camera, _WIDTH, _HEIGHT))
    depth = np.nan_to_num(hits["t_hit"].numpy(), posinf=0)
    depth += 0.003 * depth**2 * random.standard_normal(depth.shape)
    owners = hits["geometry_ids"].numpy()
    pixels = np.array([np.count_nonzero(owners == number) for number in range(len(meshes))])
    return (1000 * depth).round().astype(np.uint16), pixels


def _found(folder: Path, stem: str, names: list[str], to_camera: Array) -> Candidates:
    """What `detect` wrote, in the table's frame."""
    found = json.loads((folder / f"{stem}.rotations.json").read_text())
    turn, shift = to_camera[:3, :3], to_camera[:3, 3]
    boxes = np.zeros((len(found), 7))
    for box, one in zip(boxes, found, strict=True):
        x, y, _ = turn.T @ np.array(one["rotation"])[:, 0]
        box[:] = *turn.T @ (one["centre"] - shift), *one["size"], np.arctan2(y, x)
    chances = np.eye(len(names))[[names.index(one["name"]) for one in found]]
    return Candidates(boxes, np.array([one["score"] for one in found]), chances)


def write_files(scratch: Path) -> None:
    """What the user brings: `my-parts` and `camera.yaml`."""
    (scratch / "my-parts").mkdir()
    for name, mesh in parts().items():
        mesh.export(scratch / f"my-parts/{name}.stl")
    matrix = {"rows": 3, "cols": 3, "data": _MATRIX.ravel().tolist()}
    camera = {"image_width": _WIDTH, "image_height": _HEIGHT, "camera_matrix": matrix}
    (scratch / "camera.yaml").write_text(yaml.safe_dump(camera))


def scores(scratch: Path, model: Path) -> dict:
    """Of a detector on new frames, which it is given as PNG files."""
    random = np.random.default_rng(0)
    names = list(parts())
    meshes = [mesh.apply_scale(0.001) for mesh in parts().values()]
    looking = Rotation.from_euler("x", -90 - _PITCH, degrees=True)
    to_camera = np.linalg.inv(_pose(looking, [0, 0, _SENSOR_HEIGHT]))
    frames = [scratch / f"frame{number}.png" for number in range(_FRAMES)]
    truths = []
    for frame in frames:
        labels, placed, boxes = zip(*_lay_out(random, meshes), strict=True)
        depth, pixels = _render(random, list(placed), to_camera)
        Image.fromarray(depth).save(frame)
        truths.append([np.array(values)[pixels >= _LEAST_PIXELS] for values in (boxes, labels)])

    found = scratch / "found"
    run("detect", *frames, "--camera", scratch / "camera.yaml", "--model", model, "--to", found)
    scorer = Scorer(names)
    for frame, truth in zip(frames, truths, strict=True):
        scorer.add(_found(found, frame.stem, names, to_camera), *truth)
    return scorer.result()


def rows(scratch: Path) -> Rows:
    write_files(scratch)
    data, model = scratch / "parts", scratch / "run"
    camera = ["--camera", scratch / "camera.yaml"]
    mount = ["--sensor", "depth", *camera, "--sensor-height", _SENSOR_HEIGHT, "--pitch", _PITCH]
    total = run(
        "import", "shapes", scratch / "my-parts", "--out", data, "--keep-size", "--unit", "mm"
    )
    total += run("scenes", "--out", data, "--layout", "table", *mount, "--recipe-only")
    total += run("train", data, "--out", model)
    got = scores(scratch, model)
    page = scratch / "found.html"
    total += run("detect", scratch / "frame0.png", *camera, "--model", model, "--to", page)

    yield limited("the four commands", total, 15 * 60)
    for name, most_missed in ("mAP@0.25", 0.1), ("mAP@0.5", 0.2):
        yield Row(f"1 - {name} on Open3D's frames", 1 - got[name], most_missed, "limit", 1, "")
