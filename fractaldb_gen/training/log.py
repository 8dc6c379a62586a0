"""A run's log, and its copy for TensorBoard. Reading it needs no PyTorch."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError

METRICS, TENSORBOARD = "metrics.jsonl", "tensorboard"
TRAINING, VALIDATION = "train/", "val/"

Line = dict[str, Any]
"""A `step`, and either the means of the steps up to it, with their `loss`, or a validation."""


def check_is_run(run: Path) -> None:
    if not (run / METRICS).is_file():
        raise UsageError(f"{run} is no run's folder: it has no {METRICS}.")


def read(run: Path) -> list[Line]:
    """A line that a kill has cut, or that somebody else has added, is skipped."""
    check_is_run(run)
    lines = []
    for text in (run / METRICS).read_text("utf-8-sig", "replace").splitlines():
        with contextlib.suppress(ValueError):
            lines.append(json.loads(text))
    return [line for line in lines if isinstance(line, dict) and type(line.get("step")) is int]


def curves(lines: Iterable[Line]) -> dict[str, list[tuple[int, float]]]:
    """Each logged number's steps and values, under a name such as "val/mIoU"."""
    by_name: dict[str, list[tuple[int, float]]] = {}
    for line in lines:
        prefix = TRAINING if "loss" in line else VALIDATION
        for name, value in line.items():
            if isinstance(value, float):
                by_name.setdefault(prefix + name, []).append((line["step"], value))
    return by_name


class TensorBoard:
    """It starts with all that the run has logged so far, in the place of any earlier copy."""

    def __init__(self, run: Path) -> None:
        import tensorboardX

        so_far = read(run) if (run / METRICS).exists() else []
        self._writer = tensorboardX.SummaryWriter(str(run / TENSORBOARD), purge_step=0)
        self.add(so_far)

    def add(self, lines: Iterable[Line]) -> None:
        for name, curve in curves(lines).items():
            for step, value in curve:
                self._writer.add_scalar(name, value, step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
