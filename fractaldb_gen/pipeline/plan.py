"""Compare what is asked for with what a folder holds, and refuse what cannot be done."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings import dataset as rules
from fractaldb_gen.settings.dataset import CREDITS, STAGES, Categories, Instances, Settings
from fractaldb_gen.store import files
from fractaldb_gen.store import manifest as manifests
from fractaldb_gen.store import new_folder as staging
from fractaldb_gen.store.files import WORK
from fractaldb_gen.store.manifest import RELEASE_FILES, Manifest, Stage
from fractaldb_gen.store.summary import measure
from fractaldb_gen.store.tables import MAX_SHARDS

_DEFAULT_INPUTS = {"categories": Categories(), "instances": Instances(recipe_only=True)}


@dataclass(frozen=True)
class Plan:
    folder: Path
    old: Manifest | None
    manifest: Manifest  # as it should be declared before any work
    stages: list[str]  # those asked for, and their inputs
    notes: list[str]

    def unfinished(self) -> list[str]:
        """The stages with work left. A finished stage's files are checked by size alone."""
        complete = {stage for stage in self.stages if self.manifest.stages[stage].complete}
        return [
            stage
            for stage in self.stages
            if stage not in complete or self.lost(self.manifest.paths(stage))
        ]

    def lost(self, paths: list[str]) -> set[str]:
        listed = self.manifest.files
        return {path for path in paths if listed[path].fault(self.folder / path, thorough=False)}

    def is_done(self) -> bool:
        sealed = self.manifest.digest and all((self.folder / f).exists() for f in RELEASE_FILES)
        return bool(sealed) and self.manifest == self.old and not self.unfinished()

    def check_space(self) -> None:
        stages = self.unfinished()
        needed = sum(measure(self.manifest, table)[1] for table in self.manifest.tables(*stages))
        reused = {path for stage in stages for path in self.manifest.paths(stage)}
        present = [self.folder / path for path in reused | set(self.manifest.discard)]
        present += self.folder.glob(f"{WORK}/*/*.tmp")
        cure = "--recipe-only (recipe_only in a config) stores no points, and reads the same."
        if stages:
            staging.check_space(self.folder, needed, cure, reclaimed=sum(map(_size, present)))

    def check_ownership(self) -> None:
        """Refuse to write over a file that no manifest says is ours, or to follow a link out."""
        known = self.old.stages if self.old else {}
        paths = [path for s in self.stages if s not in known for path in self.manifest.paths(s)]
        one_per_folder = {path.rpartition("/")[0]: path for path in paths + self.manifest.discard}
        for path in one_per_folder.values():
            files.inside(self.folder, path)
        for path in set(paths + ([] if self.old else RELEASE_FILES)) - set(self.manifest.discard):
            if (self.folder / path).exists():
                raise UsageError(
                    f"{self.folder / path} is not part of a dataset, and would be overwritten. "
                    "Move it, or choose another --out."
                )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0


def make_plan(folder: Path, request: Settings, *, overwrite: bool) -> Plan:
    if not request.stages:
        raise UsageError(f"The settings name no stage. Add one of {', '.join(STAGES)}.")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. --out takes a folder.")
    old = manifests.load(folder) if manifests.exists(folder) else None
    manifest = copy.deepcopy(old) or Manifest(settings=Settings(seed=0, format="hdf5"))
    notes = _drop_replaced(folder, manifest, request, overwrite) if old else []

    stages = list(STAGES[: STAGES.index(request.stages[-1]) + 1])
    given = {key: getattr(request, key) for key in ("seed", "format", *CREDITS)}
    changes = {key: value for key, value in given.items() if value not in (None, ())}
    new = [stage for stage in stages if stage not in manifest.stages]
    for stage in new:
        changes[stage] = getattr(request, stage) or _DEFAULT_INPUTS[stage]
        if stage not in request.stages:
            recipe = ", as a recipe" if stage == "instances" else ""
            notes.append(f"No {stage} yet: making them with the default settings{recipe}.")
    manifest.settings = replace(manifest.settings, **changes)
    for stage in new:
        _declare(manifest, stage)
    if old and manifest != old:  # the release files no longer describe it
        manifest.digest = None
        for path in manifest.discard + RELEASE_FILES:
            manifest.files.pop(path, None)
    return Plan(folder, old, manifest, stages, notes)


def _drop_replaced(folder: Path, manifest: Manifest, request: Settings, allow: bool) -> list[str]:
    """Take from the manifest the first stage whose settings differ, and those built on it."""
    have = manifest.settings
    for at, stage in enumerate(list(manifest.stages)):
        differences = _differences(manifest, request, stage)
        if not differences:
            continue
        dropped = list(manifest.stages)[at:]
        if stage not in request.stages:
            raise UsageError(
                f"{folder} has {differences}, which holds for the whole dataset. Choose another "
                "--out, or start again with `categories` or `build` and --overwrite."
            )
        if not allow:
            raise UsageError(
                f"{folder} has {differences}. Choose another --out, or pass --overwrite to "
                f"replace its {', '.join(dropped)}."
            )
        manifest.discard += [path for name in dropped for path in manifest.paths(name)]
        manifest.stages = {s: record for s, record in manifest.stages.items() if s not in dropped}
        manifest.settings = replace(have, **dict.fromkeys(dropped))
        manifest.class_names = manifest.class_names if at else None
        return [f"Replacing the {', '.join(dropped)} in {folder}."]
    return []


def _differences(manifest: Manifest, request: Settings, stage: str) -> str:
    have: dict[str, Any] = msgspec.to_builtins(manifest.settings)
    want: dict[str, Any] = msgspec.to_builtins(request)
    shared = ("seed", "format") if stage == STAGES[0] else ()
    values = {key: (have[key], want[key]) for key in shared if want[key] is not None}
    if want[stage] and manifest.stages[stage].imported:
        return f"imported {stage}"
    for key, value in (want[stage] or {}).items():
        if value is not None or key != "shard_size":
            values[f"{stage}.{key}"] = have[stage][key], value
    return " and ".join(f"{k} = {a}, not {b}" for k, (a, b) in values.items() if a != b)


def _declare(manifest: Manifest, stage: str) -> None:
    """Check a new stage's settings, and add it to the manifest as unfinished."""
    categories, instances, scenes = (getattr(manifest.settings, name) for name in STAGES)
    if stage == "categories":
        rules.check_categories(categories)
        counts = [categories.n]
    elif stage == "instances":
        rules.check_instances(instances, categories)
        used = instances.categories or categories.n
        counts = [used * instances.per_category, used * instances.val]
    else:
        rules.check_scenes(scenes)
        if scenes.val and not manifest.stages["instances"].items["instances/val"]:
            raise UsageError(
                "Validation scenes need validation instances, and there are none. Use --val 0."
            )
        counts = [scenes.n, scenes.val]
    manifest.stages[stage] = Stage.planned(stage, counts)
    for table in manifest.tables(stage):
        if len(table.shards) > MAX_SHARDS:
            raise UsageError(
                f"{table.name} would have {len(table.shards):,} shards, and the limit is "
                f"{MAX_SHARDS:,}. Raise --shard-size, or use --recipe-only."
            )
