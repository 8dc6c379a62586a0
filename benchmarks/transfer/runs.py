"""One run of the trainer, kept in a folder that is named after all that decides it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import fractaldb_gen
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.training import resolve
from fractaldb_gen.store import files
from fractaldb_gen.store.manifest import digest_of
from fractaldb_gen.training.evaluate import evaluate
from fractaldb_gen.training.train import train

_OF_BOXES = ("mAP@0.25", "mAP@0.5")
METRICS = {"grid": _OF_BOXES, "detect": _OF_BOXES, "segment": ("mIoU", "accuracy")}
"""By the task on the scans. The first of each chooses the rates."""

Rows = tuple[int, ...] | None
"""Of the training split. None is all of them."""


@dataclass(frozen=True)
class Run:
    """Doing it again resumes it, or finds it done."""

    work: Path
    title: str
    data: Path
    preset: str
    steps: int
    seed: int
    rate: float | None = None  # by default, the preset's
    rows: Rows = None
    init: "Run | None" = None
    endless: bool = False
    changes: tuple[tuple[str, Any], ...] = ()  # further settings of the trainer

    @property
    def settings(self) -> dict[str, Any]:
        given = {
            "steps": self.steps,
            "seed": self.seed,
            "endless": self.endless,
            "validations": 0,  # it would look at `val`, and the last checkpoint is the one scored
            "heading": "quarter",  # mAP is blind to a box's front, and many scans' boxes have none
        }
        if self.rate:
            given["learning_rate"] = self.rate
        return given | dict(self.changes)

    @property
    def task(self) -> str:
        return resolve(self.preset, self.settings).task

    @property
    def folder(self) -> Path:
        facts = [
            fractaldb_gen.open(self.data).digest,
            resolve(self.preset, self.settings),
            self.rows,
            self.init.folder.name if self.init else None,
        ]
        return self.work / "runs" / digest_of(facts)[:16]

    def train(self) -> None:
        """On one thread, since runs side by side get more out of the cores than threads do."""
        train(
            self.data,
            self.folder,
            preset=self.preset,
            settings=self.settings,
            init=self.init.folder if self.init else None,
            rows=self.rows,
            threads=1,
        )


@dataclass(frozen=True)
class Trial:
    """A run, and the scans that it is scored on."""

    run: Run
    scans: Path
    held_out: Rows = None  # rows of the training split, in place of the validation split
    any_class: bool = False

    def scores(self) -> dict[str, Any]:
        """Train and score, unless that was done before."""
        facts = [fractaldb_gen.open(self.scans).digest, self.held_out, self.any_class]
        saved = self.run.folder / f"scores-{digest_of(facts)[:16]}.json"
        if not saved.exists():
            self.run.train()
            scores = evaluate(
                self.run.folder,
                self.scans,
                split="val" if self.held_out is None else "train",
                rows=self.held_out,
                any_class=self.any_class,
                threads=1,
            )
            files.replace(saved, json.dumps(scores).encode())
        return json.loads(saved.read_bytes())


def train_all(runs: Iterable[Run], workers: Workers) -> None:
    """Runs that others start from."""
    with workers.running(Run.train, list(runs)) as finished:
        for run, _ in finished:
            click.echo(f"{run.title}: done", err=True)


def run_all(trials: Iterable[Trial], workers: Workers) -> dict[Trial, dict[str, Any]]:
    """Each trial's scores. The longest start first, so that the workers end together."""
    longest_first = sorted(trials, key=lambda trial: trial.run.steps, reverse=True)
    results = {}
    with workers.running(Trial.scores, longest_first) as finished:
        for trial, scores in finished:
            results[trial] = scores
            place = "val" if trial.held_out is None else "held-out train"
            metric = METRICS[trial.run.task][0]
            line = f"{trial.run.title}: {metric} {scores[metric]:.3f} on {place}"
            click.echo(f"[{len(results)}/{len(longest_first)}] {line}", err=True)
    return results
