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

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextlib.contextmanager
def locked(folder: Path, name: str, progress: Progress, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock, waiting for it if need be. The system frees it when its holder dies."""
    path = files.inside(folder, f"{WORK}/{name}.lock")
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            try:
                descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
                stack.callback(os.close, descriptor)
                _acquire(descriptor, mode, folder, progress)
                if not os.path.samestat(os.fstat(descriptor), path.stat()):
                    continue
            except FileNotFoundError:  # the last holder tidied up while we waited
                continue
            stack.callback(_tidy, descriptor, path)
            yield
            return


def _acquire(descriptor: int, mode: int, folder: Path, progress: Progress) -> None:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        progress.note(f"Waiting for another command that is working in {folder}.")
        fcntl.flock(descriptor, mode)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        progress.note(f"{folder} is on a file system without locks: run one command at a time.")


def _tidy(descriptor: int, path: Path) -> None:
    with contextlib.suppress(OSError):  # others hold the lock too, or work is left to resume
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()
        path.parent.rmdir()
