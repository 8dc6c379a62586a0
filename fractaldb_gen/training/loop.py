"""The one training loop: step, report, save and validate."""

import contextlib
import math
import time
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.progress import SILENT, Advance, Progress
from fractaldb_gen.loaders import ResumableSampler
from fractaldb_gen.models import BEST
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import batches, evaluate
from fractaldb_gen.training.batches import Samples
from fractaldb_gen.training.checkpoints import Checkpoint
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.run_folder import RunFolder
from fractaldb_gen.training.tasks.base import Scores

_REPORT_STEPS = 20
_REPORT_SECONDS = 5  # at the paper's size, a CPU takes a long time over 20 steps


class Validation(NamedTuple):
    """What a run scores as it goes, and when."""

    samples: Samples
    steps: set[int]  # after which to score them
    digest: str  # of which samples these are: scores on others do not compare


def steps_of(settings: Training, samples: int) -> int:
    """The length of a run on so many samples."""
    if settings.epochs:
        return math.ceil(settings.epochs * samples / settings.batch_size)
    return settings.steps


class Loop:
    """`facts` are the entries that all of the run's checkpoints share."""

    def __init__(
        self,
        learner: Learner,
        samples: Samples,
        host: Machine,
        folder: RunFolder,
        facts: dict[str, Any],
        progress: Progress,
    ) -> None:
        self.learner = learner
        self.settings = learner.settings
        self.samples = samples
        self.host = host
        self.folder = folder
        self.facts = facts
        self.progress = progress
        self.steps = steps_of(self.settings, len(samples))
        self.step = 0
        self.loss = math.nan

    def resume(self, last: Checkpoint) -> None:
        self.learner.load_state(last.entries)
        self.step = last.entries["step"]
        self.loss = last.entries["loss"]
        self.progress.note(f"Resuming at step {self.step:,} of {self.steps:,}.")

    def run(self, validation: Validation | None, save_every: float) -> Scores | None:
        """Take the remaining steps, and return the scores at their end."""
        size = self.settings.batch_size
        host = self.host
        order = ResumableSampler(
            len(self.samples),
            self.settings.seed,
            start=self.step * size,
            stop=self.steps * size,
            rank=host.rank,
            world_size=host.world_size,
        )
        backbone = type(self.learner.network.backbone_net)
        feed = batches.load(self.samples, order, size // host.world_size, backbone, host)
        milestones = {self.steps, *(validation.steps if validation else ())}

        recent = []
        reported = time.monotonic()
        saved = -math.inf
        bar = self.progress.bar("train", self.steps - self.step)
        with contextlib.closing(feed), bar as advance:
            for batch in feed:
                recent.append(self.learner.step(batch, self.step / self.steps))
                self.step += 1
                at_milestone = self.step in milestones
                overdue = time.monotonic() > reported + _REPORT_SECONDS
                if not (at_milestone or overdue or len(recent) == _REPORT_STEPS):
                    continue
                self._report(recent, reported, advance)
                if host.is_first and (at_milestone or time.monotonic() > saved + save_every):
                    self.folder.save(self._checkpoint())
                    saved = time.monotonic()
                if validation and at_milestone and self.step < self.steps:
                    self._validate(validation, SILENT)
                recent = []
                reported = time.monotonic()
        return self._validate(validation, self.progress) if validation else None

    def _report(self, recent: list[dict[str, Tensor]], since: float, advance: Advance) -> None:
        """Show and log the means of the steps since the last report."""
        means = {
            name: torch.stack([terms[name] for terms in recent]).mean().item() for name in recent[0]
        }
        self.loss = means["loss"]
        weights = torch.cat([weight.flatten() for weight in self.learner.network.parameters()])
        if not (math.isfinite(self.loss) and weights.isfinite().all()):
            raise FractalError(
                f"The loss or a weight is not finite at step {self.step:,}. Lower --learning-rate."
            )
        speed = len(recent) * self.settings.batch_size / (time.monotonic() - since)
        advance(len(recent), f"loss {self.loss:.3f}, {speed:,.0f} samples/s")
        if self.host.is_first:
            rate = self.learner.optimizer.param_groups[0]["lr"]
            self.folder.log(self.step, means | {"learning_rate": rate, "samples_per_second": speed})

    def _validate(self, validation: Validation, progress: Progress) -> Scores:
        """The other processes wait here, since the next step would time out."""
        return self.host.from_first(lambda: self._score_and_keep(validation, progress))

    def _score_and_keep(self, validation: Validation, progress: Progress) -> Scores:
        network = self.learner.network
        with torch.compiler.set_stance("force_eager"):  # or each new shape would compile
            scores = evaluate.score(network, validation.samples, self.host, progress=progress)
        score = scores[network.main_score]
        is_best = self.folder.save_if_best(self._checkpoint(), score, validation.digest)
        self.folder.log(self.step, {name: scores[name] for name in scores if name != "per_class"})
        self.folder.flush()
        if self.step < self.steps:
            remark = f", kept as {BEST}" if is_best else ""
            self.progress.note(f"Step {self.step:,}: {network.main_score} {score:.3f}{remark}")
        return scores

    def _checkpoint(self) -> dict[str, Any]:
        epoch = self.step * self.settings.batch_size // len(self.samples)
        position = {"epoch": epoch, "step": self.step, "loss": self.loss}
        return position | self.learner.state() | self.facts
