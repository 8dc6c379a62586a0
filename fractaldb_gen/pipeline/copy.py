"""`copy`: publish a finished dataset, or fetch one."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fractaldb_gen import dataset
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.pipeline.summary import Summary, summarise
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store import release
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import BACKUP, CARD, CROISSANT, MANIFEST, SUMS
from fractaldb_gen.store.sources import DiskSource, Source, Target, source_at

_THREADS = 8


def copy(origin: PathLike, to: PathLike, progress: Progress = SILENT) -> Summary:
    """Copy between folders and URLs, or finish a copy that was begun. Each file is checked.

    SHA256SUMS goes first, as it says whose files the others are: two datasets' shards can have the
    same names and sizes. The manifest goes last, so no reader opens half a dataset.
    """
    db = dataset.open(origin)
    if not db.digest:
        raise FractalError(f"The dataset in {db.source} is unfinished. Run its command again.")
    target = source_at(to)
    target.check_writable()
    if target.exists(MANIFEST) and manifests.load(target).digest != db.digest:
        raise _another_dataset(target)
    listed = release.all_files(db.manifest)
    lacking = _lacking(target, listed)

    last = [name for name in (SUMS, BACKUP, MANIFEST) if name in lacking]
    first = [last.pop(0)] if not target.exists(SUMS) else []
    others = [name for name in lacking if name not in first + last]
    indices = [name for name in others if name.endswith("zarr.json")]  # or gaps would read as zeros
    steps = [first, [name for name in others if name not in indices], indices]
    steps += [[name] for name in last]

    with (
        db.source.passing_downloads(listed) as source,
        progress.bar("copy", len(lacking)) as advance,
        ThreadPoolExecutor(_THREADS) as threads,
    ):
        for names in steps:
            for _ in threads.map(lambda name: _send(source, target, name, listed[name]), names):
                advance(1, "")
    return summarise(target, db.manifest)


def _lacking(target: Target, listed: dict[str, File]) -> list[str]:
    """The files to send, unless one would replace something that is not this dataset's."""
    theirs = _sums_at(target)

    def is_lacking(name: str) -> bool:
        is_data = name not in (CARD, CROISSANT, SUMS, BACKUP, MANIFEST)
        if theirs and is_data and theirs.get(name) != listed[name].sha256:
            raise _another_dataset(target)
        if not target.exists(name):
            return True
        if not theirs:
            raise UsageError(f"{target}/{name} exists. Remove it, or choose another place.")
        if not target.fault(name, listed[name], thorough=not is_data):
            return False
        if name in (CARD, CROISSANT):  # new credits may replace ours, but not somebody's edit
            with target.open(name) as file:
                if File.read(file).sha256 != theirs.get(name):
                    raise UsageError(f"{target}/{name} was edited. Move it away first.")
        return True

    with ThreadPoolExecutor(_THREADS) as threads:
        answers = list(threads.map(is_lacking, listed))
    return [name for name, lacks in zip(listed, answers, strict=True) if lacks]


def _another_dataset(target: Source) -> UsageError:
    return UsageError(f"{target} holds another dataset. Choose another place.")


def _sums_at(target: Source) -> dict[str, str]:
    """By name, the SHA-256 of each file that the place has, or is being given."""
    if not target.exists(SUMS):
        return {}
    with target.open(SUMS) as file:
        lines = file.read().decode(errors="replace").splitlines()
    return {name: sha256 for sha256, _, name in (line.partition("  ") for line in lines)}


def _send(source: DiskSource, target: Target, name: str, expected: File) -> None:
    if fault := source.fault(name, expected):
        raise FractalError(f"{source}/{name} is damaged: {fault}. {source.repair_advice}")
    target.put(name, Path(source.file(name)))
    source.forget([name])
