"""Imported scans: scenes with no categories or instances behind them, each of its own size.

An importer gives `Settings` that hold only `scenes`. Of those, `n`, `val`, `points` (the most in a
scan), `max_objects` and `shard_size` decide the tables, and the rest do not apply. It sets the
manifest's `class_names`, and `segment_names` if points have classes. Then it declares the stage
"scenes" as imported by "scans", with the attributes that it keeps, and fills rows with `put_scan`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Array, Arrays, Faults, Floats
from fractaldb_gen.core.columns import Column, Columns, item_in, of_any_length
from fractaldb_gen.core.errors import FractalError
from fractaldb_gen.core.inside import smallest_holders
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.sensors.sensor import point_columns
from fractaldb_gen.scenes.strays import count_strays
from fractaldb_gen.stages.boxed import BoxedStage, Traits
from fractaldb_gen.store.tables import Table

NAME_BYTES = 255  # the most that file systems allow
_SLACK = 1e-3  # metres: float32 errs by a quarter of this 2 km from the origin


class ImportedScan(NamedTuple):
    """One scan, in metres with z up, near the origin."""

    name: str  # at most NAME_BYTES in UTF-8
    points: Floats  # (points, 3): at least one, in random order
    boxes: Floats  # (count, 7), with yaws in [-pi, pi]
    labels: Array  # (count,): rows in the manifest's class_names
    offset: Array  # (3,): the source has the point p at rotation @ p + offset
    segments: Array | None = None  # (points,): rows in segment_names, or -1
    attributes: Mapping[str, Array] = {}  # those that it has, of those that the stage keeps
    rotation: Array = np.eye(3)


class ScanStage(BoxedStage):
    """Each scan takes only its own room."""

    least_objects = 0
    traits = Traits(scanned=True, sizes_go_with_classes=True, boxes_overlap=True, from_files=True)

    @property
    def class_count(self) -> int:
        return len(self.class_names())

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(self.record.kept or ())

    @property
    def stored_attributes(self) -> tuple[str, ...]:
        return self.attributes

    def label_columns(self, split: str) -> Columns:
        return self.box_columns() | {
            "offset": Column(
                {"xyz": 3}, "<f8", "the source has a point p at rotation @ p + offset"
            ),
            "rotation": Column({"source_xyz": 3, "xyz": 3}, "<f8", "see offset"),
            "name": Column({"byte": NAME_BYTES}, "u1", "the file's stem in UTF-8, then zeros"),
        }

    def cloud_columns(self) -> Columns:
        return of_any_length(self._columns_by_point(), "point")

    def _columns_by_point(self) -> Columns:
        columns = point_columns(self.settings.points)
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

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        raise FractalError("Scans cannot be generated. Import them again.")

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
        yield from self.attribute_faults(arrays)
        yield "a point is outside its box", count_strays(arrays, _SLACK).outside_own_box > 0
        if self.manifest.segment_names:
            segments = arrays["segments"]
            is_known = (segments >= -1) & (segments < len(self.manifest.segment_names))
            yield "a point's class is out of range", ~is_known.all(axis=1)


class PaddedScanStage(ScanStage):
    """Scans as format version 2 stored them: with no rotation, and each padded to the largest."""

    def label_columns(self, split: str) -> Columns:
        now = super().label_columns(split) | super().cloud_columns()
        return {name: now[name] for name in [*self.box_columns(), "point_count", "offset", "name"]}

    def cloud_columns(self) -> Columns:
        return self._columns_by_point()

    def read(self, split: str, row: int, attributes: Sequence[str] = ()) -> Arrays:
        item = self.read_stored(split, row, *self.label_columns(split))
        length = int(item["point_count"])
        item |= self.reader(split).read_item(row, *self.cloud_columns(), length=length)
        self.check_objects(split, row, item)
        return item


def put_scan(scan: ImportedScan, table: Table, out: Arrays, i: int) -> None:
    """Fill row `i` of the arrays that a `Fill` is given. What the scan lacks is padding."""
    length = len(scan.points)
    item = item_in(out, i)
    for name, column in table.columns.items():
        item[name][slice(length) if column.counted_by else ...] = column.padding
    item["count"][...] = len(scan.boxes)
    item["point_count"][...] = length

    values: Arrays = {
        "name": np.frombuffer(scan.name.encode(), np.uint8),
        "offset": scan.offset,
        "rotation": scan.rotation,
        "boxes": scan.boxes,
        "labels": scan.labels,
        "points": scan.points,
        "objects": smallest_holders(scan.boxes, scan.points),
        **scan.attributes,
    }
    if scan.segments is not None:
        values["segments"] = scan.segments
    for name, array in values.items():
        item[name][: len(array)] = array


def name_of(item: Arrays) -> str:
    """A stored scan's name."""
    return item["name"].tobytes().rstrip(b"\0").decode(errors="replace")
