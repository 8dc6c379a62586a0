"""What a finished dataset carries besides its arrays: a card, Croissant metadata and checksums.

People edit these files. A version that is not byte for byte ours is therefore never deleted or
written over: it is moved aside first.
"""

from pathlib import Path

from fractaldb_gen.core.progress import Progress
from fractaldb_gen.store import files
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import (
    BACKUP,
    CARD,
    CROISSANT,
    MANIFEST,
    RELEASE_FILES,
    SUMS,
    Manifest,
)
from fractaldb_gen.store.release.card import card
from fractaldb_gen.store.release.croissant import croissant
from fractaldb_gen.store.sources import MISSING, LocalFolder, Source
from fractaldb_gen.store.tables import Table

DOCUMENTS = {CARD: card, CROISSANT: croissant}


def expected_files(manifest: Manifest) -> dict[str, File]:
    """The manifest and the release files, as we wrote them. An unfinished dataset has none."""
    if not manifest.digest:
        return {}
    documents = {name: manifest.files[name] for name in DOCUMENTS if name in manifest.files}
    return documents | {name: File.of(data) for name, data in _checksummed(manifest).items()}


def all_files(manifest: Manifest) -> dict[str, File]:
    """The data's files, with the `expected_files`."""
    return manifest.files | expected_files(manifest)


def is_edited(source: Source, document: str, ours: File) -> bool:
    """Whether one of the `DOCUMENTS` is there, and is not as we wrote it."""
    return source.fault(document, ours) not in (None, MISSING)


def seal(
    folder: Path,
    manifest: Manifest,
    tables: list[Table],
    earlier: dict[str, File],
    progress: Progress,
) -> None:
    """Write the release files of a dataset that has its digest, and last its manifest.

    `earlier` is the `expected_files` of the dataset as it was found. A document that the manifest
    still lists, and that is whole, stays as it is.
    """
    source = LocalFolder(folder)
    contents = {}
    for name, write in DOCUMENTS.items():
        if name not in manifest.files or source.fault(name, manifest.files[name]):
            contents[name] = write(manifest, tables).encode()
            manifest.files[name] = File.of(contents[name])
    manifest.files = dict(sorted(manifest.files.items()))
    contents |= _checksummed(manifest)
    last = {MANIFEST: contents.pop(MANIFEST)}
    for name, data in contents.items():
        keep_edit(folder / name, [File.of(data), earlier.get(name)], progress)
    files.write(folder, contents)
    files.write(folder, last)


def withdraw(folder: Path, earlier: dict[str, File], progress: Progress) -> None:
    """Remove the release files of a dataset that is about to change."""
    for name in RELEASE_FILES:
        keep_edit(folder / name, [earlier.get(name)], progress)
    files.remove(folder, RELEASE_FILES)


def keep_edit(path: Path, ours: list[File | None], progress: Progress) -> None:
    """Move a file aside, as NAME.edited-HASH.ENDING, unless it is one of our versions."""
    if not path.is_file():
        return
    found = File.at(path)
    if found not in ours:
        kept = path.rename(path.with_stem(f"{path.stem}.edited-{found.sha256[:8]}"))
        progress.note(f"{path.name} is written anew. Your edited one is now {kept.name}.")


def _checksummed(manifest: Manifest) -> dict[str, bytes]:
    """The files that a manifest cannot list, because they hold it or its checksum."""
    encoded = manifest.encode()
    listed = manifest.files | dict.fromkeys([MANIFEST, BACKUP], File.of(encoded))
    sums = "".join(f"{file.sha256}  {path}\n" for path, file in sorted(listed.items()))
    return {MANIFEST: encoded, BACKUP: encoded, SUMS: sums.encode()}
