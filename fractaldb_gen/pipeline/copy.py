"""`copy`: publish a finished dataset, or fetch one.

Each file is checked before it is sent. No file of another dataset's or of the user's is replaced,
nor a card that was edited at the destination. One that was edited at the origin is copied as it is.
To `hf://` there is one commit, and files from a URL wait in the cache until then.
"""

from collections.abc import Iterator
from pathlib import Path

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.pipeline.summary import Summary, summarise
from fractaldb_gen.settings.dataset import CREDITS, Settings
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store import release
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import (
    BACKUP,
    MANIFEST,
    RELEASE_FILES,
    SUMS,
    DamagedManifestError,
    Manifest,
)
from fractaldb_gen.store.sources import MISSING, DiskSource, Source, source_at
from fractaldb_gen.store.threads import for_each_file


def copy(
    origin: PathLike,
    to: PathLike,
    progress: Progress = SILENT,
    *,
    replace_credits: bool = False,
) -> Summary:
    """Copy between folders and URLs, or finish or mend a copy. Each file is checked."""
    db = dataset.open(origin)
    if not db.digest:
        raise FractalError(f"The dataset in {db.source} is unfinished. Run its command again.")
    target = source_at(to)
    target.check_writable()
    twin = _manifest_at(target)
    if twin and twin.digest != db.digest:
        raise _another_dataset(target)
    if twin and not replace_credits:
        _refuse_to_lose_credits(target, twin.settings, db.settings)

    listed = release.all_files(db.manifest)
    with db.source.passing_downloads(listed) as source:
        listed |= _edited_documents(source, listed, progress)
        lacking = _lacking(target, twin, listed, progress)

        def checked(name: str) -> Path:
            if fault := source.fault(name, listed[name]):
                raise FractalError(f"{source}/{name} is damaged: {fault}. {source.repair_advice}")
            return Path(source.file(name))

        def send(name: str) -> None:
            target.put({name: checked(name)})
            source.forget([name])

        if not target.has_commits:
            with progress.bar("copy", len(lacking)) as advance:
                for names in _in_safe_order(lacking, is_begun=target.exists(SUMS)):
                    for _ in for_each_file(send, names):
                        advance(1, "")
        elif lacking:
            target.put(dict(zip(lacking, for_each_file(checked, lacking), strict=True)))
    return summarise(target, db.manifest)


def _in_safe_order(names: list[str], is_begun: bool) -> Iterator[list[str]]:
    """Groups of files, each of which must have arrived before the next is sent.

    SHA256SUMS goes first, as it says whose files the others are: two datasets' shards can have the
    same names and sizes. The manifest goes last, so no reader opens half a dataset.
    """
    first = [] if is_begun else [SUMS]
    last = [name for name in (SUMS, BACKUP, MANIFEST) if name in names and name not in first]
    others = [name for name in names if name not in first + last]
    indices = [name for name in others if name.endswith("zarr.json")]  # or gaps would read as zeros
    yield first
    yield [name for name in others if name not in indices]
    yield indices
    yield from ([name] for name in last)


def _edited_documents(
    source: DiskSource,
    listed: dict[str, File],
    progress: Progress,
) -> dict[str, File]:
    """They are their owner's text, and are copied as they are."""
    edited = {}
    for name in release.DOCUMENTS:
        if release.is_edited(source, name, listed[name]):
            progress.note(f"{source}/{name} was edited, and is copied as it is.")
            edited[name] = File.at(Path(source.file(name)))
    return edited


def _manifest_at(target: Source) -> Manifest | None:
    for name in (MANIFEST, BACKUP):
        if target.exists(name):
            try:
                return manifests.load(target, name)
            except DamagedManifestError as damage:
                raise FractalError(f"{damage.problem} Move it away first.") from None
    return None


def _refuse_to_lose_credits(target: Source, theirs: Settings, ours: Settings) -> None:
    """Credits are outside the digest, so a twin can have others. Adding to them loses nothing."""
    lost = [f"author {author}" for author in theirs.author if author not in ours.author]
    for name in CREDITS:
        value = getattr(theirs, name)
        if name != "author" and value and value != getattr(ours, name):
            lost.append(f"{name} {value}")
    if lost:
        raise UsageError(
            f"{target} holds the same data, with credits that this copy would erase: "
            f"{'; '.join(lost)}. Give them to yours with `describe`, or add --replace-credits."
        )


def _lacking(
    target: Source,
    twin: Manifest | None,
    listed: dict[str, File],
    progress: Progress,
) -> list[str]:
    """The files to send, unless one would replace something that is not this dataset's."""
    if twin:
        theirs = {name: file.sha256 for name, file in release.all_files(twin).items()}
    else:
        theirs = _sums_at(target)
    data = [name for name in listed if name not in (*RELEASE_FILES, MANIFEST)]
    if theirs and any(theirs.get(name) != listed[name].sha256 for name in data):
        raise _another_dataset(target)

    def is_lacking(name: str) -> bool:
        fault = target.fault(name, listed[name], thorough=bool(theirs))
        if fault == MISSING:
            return True
        if not theirs:
            raise UsageError(f"{target}/{name} exists. Remove it, or choose another place.")
        if not fault:
            return False
        if name in data:
            progress.note(f"{target}/{name} is damaged, and is sent again.")
        elif name != MANIFEST and name in theirs:  # new credits may replace ours, but no edit
            with target.open(name) as file:
                if File.read(file).sha256 != theirs[name]:
                    raise UsageError(f"{target}/{name} was edited. Move it away first.")
        return True

    lacking = []
    with progress.bar("compare", len(listed)) as advance:
        for name, lacks in zip(listed, for_each_file(is_lacking, listed), strict=True):
            if lacks:
                lacking.append(name)
            advance(1, "")
    return lacking


def _another_dataset(target: Source) -> UsageError:
    return UsageError(f"{target} holds another dataset. Choose another place.")


def _sums_at(target: Source) -> dict[str, str]:
    """By name, the SHA-256 of each file that the place is being given."""
    if not target.exists(SUMS):
        return {}
    with target.open(SUMS) as file:
        lines = file.read().decode(errors="replace").splitlines()
    return {name: sha256 for sha256, _, name in (line.partition("  ") for line in lines)}
