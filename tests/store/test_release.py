import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import mlcroissant
import pytest
import yaml
from support import contents, python, refused, run, small, stamps

import fractaldb_gen
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import Settings


@pytest.mark.parametrize("name", ["hdf5", "zarr", "recipe"])
def test_release_files_are_valid(stores, name):
    folder = stores / name
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=folder, text=True)
    everything = set(contents(folder))
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == everything - {
        "SHA256SUMS"
    }
    metadata = mlcroissant.Dataset(folder / "croissant.json").metadata
    assert {file.content_url for file in metadata.file_objects} == {
        p for p in everything if "/" in p
    }
    assert not metadata.license
    card = (folder / "README.md").read_text()
    assert "Yamada" in card
    assert "none stated" in card
    for path in (folder / name for name in everything if "/" not in name):
        words = set(re.findall(r"[\w./-]+", path.read_text()))
        assert socket.gethostname() not in words
        assert str(stores) not in path.read_text()


def test_a_licence_stays_text_and_changes_neither_shards_nor_digest(copy):
    licence = 'CC-BY `x` "é"\n# <script>'
    before, shards = small(copy).digest, stamps(copy / "scenes")
    assert small(copy, license=licence).digest == before
    assert stamps(copy / "scenes") == shards
    assert mlcroissant.Dataset(copy / "croissant.json").metadata.license == [licence]
    assert '`` CC-BY `x` "é" # <script> ``' in (copy / "README.md").read_text()
    run("verify", copy)


@pytest.mark.parametrize("name", ["hdf5", "zarr", "recipe"])
def test_what_the_card_says_is_true(stores, name):
    db = fractaldb_gen.open(stores / name)
    card = (stores / name / "README.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", card, re.DOTALL))
    assert f"Digest: `{db.digest}`" in card
    assert "| `scenes/train` | 12 |" in card
    assert parsing.parse(Settings, yaml.safe_load(blocks["yaml"])) == db.settings

    report = "print(points.tobytes().hex(), arrays['boxes'][0].tobytes().hex())"
    points, boxes = python(blocks["python"] + report, cwd=stores / name).split()
    assert points == db.scenes()[0].points.tobytes().hex()
    assert boxes.startswith(db.scenes()[0].boxes.tobytes().hex())


def test_the_cards_commands_work(stores, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stores / "recipe", tmp_path / "published"))
    lines = re.findall(
        r"^fractaldb-gen ((?:verify|build) [^#\n]*)", Path("README.md").read_text(), re.M
    )
    verified, rebuilt = (run(*line.split()) for line in lines)
    assert "OK" in verified.stdout
    assert "digest matches" in rebuilt.stderr


def test_hugging_face_loads_the_scenes_by_the_cards_front_matter(stores, tmp_path):
    code = f"""
import datasets
scenes = datasets.load_dataset({str(stores / "hdf5")!r})
categories = datasets.load_dataset({str(stores / "hdf5")!r}, "categories")
print(len(scenes["train"]), len(scenes["validation"]), len(categories["train"]))
print(*scenes["validation"][4]["points"][7])"""
    found = python(code, {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}).split()
    point = fractaldb_gen.open(stores / "hdf5").scenes("val")[4].points[7]
    assert list(map(float, found)) == [12, 5, 6, *point.tolist()]


CREDITS = ["--author", "Lab `A`", "--author", "Équipe B", "--url", "https://example.org/db"]
CREDITS += ["--published", "2026-05-04", "--license", "MIT"]


def test_credits_complete_the_metadata_pass_verify_and_survive_a_rebuild(copy, tmp_path):
    digest, shards = fractaldb_gen.open(copy).digest, stamps(copy / "scenes")
    assert "also give --license, --published" in run("describe", copy, *CREDITS[:6]).stderr
    assert run("describe", copy, *CREDITS[6:]).stderr == ""
    assert digest in run("verify", copy).stdout
    assert stamps(copy / "scenes") == shards

    required = {"@context", "@type", "conformsTo", "description", "license", "name", "url"}
    required |= {"creator", "datePublished", "distribution"}
    assert required <= set(json.loads((copy / "croissant.json").read_text()))
    metadata = mlcroissant.Dataset(copy / "croissant.json").metadata
    assert [person.name for person in metadata.creators] == ["Lab `A`", "Équipe B"]
    assert metadata.date_published.isoformat().startswith("2026-05-04")
    assert "- Authors: `` Lab `A` ``, ` Équipe B `" in (copy / "README.md").read_text()

    run("build", "--config", copy / "manifest.json", "--out", tmp_path / "rebuilt")
    assert contents(tmp_path / "rebuilt") == contents(copy)
    run("scenes", "--n", 1, "--val", 0, "--overwrite", "--out", copy)
    assert "https://example.org/db" in (copy / "README.md").read_text()


def test_credits_can_be_removed_and_bad_ones_are_refused(turned, tmp_path):
    imported = shutil.copytree(turned, tmp_path / "db")
    run("describe", imported, *CREDITS)
    assert "YYYY-MM-DD" in refused("describe", imported, "--published", "04/05/2026")
    run("describe", imported, "--author=", "--url=", "--published=", "--license=")
    assert contents(imported) == contents(turned)


EDITS = {
    "longer": lambda data: data + b" ",
    "as long": lambda data: data.replace(b"e", b"E", 1),
    "cut": lambda data: data[:-20],
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize(
    "line",
    ["verify --repair", "describe --license MIT", "scenes --n 1 --val 0 --overwrite --out"],
)
def test_no_edit_of_a_release_file_is_lost(stores, tmp_path, line, edit):
    folder = shutil.copytree(stores / "recipe", tmp_path / "db")
    edited = set()
    for name in ("README.md", "croissant.json", "SHA256SUMS", "manifest.backup.json"):
        edited.add(data := edit((folder / name).read_bytes()))
        (folder / name).write_bytes(data)
    assert run(*line.split(), folder).stderr.count("Your edited one") == 4
    assert {path.read_bytes() for path in folder.glob("*.edited-*")} == edited
    run("verify", folder)


def test_a_card_that_was_written_while_the_build_was_unfinished_is_kept(tmp_path):
    small(tmp_path, part="1/2")
    (tmp_path / "README.md").write_text("mine")
    small(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("README.edited-*.md")] == ["mine"]


@pytest.mark.parametrize("option", ["--author", "--license", "--url"])
def test_a_credit_that_is_no_utf_8_is_refused(stores, tmp_path, option):
    folder = shutil.copytree(stores / "recipe", tmp_path / "db")
    latin = os.fsdecode("Équipe".encode("latin-1"))
    assert "UTF-8" in refused("describe", folder, option, latin)
    assert contents(folder) == contents(stores / "recipe")
    setting = f"{option.removeprefix('--')}={latin}"
    assert "UTF-8" in refused(
        "build", "--preset", "demo", "--set", setting, "--out", tmp_path / "b"
    )
    assert not (tmp_path / "b").exists()
