"""README.md: a dataset's card, for people and for the Hugging Face Hub."""

import re
from typing import Any, NamedTuple

from fractaldb_gen.core.columns import Column
from fractaldb_gen.settings.dataset import CREDITS
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.tables import Table

_BIBTEX = """@inproceedings{yamada2022pcfractaldb,
  title = {Point Cloud Pre-training with Natural 3D Structures},
  author = {Yamada, Ryosuke and Kataoka, Hirokatsu and Chiba, Naoya and Domae, Yukiyasu and
            Ogata, Tetsuya},
  booktitle = {CVPR},
  year = {2022}
}"""


class About(NamedTuple):
    """What a dataset is."""

    name: str
    summary: str
    bibtex: str | None


_GENERATED = About(
    "PC-FractalDB",
    "3D scenes of objects with exact box labels, for pre-training point cloud detectors, "
    "made by the method of PC-FractalDB (Yamada et al., CVPR 2022).",
    _BIBTEX,
)
_SCANNED = About("Scans", "Point clouds and their labels, imported by fractaldb-gen.", None)

_HUB_SPLITS = {"": "train", "train": "train", "val": "validation"}


def about(manifest: Manifest) -> About:
    """Only a dataset with categories owes anything to the paper."""
    return _SCANNED if manifest.settings.holds_scans else _GENERATED


def card(manifest: Manifest, tables: list[Table]) -> str:
    """The text of a finished dataset's card."""
    shown = manifest.settings.shown()
    settings = {key: value for key, value in shown.items() if key not in CREDITS}
    return f"""---
{_yaml(_front_matter(manifest, tables))}
---

# {about(manifest).name}

{about(manifest).summary}
fractaldb-gen writes this card. `fractaldb-gen describe` sets its authors, URL, date and licence.

- Digest: `{manifest.digest}`
{_credits(manifest)}

## Settings

```yaml
{_yaml(settings)}
```

## Contents

| Table | Items | Shards |
|---|---|---|
{_table_rows(tables)}

Each array has the item on axis 0. Boxes are a centre, full edge lengths and a yaw counter-clockwise
from +x, in metres and radians, with z up. A `recipe_only` table stores no points: fractaldb-gen
makes them as it reads.

| Table | Array | Shape of an item | Type | Meaning |
|---|---|---|---|---|
{_array_rows(tables)}
{_note_on_lengths(manifest, tables)}
## Read

```python
{_reading_example(manifest, tables)}
```

## Check and rebuild

```sh
sha256sum -c SHA256SUMS
fractaldb-gen verify .
{_rebuild_line(manifest)}
```
{_citation(manifest)}"""


def _front_matter(manifest: Manifest, tables: list[Table]) -> dict[str, Any]:
    """Without `configs`, `datasets.load_dataset` guesses which files are the data."""
    matter: dict[str, Any] = {"pretty_name": about(manifest).name, "tags": ["3d", "point-cloud"]}
    if manifest.settings.format == "zarr":
        return matter | {"viewer": False}  # the Hub reads no Zarr

    configs: list[dict[str, Any]] = []
    for stage in reversed(manifest.stages):
        data_files = [
            {"split": _HUB_SPLITS[table.split], "path": f"{table.name}/*.h5"}
            for table in tables
            if table.stage == stage and table.items
        ]
        configs.append({"config_name": stage, "data_files": data_files})
    configs[0]["default"] = True
    return matter | {"configs": configs}


def _credits(manifest: Manifest) -> str:
    settings = manifest.settings
    licence = _literal(settings.license) if settings.license else "none stated by the publisher"
    lines = [f"- Licence: {licence}"]
    if settings.author:
        lines.append(f"- Authors: {', '.join(map(_literal, settings.author))}")
    if settings.url:
        lines.append(f"- URL: {_literal(settings.url)}")
    if settings.published:
        lines.append(f"- Published: {settings.published}")
    return "\n".join(lines)


def _table_rows(tables: list[Table]) -> str:
    return "\n".join(
        f"| `{table.name}` | {table.items:,} | {len(table.shards):,} |" for table in tables
    )


def _array_rows(tables: list[Table]) -> str:
    columns_by_stage = {table.stage: table.columns for table in tables}
    return "\n".join(
        f"| {stage} | `{name}` | {_shape_text(column)} | `{column.dtype}` | {column.meaning} |"
        for stage, columns in columns_by_stage.items()
        for name, column in columns.items()
    )


def _shape_text(column: Column) -> str:
    if not column.counted_by:
        return str(column.shape)
    return str(column.shape).replace(str(column.shape[0]), column.counted_by, 1)


def _note_on_lengths(manifest: Manifest, tables: list[Table]) -> str:
    """How to read items of any length without this package, if there are any."""
    if not any(table.counted_by for table in tables):
        return ""
    if manifest.settings.format == "zarr":
        return "\nWhere a shape starts with a count, an item's rows past that count are zero.\n"
    return "\nWhere a shape starts with a count, an item is flat: reshape it, as to (-1, 3).\n"


def _reading_example(manifest: Manifest, tables: list[Table]) -> str:
    """The first item of the last stage, with this package and without."""
    table = next(table for table in tables if table.stage == tables[-1].stage)
    items = f'{table.stage}("{table.split}")' if table.split else table.stage
    ours = f'import fractaldb_gen\npoints = fractaldb_gen.open(".").{items}[0].points'
    if manifest.settings.format == "zarr":
        bare = f'import zarr\narrays = zarr.open_group("{table.name}.zarr", mode="r")'
    else:
        bare = f'import h5py\narrays = h5py.File("{table.name}/00000.h5")  # shards join by name'
    return f"{ours}\n\n{bare}"


def _rebuild_line(manifest: Manifest) -> str:
    if imported := [name for name, stage in manifest.stages.items() if stage.imported]:
        return f"# Its {' and '.join(imported)} were imported, and cannot be regenerated."
    line = "fractaldb-gen build --config manifest.json --out ../rebuilt  # compares digests"
    if any(stage.plugins for stage in manifest.stages.values()):
        return f"# Making its points needs the `plugins` that manifest.json lists.\n{line}"
    return line


def _citation(manifest: Manifest) -> str:
    bibtex = about(manifest).bibtex
    return f"\n## Cite\n\n```bibtex\n{bibtex}\n```\n" if bibtex else ""


def _yaml(tree: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(tree, sort_keys=False).rstrip()


def _literal(text: str) -> str:
    """Text as a Markdown code span that nothing in it can end."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {' '.join(text.split())} {fence}"
