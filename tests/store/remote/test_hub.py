"""hf://, against a Hub on this machine."""

import shutil

import numpy as np
from support import contents, refused, run

import fractaldb_gen


def test_a_copy_is_one_commit(copy, hub, tmp_path):
    url = f"{hub.place}@main/some/where"
    run("copy", copy, url)
    assert hub.commits == [sorted(f"some/where/{name}" for name in contents(copy))]
    run("copy", url, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(copy)
    far, near = fractaldb_gen.open(url).scenes()[7], fractaldb_gen.open(copy).scenes()[7]
    np.testing.assert_array_equal(far.points, near.points)


def test_a_second_copy_commits_only_what_differs_and_fetches_no_shard(stores, hub, tmp_path):
    ours = shutil.copytree(stores / "hdf5", tmp_path / "ours")
    run("copy", ours, hub.place)
    run("copy", ours, hub.place)
    assert len(hub.commits) == 1
    assert not [sent for sent in hub.sent if sent.size and sent.path.endswith(".h5")]

    shard = hub.folder / "scenes/val/00000.h5"
    shard.write_bytes(shard.read_bytes()[::-1])
    run("describe", ours, "--license", "CC0-1.0")
    run("copy", ours, hub.place)
    [_, second] = hub.commits
    assert [name for name in second if name.endswith(".h5")] == ["scenes/val/00000.h5"]
    assert contents(hub.folder) == contents(ours)


def test_a_damaged_origin_makes_no_commit(web, hub):
    shard = web.root / "hdf5/scenes/val/00000.h5"
    shard.write_bytes(shard.read_bytes()[::-1])
    assert "is damaged" in refused("copy", f"{web.url}/hdf5", hub.place, status=1)
    assert not hub.commits


def test_what_is_missing_is_named(stores, hub, monkeypatch):
    assert "no dataset repository lab/none" in refused(
        "copy", stores / "hdf5", "hf://datasets/lab/none"
    )
    assert "no revision v2" in refused("info", f"{hub.place}@v2")
    assert "has no manifest.json" in refused("info", hub.place)
    assert "names no repository" in refused("info", "hf://datasets/lab")
    monkeypatch.setenv("HF_TOKEN", "another")
    assert "HF_TOKEN" in refused("info", f"{hub.place}/private")
