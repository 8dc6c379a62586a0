import os
import stat

import pytest
from support import contents, refused, run

from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.store.new_folder import new_folder


def test_an_empty_folder_is_filled_and_keeps_its_identity_and_mode(stores, tmp_path):
    target = tmp_path / "mount"
    (target / "lost+found").mkdir(parents=True)
    target.chmod(0o2750)
    before = target.stat()
    parent_changed = tmp_path.stat().st_mtime_ns

    run("export", "ply", stores / "hdf5", "--to", target)
    assert os.path.samestat(target.stat(), before)
    assert stat.S_IMODE(target.stat().st_mode) == 0o2750
    assert tmp_path.stat().st_mtime_ns == parent_changed, "the parent may be read-only"

    run("export", "ply", stores / "hdf5", "--to", tmp_path / "new")
    assert contents(target) == contents(tmp_path / "new")
    assert sorted(os.listdir(target)) == ["lost+found", "train", "val"]


@pytest.mark.parametrize("target", ["empty", "a/b/new"])
def test_a_failure_leaves_all_as_it_was(tmp_path, target):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ZeroDivisionError), new_folder(tmp_path / target, SILENT) as draft:
        (draft / "file").write_text(str(1 / 0))
    assert list(tmp_path.rglob("*")) == [tmp_path / "empty"]


def test_a_file_that_is_put_there_meanwhile_is_kept(tmp_path):
    with pytest.raises(ValueError, match="not empty"), new_folder(tmp_path, SILENT) as draft:
        (draft / "file").write_text("ours")
        (tmp_path / "file").write_text("mine")
    assert (tmp_path / "file").read_text() == "mine"


def test_content_that_a_kill_left_half_moved_is_completed(stores, tmp_path):
    (tmp_path / ".partial/whole").mkdir(parents=True)
    (tmp_path / ".partial/whole/second").touch()
    (tmp_path / "first").touch()
    assert "not empty" in refused("export", "ply", stores / "hdf5", "--to", tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]


def test_each_of_our_files_is_synced_and_no_whole_disk(tmp_path, monkeypatch):
    synced = set()
    monkeypatch.delattr(os, "sync")
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    with new_folder(tmp_path / "new", SILENT) as draft:
        for number in range(100):
            (draft / str(number % 3)).mkdir(exist_ok=True)
            (draft / f"{number % 3}/{number}").touch()
    assert synced == {path.stat().st_ino for path in [tmp_path, *tmp_path.rglob("*")]}
