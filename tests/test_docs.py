"""Run the manual. Each page's `sh` and `python` blocks run in order, in a folder of their own."""

import inspect
import re
import shlex

import numpy as np
import pytest
import trimesh
from cad import MUG
from PIL import Image
from support import ROOT, make_scan, python, run, write_scannet

import fractaldb_gen
from fractaldb_gen import loaders
from fractaldb_gen.training.evaluate import evaluate
from fractaldb_gen.training.train import train

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

# A later option wins over the page's own, and makes the command small.
FEW = ["--n", 8, "--val", 2]
SHRINK = {
    "categories": ["--n", 8],
    "scenes": FEW,
    "build": ["--set", "categories.n=20", "scenes.n=8", "scenes.val=2"],
    "train": ["--batch-size", 2, "--steps", 1, "--no-compile"],
    "export": ["--limit", 2],
}


def users_files(folder, stores):
    for name in ("chair/train/1.off", "chair/test/2.off", "bed/train/3.off"):
        (folder / "ModelNet40" / name).parent.mkdir(parents=True)
        trimesh.creation.box().export(folder / "ModelNet40" / name)
    run("export", "authors", stores / "hdf5", "--to", folder / "authors-output", "--limit", 2)
    run("export", "votenet", stores / "hdf5", "--to", folder / "votenet/sunrgbd")
    write_scannet(folder / "votenet/scannet")

    (folder / "my-parts").mkdir()
    MUG.export(folder / "my-parts/mug.stl")
    camera = "image_width: 64\nimage_height: 48\ncamera_matrix: [60, 0, 32, 0, 60, 24, 0, 0, 1]\n"
    (folder / "camera.yaml").write_text(camera)
    table = 600 / (0.94 + 0.34 * (np.arange(48) - 24) / 60)  # in mm, from 70 degrees down
    Image.fromarray(np.tile(table[:, None], 64).astype(np.uint16)).save(folder / "frame.png")

    (folder / "my-scans").mkdir()
    box = np.array([1, 2, 0.4, 2, 1, 0.8, 0.3])
    in_millimetres = " ".join(map(str, [*box[:6] * 1000, box[6]]))
    for name in ("kitchen", "hall", "office", "study", "bedroom"):
        points = make_scan(name, [box], [0]).points * 1000
        trimesh.PointCloud(points).export(folder / f"my-scans/{name}.ply")
        (folder / f"my-scans/{name}.txt").write_text(f"{in_millimetres} table\n")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_and_commands_work(page, stores, tmp_path, monkeypatch):
    text = page.read_text()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    users_files(tmp_path, stores)
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in filter(None, (shlex.split(line, comments=True) for line in block.splitlines())):
            assert line[0] == "fractaldb-gen", "other commands belong in a `bash` block"
            smaller = SHRINK.get(line[2] if line[1] == "votenet" else line[1], [])
            if line[1:3] == ["votenet", "train"]:
                smaller = [*smaller, "--centres", 32, "--proposals", 4]
            if line[1:3] == ["export", "onnx"]:
                smaller = []
            if line[1] in ("categories", "instances", "scenes", "build"):
                run(*line[1:], "--dry-run", "--overwrite")  # at its true size
            if "--task" in line:
                smaller = [*smaller, "--num-points", 64]
            if "sr-unet" in line and "--unet" not in line:  # a full one's run takes 0.9 GB
                smaller = [*smaller, "--unet", "narrow"]
            run(*line[1:], *smaller)
    for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
        (tmp_path / "config.yaml").write_text(block)
        run("build", "--config", "config.yaml", "--out", "from-config", "--dry-run")
    if blocks := re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        python("\n".join(blocks))


def test_the_reference_has_every_public_name_with_its_true_arguments():
    text = (ROOT / "docs/python.md").read_text()
    public = {
        name: getattr(module, name)
        for module in (fractaldb_gen, loaders)
        for name in module.__all__
    }
    public |= {"train.train": train, "evaluate.evaluate": evaluate}
    for name, thing in public.items():
        [(_, listed), *_] = re.findall(rf"`({name})(?:\((.*?)\))?`", text)
        if listed:
            arguments = set(inspect.signature(thing).parameters) - {"progress", "augmentation"}
            assert set(re.findall(r"(?<![=\"\w])\w+", listed)) == arguments, name
