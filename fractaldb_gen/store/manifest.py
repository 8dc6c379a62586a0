"""manifest.json: what a dataset is meant to hold, and how much of it is safely on disk.

It may name only a dataset's own files. Beside the digest it records what a recipe's digest cannot
cover: `method` has the version of each part that made a stage (1 if it is not listed), `probes` has
hashes of the points of each table's first three items, and `plugins` has the name, checksum and
classes of each part of a user's.
"""

import hashlib
import json
import re
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from fractaldb_gen import __version__
from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.settings.dataset import SPLITS, STAGES, Settings
from fractaldb_gen.settings.plugins import CLASS_NAME
from fractaldb_gen.store.containers import CONTAINERS
from fractaldb_gen.store.containers.base import Container
from fractaldb_gen.store.files import File
from fractaldb_gen.store.sources import Source
from fractaldb_gen.store.tables import Table

FORMAT_VERSION = 3
"""The newest that this release reads. A dataset is given the earliest that can hold it.

Version 2 added imported scans. Version 3 added items of any length, and attributes.
"""

MANIFEST = "manifest.json"
BACKUP = "manifest.backup.json"
SUMS = "SHA256SUMS"
CARD = "README.md"
CROISSANT = "croissant.json"
RELEASE_FILES = [CARD, CROISSANT, SUMS, BACKUP]

_TABLE = rf"({'|'.join(STAGES)})(/({'|'.join(SPLITS)}))?"
_HDF5_FILE = r"/\d{5}\.h5"
_ZARR_FILE = r"\.zarr/(([a-z_]+/)?zarr\.json|[a-z_]+/c(/\d+)+)"
_TABLE_FILE = re.compile(f"{_TABLE}({_HDF5_FILE}|{_ZARR_FILE})")
_SHA256 = re.compile("[0-9a-f]{64}")

Count = Annotated[int, Meta(ge=0)]


class Shard(Struct):
    """What reading a shard needs to know."""

    offsets: dict[str, Count]  # where each array starts in its file
    content: int  # this shard's term in the digest
    lengths: int | UnsetType = UNSET  # a hash of its items' lengths, if they may have any


class PluginRecord(Struct):
    """Of a user's part. It is only text: nothing is ever imported or run by it."""

    origin: Annotated[str, Meta(max_length=255)]  # the name of its file, or of its package
    is_file: bool
    checksum: str  # of the text that defined it
    names: list[Annotated[str, Meta(pattern=CLASS_NAME)]]  # of its classes, or of its scenery


class StageRecord(Struct):
    """The state of a stage. What may be UNSET is outside the digest, and absent from old files."""

    items: dict[str, Count]  # by table
    imported: str | None = None  # the importer's name, if the content cannot be regenerated
    complete: bool = False
    digest: str | None = None
    shards: dict[str, list[Shard]] = {}  # by table
    method: dict[str, int] | UnsetType = UNSET  # the version of each part of the generator
    probes: dict[str, list[str]] | UnsetType = UNSET  # by table: hashes of a recipe's first items
    kept: list[str] | UnsetType = UNSET  # what an import has beside points, such as "colours"
    plugins: dict[str, PluginRecord] | UnsetType = UNSET  # by the same names as `method`


class Manifest(Struct, kw_only=True):
    """A whole manifest.json."""

    format_version: int = 1
    version: str = __version__
    digest: str | None = None  # None until every stage is complete
    settings: Settings
    class_names: list[str] | None = None  # of imported data
    segment_names: list[str] | UnsetType = UNSET  # if imported scans have a class for each point
    stages: dict[str, StageRecord] = {}
    files: dict[str, File] = {}
    discard: list[str] = []  # files of replaced stages that may still have to be deleted

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

    @property
    def container(self) -> Container:
        return CONTAINERS[self.settings.format or "hdf5"]

    def shard_paths(self, table: Table, shard: int) -> list[str]:
        """The files of one shard."""
        return sorted({self.container.path(table, shard, array) for array in table.columns})

    def fingerprint(self, stage: str) -> str:
        """A name for all that decides a stage's files."""
        names = list(self.stages)
        earlier = names[: names.index(stage)]
        sections = [self.settings.deciding(name) for name in [*earlier, stage]]
        imports = [self.stages[name].digest for name in earlier if self.stages[name].imported]
        facts: list[Any] = [self.format_version, self.seed, self.settings.format, sections, imports]
        for name in [*earlier, stage]:
            facts += [plugin.checksum for plugin in (self.stages[name].plugins or {}).values()]
        return f"{stage}-{digest_of(facts)[:16]}"

    def stage_digest(self, stage: str) -> str:
        """The identity of a stage whose shards are all recorded, however it is cut or framed."""
        settings = self.settings.deciding(stage)
        del settings["shard_size"]
        content = {
            table: sum(shard.content for shard in shards) % 2**64
            for table, shards in self.stages[stage].shards.items()
        }
        facts = [self.seed, settings, self.class_names, content]
        if self.segment_names:
            facts.append(self.segment_names)
        return digest_of(facts)

    def digest_through(self, *stages: str) -> str:
        """The digest that a dataset of just these stages has."""
        return digest_of({stage: self.stages[stage].digest for stage in stages})

    def encode(self) -> bytes:
        """As JSON that ends in a checksum of the rest."""
        tree = msgspec.to_builtins(self) | {"settings": self.settings.stored()}
        return json.dumps(tree | {"checksum": digest_of(tree)}, indent=1).encode() + b"\n"


def digest_of(facts: Any) -> str:
    """The SHA-256 of anything that JSON can hold, whatever the order of its keys."""
    text = json.dumps(msgspec.to_builtins(facts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


class DamagedManifestError(FractalError):
    """The manifest cannot be trusted, and its backup may be tried."""

    def __init__(self, source: Source, problem: str) -> None:
        super().__init__(source, problem)
        self.problem = problem
        self.advice = source.repair_advice

    def __str__(self) -> str:
        return f"{self.problem} {self.advice}"


def check_version(version: Any, path: str) -> None:
    """Refuse a format that a later release wrote."""
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise FractalError(
            f"{path} has format_version {version}, and fractaldb-gen {__version__} reads up to "
            f"{FORMAT_VERSION}. Upgrade fractaldb-gen."
        )


def exists(source: Source) -> bool:
    """Whether there is a dataset, be it whole or not."""
    return source.exists(MANIFEST) or source.exists(BACKUP)


def load(source: Source, name: str = MANIFEST) -> Manifest:
    """Read a manifest, and refuse it unless it is whole and names only files of ours."""
    path = f"{source}/{name}"
    if not exists(source):
        raise UsageError(f"There is no dataset in {source}: it has no {MANIFEST}.")
    try:
        with source.open(name) as file:
            tree = msgspec.json.decode(file.read(), type=dict)
        check_version(tree.get("format_version"), path)
        if tree.pop("checksum", None) != digest_of(tree):
            raise ValueError("it does not match its own checksum")
        manifest = _convert(tree, path)
        _check_names(manifest)
    except FileNotFoundError:
        raise DamagedManifestError(source, f"{path} is missing.") from None
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise DamagedManifestError(source, f"{path} is damaged ({error}).") from None
    return manifest


def _convert(tree: dict[str, Any], path: str) -> Manifest:
    """The tree has passed its checksum, so what does not fit is a later release's."""
    try:
        settings = Settings.from_stored(msgspec.convert(tree.get("settings"), dict))
        return msgspec.convert(tree | {"settings": settings}, Manifest)
    except msgspec.ValidationError as error:
        raise FractalError(
            f"{path} was written by fractaldb-gen {tree.get('version')}, and {__version__} "
            f"cannot read it ({error}). Upgrade fractaldb-gen."
        ) from None


def _check_names(manifest: Manifest) -> None:
    for path in [*manifest.files, *manifest.discard]:
        if path not in RELEASE_FILES and not _TABLE_FILE.fullmatch(path):
            raise ValueError(f"{path!r} is not a file of a dataset")
    if not all(_SHA256.fullmatch(file.sha256) for file in manifest.files.values()):
        raise ValueError("a checksum is no SHA-256")  # downloads are named after them
    if list(manifest.stages) != manifest.settings.stages:
        raise ValueError("its stages do not match its settings")
