"""The losses and validation scores of runs, over their steps."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.preview.drawing import png
from fractaldb_gen.store import files
from fractaldb_gen.training import log

_COLUMNS = 4
_MOST_POINTS = 400  # of a curve: longer ones are averaged
_FEW_POINTS = 30


def save(runs: Sequence[Path], to: Path) -> None:
    if to.suffix.lower() != ".png":
        raise UsageError(f"{to} must end in .png.")
    files.replace(to, png(lambda: draw(runs)))


def draw(runs: Sequence[Path]) -> Figure:
    """A panel for each number that any run has logged, the validation scores first."""
    logs = [log.curves(log.read(run)) for run in runs]
    names = list(dict.fromkeys(name for curves in logs for name in curves))
    if not names:
        raise UsageError("Nothing has been logged yet.")
    names.sort(key=lambda name: not name.startswith(log.VALIDATION))

    rows = math.ceil(len(names) / _COLUMNS)
    figure = Figure((3.4 * _COLUMNS, 2.5 * rows + 0.4), layout="constrained")
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, _COLUMNS, place)
        axes.set(title=name, xlabel="step")
        axes.grid(color="0.92")
        for number, curves in enumerate(logs):
            if name in curves:
                _plot(axes, curves[name], f"C{number}")
    keys = [Line2D([], [], color=f"C{number}") for number in range(len(runs))]
    names_of_runs = [f" {run}" for run in runs]  # Matplotlib would hide one that starts with _
    figure.legend(keys, names_of_runs, loc="outside upper center", ncols=_COLUMNS, frameon=False)
    return figure


def _plot(axes: Axes, curve: list[tuple[int, float]], colour: str) -> None:
    stretches = np.array_split(np.array(curve), min(len(curve), _MOST_POINTS))
    steps, values = np.transpose([stretch.mean(axis=0) for stretch in stretches])
    axes.plot(steps, values, color=colour, marker="." if len(curve) <= _FEW_POINTS else "")
