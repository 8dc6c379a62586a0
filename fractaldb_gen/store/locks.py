"""Keep commands that share a folder out of each other's way."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.progress import Progress
from fractaldb_gen.store import files
from fractaldb_gen.store.files import WORK

_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
_REMOVED = (errno.ENOENT, errno.ESTALE)  # NFS gives the second if another client removed it


@contextlib.contextmanager
def locked(folder: Path, name: str, progress: Progress, *, shared: bool = False) -> Iterator[None]:
    """Hold the lock `name` on a folder, waiting for it if need be.

    The system frees it when its holder dies. The lock leaves no trace: its file is removed, and
    so are the folders that were made for it, unless something else was put in them.
    """
    path = files.inside(folder, f"{WORK}/{name}.lock")
    missing_folders = [place for place in path.parents[1:] if not place.exists()]
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    descriptor = None
    while descriptor is None:
        descriptor = _lock_file(path, mode, progress)
    try:
        yield
    finally:
        _remove_unless_shared(descriptor, path)
        os.close(descriptor)
        for place in [path.parent, *missing_folders]:
            with contextlib.suppress(OSError):  # it is not empty
                place.rmdir()


def _lock_file(path: Path, mode: int, progress: Progress) -> int | None:
    """A descriptor that holds the lock, or None if the last holder removed the file meanwhile."""
    with contextlib.ExitStack() as on_failure:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            on_failure.callback(os.close, descriptor)
            _wait_for_lock(descriptor, mode, path.parents[1], progress)
            if not os.path.samestat(os.fstat(descriptor), path.stat()):
                return None
        except OSError as error:
            if error.errno in _REMOVED:
                return None
            raise
        on_failure.pop_all()
        return descriptor


def _wait_for_lock(descriptor: int, mode: int, folder: Path, progress: Progress) -> None:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        progress.note(f"Waiting for another command that is working in {folder}.")
        fcntl.flock(descriptor, mode)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        progress.note(f"{folder} is on a file system without locks: run one command at a time.")


def _remove_unless_shared(descriptor: int, path: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            return
    with contextlib.suppress(OSError):
        path.unlink()
