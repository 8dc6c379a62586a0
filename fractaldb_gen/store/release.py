"""What a finished dataset carries besides its arrays: a card, Croissant metadata and checksums."""

import json
import re
from pathlib import Path
from typing import Any

from fractaldb_gen.store import files
from fractaldb_gen.store.files import File
from fractaldb_gen.store.manifest import BACKUP, CARD, CROISSANT, MANIFEST, SUMS, Manifest

SUMMARY = (
    "3D scenes of objects with exact box labels, for pre-training point cloud detectors, "
    "made by the method of PC-FractalDB (Yamada et al., CVPR 2022)."
)
CITATION = """@inproceedings{yamada2022pcfractaldb,
  title = {Point Cloud Pre-training with Natural 3D Structures},
  author = {Yamada, Ryosuke and Kataoka, Hirokatsu and Chiba, Naoya and Domae, Yukiyasu and
            Ogata, Tetsuya},
  booktitle = {CVPR},
  year = {2022}
}"""


def keep_edited_card(folder: Path, manifest: Manifest) -> str | None:
    """Move aside a card that is not ours, nor ours with bytes changed or cut off. Says where."""
    if not (folder / CARD).is_file():
        return None
    found, ours = (folder / CARD).read_bytes(), _card(manifest).encode()
    if (
        len(found) == len(ours)
        or ours.startswith(found)
        or File.of(found) == manifest.files.get(CARD)
    ):
        return None
    name = f"README.edited-{File.of(found).sha256[:8]}.md"
    (folder / CARD).rename(folder / name)
    return name


def seal(folder: Path, manifest: Manifest) -> None:
    """Write the release files of a dataset that has its digest."""
    documents = {CARD: _card(manifest).encode(), CROISSANT: _croissant(manifest).encode()}
    listed = manifest.files | {name: File.of(data) for name, data in documents.items()}
    manifest.files = dict(sorted(listed.items()))
    derived = copies(manifest)
    last = {MANIFEST: derived.pop(MANIFEST)}
    files.write(folder, documents | derived)
    files.write(folder, last)


def copies(manifest: Manifest) -> dict[str, bytes]:
    """The files that a manifest cannot list, because they hold it or its checksum."""
    contents = dict.fromkeys([MANIFEST, BACKUP], manifest.encode())
    listed = manifest.files | {name: File.of(data) for name, data in contents.items()}
    sums = "".join(f"{file.sha256}  {path}\n" for path, file in sorted(listed.items()))
    return contents | {SUMS: sums.encode()}


def _card(manifest: Manifest) -> str:
    import yaml

    settings = manifest.settings.stored()
    licence = settings.pop("license")
    config = yaml.safe_dump({k: v for k, v in settings.items() if v is not None}, sort_keys=False)
    counts = "\n".join(
        f"| `{table.name}` | {table.items:,} | {len(table.shards):,} |"
        for table in manifest.tables()
    )
    arrays = "\n".join(
        f"| {stage} | `{name}` | {column.shape} | `{column.dtype}` | {column.meaning} |"
        for stage in manifest.stages
        for name, column in manifest.tables(stage)[0].columns.items()
    )
    last = manifest.tables(list(manifest.stages)[-1])[0]
    if manifest.settings.format == "zarr":
        bare = f'import zarr\narrays = zarr.open_group("{last.name}.zarr", mode="r")'
    else:
        bare = f'import h5py\narrays = h5py.File("{last.name}/00000.h5")  # shards join by name'
    item = f'{last.stage}("train")' if last.split else last.stage
    rebuild = "fractaldb-gen build --config manifest.json --out ../rebuilt  # compares digests\n"
    if imported := [name for name, stage in manifest.stages.items() if stage.imported]:
        rebuild = f"# Its {' and '.join(imported)} were imported, and cannot be regenerated.\n"
    return f"""# PC-FractalDB

{SUMMARY}
fractaldb-gen {manifest.version} wrote this card, and rewrites it when the dataset changes.

- Digest: `{manifest.digest}`
- Licence: {_literal(licence) if licence else "none stated by the publisher"}

## Settings

```yaml
{config}```

## Contents

| Table | Items | Shards |
|---|---|---|
{counts}

Each array has the item on axis 0. Boxes are a centre, full edge lengths and a yaw counter-clockwise
from +x, in metres and radians, with z up. A `recipe_only` table stores no points: fractaldb-gen
makes them as it reads.

| Table | Array | Shape of an item | Type | Meaning |
|---|---|---|---|---|
{arrays}

## Read

```python
import fractaldb_gen
points = fractaldb_gen.open(".").{item}[0].points

{bare}
```

## Check and rebuild

```sh
sha256sum -c SHA256SUMS
fractaldb-gen verify .
{rebuild}```

## Cite

```bibtex
{CITATION}
```
"""


def _literal(text: str) -> str:
    """Text as a Markdown code span that nothing in it can end."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def _croissant(manifest: Manifest) -> str:
    terms = ["citeAs", "column", "containedIn", "equivalentProperty", "extract", "field"]
    terms += ["fileObject", "fileProperty", "fileSet", "format", "includes", "isLiveDataset"]
    terms += ["jsonPath", "key", "md5", "parentField", "path", "recordSet", "references", "regex"]
    terms += ["repeated", "replace", "samplingRate", "separator", "source", "subField", "transform"]
    context: dict[str, Any] = {
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
        **{term: f"cr:{term}" for term in terms},
    }
    data = manifest.container.media_type
    distribution = [
        {
            "@type": "cr:FileObject",
            "@id": path,
            "name": path,
            "contentUrl": path,
            "contentSize": f"{manifest.files[path].size} B",
            "encodingFormat": "application/json" if path.endswith(".json") else data,
            "sha256": manifest.files[path].sha256,
        }
        for stage in manifest.stages
        for path in manifest.paths(stage)
    ]
    document = {
        "@context": context,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": "PC-FractalDB",
        "description": f"{SUMMARY} README.md gives the settings and the arrays.",
        "identifier": manifest.digest,
        "version": manifest.version,
        "citeAs": CITATION,
        **({"license": manifest.settings.license} if manifest.settings.license else {}),
        "distribution": distribution,
    }
    return json.dumps(document, indent=1) + "\n"
