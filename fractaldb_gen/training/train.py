"""A training run in a folder: start or resume it, log it, save it and score it."""

import contextlib
import json
import math
import time
from pathlib import Path
from typing import Any

import msgspec
import torch

from fractaldb_gen.core.errors import FractalError, UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.loaders import DatasetConfig, ResumableSampler
from fractaldb_gen.settings.training import Training
from fractaldb_gen.store import files, manifest
from fractaldb_gen.store.locks import locked
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.checkpoints import Checkpoint
from fractaldb_gen.training.data import Data, batches, open_data
from fractaldb_gen.training.evaluate import score
from fractaldb_gen.training.machine import Machine, machine
from fractaldb_gen.training.trainer import Trainer, learning_rate

METRICS = "metrics.jsonl"
_LOG_EVERY = 20  # steps


def train(
    data_path: Path,
    out: Path,
    settings: Training,
    *,
    init: Path | None = None,
    device: str | None = None,
    workers: int | None = None,
    compile: bool = True,
    save_every: float = 60,
    progress: Progress = SILENT,
) -> dict[str, Any] | None:
    """Returns the validation scores, in the first process and if there is such a split."""
    data = open_data(data_path, "train", settings, training=True)
    validation = open_data(data_path, "val", settings, training=False)
    if not len(data):
        raise UsageError(f"{data_path} has no training scenes.")
    facts = {
        "settings": msgspec.to_builtins(settings),
        "data": manifest.load(data_path).digest if manifest.exists(data_path) else len(data),
        "class_names": data.class_names,
        "head": list(data.head),
        "templates": data.templates.tolist(),
    }
    with machine(device, workers) as host, contextlib.ExitStack() as stack:
        if settings.batch_size % host.world_size:
            raise UsageError(f"--batch-size must be a multiple of the {host.world_size} processes.")
        if host.rank:
            progress = SILENT
        else:
            stack.enter_context(locked(out, "run", progress))
        trainer = Trainer(settings, data, host, compile=compile and host.device.type == "cuda")
        run = _Run(out, trainer, data, facts, progress)
        if (out / checkpoints.NAME).exists():
            run.resume(checkpoints.load(out))
        elif init:
            progress.note(checkpoints.adopt(trainer.network, checkpoints.load(init)))
        run.train(host, save_every)
        if host.rank or not len(validation):
            return None
        config = DatasetConfig(data.class_names, data.head.heading_bins, data.templates)
        count = min(len(validation), run.steps * settings.batch_size)  # a brief run stays brief
        if count < len(validation):
            progress.note(
                f"Scoring {count:,} of {len(validation):,}. `votenet evaluate` scores all."
            )
        scores = score(trainer.network, validation, config, count, host, progress)
        run.log({name: value for name, value in scores.items() if name != "per_class"})
        return scores


class _Run:
    def __init__(
        self, folder: Path, trainer: Trainer, data: Data, facts: Checkpoint, progress: Progress
    ) -> None:
        self.folder, self.trainer, self.data, self.facts = folder, trainer, data, facts
        self.progress, self.settings, self.step = progress, trainer.settings, 0
        samples = (self.settings.epochs or 0) * len(data)
        self.steps = -(-samples // self.settings.batch_size) or self.settings.steps

    def resume(self, checkpoint: Checkpoint) -> None:
        """Only the length of a run may change."""
        old = msgspec.to_builtins(
            checkpoints.settings_of(checkpoint, self.folder / checkpoints.NAME)
        )
        differences = [
            f"{key} = {old[key]}, not {value}"
            for key, value in self.facts["settings"].items()
            if old[key] != value and key not in ("steps", "epochs")
        ]
        if any(checkpoint[key] != self.facts[key] for key in ("data", "class_names", "head")):
            differences.append("other data")
        if differences:
            raise UsageError(
                f"The run in {self.folder} has {' and '.join(differences)}. Choose another --out, "
                "with --init to start from its weights."
            )
        self.trainer.network.load_state_dict(checkpoint["model_state_dict"])
        self.trainer.optimizer.load_state_dict(checkpoint["optimizer_state_dict"])
        self.step = checkpoint["step"]
        self.progress.note(f"Resuming at step {self.step:,} of {self.steps:,}.")

    def train(self, host: Machine, save_every: float) -> None:
        size, first = self.settings.batch_size, self.step
        span = first * size, self.steps * size
        order = ResumableSampler(
            len(self.data), self.settings.seed, *span, host.rank, host.world_size
        )
        feed = batches(self.data, order, size // host.world_size, host.workers, host.device)
        if not host.rank:
            self._forget_unsaved_metrics()
        recent, saved, logged = [], time.monotonic(), time.monotonic()
        with self.progress.bar("train", max(0, self.steps - first)) as advance:
            for batch in feed:
                recent.append(self.trainer.step(batch, self.step / self.steps))
                self.step += 1
                now, last = time.monotonic(), self.step == self.steps
                # The rate of a CPU at the paper's size is a step in minutes: never wait for 20.
                if not (last or len(recent) == _LOG_EVERY or now > logged + 5):
                    continue
                means = {n: torch.stack([t[n] for t in recent]).mean().item() for n in recent[0]}
                if not math.isfinite(means["loss"]):
                    raise FractalError(
                        f"The loss is not finite at step {self.step:,}. Lower --learning-rate."
                    )
                speed = len(recent) * size / (time.monotonic() - logged)
                advance(len(recent), f"loss {means['loss']:.3f}, {speed:,.0f} samples/s")
                if not host.rank:
                    rate = learning_rate(self.settings, (self.step - 1) / self.steps)
                    self.log(means | {"learning_rate": rate, "samples_per_second": speed})
                    if last or now > saved + save_every:
                        self._save(means["loss"])
                        saved = now
                recent, logged = [], time.monotonic()

    def log(self, values: dict[str, Any]) -> None:
        with (self.folder / METRICS).open("a") as file:
            file.write(json.dumps({"step": self.step} | values) + "\n")

    def _save(self, loss: float) -> None:
        state = {
            "epoch": self.step * self.settings.batch_size // len(self.data),
            "step": self.step,
            "loss": loss,
            "model_state_dict": {k: v.cpu() for k, v in self.trainer.network.state_dict().items()},
            "optimizer_state_dict": _on_cpu(self.trainer.optimizer.state_dict()),
        }
        checkpoints.save(state | self.facts, self.folder / checkpoints.NAME)

    def _forget_unsaved_metrics(self) -> None:
        """Steps after the last checkpoint will be taken, and logged, again."""
        path = self.folder / METRICS
        if path.exists():
            lines = path.read_bytes().splitlines(keepends=True)
            try:
                kept = [
                    x for x in lines if x.endswith(b"\n") and json.loads(x)["step"] <= self.step
                ]
            except (ValueError, LookupError, TypeError):
                raise UsageError(f"{path} is not a log of ours. Choose another --out.") from None
            files.replace(path, b"".join(kept))


def _on_cpu(optimizer: dict[str, Any]) -> dict[str, Any]:
    """So that the checkpoint loads on a machine without a GPU."""
    moments = optimizer["state"].items()
    return optimizer | {"state": {k: {n: t.cpu() for n, t in one.items()} for k, one in moments}}
