"""The files that a model's answers go to. None is replaced, and all appear or none does."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats.scans import ScanSource


@contextlib.contextmanager
def drafts_for(folder: Path, scans: Sequence[ScanSource], ending: str) -> Iterator[Path]:
    """A folder to write `<stem><ending>` in for each scan. Its files move when the block ends."""
    scan_of: dict[Path, ScanSource] = {}
    for scan in scans:
        target = folder / f"{scan.stem}{ending}"
        check_free(target)
        if scan_of.setdefault(target, scan) != scan:
            raise UsageError(f"{scan_of[target]} and {scan} would both be written to {target}.")

    # Drafts lie on the same disk, so that they need no memory and move at once.
    nearest_folder = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    with tempfile.TemporaryDirectory(prefix=".predict-", dir=nearest_folder) as temporary:
        yield Path(temporary)
        drafts = sorted(Path(temporary).iterdir())
        for draft in drafts:
            check_free(folder / draft.name)
        folder.mkdir(parents=True, exist_ok=True)
        for draft in drafts:
            draft.rename(folder / draft.name)


def check_free(target: Path) -> None:
    if os.path.lexists(target):
        raise UsageError(f"{target} exists, and may hold your labels. Choose another --to.")
