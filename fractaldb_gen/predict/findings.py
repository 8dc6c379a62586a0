"""What a detector finds in a user's file, in that file's own frame and unit."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.detection.detector import Detections, Detector
from fractaldb_gen.detection.refusals import LyingCloudError, UnlikeCloudError
from fractaldb_gen.formats.scans import Scan, read_scan, write_boxes

_LEAST_TILT = 3  # degrees. Under it, a yaw says all that matters.


class Reading(NamedTuple):
    """What the user says of the files. `check` is as in `Detector.detect`."""

    unit: str | None = None
    up: str | None = None
    columns: str | None = None
    check: bool = True

    def scan(self, path: Path) -> Scan:
        return read_scan(path, self.unit, self.up, columns=self.columns)


@dataclass(frozen=True)
class Findings:
    """The boxes in one file, best first."""

    path: Path
    scan: Scan
    found: Detections  # in the frame of `scan.points`
    class_names: Sequence[str]
    was_turned: bool = False

    @property
    def names(self) -> list[str]:
        return [self.class_names[label] for label in self.found.labels]

    @property
    def boxes(self) -> Array:
        """(count, 7) in the file's frame."""
        return self.scan.frame.boxes_to_file(self.found.boxes)

    @property
    def tilt(self) -> float:
        """The degrees by which the boxes lean, or 0 if that is too little to matter."""
        degrees = math.degrees(math.acos(self.found.rotations[:, 2, 2].min(initial=1)))
        return degrees if degrees >= _LEAST_TILT else 0

    def write(self, folder: Path) -> None:
        """`<stem>.txt` and, if the scan is tilted, `<stem>.rotations.json`."""
        write_boxes(folder / f"{self.path.stem}.txt", self.boxes, self.names, self.found.scores)
        if self.tilt:
            (folder / f"{self.path.stem}.rotations.json").write_text(self._as_json(), "utf-8")

    def _as_json(self) -> str:
        frame = self.scan.frame
        box_axes = axes.from_upright(self.found.rotations.swapaxes(1, 2).reshape(-1, 3), frame.up)
        columns = {
            "name": self.names,
            "score": self.found.scores.astype(float).round(4).tolist(),
            "centre": self.boxes[:, :3].round(4).tolist(),
            "size": abs(axes.to_upright(self.boxes[:, 3:6], frame.up)).round(4).tolist(),
            "rotation": box_axes.reshape(-1, 3, 3).swapaxes(1, 2).round(6).tolist(),
        }
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]\n"


def find(detector: Detector, path: Path, reading: Reading, min_score: float) -> Findings:
    """A scan that clearly lies is turned upright, unless the user has said which way is up."""
    scan = reading.scan(path)
    try:
        found = detector.detect(scan.points, check=reading.check)
    except LyingCloudError as error:
        up = axes.nearest(axes.from_upright(axes.direction(error.up)[None], scan.frame.up)[0])
        if reading.up:
            raise UsageError(
                f"{path} has its {up} axis up, by the look of it, and --up says {reading.up}. "
                f"Give --up {up}, or --no-check."
            ) from None
        turned = find(detector, path, reading._replace(up=up, check=False), min_score)
        return replace(turned, was_turned=True)
    except UnlikeCloudError as error:
        raise UsageError(
            f"{path}: {error} Are --unit, --up and --model right? --no-check goes on all the same."
        ) from None
    return Findings(path, scan, found.from_score(min_score), detector.class_names)
