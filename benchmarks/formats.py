"""Exports, imports and previews, as whole commands."""

from pathlib import Path

import trimesh

import fractaldb_gen
from benchmarks.harness import Row, Rows, clear, fresh, raw_write, run, size, timed
from fractaldb_gen.formats.exporters import EXPORTERS

SCENES = 1000


def rows(scratch: Path) -> Rows:
    stores = {"HDF5": {}, "Zarr": {"format": "zarr"}, "a recipe": {"scenes.recipe_only": True}}
    for name, changes in stores.items():
        sizes = {"scenes.n": SCENES, "scenes.val": 0}
        fractaldb_gen.build("paper", set=sizes | changes, out=scratch / name)
    db, out = scratch / "HDF5", scratch / "out"
    for name in EXPORTERS:
        for store in stores if name == "votenet" else ["a recipe"]:
            line = ["export", name, scratch / store, "--to", out, "--limit"]
            clear(out)
            run(*line, 1)
            clear(out)
            start = run(*line, 1)
            clear(out)
            seconds = run(*line, SCENES)
            floor = start + raw_write(scratch / "raw", size(out))
            work = f"`export {name}`, {SCENES:,} scenes ({size(out) / 1e9:.1f} GB) from {store}"
            yield Row(work, seconds, floor, "one scene + raw write")

    models = sorted(out.rglob("*.ply"))
    line = ["import", "authors", out]
    seconds = min(fresh(scratch / "imported", *line) for _ in "12")
    plain = timed(lambda: [trimesh.load(path, process=False) for path in models])
    yield Row(f"`import authors` of that, {len(models):,} models", seconds, plain, "trimesh alone")

    meshes = [scratch / f"meshes/{i % 10}/{i}.off" for i in range(600)]
    sphere = trimesh.creation.icosphere(4).export(file_type="off")
    for path in meshes:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(sphere)
    seconds = fresh(scratch / "imported", "import", "shapes", scratch / "meshes")
    plain = timed(lambda: [trimesh.load(path, process=False).sample(4000) for path in meshes])
    yield Row("`import shapes`, 600 meshes of 5,120 faces", seconds, plain, "trimesh alone")

    run("preview", db, "--to", scratch / "a.png")
    for flag in "--scene=0", "--categories", "--stats":
        yield Row(
            f"`preview {flag}`", run("preview", db, "--to", scratch / "a.png", flag), 5, "limit", 1
        )
