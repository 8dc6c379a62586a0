"""`build()`: from settings to a finished dataset, picking up wherever the folder stands."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.core.workers import Cluster, Workers
from fractaldb_gen.pipeline import rebuild
from fractaldb_gen.pipeline.builder import DatasetBuilder
from fractaldb_gen.pipeline.plan import Plan, edition_for, make_plan
from fractaldb_gen.pipeline.summary import Summary, summarise
from fractaldb_gen.settings.config import read_preset
from fractaldb_gen.settings.dataset import DEFAULT_FOLDER, Settings
from fractaldb_gen.settings.request import make_request, read_settings
from fractaldb_gen.store import release
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import Manifest
from fractaldb_gen.store.sources import LocalFolder


def build(
    preset: str | None = None,
    *,
    config: PathLike | Mapping[str, Any] | None = None,
    set: Iterable[str] | Mapping[str, Any] = (),
    out: PathLike = DEFAULT_FOLDER,
    seed: int | str | None = None,
    format: str | None = None,
    license: str | None = None,
    edition: int | str | None = None,
    shard_size: int | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    part: str | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> Summary:
    """Do what the `build` command does, and return the dataset's figures.

    Each argument is the option of the same name. `config` is a YAML file, a manifest.json or a
    mapping, and `set` is {"scenes.n": 500} or ["scenes.n=500"].
    """
    tree, original = read_settings(preset, config)
    if original:
        rebuild.check_possible(original, str(config))
    options = {"seed": seed, "format": format, "license": license, "edition": edition}
    request = make_request(tree, set, options, shard_size)
    source = LocalFolder(out)
    if original:
        request = rebuild.in_its_edition(request, original)
    elif preset and request.own_edition:
        tree = read_preset(preset, edition_for(source, request))
        request = make_request(tree, set, options, shard_size)
    share = _parse_part(part, overwrite) if part else None

    folder = source.path
    plan = make_plan(folder, request, overwrite=overwrite)
    is_rebuild = original and rebuild.has_settings(original, request)
    if not is_rebuild:  # what an earlier release built can be built again, however crowded
        plan.check_fit()
    manifest = plan.manifest
    if dry_run:
        _forecast(plan, progress)
        return summarise(source, manifest)

    if plan.is_done():
        progress.note(f"Nothing to do: {folder} already holds this.")
    else:
        plan.check_space()
        with (
            contextlib.closing(Cluster(scheduler) if scheduler else Workers(workers)) as pool,
            locked(folder, "folder", progress, shared=bool(share)),
        ):
            if share:
                manifest = _build_share(folder, request, share, pool, progress)
            else:
                plan = make_plan(folder, request, overwrite=overwrite)  # we may have waited
                manifest = _build_all(plan, pool, progress)
    if original and not share:
        rebuild.compare(original, request, manifest, progress)
    return summarise(source, manifest)


def _parse_part(part: str, overwrite: bool) -> slice:
    """I/N as the slice of all shards that is this part's."""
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


def _begin(plan: Plan, workers: Workers, progress: Progress) -> DatasetBuilder:
    plan.check_ownership()
    for note in plan.notes:
        progress.note(note)
    builder = DatasetBuilder(plan.folder, plan.manifest, workers, progress)
    if plan.manifest != plan.old or plan.manifest.discard:
        if plan.old:
            release.withdraw(plan.folder, release.expected_files(plan.old), progress)
        builder.declare()
    return builder


def _build_all(plan: Plan, workers: Workers, progress: Progress) -> Manifest:
    builder = _begin(plan, workers, progress)
    builder.clear_drafts()
    for stage in plan.unfinished():
        if stage.record.complete:
            builder.repair(stage.name, plan.lost(stage))
        else:
            builder.build(stage.name)
    builder.finish()
    return builder.manifest


def _build_share(
    folder: Path,
    request: Settings,
    share: slice,
    workers: Workers,
    progress: Progress,
) -> Manifest:
    """Write every Nth shard. The first part to arrive makes the whole of what later stages read."""
    with locked(folder, "turn", progress):
        plan = make_plan(folder, request, overwrite=False)
        builder = _begin(plan, workers, progress)
        stages = [builder.db.stages[stage.name] for stage in plan.stages]
        stages = [stage for stage in stages if not stage.record.complete]
        while len(stages) > 1 and stages[0].is_input:
            builder.build(stages.pop(0).name)

    my_shards = [shard for stage in stages for shard in stage.shards()][share]
    for stage in stages:
        builder.write(stage, [(table, n) for table, n in my_shards if table.stage == stage.name])
    progress.note("This part is written. After the last, run the same command without --part.")
    return builder.manifest
