"""Write version-2.tar.xz: the datasets that a user of release 0.2, commit fdb8c10, could have.

Run it with that commit installed, and never with a later one: the archive is the evidence.
`expected.json` has hashes of all that its reader gave.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import trimesh
from item_hashes import field_hashes
from writing import archiving, command

import fractaldb_gen

FEW = "categories.points=64 instances.per_category=20 instances.val=2 scenes.val=2"
ABSTRACT = "categories.classes=all categories.n=4 categories.sigma=0.1 instances.per_category=5"
FURNITURE = "categories.family=furniture categories.classes=all"
SPARSE = "scenes.n=6 scenes.points=3000"
STORED = "scenes.n=4 scenes.points=500 scenes.views=2 scenes.recipe_only=false --shard-size 100"

GENERATED = {
    "depth": "depth scenes.n=100",
    "scan": "scan scenes.n=30",
    "kitti": "lidar scenes.n=10",
    "nuscenes": "lidar scenes.n=10 scenes.beams=nuscenes",
    "waymo": "lidar scenes.n=10 scenes.beams=waymo",
    "furniture": f"scan {FURNITURE} scenes.n=300 scenes.points=4000 scenes.views=4",
    "kinect1": f"depth {ABSTRACT} {SPARSE} categories.family=solids scenes.camera=kinect1",
    "kinect2": f"scan {ABSTRACT} {SPARSE} categories.family=harmonics scenes.camera=kinect2",
    "realsense": f"depth {SPARSE} scenes.camera=realsense scenes.stand_ins=0.5",
    "fractal-rooms": f"scan {ABSTRACT} {SPARSE} categories.family=ifs categories.points=400",
    "solid-streets": f"lidar {ABSTRACT} {SPARSE} categories.family=solids",
    "full-rooms": f"scan {SPARSE} scenes.max_objects=3",
    "lidar-rooms": "depth scenes.n=40 scenes.points=3000 scenes.sensor=lidar",
    "ideal-rooms": f"depth {SPARSE} scenes.sensor=ideal scenes.background=0.5",
    "ideal-streets": f"lidar {SPARSE} scenes.sensor=ideal scenes.background=0.5",
    "bare-rooms": (
        f"depth {SPARSE} scenes.layout=paper scenes.lambda=4 scenes.gap=0.1 scenes.max_yaw=30 "
        "scenes.min_size=0.5 scenes.max_size=2 scenes.min_aspect=0.7 scenes.max_aspect=1.3"
    ),
    "bare-furniture": f"depth {FURNITURE} {SPARSE} scenes.layout=paper scenes.sensor=ideal",
    "crowded-cars": (
        f"lidar {SPARSE} categories.family=traffic scenes.layout=paper scenes.sensor=ideal "
        "scenes.room=10"
    ),
    "stored": f"scan {STORED} --format zarr --license CC-BY-4.0",
}
"""By name: a preset, and the changes to it."""

SHAPES = {"chair": (0.5, 0.45, 0.9), "Night Stand": (0.4, 0.5, 0.55), "mug": (0.08, 0.1, 0.12)}
SCENES = "--n 8 --val 2 --points 2000 --recipe-only"
IMPORTED = {
    "shapes": ("shapes meshes --points 300 --front y", "--layout room --sensor depth"),
    "sized-shapes": (
        "shapes meshes --points 300 --keep-size --unit m",
        "--layout room --sensor scan",
    ),
    "bare-sized-shapes": ("shapes meshes --points 300 --keep-size --unit m", "--background 0.2"),
    "scans": ("scans labelled", None),
    "scans-zarr": ("scans labelled --format zarr --points 200 --seed 1", None),
    "unlabelled-scans": ("scans unlabelled --unit cm --up y", None),
}
"""By name: the import, and the options of any scenes that are made of it."""


def write_generated():
    for name, line in GENERATED.items():
        preset, changes = line.split(maxsplit=1)
        command(f"build --out {name} --preset {preset} --set {FEW} {changes}")
    command("build --out half-finished --config kinect1/manifest.json --shard-size 2 --part 1/2")


def write_meshes():
    """Each class has a slab, an egg, and a cone for validation."""
    for name, size in SHAPES.items():
        Path("meshes", name, "test").mkdir(parents=True)
        forms = {
            "slab.off": trimesh.creation.box(),
            "egg.off": trimesh.creation.icosphere(1, radius=0.6),
            "test/cone.off": trimesh.creation.cone(0.5, 1, sections=8),
        }
        for file, form in forms.items():
            form.apply_scale(size).export(f"meshes/{name}/{file}")


def write_scan(path, random, origin, names):
    """A floor, and a box of points for each name. A few points have no class."""
    points = [random.uniform([-2, -2, 0], [2, 2, 0], (150, 3))]
    classes = [random.choice([0, -1], 150, p=[0.9, 0.1])]
    lines = []
    for k, name in enumerate(names):
        centre, size, yaw = np.array([k - 1, 0.5, 0.4]), np.array([0.6, 0.5, 0.8]), 0.7 * k - 1
        turn = trimesh.transformations.rotation_matrix(yaw, [0, 0, 1])[:3, :3]
        points.append(centre + (random.uniform(-0.48, 0.48, (60, 3)) * size) @ turn.T)
        classes.append(np.full(60, 1 + k % 2))
        lines.append(" ".join(f"{value:.3f}" for value in [*centre + origin, *size, yaw]))
        lines[-1] += f" {name}\n"

    rows = np.column_stack([np.concatenate(points) + origin, np.concatenate(classes)])
    header = ["ply", "format ascii 1.0", f"element vertex {len(rows)}"]
    header += [f"property double {axis}" for axis in "xyz"] + ["property int label", "end_header"]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows, "%.3f %.3f %.3f %d", header="\n".join(header), comments="")
    path.with_suffix(".txt").write_text("".join(lines), encoding="utf-8")


def write_scans():
    random = np.random.default_rng(0)
    on_a_map = [512_000, 5_403_000, 240]
    write_scan(Path("labelled/train/hall.ply"), random, [0, 0, 0], ["chair", "café table", "chair"])
    write_scan(Path("labelled/train/küche.ply"), random, on_a_map, ["chair"])
    write_scan(Path("labelled/train/empty.ply"), random, [0, 0, 0], [])
    write_scan(Path("labelled/val/office.ply"), random, [1, 2, 0], ["chair", "café table"])
    Path("labelled/point_classes.txt").write_text("floor\nchair\ncafé table\n", encoding="utf-8")
    Path("unlabelled").mkdir()
    for n in range(5):
        np.save(f"unlabelled/{n}.npy", random.uniform(0, [400, 250, 300], (50 + n, 3)).round())


def write_imported():
    write_meshes()
    write_scans()
    commands = {}
    for name, (source, scenes) in IMPORTED.items():
        commands[name] = [f"import {source}"] + ([f"scenes {SCENES} {scenes}"] if scenes else [])
        for line in commands[name]:
            command(f"{line} --out {name}")

    shutil.copytree("sized-shapes", "remixed-shapes")
    command("instances --per-category 4 --val 1 --overwrite --out remixed-shapes")
    command(f"scenes {SCENES} --layout room --sensor depth --out remixed-shapes")
    Path("imports.json").write_text(json.dumps(commands, indent=1))


if __name__ == "__main__":
    with archiving("version-2.tar.xz") as expected:
        write_generated()
        write_imported()
        for name in [*GENERATED, *IMPORTED, "remixed-shapes"]:
            expected[name] = field_hashes(fractaldb_gen.open(name))
