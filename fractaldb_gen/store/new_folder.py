"""A folder that appears whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress, size_text
from fractaldb_gen.store import files
from fractaldb_gen.store.locks import locked


def check_space(place: Path, needed: int, cure: str, reclaimed: int = 0) -> None:
    nearest = next(path for path in [place, *place.parents] if path.exists())
    free = shutil.disk_usage(nearest).free + reclaimed
    if needed > free:
        raise UsageError(
            f"This needs {size_text(needed)}, and {nearest} has {size_text(free)} free. {cure}"
        )


def check_vacant(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists and is not empty. Remove it, or choose another path.")


@contextlib.contextmanager
def new_folder(target: Path, progress: Progress) -> Iterator[Path]:
    """A hidden folder beside `target`, which takes its name if the block ends well."""
    target = target.resolve()
    check_vacant(target)
    holder = target.with_name(f".{target.name}.partial")
    draft = holder / "draft"
    try:
        with locked(holder, "draft", progress):
            check_vacant(target)
            shutil.rmtree(draft, ignore_errors=True)  # of a command that was killed
            try:
                draft.mkdir()
                yield draft
                os.sync()  # one call for many small files
                draft.rename(target)
                files.sync(target.parent)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    finally:
        with contextlib.suppress(OSError):
            holder.rmdir()
