"""Compare what is asked for with what a folder holds, and refuse what cannot be done."""

import copy
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from fractaldb_gen import dataset, stages
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Dataset
from fractaldb_gen.settings.dataset import CREDITS, NEWEST_EDITION, STAGES, Settings
from fractaldb_gen.stages.stage import Stage
from fractaldb_gen.store import files, new_folder
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store.containers import measure
from fractaldb_gen.store.files import WORK
from fractaldb_gen.store.manifest import RELEASE_FILES, Manifest
from fractaldb_gen.store.sources import LocalFolder

_WHOLE_DATASET = ("seed", "format")  # the settings that every stage depends on


@dataclass(frozen=True)
class Plan:
    """The work that a command has before it."""

    folder: Path
    old: Manifest | None  # as it was found
    manifest: Manifest  # as it should be declared before any work
    stages: list[Stage]  # those asked for, and those that they need
    new_names: list[str]  # of the stages that this plan adds, or replaces
    notes: list[str]

    def unfinished(self) -> list[Stage]:
        """The stages with work left."""
        return [stage for stage in self.stages if not stage.record.complete or self.lost(stage)]

    def lost(self, stage: Stage) -> set[str]:
        """The files of a finished stage that are missing, or have the wrong size."""
        return {
            path
            for path in stage.paths()
            if stage.source.fault(path, self.manifest.files[path], thorough=False)
        }

    def is_done(self) -> bool:
        """Whether the folder already holds all that was asked for."""
        if not self.manifest.digest or self.manifest != self.old:
            return False
        has_release_files = all((self.folder / name).exists() for name in RELEASE_FILES)
        return has_release_files and not self.unfinished()

    def check_fit(self) -> None:
        """Refuse a new stage whose settings suit the earlier ones badly."""
        for stage in self.stages:
            if stage.name in self.new_names:
                stage.check_fit()

    def check_space(self) -> None:
        """Refuse work that cannot fit on the disk."""
        unfinished = self.unfinished()
        if not unfinished:
            return
        tables = [table for stage in unfinished for table in stage.tables.values()]
        needed = sum(measure(self.manifest.container, table).bytes for table in tables)

        names = {path for stage in unfinished for path in stage.paths()}
        reusable = [self.folder / name for name in names.union(self.manifest.discard)]
        reusable += self.folder.glob(f"{WORK}/*/*.tmp")
        advice = "--recipe-only (recipe_only in a config) stores no points, and reads the same."
        new_folder.check_space(self.folder, needed, advice, reclaimed=sum(map(_size, reusable)))

    def check_ownership(self) -> None:
        """Refuse to write over a file that no manifest says is ours, or to follow a link out."""
        new_stages = [stage for stage in self.stages if stage.name in self.new_names]
        new_paths = [path for stage in new_stages for path in stage.paths()]
        one_per_folder = {Path(path).parent: path for path in new_paths + self.manifest.discard}
        for path in one_per_folder.values():
            files.inside(self.folder, path)

        if not self.old:
            new_paths += RELEASE_FILES
        for path in sorted(set(new_paths) - set(self.manifest.discard)):
            if (self.folder / path).exists():
                raise UsageError(
                    f"{self.folder / path} is not part of a dataset, and would be overwritten. "
                    "Move it, or choose another --out."
                )


def make_plan(folder: Path, request: Settings, *, overwrite: bool) -> Plan:
    """The plan for a request, or a UsageError. Nothing is written."""
    if not request.stages:
        raise UsageError(f"The settings name no stage. Add one of {', '.join(STAGES)}.")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. --out takes a folder.")

    source = LocalFolder(folder)
    old = dataset.load(source).manifest if manifests.exists(source) else None
    manifest = copy.deepcopy(old) or Manifest(settings=Settings(seed=0, format="hdf5"))
    last = request.stages[-1]
    names = [*stages.stage_type(last).needs, last]
    if old and names[0] not in old.stages:
        raise UsageError(f"{folder} holds imported scans, which stay as they are. Use a new --out.")
    notes = _drop_replaced(Dataset(source, manifest), request, overwrite)

    given = {key: getattr(request, key) for key in (*_WHOLE_DATASET, *CREDITS)}
    changes = {key: value for key, value in given.items() if value not in (None, ())}
    edition = edition_for(source, request) if request.own_edition else None
    if edition and edition != manifest.settings.own_edition:  # release 0.2 left its own unsaid
        changes["edition"] = edition
    manifest.settings = replace(manifest.settings, **changes)
    new_names = [name for name in names if name not in manifest.stages]
    for name in new_names:
        section = getattr(request, name)
        if section is None:
            section = stages.stage_type(name).default_settings
            as_recipe = ", as a recipe" if getattr(section, "recipe_only", False) else ""
            notes.append(f"No {name} yet: making them with the default settings{as_recipe}.")
        manifest.settings = replace(manifest.settings, **{name: section})
        stages.declare(source, manifest, name)

    if old and manifest != old:  # the release files no longer describe it
        manifest.digest = None
        for path in manifest.discard + RELEASE_FILES:
            manifest.files.pop(path, None)
    planned = stages.stages_of(source, manifest)
    return Plan(folder, old, manifest, [planned[name] for name in names], new_names, notes)


def edition_for(source: LocalFolder, request: Settings) -> int:
    """The edition that is asked for, or else the folder's, or else the newest."""
    folders = manifests.load(source).settings.own_edition if manifests.exists(source) else None
    return request.edition or folders or NEWEST_EDITION


def _drop_replaced(db: Dataset, request: Settings, overwrite: bool) -> list[str]:
    """Take from the manifest the first stage whose settings differ, and those built on it."""
    names = list(db.stages)
    for position, name in enumerate(names):
        differences = _differences(db.stages[name], request)
        if not differences:
            continue
        dropped = names[position:]
        if name not in request.stages:
            raise UsageError(
                f"{db.source} has {differences}, which holds for the whole dataset. Choose another "
                "--out, or start again with `categories` or `build` and --overwrite."
            )
        if not overwrite:
            raise UsageError(
                f"{db.source} has {differences}. Choose another --out, or pass --overwrite to "
                f"replace its {', '.join(dropped)}."
            )
        _drop(db, dropped)
        return [f"Replacing the {', '.join(dropped)} in {db.source}."]
    return []


def _drop(db: Dataset, names: list[str]) -> None:
    manifest = db.manifest
    manifest.discard += [path for name in names for path in db.stages[name].paths()]
    for name in names:
        del manifest.stages[name]
    manifest.settings = replace(manifest.settings, **dict.fromkeys(names))
    if not manifest.stages:
        manifest.class_names = None


def _differences(stage: Stage, request: Settings) -> str:
    """How a stage in the folder differs from the request, in words. Empty if it does not."""
    found = stage.manifest.settings
    held, wanted = getattr(found, stage.name), getattr(request, stage.name)
    if wanted and stage.record.imported:
        return f"imported {stage.name}"

    pairs = {}
    for key in () if stage.needs else _WHOLE_DATASET:
        if getattr(request, key) is not None:
            pairs[key] = getattr(found, key), getattr(request, key)
    if found.edition_of(stage.name) and request.edition:
        pairs["edition"] = found.edition_of(stage.name), request.edition
    for key in (held.stored() | wanted.stored()) if wanted else ():
        is_left_to_folder = key == "shard_size" and wanted.shard_size is None
        if not is_left_to_folder:
            pairs[f"{stage.name}.{key}"] = held.value_of(key), wanted.value_of(key)
    differences = " and ".join(
        f"{key} = {has}, not {asked}" for key, (has, asked) in pairs.items() if has != asked
    )
    return differences or (_edited_plugin(stage) if wanted else "")


def _edited_plugin(stage: Stage) -> str:
    """The same of a stage whose settings are those asked for."""
    if recorded := stage.record.plugins:
        now = {part: plugin.checksum for part, plugin in stage.chosen_plugins().items()}
        for part, plugin in recorded.items():
            if now.get(part) != plugin.checksum:
                return f"{stage.name} from before an edit of the plugin {part!r:.80}"
    return ""


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0
