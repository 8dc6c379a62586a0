"""`build()`: from settings to a finished dataset, picking up wherever the folder stands."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Cluster, Workers
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.pipeline.plan import Plan, make_plan
from fractaldb_gen.settings import config as configs
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.config import Published
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, Settings
from fractaldb_gen.settings.parsing import Tree
from fractaldb_gen.store import release
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import Manifest, check_version
from fractaldb_gen.store.summary import Summary, summarise


def build(
    preset: str | None = None,
    *,
    config: PathLike | Mapping[str, Any] | None = None,
    set: Iterable[str] | Mapping[str, Any] = (),
    out: PathLike = DEFAULT_FOLDER,
    seed: int | str | None = None,
    format: str | None = None,
    license: str | None = None,
    shard_size: int | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    part: str | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> Summary:
    """Do what the `build` command does. Each argument is the option of the same name.

    `config` is a YAML file, a manifest.json or a mapping, and `set` is {"scenes.n": 500} or
    ["scenes.n=500"].
    """
    tree, original = _read(preset, config)
    shared = {"seed": seed, "format": format, "license": license}
    tree = parsing.override(tree, set)
    tree = parsing.override(tree, {key: v for key, v in shared.items() if v is not None})
    request = parsing.parse(Settings, tree)
    if shard_size is not None:
        stages = request.stages
        if len(stages) > 1 and request.instances and request.instances.recipe_only:
            stages.remove("instances")  # 8 bytes each: a size for scenes would give countless files
        sizes = {f"{stage}.shard_size": shard_size for stage in stages}
        request = parsing.parse(Settings, parsing.override(tree, sizes))
    share = _parse_part(part, overwrite) if part else None

    folder = local_path(out).absolute()
    plan = make_plan(folder, request, overwrite=overwrite)
    manifest = plan.manifest
    if dry_run:
        _forecast(plan, progress)
    elif plan.is_done():
        progress.note(f"Nothing to do: {folder} already holds this.")
    else:
        plan.check_space()
        with (
            contextlib.closing(Cluster(scheduler) if scheduler else Workers(workers)) as crew,
            locked(folder, "folder", progress, shared=bool(share)),
        ):
            if share:
                manifest = _build_share(folder, request, share, crew, progress)
            else:
                manifest = _build_all(
                    make_plan(folder, request, overwrite=overwrite), crew, progress
                )
    if original and not (dry_run or share):
        _compare(original, request, manifest, progress)
    return summarise(folder, manifest)


def _read(preset: str | None, config: Any) -> tuple[Tree, Published | None]:
    if (preset is None) == (config is None):
        raise UsageError("Give either a preset or a config, such as --preset paper.")
    if preset is not None:
        return configs.read_preset(preset), None
    if isinstance(config, Mapping):
        return dict(config), None
    tree, manifest = configs.read_config(local_path(config))
    if manifest:
        check_version(manifest.format_version, config)
        if any(stage.get("imported") for stage in manifest.stages.values()):
            raise UsageError(f"{config} describes imported data, which settings cannot rebuild.")
    return tree, manifest


def _parse_part(part: str, overwrite: bool) -> slice:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", part)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--part must be I/N with I from 1 to N, such as 2/8, not {part!r}.")
    if overwrite:
        raise UsageError("Parts would delete each other's work under --overwrite. Use a new --out.")
    return slice(int(match[1]) - 1, None, int(match[2]))


def _forecast(plan: Plan, progress: Progress) -> None:
    for note in plan.notes:
        progress.note(f"Dry run. {note}")
    try:
        plan.check_space()
    except UsageError as refusal:
        progress.note(f"This build would be refused. {refusal}")


def _open_site(plan: Plan, workers: Workers, progress: Progress) -> DatasetBuilder:
    plan.check_ownership()
    for note in plan.notes:
        progress.note(note)
    site = DatasetBuilder(plan.folder, plan.manifest, workers, progress)
    if plan.manifest != plan.old or plan.manifest.discard:
        if plan.old:
            release.withdraw(plan.folder, release.expected_files(plan.old), progress)
        site.declare()
    return site


def _build_all(plan: Plan, workers: Workers, progress: Progress) -> Manifest:
    site = _open_site(plan, workers, progress)
    site.clear_drafts()
    for stage in plan.unfinished():
        if site.manifest.stages[stage].complete:
            site.mend(stage, plan.lost(site.manifest.paths(stage)))
        else:
            site.build(stage)
    site.finish()
    return site.manifest


def _build_share(
    folder: Path, request: Settings, share: slice, workers: Workers, progress: Progress
) -> Manifest:
    """Write every Nth shard. The first part to arrive makes the categories that all need."""
    with locked(folder, "turn", progress):
        plan = make_plan(folder, request, overwrite=False)
        site = _open_site(plan, workers, progress)
        stages = [stage for stage in plan.stages if not site.manifest.stages[stage].complete]
        if "categories" in stages[:-1]:
            site.build(stages.pop(0))
    mine = [shard for stage in stages for shard in site.shards(stage)][share]
    for stage in stages:
        site.write(stage, [(table, shard) for table, shard in mine if table.stage == stage])
    progress.note("This part is written. After the last, run the same command without --part.")
    return site.manifest


def _compare(
    original: Published, request: Settings, manifest: Manifest, progress: Progress
) -> None:
    """Say whether a rebuild has the digest of the manifest that it was made from."""

    def content(settings: Settings) -> Settings:
        stages = {s: replace(getattr(settings, s), shard_size=None) for s in settings.stages}
        return Settings(seed=settings.seed, **stages)

    wanted, digest = original.digest, manifest.digest_through(*request.stages)
    if not wanted:
        progress.note("The manifest is of an unfinished dataset, and has no digest to compare.")
    elif content(parsing.parse(Settings, original.settings)) != content(request):
        progress.note("The settings are not the manifest's, so the digests are not compared.")
    elif digest == wanted:
        progress.note("The digest matches the manifest's.")
    else:
        raise FractalError(f"The digest does not match: {digest}, and the manifest has {wanted}.")
