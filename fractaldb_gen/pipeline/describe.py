"""Give a dataset its publisher's credits: authors, URL, date and licence."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import CREDITS, Settings
from fractaldb_gen.store import release
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import CARD, CROISSANT
from fractaldb_gen.store.sources import LocalFolder


def describe(folder: Path, credits: dict[str, Any], progress: Progress = SILENT) -> Settings:
    """Change the given credits, write the release files anew, and return all the settings.

    An empty value removes a credit. No shard changes, nor the digest.
    """
    checked = parsing.parse(Settings, credits)
    changes = {name: getattr(checked, name) for name in credits}
    with locked(folder, "folder", progress):
        db = dataset.load(LocalFolder(folder))
        manifest = db.manifest
        if not manifest.digest:
            raise FractalError(f"The dataset in {folder} is unfinished. Run its command again.")
        earlier = release.expected_files(manifest)
        manifest.settings = replace(manifest.settings, **changes)
        for document in (CARD, CROISSANT):
            manifest.files.pop(document, None)
        release.seal(folder, manifest, db.tables(), earlier, progress)
    if missing := [f"--{name}" for name in CREDITS if not getattr(manifest.settings, name)]:
        progress.note(f"For a complete {CROISSANT}, also give {', '.join(missing)}.")
    return manifest.settings
