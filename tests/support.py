"""Helpers for the tests. The geometry here is written apart from the package's, to check it."""

import gc
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import fractaldb_gen
from fractaldb_gen.cli import cli
from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.formats.importers.writing import ImportedStage, write_dataset
from fractaldb_gen.settings.dataset import Scenes, Settings
from fractaldb_gen.shapes.instances import MixedInstances
from fractaldb_gen.shapes.outlines import outline
from fractaldb_gen.stages.imported_scans import ImportedScan, put_scan

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("fractaldb-gen"))

SMALL = {
    "categories": {"n": 6, "sigma": 0.1, "points": 500},
    "instances": {"per_category": 7, "val": 2},
    "scenes": {"n": 12, "val": 5, "lambda": 4, "points": 3000, "room": 8, "max_objects": 20},
}
RECIPE = {"instances.recipe_only": True, "scenes.recipe_only": True}


def small(out, changes=(), **options):
    return fractaldb_gen.build(config=SMALL, set=changes, out=out, **options)


def simulated(preset, out, changes=(), **options):
    """A few scenes of a preset."""
    few = {"scenes.n": 6, "scenes.val": 2, "categories.points": 500, "instances.per_category": 20}
    fractaldb_gen.build(preset, set=few | dict(changes), out=out, **options)
    return fractaldb_gen.open(out)


def run(*arguments, status=0):
    """The real command line, in this process."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refused(*arguments, status=2):
    """The message of a command that must fail."""
    return run(*arguments, status=status).stderr


def spawn(*arguments, env=None, **options):
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        **options,
    )


def finish(process, status=0):
    out, err = process.communicate(timeout=200)
    assert process.returncode == status, out + err
    assert "Traceback" not in err, err
    return out + err


def python(code, env=None, **options):
    line = [sys.executable, *(["-c", code] if isinstance(code, str) else [code])]
    done = subprocess.run(
        line, capture_output=True, text=True, env=os.environ | (env or {}), timeout=200, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): hashlib.sha256(p.read_bytes()).hexdigest() for p in paths}


def stamps(folder, pattern="*"):
    return {p: p.stat().st_mtime_ns for p in Path(folder).rglob(pattern) if p.is_file()}


def local(points, box):
    """Points in the frame of a box of ours."""
    flat = (points[:, 0] - box[0] + 1j * (points[:, 1] - box[1])).astype(complex)
    flat *= np.exp(-1j * float(box[6]))
    return np.column_stack([flat.real, flat.imag, points[:, 2] - box[2]])


def inside(points, box, slack=1e-4):
    return (abs(local(points, box)) <= np.asarray(box[3:6]) / 2 + slack).all(axis=1)


def assert_boxes_fit(points, placed):
    """Every point is in a box, and each box is tight around its points."""
    held = np.array([inside(points, box) for box in placed])
    assert held.any(axis=0).all()
    for box, mask in zip(placed, held, strict=True):
        assert (np.ptp(local(points[mask], box), axis=0) > 0.8 * np.asarray(box[3:6])).all()


def mixed(pool, per_category, noise):
    """Instances of the models in an array."""
    outlines, (count, size, _) = np.array([outline(cloud) for cloud in pool]), pool.shape
    fetches = (lambda rows: (pool, rows)), (lambda rows: (outlines, rows))
    return MixedInstances(*fetches, size, noise, count, [], 1, count, per_category)


def rows_of(points):
    return {row.tobytes() for row in np.ascontiguousarray(points)}


def write_scannet(root):
    """A chair, a bathtub and a wall, which is none of the 18 classes, a metre above z = 0."""
    random, folder = np.random.default_rng(0), root / "scannet_train_detection_data"
    folder.mkdir(parents=True)
    for scan in range(3):
        placed = np.array(
            [[0, 0, 1.5, 1, 2, 1, 5], [3, scan, 1.25, 2, 1, 0.5, 36], [9, 0, 2, 1, 5, 2, 1]]
        )
        points = np.concatenate(
            [b[:3] + random.uniform(-0.5, 0.5, (300, 3)) * b[3:6] for b in placed]
        )
        arrays = {"vert": np.hstack([points, np.full((900, 3), 255)]), "bbox": placed[:2]}
        arrays |= {"ins_label": np.repeat([2, 1, 3], 300), "sem_label": np.repeat([5, 36, 1], 300)}
        for name, array in arrays.items():
            np.save(folder / f"scene000{scan}_00_{name}.npy", array)
    (root / "meta_data").mkdir()
    (root / "meta_data/scannetv2_train.txt").write_bytes(
        b"\xef\xbb\xbfscene0000_00\r\n\r\nscene0001_00\r\n"
    )
    (root / "meta_data/scannetv2_val.txt").write_text("scene0002_00\n")
    return root


def write_files(root, files):
    """Write bytes, text or NumPy arrays under the names that `files` gives them."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            with path.open("wb") as file:
                np.save(file, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def make_scan(name, placed, labels, points=600, floor=0.0, offset=(0, 0, 0)):
    """A scan with half its points in the boxes `placed`, and half on a floor 10 m wide.

    Its segments are 0 for the floor and 1 for the rest.
    """
    random = np.random.default_rng(list(name.encode()))
    placed = np.array(placed, np.float32).reshape(-1, 7)
    cloud = random.uniform([-5, -5, floor], [5, 5, floor], (points, 3))
    segments = np.zeros(points, np.int16)
    for k, box in enumerate(placed):
        rows = np.arange(k, points // 2, len(placed))
        within = random.uniform(-0.49, 0.49, (len(rows), 3)) * box[3:6]
        turned = (within[:, 0] + 1j * within[:, 1]) * np.exp(1j * box[6])
        cloud[rows] = np.column_stack([turned.real, turned.imag, within[:, 2]]) + box[:3]
        segments[rows] = 1
    order = random.permutation(points)
    cloud = cloud[order].astype(np.float32)
    return ImportedScan(
        name, cloud, placed, np.array(labels, int), np.array(offset, float), segments[order]
    )


def write_scans(out, train, val=(), class_names=("chair", "table"), segments=True, **settings):
    """A dataset of imported scans, from lists of `make_scan`s."""
    scans = {"train": list(train), "val": list(val)}
    everything = scans["train"] + scans["val"]
    scenes = Scenes(
        n=len(scans["train"]),
        val=len(scans["val"]),
        points=max(16, *(len(scan.points) for scan in everything)),
        max_objects=max(1, *(len(scan.boxes) for scan in everything)),
        shard_size=settings.pop("shard_size", None),
    )

    def fill(table, rows, arrays):
        for i, row in enumerate(rows):
            scan = scans[table.split][row]
            put_scan(scan if segments else scan._replace(segments=None), table, arrays, i)

    whole = Settings(**{"seed": 0, "format": "hdf5", "scenes": scenes} | settings)
    parts = {
        "scenes": ImportedStage(
            [scenes.n, scenes.val], lambda _stage: fill, list(everything[0].attributes)
        )
    }
    segment_names = ["floor", "furniture"] if segments else None
    write_dataset(Path(out), "scans", whole, list(class_names), parts, 1, SILENT, segment_names)
    return out


def leave_garbage(folder):
    """A cycle that only a collection frees. Each process that does so signs in the folder."""

    class Garbage:
        def __del__(self):
            (folder / str(os.getpid())).touch()

    cycle = [Garbage()]
    cycle.append(cycle)


def collectors(folder):
    """The ids of the processes that freed what `leave_garbage` left, once this one has."""
    gc.collect()
    return [int(path.name) for path in folder.iterdir()]
