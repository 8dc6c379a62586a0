"""Write version-1.tar.xz: what a user of commit 72980b8 could have stored.

Run it with that commit installed, and never with a later one: the archive is the evidence.
Each dataset is small, and `expected.json` has a hash of all that its reader gave.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import torch
import trimesh
from item_hashes import item_hashes

import fractaldb_gen

ARCHIVE = Path(__file__).absolute().with_name("version-1.tar.xz")
CONFIG = {
    "seed": 3,
    "categories": {"n": 3, "sigma": 0.1, "points": 64},
    "instances": {"per_category": 3, "val": 1},
    "scenes": {"n": 6, "val": 2, "lambda": 2, "points": 300, "room": 6, "max_objects": 10},
}
TRAIN = "votenet train recipe --preset cpu --batch-size 2 --centres 32 --proposals 4 --device cpu"
LIVE_CHANNELS = 6


def command(line, **options):
    options.setdefault("check", True)
    words = [sys.executable, "-m", "fractaldb_gen", *line.split()]
    return subprocess.run(words, stdout=subprocess.PIPE, **options).stdout


def write_generated():
    Path("config.yaml").write_text(json.dumps(CONFIG))
    build = "build --config config.yaml --shard-size 4"
    recipe = "instances.recipe_only=true scenes.recipe_only=true scenes.background=0.25"
    command(f"{build} --out hdf5 --license CC-BY-4.0")
    command(f"{build} --out zarr --format zarr")
    command(f"{build} --out recipe --set {recipe}")
    command(f"{build} --out half-finished --part 1/2")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, 15_000))

    command(f"{build} --out disk-full --format zarr", check=False, preexec_fn=fill_the_disk)


def write_imported():
    folders = [Path("meshes", name) for name in ("ball", "slab", "cloud")]
    for folder in folders:
        (folder / "test").mkdir(parents=True)
    ball = trimesh.creation.icosphere(1).apply_scale([1, 0.7, 0.3])
    slab = trimesh.creation.box([4, 2, 1]).apply_translation([5.1, 6.2, 7.3])
    for ending in ("off", "obj", "ply", "stl"):
        ball.export(f"meshes/ball/a.{ending}")
    slab.export("meshes/slab/text.ply", encoding="ascii")
    slab.export("meshes/slab/test/text.stl", file_type="stl_ascii")
    corners = "0 0 0\n2 0 0\n2 1 1\n0 1 1\n3 0.5 0.5\n"
    Path("meshes/slab/mixed.off").write_text(f"OFF\n5 2 0\n{corners}4 0 1 2 3\n3 1 4 2\n")
    vertices = "".join(f"v {corner}\n" for corner in corners.splitlines())
    Path("meshes/slab/quad.obj").write_text(f"{vertices}f 1 2 3 4\n")
    cloud = np.random.default_rng(0).normal(size=(50, 6))
    np.save("meshes/cloud/a.npy", cloud)
    trimesh.PointCloud(cloud[:, 3:]).export("meshes/cloud/test/b.ply")
    command("import shapes meshes --out shapes --points 64 --up y")
    scenes = "--n 4 --val 2 --lambda 2 --points 300 --max-objects 10 --recipe-only"
    command(f"scenes --out shapes {scenes}")

    command("export authors hdf5 --to authors-files")
    command("import authors authors-files --out authors --scene-points 300 --recipe-only")


def write_run():
    """Most channels start at zero and so stay there, which lets the checkpoint be compressed."""
    command(f"{TRAIN} --steps 1 --out start")
    start = torch.load("start/checkpoint.tar")
    for name, tensor in start["model_state_dict"].items():
        if tensor.ndim and "running_var" not in name:
            tensor[LIVE_CHANNELS:] = 0
        if tensor.ndim > 1:
            tensor[:, LIVE_CHANNELS:] = 0
    torch.save(start, "start/checkpoint.tar")
    command(f"{TRAIN} --steps 3 --out run --init start")
    scores = json.loads(command("votenet evaluate run recipe --json"))

    shutil.copytree("run", "longer")
    command(f"{TRAIN} --steps 4 --out longer")
    next_loss = torch.load("longer/checkpoint.tar")["loss"]
    shutil.rmtree("start")
    shutil.rmtree("longer")
    return {"scores": scores, "loss_at_step_4": next_loss}


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    os.chdir(tempfile.mkdtemp())
    write_generated()
    write_imported()
    expected = {"run": write_run()}
    for name in ("hdf5", "zarr", "recipe", "shapes", "authors"):
        db = fractaldb_gen.open(name)
        expected[name] = {"digest": db.digest, "items": item_hashes(db)}
    Path("expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in sorted(os.listdir()):
            archive.add(name, filter=without_owner)
