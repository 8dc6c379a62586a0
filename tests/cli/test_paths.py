import os
import subprocess

import pytest
from support import COMMAND, refused, run

WRITERS = {
    "build": ("categories --n 1 --out={to}", "x/manifest.json"),
    "export": ("export ply {data} --limit 1 --to={to}", "x/train/000000.ply"),
    "preview": ("preview {data} --to={to}.png", "x.png"),
}


@pytest.fixture
def folders(tmp_path, monkeypatch):
    home, current = tmp_path / "home", tmp_path / "current"
    home.mkdir()
    current.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(current)
    return home, current


@pytest.mark.parametrize("command", WRITERS)
def test_a_tilde_is_the_home_folder(stores, folders, command):
    home, current = folders
    line, result = WRITERS[command]
    run(*line.format(data=stores / "hdf5", to="~/x").split())
    assert (home / result).exists()
    assert not list(current.iterdir())


@pytest.mark.parametrize("url", ["s3://bucket/x", "HTTPS://localhost/x", "file:///x"])
@pytest.mark.parametrize(
    "line",
    [
        *(line for line, _ in WRITERS.values()),
        "import shapes {data} --out={to}",
        "votenet train {data} --out={to}",
        "describe {to}",
    ],
)
def test_a_url_is_refused_and_makes_no_folder(stores, folders, line, url):
    _, current = folders
    assert "is a URL" in refused(*line.format(data=stores / "hdf5", to=url).split())
    assert not list(current.iterdir())


def test_an_unset_shell_variable_does_not_mean_the_current_folder(folders):
    _, current = folders
    assert "is empty" in refused("categories", "--n", 1, "--out", "")
    assert not list(current.iterdir())


def test_a_path_that_is_no_utf_8_is_printed_and_written_as_its_bytes(stores, tmp_path):
    out = tmp_path / os.fsdecode(b"caf\xe9")
    line = [COMMAND, "export", "votenet", stores / "hdf5", "--to", out, "--limit", "1"]
    assert b"caf\xe9" in subprocess.run(line, capture_output=True, check=True).stdout
    assert b"caf\xe9" in (out / "README.md").read_bytes()
