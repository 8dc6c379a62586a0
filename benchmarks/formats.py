"""Exports, imports and previews, as whole commands."""

from pathlib import Path

import numpy as np
import trimesh

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, fresh, limited, raw_write, run, size, timed
from fractaldb_gen.formats.exporters import EXPORTERS

SCENES = 1000
MESHES = 600
SCANS = 200
SCAN_POINTS = 100_000
STORES = {"HDF5": {}, "Zarr": {"format": "zarr"}, "a recipe": {"scenes.recipe_only": True}}


def rows(scratch: Path) -> Rows:
    sizes = {"scenes.n": SCENES, "scenes.val": 0}
    for store, changes in STORES.items():
        fractaldb_gen.build("paper", set=sizes | changes, out=scratch / store)
    for name in EXPORTERS:
        for store in STORES if name == "votenet" else ["a recipe"]:
            yield _export(name, store, scratch)
        if name == "authors":
            yield _import_authors(scratch / "out", scratch)
    yield _import_shapes(scratch)
    yield _import_scans(scratch)

    preview = ["preview", scratch / "HDF5", "--to", scratch / "a.png"]
    run(*preview)  # fills Matplotlib's cache of fonts
    for flag in "--scene=0", "--categories", "--instances", "--stats":
        yield limited(f"`preview {flag}`", run(*preview, flag), 5)
    yield limited("`preview` of a page of 10 scenes", run(*preview[:-1], scratch / "a.html"), 5)


def _export(name: str, store: str, scratch: Path) -> Row:
    out = scratch / "out"

    def export(scenes: int) -> float:
        clear(out)
        return run("export", name, scratch / store, "--to", out, "--limit", scenes)

    export(1)  # compiles
    start_up = export(1)
    seconds = export(SCENES)
    floor = start_up + raw_write(scratch / "raw", size(out))
    work = f"`export {name}`, {SCENES:,} scenes ({size(out) / 1e9:.1f} GB) from {store}"
    return Row(work, seconds, floor, "one scene + raw write")


def _import_authors(source: Path, scratch: Path) -> Row:
    models = sorted(source.rglob("*.ply"))
    seconds = _best_import("authors", source, scratch)
    plain = timed(lambda: [trimesh.load(path, process=False) for path in models])
    return Row(
        f"`import authors` of that, {len(models):,} models", seconds, plain, "trimesh alone", 1.2
    )


def _import_shapes(scratch: Path) -> Row:
    meshes = [scratch / f"meshes/{i % 10}/{i}.off" for i in range(MESHES)]
    sphere = trimesh.creation.icosphere(4).export(file_type="off")
    for path in meshes:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sphere)
    seconds = _best_import("shapes", scratch / "meshes", scratch)
    plain = timed(lambda: [trimesh.load(path, process=False).sample(4000) for path in meshes])
    return Row(f"`import shapes`, {MESHES} meshes of 5,120 faces", seconds, plain, "trimesh alone")


def _import_scans(scratch: Path) -> Row:
    source = scratch / "scans"
    source.mkdir()
    points = np.random.default_rng(0).uniform(0, [10, 10, 3], (SCAN_POINTS, 3))
    cloud = trimesh.PointCloud(points).export(file_type="ply")
    boxes = "".join(f"{x} 5 0.5 1 1 1 0.3 chair\n" for x in range(10))
    for i in range(SCANS):
        (source / f"{i}.ply").write_bytes(cloud)
        (source / f"{i}.txt").write_text(boxes)

    def load_all() -> None:
        for path in source.glob("*.ply"):
            trimesh.load(path, process=False)

    one = scratch / "one scan"
    one.mkdir()
    (one / "0.ply").write_bytes(cloud)
    (one / "0.txt").write_text(boxes)

    start_up = _best_import("scans", one, scratch)
    seconds = _best_import("scans", source, scratch)
    floor = start_up + timed(load_all) + raw_write(scratch / "raw", size(scratch / "imported"))
    work = f"`import scans`, {SCANS} PLYs of {SCAN_POINTS:,} points and 10 boxes"
    return Row(work, seconds, floor, "one scan + trimesh alone + raw write")


def _best_import(kind: str, source: Path, scratch: Path) -> float:
    """The better of two runs, since the first may compile."""
    return min(fresh(scratch / "imported", "import", kind, source) for _ in range(2))
