"""manifest.json: what a dataset is meant to hold, and how much of it is safely on disk."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from fractaldb_gen import __version__
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.settings.dataset import SPLITS, STAGES, Settings
from fractaldb_gen.store import tables
from fractaldb_gen.store.containers import CONTAINERS, Container
from fractaldb_gen.store.files import File
from fractaldb_gen.store.tables import MAX_SHARDS, Table

FORMAT_VERSION = 1
MANIFEST, BACKUP, SUMS = "manifest.json", "manifest.backup.json", "SHA256SUMS"
CARD, CROISSANT = "README.md", "croissant.json"
RELEASE_FILES = [CARD, CROISSANT, SUMS, BACKUP]
CURE = "Run `fractaldb-gen verify --repair`."

_OUR_PATHS = re.compile(
    r"(categories|(instances|scenes)/(train|val))"
    r"(/\d{5}\.h5|\.zarr/([a-z_]+/)?zarr\.json|\.zarr/[a-z_]+/c(/\d+)+)"
)
Count = Annotated[int, Meta(ge=0)]


class Shard(Struct):
    offsets: dict[str, Count]  # where each array starts in its file
    content: int  # this shard's term in the digest


class Stage(Struct):
    items: dict[str, Count]  # by table
    imported: str | None = None  # "authors" or "shapes", if the content cannot be regenerated
    complete: bool = False
    digest: str | None = None
    shards: dict[str, list[Shard]] = {}  # by table

    @classmethod
    def planned(cls, name: str, counts: list[int], imported: str | None = None) -> "Stage":
        """An unfinished stage, with a count for each of its tables."""
        return cls(dict(zip(table_names(name), counts, strict=True)), imported)


class Manifest(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    version: str = __version__
    digest: str | None = None  # None until every stage is complete
    settings: Settings
    class_names: list[str] | None = None  # of imported categories
    stages: dict[str, Stage] = {}
    files: dict[str, File] = {}
    discard: list[str] = []  # files of replaced stages that may still have to be deleted

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

    @property
    def container(self) -> Container:
        return CONTAINERS[self.settings.format or "hdf5"]

    def table(self, name: str) -> Table:
        return tables.define(name, self.stages[name.partition("/")[0]].items[name], self.settings)

    def tables(self, *stages: str) -> list[Table]:
        """The tables of some stages, or of all."""
        return [self.table(name) for s in stages or self.stages for name in self.stages[s].items]

    def shard_paths(self, table: Table, shard: int) -> list[str]:
        return sorted({self.container.path(table, shard, array) for array in table.columns})

    def paths(self, stage: str) -> list[str]:
        """Every file that a stage has, or will have."""
        paths = []
        for table in self.tables(stage):
            paths += self.container.metadata_paths(table)
            paths += [path for shard in table.shards for path in self.shard_paths(table, shard)]
        return paths

    def fingerprint(self, stage: str) -> str:
        """A name for all that decides a stage's files."""
        upto = STAGES[: STAGES.index(stage) + 1]
        imports = [self.stages[s].digest for s in upto[:-1] if self.stages[s].imported]
        sections = [getattr(self.settings, s).stored() for s in upto]
        facts = [self.format_version, self.seed, self.settings.format, sections, imports]
        return f"{stage}-{digest_of(facts)[:16]}"

    def digest_through(self, *stages: str) -> str:
        return digest_of({stage: self.stages[stage].digest for stage in stages})

    def encode(self) -> bytes:
        """As JSON that ends in a checksum of the rest."""
        tree = msgspec.to_builtins(self) | {"settings": self.settings.stored()}
        return json.dumps(tree | {"checksum": digest_of(tree)}, indent=1).encode() + b"\n"


def digest_of(facts: Any) -> str:
    return hashlib.sha256(
        json.dumps(msgspec.to_builtins(facts), sort_keys=True).encode()
    ).hexdigest()


def table_names(stage: str) -> list[str]:
    return [stage] if stage == "categories" else [f"{stage}/{split}" for split in SPLITS]


class NewerFormatError(FractalError):
    """Not damage: the backup must not be used in its place."""


def check_version(version: Any, path: Path) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format_version {version}, and fractaldb-gen {__version__} reads up to "
            f"{FORMAT_VERSION}. Upgrade fractaldb-gen."
        )


def exists(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / BACKUP).exists()


def load(folder: Path, name: str = MANIFEST) -> Manifest:
    """Read a manifest, and refuse it unless it is whole and names only files of ours."""
    path = folder / name
    if not exists(folder):
        raise UsageError(f"There is no dataset in {folder}: it has no {MANIFEST}.")
    try:
        tree = msgspec.json.decode(path.read_bytes(), type=dict)
        check_version(tree.get("format_version"), path)
        if tree.pop("checksum", None) != digest_of(tree):
            raise ValueError("it does not match its own checksum")
        manifest = _convert(tree, path)
        _check(manifest)
    except (FileNotFoundError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        reason = "missing" if isinstance(error, FileNotFoundError) else f"damaged ({error})"
        raise FractalError(f"{path} is {reason}. {CURE}") from None
    return manifest


def _convert(tree: dict[str, Any], path: Path) -> Manifest:
    """The tree has passed its checksum, so what does not fit is a later release's."""
    try:
        return msgspec.convert(tree, Manifest)
    except msgspec.ValidationError as error:
        raise NewerFormatError(
            f"{path} was written by fractaldb-gen {tree.get('version')}, and {__version__} "
            f"cannot read it ({error}). Upgrade fractaldb-gen."
        ) from None


def _check(manifest: Manifest) -> None:
    for path in [*manifest.files, *manifest.discard]:
        if path not in RELEASE_FILES and not _OUR_PATHS.fullmatch(path):
            raise ValueError(f"{path!r} is not a file of a dataset")
    stages = list(STAGES[: len(manifest.stages)])
    if not list(manifest.stages) == manifest.settings.stages == stages:
        raise ValueError("its stages do not match its settings")
    for name, stage in manifest.stages.items():
        if list(stage.items) != table_names(name):
            raise ValueError(f"its {name} have the wrong tables")
        for table in manifest.tables(name):
            shards = stage.shards.get(table.name, [])
            whole = [list(shard.offsets) for shard in shards] == [list(table.columns)] * len(shards)
            listed = whole and len(shards) == len(table.shards)
            if len(table.shards) > MAX_SHARDS or (stage.complete and not listed):
                raise ValueError(f"its list of the shards of {table.name} is wrong")
        if stage.complete and not all(path in manifest.files for path in manifest.paths(name)):
            raise ValueError(f"it lacks files of its {name}")
