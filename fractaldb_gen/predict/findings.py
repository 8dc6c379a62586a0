"""What a detector finds in a user's file, in that file's own frame and unit."""

import itertools
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.detection.detector import Detections, Detector
from fractaldb_gen.detection.refusals import LyingCloudError, UnclearCloudError, UnlikeCloudError
from fractaldb_gen.formats.faults import BlankError
from fractaldb_gen.formats.labels.lines import write_boxes
from fractaldb_gen.formats.readers.bags import Message
from fractaldb_gen.formats.scans import Scan, ScanSource, read_scan, scans_in, thinned
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.imports import ScanImport

_LEAST_TILT = 3  # degrees. Under it, a yaw says all that matters.

Result = TypeVar("Result")


class RefusedError(UsageError):
    """A scan was read, and the detector will not box it."""


class Reading(NamedTuple):
    """What the user says of the files. `check` is as in `Detector.detect`."""

    unit: str | None = None
    up: str | None = None
    columns: str | None = None
    camera: str | None = None
    depth_step: float | None = None
    topic: str | None = None
    every: int = 1
    check: bool = True
    attributes: bool = False  # whether to read colours and intensity too

    @classmethod
    def of(cls, check: bool = True, **options: Any) -> "Reading":
        """From options as they were typed, which mean what they do for `import scans`."""
        given = {name: value for name, value in options.items() if value is not None}
        settings = parsing.parse(ScanImport, given)
        return cls(check=check, **{name: getattr(settings, name) for name in given})

    def sources(self, paths: Sequence[Path]) -> list[ScanSource]:
        """The files, with each bag's messages in its place."""
        held = (scans_in(path, self.topic, self.camera) for path in dict.fromkeys(paths))
        return list(thinned(itertools.chain.from_iterable(held), self.every))

    def scan(self, source: ScanSource) -> Scan:
        return read_scan(
            source,
            self.unit,
            self.up,
            columns=self.columns,
            attributes=self.attributes,
            camera=self.camera,
            depth_step=self.depth_step,
        )


def for_each(
    sources: Sequence[ScanSource], look: Callable[[ScanSource], Result], progress: Progress
) -> Iterator[Result]:
    """What `look` gives for each scan.

    A blank or refused message is passed over, since a user cannot take it out of its bag. If half
    of a bag's are refused, or all are blank, the fault is with the options.
    """
    for bag, group in itertools.groupby(sources, bag_of):
        if bag is None:
            yield from map(look, group)
            continue
        messages = list(group)
        blank: list[str] = []
        refused: list[str] = []
        with progress.bar(bag.name, len(messages)) as advance:
            for message in messages:
                try:
                    yield look(message)
                except BlankError as error:
                    blank.append(str(error))
                except RefusedError as error:
                    refused.append(str(error))
                advance(1, "")
                if 2 * len(refused) >= len(messages) - len(blank):
                    raise UsageError((refused or blank)[-1])
        if faults := refused + blank:
            progress.note(f"Passed over {len(faults):,} of {len(messages):,} messages. {faults[0]}")


def bag_of(source: ScanSource) -> Path | None:
    return source.topic.bag if isinstance(source, Message) else None


@dataclass(frozen=True)
class Findings:
    """The boxes in one file, best first."""

    source: ScanSource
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
        """`<stem>.txt` and, if the scan is tilted or a camera's, `<stem>.rotations.json`."""
        write_boxes(folder / f"{self.source.stem}.txt", self.boxes, self.names, self.found.scores)
        if self.tilt or self.scan.frame.level:
            (folder / f"{self.source.stem}.rotations.json").write_text(self._as_json(), "utf-8")

    def _as_json(self) -> str:
        frame = self.scan.frame
        columns = {
            "name": self.names,
            "score": self.found.scores.astype(float).round(4).tolist(),
            "centre": self.boxes[:, :3].round(4).tolist(),
            "size": abs(axes.to_upright(self.boxes[:, 3:6], frame.up)).round(4).tolist(),
            "rotation": (frame.turn.T @ self.found.rotations).round(6).tolist(),
        }
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]\n"


def find(detector: Detector, path: ScanSource, reading: Reading, min_score: float) -> Findings:
    """A scan that clearly lies is turned upright, unless the user has said which way is up.

    A message is not, or the boxes of one bag might have different axes.
    """
    scan = reading.scan(path)
    try:
        found = detector.detect(scan.points, check=reading.check)
    except LyingCloudError as error:
        if scan.frame.level:
            raise RefusedError(
                f"{path} does not look upright once it is levelled. A camera should see the floor "
                "or a table, and not be on its side. --no-check goes on all the same."
            ) from None
        up = axes.nearest(axes.from_upright(axes.direction(error.up)[None], scan.frame.up)[0])
        if reading.up or bag_of(path):
            raise RefusedError(
                f"{path} has its {up} axis up, by the look of it, and not {scan.frame.up}. "
                f"Give --up {up}, or --no-check."
            ) from None
        turned = find(detector, path, reading._replace(up=up, check=False), min_score)
        return replace(turned, was_turned=True)
    except UnclearCloudError as error:
        if options := _options_to_settle(error.doubts, scan, reading):
            raise RefusedError(f"{path}: {error} Give {' and '.join(options)}.") from None
        found = detector.detect(scan.points, check=False)
    except UnlikeCloudError as error:
        suspects = "--camera, --depth-step" if scan.depth_step else "--unit, --up"
        raise RefusedError(
            f"{path}: {error} Are {suspects} and --model right? --no-check goes on all the same."
        ) from None
    return Findings(path, scan, found.from_score(min_score), detector.class_names)


def _options_to_settle(doubts: list[str], scan: Scan, reading: Reading) -> list[str]:
    """None are needed where the user or the file has already said what the points leave open."""
    options = []
    if "up" in doubts and not (reading.up or scan.frame.level):
        options.append("--up")
    if "unit" in doubts and not (reading.unit or reading.depth_step or scan.declares_unit):
        options.append("--depth-step" if scan.depth_step else "--unit")
    return options
