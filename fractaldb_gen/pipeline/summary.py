"""What a dataset holds, or would hold, in figures."""

from msgspec import Struct

from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.store import release
from fractaldb_gen.store.containers import measure
from fractaldb_gen.store.manifest import RELEASE_FILES, Manifest
from fractaldb_gen.store.sources import Source

# What the manifest and the release files take, since they list every file and shard.
_LISTING_BYTES = 6000
_LISTING_BYTES_PER_STAGE = 1700
_LISTING_BYTES_PER_FILE = 680
_LISTING_BYTES_PER_SHARD = 330


class TableSummary(Struct):
    """One table's figures."""

    items: int
    shards: int
    files: int
    bytes: int
    points: str  # "stored" or "recipe"
    complete: bool
    imported: str | None


class Summary(Struct):
    """A dataset's figures. Those of unfinished tables are forecasts."""

    folder: str
    format_version: int
    version: str
    digest: str | None
    settings: Settings
    class_names: list[str] | None
    tables: dict[str, TableSummary]
    files: int
    bytes: int


def summarise(source: Source, manifest: Manifest, fullness: float = 1.0) -> Summary:
    """The figures of a manifest's dataset. No other file is read.

    A forecast takes items of any length to use the share `fullness` of their room.
    """
    tables = {}
    for stage, record in manifest.stages.items():
        is_recipe = getattr(getattr(manifest.settings, stage), "recipe_only", False)
        points = "recipe" if is_recipe else "stored"
        for name, items in record.items.items():
            if record.complete:
                figures = _as_recorded(manifest, stage, name)
            else:
                figures = _forecast(source, manifest, name, fullness)
            tables[name] = TableSummary(items, *figures, points, record.complete, record.imported)

    files = sum(table.files for table in tables.values())
    size = sum(table.bytes for table in tables.values())
    if manifest.digest:
        size += sum(file.size for file in release.expected_files(manifest).values())
    else:
        size += _LISTING_BYTES + _LISTING_BYTES_PER_STAGE * len(manifest.stages)
        size += _LISTING_BYTES_PER_FILE * files
        size += _LISTING_BYTES_PER_SHARD * sum(table.shards for table in tables.values())
    return Summary(
        folder=str(source),
        format_version=manifest.format_version,
        version=manifest.version,
        digest=manifest.digest,
        settings=manifest.settings,
        class_names=manifest.class_names,
        tables=tables,
        files=files + len(RELEASE_FILES) + 1,  # and the manifest
        bytes=size,
    )


def _as_recorded(manifest: Manifest, stage: str, table: str) -> tuple[int, int, int]:
    """A finished table's shards, files and bytes."""
    folders = (f"{table}/", f"{table}.zarr/")
    sizes = [file.size for path, file in manifest.files.items() if path.startswith(folders)]
    return len(manifest.stages[stage].shards.get(table, [])), len(sizes), sum(sizes)


def _forecast(
    source: Source, manifest: Manifest, name: str, fullness: float
) -> tuple[int, int, int]:
    """An unfinished table's shards, files and bytes."""
    from fractaldb_gen.dataset import Dataset  # it loads Numba, which `info` can mostly do without

    table = next(table for table in Dataset(source, manifest).tables() if table.name == name)
    return len(table.shards), *measure(manifest.container, table, fullness)
