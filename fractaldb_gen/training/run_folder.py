"""A run's folder: its last checkpoint, its best, and its log."""

import json
import math
import os
from pathlib import Path
from typing import Any

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.models import BEST, LAST
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.checkpoints import Checkpoint
from fractaldb_gen.training.log import METRICS, Line, TensorBoard


class RunFolder:
    """Lines reach the log only after a checkpoint, so none ever has to be taken back."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tensorboard: TensorBoard | None = None  # which then gets each line too
        self._unsaved_lines: list[Line] = []

    def last_checkpoint(self) -> Checkpoint | None:
        """The checkpoint to resume from, or None if the folder is free for a new run."""
        if (self.path / LAST).exists():
            self._best_validation()  # refuse a stranger's file now, and not after hours
            return checkpoints.load(self.path)
        for name in METRICS, BEST:
            if os.path.lexists(self.path / name):
                raise UsageError(
                    f"{self.path} has a {name} but no {LAST}, so it is no run that can go on. "
                    "Choose another --out."
                )
        return None

    def log(self, step: int, values: dict[str, Any]) -> None:
        """Add a line, which the next `save` or `flush` writes."""
        self._unsaved_lines.append({"step": step} | values)

    def save(self, entries: dict[str, Any]) -> None:
        """Replace the last checkpoint."""
        checkpoints.save(entries, self.path / LAST)
        self.flush()

    def flush(self) -> None:
        """Append the lines that wait."""
        with (self.path / METRICS).open("ab+") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):  # a kill or an editor left a line open
                file.write(b"\n")
            file.write("".join(f"{json.dumps(line)}\n" for line in self._unsaved_lines).encode())
        if self.tensorboard:
            self.tensorboard.add(self._unsaved_lines)
        self._unsaved_lines = []

    def save_if_best(self, entries: dict[str, Any], score: float, scored: str) -> bool:
        """Keep a checkpoint if none did as well on the same samples, which `scored` names."""
        best = self._best_validation()
        to_beat = best["score"] if best and best["scored"] == scored else -math.inf
        if score > to_beat:
            validation = {"score": score, "scored": scored}
            checkpoints.save(entries | {"validation": validation}, self.path / BEST)
        return bool(score > to_beat)

    def _best_validation(self) -> dict[str, Any] | None:
        path = self.path / BEST
        if not path.exists():
            return None
        validation: dict[str, Any] | None = checkpoints.load(path).entries.get("validation")
        if validation is None:
            raise UsageError(f"{path} is not this run's, and would be replaced. Rename it.")
        return validation
