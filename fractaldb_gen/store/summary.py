"""What a dataset holds, or would hold, in figures."""

from pathlib import Path

from msgspec import Struct

from fractaldb_gen.settings.dataset import Settings
from fractaldb_gen.store import release
from fractaldb_gen.store.manifest import RELEASE_FILES, Manifest
from fractaldb_gen.store.tables import Table


class TableSummary(Struct):
    items: int
    shards: int
    files: int
    bytes: int
    points: str  # "stored" or "recipe"
    complete: bool
    imported: str | None


class Summary(Struct):
    """Sizes of unfinished tables are forecasts."""

    folder: str
    format_version: int
    version: str
    digest: str | None
    settings: Settings
    class_names: list[str] | None
    tables: dict[str, TableSummary]
    files: int
    bytes: int


def measure(manifest: Manifest, table: Table) -> tuple[int, int]:
    """The files and bytes that a table takes."""
    count = len(manifest.container.metadata_paths(table))
    size = 900 * count
    if table.items:
        last = table.shards[-1]
        for shard, copies in (0, last), (last, 1):
            frames = manifest.container.frames(table, shard) if copies else []
            count += copies * len(frames)
            size += copies * sum(frame.size for frame in frames)
    return count, size


def summarise(folder: Path, manifest: Manifest) -> Summary:
    tables = {}
    for table in manifest.tables():
        stage = manifest.stages[table.stage]
        if stage.complete:
            ours = (f"{table.name}/", f"{table.name}.zarr/")
            sizes = [file.size for path, file in manifest.files.items() if path.startswith(ours)]
            count, size = len(sizes), sum(sizes)
        else:
            count, size = measure(manifest, table)
        points = "stored" if "points" in table.columns else "recipe"
        tables[table.name] = TableSummary(
            table.items, len(table.shards), count, size, points, stage.complete, stage.imported
        )
    count, size = sum(t.files for t in tables.values()), sum(t.bytes for t in tables.values())
    if manifest.digest:
        size += sum(file.size for file in release.expected_files(manifest).values())
    else:  # the manifest and the release files, which list every file and shard
        size += 5600 + 1250 * len(manifest.stages) + 680 * count
        size += 330 * sum(table.shards for table in tables.values())
    return Summary(
        str(folder),
        manifest.format_version,
        manifest.version,
        manifest.digest,
        manifest.settings,
        manifest.class_names,
        tables,
        count + len(RELEASE_FILES) + 1,
        size,
    )
