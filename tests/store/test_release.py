import re
import socket
import subprocess

import mlcroissant
import pytest
from support import contents, python, run, small, stamps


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
    assert "Yamada" in card and "none stated" in card
    python(re.search("```python\n(.*?)```", card, re.DOTALL)[1], cwd=folder)
    for path in (folder / name for name in everything if "/" not in name):
        words = set(re.findall(r"[\w./-]+", path.read_text()))
        assert socket.gethostname() not in words and str(stores) not in path.read_text()


def test_a_licence_stays_text_and_changes_neither_shards_nor_digest(copy):
    licence = 'CC-BY `x` "é"\n# <script>'
    before, shards = small(copy).digest, stamps(copy / "scenes")
    assert small(copy, license=licence).digest == before
    assert stamps(copy / "scenes") == shards
    assert mlcroissant.Dataset(copy / "croissant.json").metadata.license == [licence]
    assert '`` CC-BY `x` "é" # <script> ``' in (copy / "README.md").read_text()
    run("verify", copy)


@pytest.mark.parametrize("line", ["verify --repair", "scenes --n 1 --val 0 --overwrite --out"])
def test_an_edited_card_is_never_lost(copy, line):
    edited = (copy / "README.md").read_text() + "Our lab's notes."
    (copy / "README.md").write_text(edited)
    assert "Your edited one" in run(*line.split(), copy).stderr
    assert [path.read_text() for path in copy.glob("README.edited-*.md")] == [edited]
    run("verify", copy)
