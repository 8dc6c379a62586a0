"""Start or resume a run: its settings, samples and first weights."""

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.models import model_path
from fractaldb_gen.settings.training import Training, resolve
from fractaldb_gen.store.locks import locked
from fractaldb_gen.store.manifest import digest_of
from fractaldb_gen.training import checkpoints, resuming
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.checkpoints import Checkpoint
from fractaldb_gen.training.data import Data, NoLabelsError, Split
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.log import TensorBoard
from fractaldb_gen.training.loop import Loop, Validation, steps_of
from fractaldb_gen.training.machine import Machine, machine
from fractaldb_gen.training.run_folder import RunFolder
from fractaldb_gen.training.tasks import TASKS, backbones_and_tasks
from fractaldb_gen.training.tasks.base import Network, Scores
from fractaldb_gen.training.tasks.grid.guesses import CropsWithGuesses, guess, unlabelled_scans
from fractaldb_gen.training.tasks.grid.network import GridNet


def train(
    data: PathLike,
    out: PathLike,
    *,
    preset: str = "paper",
    settings: Mapping[str, Any] = {},
    init: PathLike | None = None,
    unlabelled: PathLike | None = None,
    rows: Sequence[int] | None = None,
    validation_rows: Sequence[int] | None = None,
    device: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    compile: bool = True,
    save_every: float = 60,
    tensorboard: bool = False,
    progress: Progress = SILENT,
) -> Scores | None:
    """Train on `data` in the folder `out`, or resume the run that is there.

    `settings` are fields of `Training` that replace the preset's, such as {"steps": 500}. `rows`
    of the training split are trained on, by default all. `validation_rows`, also of the training
    split, are scored in place of the validation split. `unlabelled` is imported scans, from which
    the detector `init` learns by its own guesses. Returns the last validation's scores, if there
    was one and this is the first process.
    """
    folder = RunFolder(local_path(out))
    init_path = None if init is None else model_path(init)
    with machine(device, workers, threads) as host, contextlib.ExitStack() as stack:
        if host.is_first:
            stack.enter_context(locked(folder.path, "run", progress))
        else:
            progress = SILENT
        last = host.from_first(folder.last_checkpoint)  # other nodes may not see the folder
        start = None
        if init_path and not last:
            start = host.from_first(lambda: checkpoints.load(init_path))
        if start:
            settings = start.bound_settings | dict(settings)
        resolved = resolve(
            preset,
            settings,
            with_init=bool(last.entries.get("init")) if last else init is not None,
            on_gpu=host.device.type == "cuda",
            resumed=last.settings if last else None,
        )
        task = _task_of(resolved)
        if resolved.batch_size % host.world_size:
            raise UsageError(f"--batch-size must be a multiple of the {host.world_size} processes.")

        source = Data(data)
        if source.absence:
            progress.note(f"Only the stored scenes are learnt from. {source.absence}")
        split = Split(source, "train", rows)
        if not last:
            start_settings = start.settings if start and start.is_ours else None
            resolved = task.fitted(resolved, split, start_settings)
        samples = task.samples(split, resolved, training=True)
        if not len(samples):
            raise UsageError(f"{source.place} has nothing in its train split.")
        steps = steps_of(resolved, len(samples))
        network = task.seeded(resolved, samples.labels)
        facts = checkpoints.describe(network) | {"data": source.digest, "rows": _digest(rows)}
        scans = None if unlabelled is None else unlabelled_scans(unlabelled)
        facts["unlabelled"] = scans and scans.digest
        if last:
            resuming.check_same_run(last, facts, len(samples), steps)
            if init_path:
                host.from_first(lambda: resuming.check_same_init(last, init_path, progress))
            facts["init"] = last.entries.get("init", resuming.UNKNOWN_INIT)
        elif start:
            progress.note(checkpoints.start_from(start, network))
            facts["init"] = start.weights_digest
        else:
            facts["init"] = None
        if scans:
            guesses = facts["guesses"] = (
                last.entries["guesses"] if last else _guess(start, scans, network, host, progress)
            )
            samples = CropsWithGuesses(split, resolved, scans, guesses)

        if tensorboard and host.is_first:
            folder.tensorboard = stack.enter_context(contextlib.closing(TensorBoard(folder.path)))
        learner = Learner(network, host, compile=compile and host.can_compile)
        loop = Loop(learner, samples, host, folder, facts, progress)
        if last:
            loop.resume(last)
        validation = None
        if resolved.validations:
            name = "val" if validation_rows is None else "train"
            validation = _validation(
                Split(source, name, validation_rows), resolved, steps, progress
            )
        scores = loop.run(validation, save_every)
        return scores if host.is_first else None


def _task_of(settings: Training) -> type[Network]:
    task = TASKS[settings.task]
    pair = settings.backbone, settings.task
    if settings.backbone in BACKBONES and pair not in backbones_and_tasks():
        raise UsageError("--task grid and --backbone top-down go only with each other.")
    return task


def _guess(
    start: Checkpoint | None, scans: Data, network: Network, host: Machine, progress: Progress
) -> Tensor:
    """The boxes that the weights at the start find in the scans. Checkpoints keep them."""
    teacher = start and isinstance(network, GridNet) and checkpoints.network_of(start)
    if not isinstance(teacher, GridNet):
        raise UsageError("--unlabelled needs --init, with a shipped model or a run of `train`.")
    return host.from_first(lambda: guess(teacher.to(host.device), scans, network.labels, progress))


def _validation(
    split: Split,
    settings: Training,
    steps: int,
    progress: Progress,
) -> Validation | None:
    """A brief run stays brief: it never scores more samples than it trains on."""
    task = TASKS[settings.task]
    most = steps * settings.batch_size
    try:
        samples = task.samples(split, settings, training=False)
        count = min(most, task.most_validated or most)
        if count < len(samples):
            progress.note(f"Scoring {count:,} of {len(samples):,}. `evaluate` scores all.")
            samples = task.samples(dataclasses.replace(split, most=count), settings, training=False)
    except NoLabelsError as error:
        progress.note(f"{error} There will be no validation.")
        return None
    if not len(samples):
        return None
    times = min(settings.validations, most // len(samples), steps)
    at_steps = {steps * n // times for n in range(1, times + 1)}
    return Validation(samples, at_steps, digest_of([_digest(split.rows), len(samples)]))


def _digest(rows: Sequence[int] | None) -> str | None:
    return None if rows is None else digest_of([int(row) for row in rows])
