"""Scenes: instances that a layout has placed, as a sensor sees them."""

from functools import cached_property

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import draw, stream, subkey
from fractaldb_gen.scenes.layouts import LAYOUTS
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.sensors import SENSORS
from fractaldb_gen.scenes.sensors.sensor import Sensor
from fractaldb_gen.stages.boxed import BoxedStage
from fractaldb_gen.stages.instances import InstanceStage
from fractaldb_gen.store.tables import Table

_LAYOUT = 0  # the layout's draw of a scene's key


class SceneStage(BoxedStage):
    """Any index from 0 to 2**63 has a scene, however many are stored."""

    needs = ("categories", "instances")

    @property
    def instances(self) -> InstanceStage:
        stage = self.earlier["instances"]
        assert isinstance(stage, InstanceStage)
        return stage

    @cached_property
    def layout(self) -> Layout:
        return LAYOUTS[self.settings.layout](self.settings)

    @cached_property
    def sensors(self) -> dict[str, Sensor]:
        """By split."""
        sensor_type = SENSORS[self.settings.sensor]
        return {
            split: sensor_type(self.settings, stream(self.manifest.seed, "scenes", split))
            for split in self.splits
        }

    @property
    def class_count(self) -> int:
        return self.instances.categories_used

    def label_columns(self, split: str) -> Columns:
        most = self.settings.max_objects
        vector = {"object": most, "xyz": 3}
        return self.box_columns() | {
            "instances": Column(
                {"object": most},
                "<i8",
                "row in the split's instances; -1 past count",
                padding=-1,
                valid=range(-1, self.instances.tables[split].items),
            ),
            "sizes": Column(vector, "<f4", "twice the scale of the instance; zero past count"),
            "origins": Column(vector, "<f4", "where the instance's origin is; zero past count"),
        }

    def point_columns(self) -> Columns:
        return self._observed_columns

    def class_names(self) -> list[str]:
        return self.instances.class_names()

    def planned_counts(self) -> list[int]:
        self.layout.check_settings()
        self.sensors["train"].check_settings()
        if self.settings.val and not self.instances.tables["val"].items:
            raise UsageError(
                "Validation scenes need validation instances, and there are none. Use --val 0."
            )
        return [self.settings.n, self.settings.val]

    def method(self) -> dict[str, int]:
        parts = {f"sensor {self.settings.sensor}": self.sensors["train"].version}
        if not self.record.imported:
            parts[f"layout {self.settings.layout}"] = self.layout.version
        return parts

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        self.put_scenes(table, rows, [self._place(table.split, row) for row in rows], out)

    def put_scenes(
        self,
        table: Table,
        rows: range,
        placements: list[Placement],
        out: Arrays,
    ) -> None:
        """Fill some rows of a table from their placements, which may be imported ones."""
        out["count"][:] = [len(placement.boxes) for placement in placements]
        used = self.used_rows(out)
        for name in Placement._fields:
            out[name][:] = table.columns[name].padding
            out[name][used] = np.concatenate([getattr(one, name) for one in placements])
        if self.is_recipe:
            return
        for i, placement in enumerate(placements):
            arrays = {name: out[name][i] for name in self._observed_columns}
            self._observe(table.split, rows[i], placement, arrays)

    def placement(self, item: Arrays) -> Placement:
        count = int(item["count"])
        return Placement(*(item[name][:count] for name in Placement._fields))

    def make_points(self, split: str, row: int, labels: Arrays) -> Arrays:
        return self._observe_anew(split, row, self.placement(labels))

    def generate(self, split: str, index: int) -> tuple[Placement, Arrays]:
        """A scene's placement and `point_columns` from the method alone, be it stored or not."""
        self.check_generator()
        placement = self._place(split, index)
        return placement, self._observe_anew(split, index, placement)

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        yield from self.box_faults(arrays)
        instances = arrays["instances"]
        is_known = (instances >= 0) & (instances < self.instances.tables[table.split].items)
        is_right = np.where(self.used_rows(arrays), is_known, instances == -1)
        yield "an instance is out of range", ~is_right.all(axis=1)

        counts = arrays["count"].clip(min=0)
        yield from self.layout.faults(arrays["boxes"], counts, bool(self.record.imported))
        if not self.is_recipe:
            yield from self.sensors[table.split].faults(arrays)

    @cached_property
    def _observed_columns(self) -> Columns:
        return self.sensors["train"].columns()

    def _place(self, split: str, index: int) -> Placement:
        key = subkey(self.sensors[split].split_key, index, _LAYOUT)
        return self.layout.place(key, self.instances.by_split[split])

    def _observe(self, split: str, index: int, placement: Placement, out: Arrays) -> None:
        sensor = self.sensors[split]
        key = draw(sensor.split_key, index)
        room = self.layout.room(placement)
        sensor.observe(key, placement, room, self.instances.by_split[split], out)

    def _observe_anew(self, split: str, index: int, placement: Placement) -> Arrays:
        columns = self._observed_columns
        out = {name: np.empty(column.shape, column.dtype) for name, column in columns.items()}
        self._observe(split, index, placement, out)
        return out
