"""No NFS or Lustre is at hand, so `flock` is made to fail as it does there."""

import errno
import fcntl
import os

import pytest
from support import contents, small

from fractaldb_gen.core.progress import SILENT
from fractaldb_gen.store.locks import locked


def test_a_lock_file_that_another_nfs_client_removed_is_made_again(tmp_path, monkeypatch):
    real_flock = fcntl.flock

    def stale_once(_descriptor, _mode):
        monkeypatch.setattr(fcntl, "flock", real_flock)
        os.remove(tmp_path / ".work/a.lock")
        raise OSError(errno.ESTALE, "Stale file handle")

    monkeypatch.setattr(fcntl, "flock", stale_once)
    with (
        locked(tmp_path, "a", SILENT),
        open(tmp_path / ".work/a.lock") as rival,
        pytest.raises(BlockingIOError),
    ):
        fcntl.flock(rival, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_build_without_locks_gives_the_same_files(stores, tmp_path, monkeypatch):
    def unsupported(_descriptor, _mode):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    small(tmp_path, shard_size=5)
    assert contents(tmp_path) == contents(stores / "hdf5")
