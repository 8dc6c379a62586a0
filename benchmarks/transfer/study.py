"""The comparison of scratch with pre-training: who gets which steps, rates and frames."""

import itertools
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fractaldb_gen
from benchmarks.transfer.runs import METRICS, Rows, Run, Trial, run_all, train_all
from fractaldb_gen.core.names import loosely
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.training import Training, resolve
from fractaldb_gen.store.manifest import digest_of

SCRATCH = "scratch"
ANY_CLASS, NAMED_CLASSES = "none, any class", "none, by class"
SHARES = {"a tenth": 0.1, "all": 1.0}

RATES = (0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03)
_FIRST_RATES = {"scratch": (0.001, 0.003, 0.01), "pre-trained": (0.0003, 0.001, 0.003)}
_PRESET_OF_TASK = {"detect": "cpu-sparse", "segment": "cpu-segment"}  # or else, cpu-contrast
_BLOCKS = 25
_HELD_OUT_EVERY = 5


class Cell(NamedTuple):
    """A place in the table."""

    start: str  # SCRATCH, or the preset of the data that was pre-trained on
    labels: str  # a key of SHARES, or one of the two ways to score with no real label


class Outcome(NamedTuple):
    by_seed: dict[Cell, list[dict[str, Any]]]  # scores on the validation split
    by_rate: dict[Cell, dict[float, float]]  # the score on the held-out part of the training split


def held_out_rows(count: int) -> np.ndarray:
    """A fifth of the training split, in blocks, since neighbouring frames often show one room."""
    blocks = np.array_split(np.arange(count), min(_BLOCKS, count))
    return np.concatenate(blocks[_HELD_OUT_EVERY // 2 :: _HELD_OUT_EVERY])


def best_rate(scores: dict[float, float]) -> float:
    return max(sorted(scores), key=scores.__getitem__)


def next_rates(scores: dict[float, float]) -> list[float]:
    """The untried neighbours of the best rate. There are none once it lies between worse ones."""
    best = RATES.index(best_rate(scores))
    return [rate for rate in RATES[max(best - 1, 0) : best + 2] if rate not in scores]


def _is_for_trainer(word: str) -> bool:
    """As `task=csc` is. A setting of the data names its stage: `scenes.points=4096`."""
    key, is_setting, _ = word.partition("=")
    return bool(is_setting) and "." not in key and key != "edition"


def _data_words(preset: str) -> list[str]:
    return [word for word in preset.split() if not _is_for_trainer(word)]


def _class_names(data: Path, task: str) -> set[str]:
    db = fractaldb_gen.open(data)
    return set(map(loosely, db.segment_names if task == "segment" else db.class_names))


@dataclass(frozen=True)
class Study:
    scans: Path
    work: Path
    presets: tuple[str, ...]  # each may have settings: "depth scenes.points=4096 task=csc"
    pretrain_steps: int
    finetune_steps: int  # with none, only the rows without real labels are made
    search_steps: int  # the most in a run that tries a rate
    seeds: int
    workers: Workers
    trainer: str = "grid"  # the preset that gives the network, and the task on the scans

    @property
    def metrics(self) -> tuple[str, ...]:
        return METRICS[self._on_scans.task]

    def run(self) -> Outcome:
        """Pre-train, choose each cell's rate on the training split, then train and score."""
        for preset in self.presets:
            for seed in range(self.seeds):
                self._generate(preset, seed)
        starts = itertools.product(self.presets, range(self.seeds))
        train_all(itertools.starmap(self._pretraining, starts), self.workers)
        trials = self._trials_without_labels()

        by_rate = self._try_rates() if self.finetune_steps else {}
        everything = np.arange(self._frames)
        for cell, tried in by_rate.items():
            runs = [
                self._run_on_scans(cell, best_rate(tried), seed, everything)
                for seed in range(self.seeds)
            ]
            trials[cell] = [Trial(run, self.scans) for run in runs]
        scores = run_all([trial for cell in trials for trial in trials[cell]], self.workers)
        by_seed = {cell: [scores[trial] for trial in trials[cell]] for cell in trials}
        return Outcome(by_seed, by_rate)

    @property
    def _on_scans(self) -> Training:
        return resolve(self.trainer, {})

    @property
    def _frames(self) -> int:
        return len(fractaldb_gen.open(self.scans).scenes("train"))

    def _generate(self, preset: str, seed: int) -> None:
        """Pre-training is endless, so the stored scenes only give the sizes of things."""
        name, *changes = _data_words(preset)
        changes += ["scenes.recipe_only=true", "scenes.n=1000", "scenes.val=0"]
        out = self._generated(preset, seed)
        fractaldb_gen.build(name, set=changes, seed=seed, out=out, overwrite=True)

    def _generated(self, preset: str, seed: int) -> Path:
        return self.work / "data" / f"{digest_of(_data_words(preset))[:16]}-{seed}"

    def _pretraining(self, preset: str, seed: int) -> Run:
        """By default it learns the task of the scans. Another task gets the same backbone."""
        ours = self._on_scans
        changes = dict(word.split("=") for word in preset.split() if _is_for_trainer(word))
        task = changes.get("task", ours.task)
        trainer = self.trainer if task == ours.task else _PRESET_OF_TASK.get(task, "cpu-contrast")
        changes |= {"backbone": ours.backbone, "voxel": ours.voxel}
        return Run(
            self.work,
            f"{preset}, seed {seed}, pre-trained",
            self._generated(preset, seed),
            trainer,
            self.pretrain_steps,
            seed,
            endless=True,
            changes=tuple(changes.items()),
        )

    def _trials_without_labels(self) -> dict[Cell, list[Trial]]:
        """Classes are scored only if the generated data names some that the scans have."""
        task = self._on_scans.task
        names = _class_names(self.scans, task)
        trials = {}
        for preset in self.presets:
            runs = [self._pretraining(preset, seed) for seed in range(self.seeds)]
            if runs[0].task != task:
                continue
            if task != "segment":
                trials[Cell(preset, ANY_CLASS)] = [
                    Trial(run, self.scans, any_class=True) for run in runs
                ]
            if names & _class_names(runs[0].data, task):
                trials[Cell(preset, NAMED_CLASSES)] = [Trial(run, self.scans) for run in runs]
        return trials

    def _try_rates(self) -> dict[Cell, dict[float, float]]:
        """Every cell tries three rates with seed 0, and more while its best is the outermost."""
        held_out = held_out_rows(self._frames)
        others = np.setdiff1d(np.arange(self._frames), held_out)
        cells = [Cell(start, labels) for start in (SCRATCH, *self.presets) for labels in SHARES]
        tried: dict[Cell, dict[float, float]] = {cell: {} for cell in cells}
        wanted = [
            (cell, rate)
            for cell in cells
            for rate in _FIRST_RATES["scratch" if cell.start == SCRATCH else "pre-trained"]
        ]
        while wanted:
            runs = [self._run_on_scans(cell, rate, 0, others) for cell, rate in wanted]
            runs = [replace(run, steps=min(run.steps, self.search_steps)) for run in runs]
            trials = [Trial(run, self.scans, tuple(held_out.tolist())) for run in runs]
            scores = run_all(trials, self.workers)
            for (cell, rate), trial in zip(wanted, trials, strict=True):
                tried[cell][rate] = scores[trial][self.metrics[0]]
            wanted = [(cell, rate) for cell in cells for rate in next_rates(tried[cell])]
        return tried

    def _run_on_scans(self, cell: Cell, rate: float, seed: int, among: np.ndarray) -> Run:
        """Scratch gets the steps of pre-training and of the longest fine-tuning together.

        Fine-tuning makes as many passes over few labels as over all. More would only overfit.
        """
        init = None
        if cell.start == SCRATCH:
            steps = self.pretrain_steps + self.finetune_steps
        else:
            steps = math.ceil(SHARES[cell.labels] * self.finetune_steps)
            init = self._pretraining(cell.start, seed)
        title = f"{cell.start}, seed {seed}, {cell.labels} of the labels, rate {rate:g}"
        rows = self._labelled_rows(cell.labels, seed, among)
        return Run(self.work, title, self.scans, self.trainer, steps, seed, rate, rows, init)

    def _labelled_rows(self, labels: str, seed: int, among: np.ndarray) -> Rows:
        """A seed picks the same frames for every start."""
        count = max(1, round(SHARES[labels] * self._frames))
        chosen = np.random.default_rng(seed).permutation(among)[:count]
        return tuple(sorted(chosen.tolist()))
