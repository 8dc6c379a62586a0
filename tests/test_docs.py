"""Run the manual. Each page's `sh` and `python` blocks run in order, in a folder of their own."""

import inspect
import re
import shlex
import shutil

import numpy as np
import pytest
import trimesh
from cad import MUG
from PIL import Image
from support import ROOT, make_scan, run, simulated, write_scannet

import fractaldb_gen
from fractaldb_gen import loaders
from fractaldb_gen.training.evaluate import evaluate
from fractaldb_gen.training.train import train

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MOST_WORDS = 18_000

# A later option wins over the page's own, and makes the command small.
FEW_SCENES = ["scenes.n=8", "scenes.val=2"]
ONE_STEP = ["--batch-size", 2, "--steps", 1, "--no-compile"]
SHRINK = {
    "categories": ["--n", 12],
    "instances": ["--per-category", 8, "--val", 2],
    "scenes": ["--n", 8, "--val", 2],
    "build": ["--set", "categories.n=20", "instances.per_category=8", *FEW_SCENES],
    "train": ONE_STEP,
    "votenet train": [*ONE_STEP, "--centres", 32, "--proposals", 4, "--unet", "narrow"],
}
GENERATING = ("categories", "instances", "scenes", "build")


@pytest.fixture(scope="module")
def users_files(tmp_path_factory, stores):
    """All that the pages ask their reader to bring."""
    folder = tmp_path_factory.mktemp("users-files")
    for name in ("chair/train/1.off", "chair/test/2.off", "bed/train/3.off"):
        (folder / "ModelNet40" / name).parent.mkdir(parents=True)
        trimesh.creation.box().export(folder / "ModelNet40" / name)
    run("export", "authors", stores / "hdf5", "--to", folder / "authors-output", "--limit", 2)
    run("export", "votenet", stores / "hdf5", "--to", folder / "votenet/sunrgbd")
    write_scannet(folder / "votenet/scannet")

    room = simulated("depth", tmp_path_factory.mktemp("room")).scenes()[0]
    trimesh.PointCloud(room.points).export(folder / "my-room.ply")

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
    return folder


@pytest.fixture
def among_users_files(users_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "home"))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_small(*words):
    command = " ".join(words[:2]) if words[0] == "votenet" else words[0]
    if command in GENERATING:
        run(*words, "--dry-run", "--overwrite")  # at its true size
    few_points = ["--num-points", 64] if "--task" in words else []
    run(*words, *SHRINK.get(command, []), *few_points)


@pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_manual_is_short_and_the_readme_leads_to_all_of_it():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= MOST_WORDS
    readme, *others = MANUAL
    assert [page for page in others if f"(docs/{page.name})" not in readme.read_text()] == []


@pytest.mark.usefixtures("among_users_files")
@pytest.mark.parametrize(
    "page", [page for page in MANUAL if blocks(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_a_pages_commands_work(page, tmp_path):
    for line in "".join(blocks(page, "sh")).splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "fractaldb-gen", "other commands belong in a `bash` block"
            run_small(*words[1:])
    for block in blocks(page, "yaml"):
        (tmp_path / "config.yaml").write_text(block)
        run("build", "--config", tmp_path / "config.yaml", "--out", "from-config", "--dry-run")
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.usefixtures("among_users_files")
def test_the_tables_of_the_papers_experiments_work(stores):
    last_cells = re.findall(r"\| `([^`]*)` \|$", (ROOT / "docs/paper.md").read_text(), re.MULTILINE)
    options = [cell.split() for cell in last_cells if cell.startswith("--")]
    settings = [cell for cell in last_cells if "=" in cell]
    assert (len(options), len(settings)) == (6, 5)
    for number, words in enumerate(options):
        run_small("votenet", "train", stores / "hdf5", "--out", f"runs/{number}", *words)
    for setting in settings:
        run("build", "--preset", "paper", "--set", setting, "--dry-run")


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
