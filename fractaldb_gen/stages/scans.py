"""Imported scans: scenes with no categories or instances behind them, each of its own size.

An importer gives `Settings` that hold only `scenes`. Of those, `n`, `val`, `points` (the most in a
scan), `max_objects` and `shard_size` decide the tables, and the rest do not apply. It
sets the manifest's `class_names`, and `segment_names` if points have classes. Then it declares the
stage "scenes" as imported by "scans", and fills each row with `put_scan`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Array, Arrays, Faults, Floats
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.inside import smallest_holders
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.sensors.sensor import point_columns
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.stages.boxed import BoxedStage
from fractaldb_gen.store.tables import Table

NAME_BYTES = 255  # the most that file systems allow
_FORMAT_VERSION = 2
_SLACK = 1e-3  # metres: float32 errs by a quarter of this 2 km from the origin


class Scan(NamedTuple):
    """One scan, in metres with z up, near the origin."""

    name: str  # at most NAME_BYTES in UTF-8
    points: Floats  # (points, 3): at least one, in random order
    boxes: Floats  # (count, 7), with yaws in [-pi, pi]
    labels: Array  # (count,): rows in the manifest's class_names
    offset: NDArray[np.float64]  # (3,): what was taken from the source's coordinates
    segments: Array | None = None  # (points,): rows in segment_names, or -1


class ScanStage(BoxedStage):
    """The arrays with a row for each point are padded too, and only their used part is read."""

    least_objects = 0

    @property
    def class_count(self) -> int:
        return len(self.class_names())

    def label_columns(self, split: str) -> Columns:
        return self.box_columns() | {
            "point_count": Column(
                {},
                "<i4",
                "points in the scan; the rows past them are padding",
                valid=range(1, self.settings.points + 1),
            ),
            "offset": Column({"xyz": 3}, "<f8", "add it to get the source's coordinates"),
            "name": Column({"byte": NAME_BYTES}, "u1", "the file's stem in UTF-8, then zeros"),
        }

    def point_columns(self) -> Columns:
        columns = point_columns(self.settings)
        if self.manifest.segment_names:
            columns["segments"] = Column(
                {"point": self.settings.points},
                "<i2",
                "each point's row in the manifest's segment_names; -1 for none",
                padding=-1,
                valid=range(-1, len(self.manifest.segment_names)),
            )
        return columns

    def class_names(self) -> list[str]:
        return list(self.manifest.class_names or [])

    def segment_names(self) -> list[str]:
        return list(self.manifest.segment_names or [])

    def planned_counts(self) -> list[int]:
        return [self.settings.n, self.settings.val]

    def declare(self, counts: list[int] | None, imported: str | None) -> None:
        self.manifest.format_version = _FORMAT_VERSION
        super().declare(counts, imported)

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        raise FractalError("Scans cannot be generated. Import them again.")

    def read(self, split: str, row: int) -> Arrays:
        item = self.read_stored(split, row, *self.label_columns(split))
        size = int(item["point_count"])
        item |= self.reader(split).read_item(row, *self.point_columns(), length=size)
        self.check_objects(split, row, item)
        return item

    def placement(self, item: Arrays) -> Placement:
        count = int(item["count"])
        boxes = item["boxes"][:count]
        no_instances = np.full(count, -1, np.int64)
        return Placement(boxes, item["labels"][:count], no_instances, boxes[:, 3:6], boxes[:, :3])

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        yield from self.box_faults(arrays)
        sizes = arrays["point_count"]
        yield "the point count is out of range", (sizes < 1) | (sizes > self.settings.points)
        yield "a point is not finite", ~np.isfinite(arrays["points"]).all(axis=(1, 2))
        yield "the offset is not finite", ~np.isfinite(arrays["offset"]).all(axis=1)
        yield "a point is outside its box", count_strays(arrays, _SLACK).outside_own_box > 0
        if self.manifest.segment_names:
            segments = arrays["segments"]
            is_known = (segments >= -1) & (segments < len(self.manifest.segment_names))
            yield "a point's class is out of range", ~is_known.all(axis=1)


def put_scan(scan: Scan, table: Table, out: Arrays, i: int) -> None:
    """Fill row `i` of the arrays that a `Fill` is given."""
    for name, column in table.columns.items():
        out[name][i] = column.padding
    out["count"][i] = len(scan.boxes)
    out["point_count"][i] = len(scan.points)
    out["offset"][i] = scan.offset

    values: Arrays = {
        "name": np.frombuffer(scan.name.encode(), np.uint8),
        "boxes": scan.boxes,
        "labels": scan.labels,
        "points": scan.points,
        "objects": smallest_holders(scan.boxes, scan.points),
    }
    if scan.segments is not None:
        values["segments"] = scan.segments
    for name, array in values.items():
        out[name][i, : len(array)] = array


def name_of(item: Arrays) -> str:
    """A stored scan's name."""
    return item["name"].tobytes().rstrip(b"\0").decode(errors="replace")
