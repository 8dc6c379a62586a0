"""The folder of an export or import, whose content appears only once it is whole."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress, size_text
from fractaldb_gen.store import files
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import MANIFEST

_PARTIAL = ".partial"
_WHOLE = "whole"
_NOT_CONTENT = {_PARTIAL, "lost+found"}  # every fresh ext4 mount has the second


def check_space(place: Path, needed: int, advice: str, reclaimed: int = 0) -> None:
    """Refuse to write `needed` bytes at `place` unless they fit, once `reclaimed` are freed."""
    nearest = next(path for path in [place, *place.parents] if path.exists())
    free = shutil.disk_usage(nearest).free + reclaimed
    if needed > free:
        raise UsageError(
            f"This needs {size_text(needed)}, and {nearest} has {size_text(free)} free. {advice}"
        )


def check_available(target: Path) -> None:
    """Refuse at once a target that `new_folder` would, before any long work is done for it."""
    was_being_filled = (target / _PARTIAL / _WHOLE).exists()
    if not was_being_filled:
        _check_vacant(target)


@contextlib.contextmanager
def new_folder(target: Path, progress: Progress) -> Iterator[Path]:
    """A hidden draft to write in, whose content is `target`'s if the block ends well.

    A missing target appears at once, by a rename. An empty one is filled from within, since it
    may be a mount point, or have a mode and a group that its owner chose.
    """
    target = target.resolve()
    check_available(target)
    fill_in_place = target.is_dir()
    beside = target.with_name(f".{target.name}{_PARTIAL}")
    holder = target / _PARTIAL if fill_in_place else beside
    draft = holder / "draft"
    whole = holder / _WHOLE

    with contextlib.ExitStack() as stack:
        stack.callback(_remove_if_empty, holder)
        stack.enter_context(locked(holder, "draft", progress))
        if whole.exists():  # a command was killed in its last step
            _move_content(whole, target)
        _check_vacant(target)
        shutil.rmtree(draft, ignore_errors=True)  # a command was killed before that
        try:
            draft.mkdir()
            yield draft
            files.sync_tree(draft)
            _check_vacant(target)
            if fill_in_place:
                _move_content(draft.rename(whole), target)
            else:
                draft.rename(target)
                files.sync(target.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _check_vacant(target: Path) -> None:
    if not target.exists():
        return
    if not target.is_dir() or set(os.listdir(target)) - _NOT_CONTENT:
        raise UsageError(f"{target} exists and is not empty. Remove it, or choose another path.")


def _move_content(source: Path, target: Path) -> None:
    """A manifest goes last, because it says that the rest is there."""
    for entry in sorted(source.iterdir(), key=lambda entry: entry.name == MANIFEST):
        if not os.path.lexists(target / entry.name):
            entry.rename(target / entry.name)
    files.sync(target)
    shutil.rmtree(source)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
