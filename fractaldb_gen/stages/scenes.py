"""Scenes: instances that a layout has placed, as a sensor sees them."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from fractaldb_gen.core.arrays import Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns, item_in
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import draw, stream
from fractaldb_gen.editions import edition_numbered
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.scenes.sensors.sensor import Sensor
from fractaldb_gen.settings.parts import LAYOUTS, SENSORS
from fractaldb_gen.shapes.instances import InstanceSource
from fractaldb_gen.shapes.posed_instances import PosedInstances
from fractaldb_gen.stages.boxed import BoxedStage, Traits
from fractaldb_gen.stages.instances import InstanceStage
from fractaldb_gen.stages.triangles import MOST_POSES
from fractaldb_gen.store.tables import Table

_LAYOUT, _AGAIN = 0, -1  # draws of a scene's key: the layout's, and the key of another attempt
_ATTEMPTS = 1000
_SHARDS, _LEAST_IN_A_SHARD = 64, 250  # of a recipe of scans
_MOST_SEGMENTS = 2**15
_UPRIGHT_LAYOUTS = ("paper", "room", "street")  # of furniture and vehicles, which nobody drops


class SceneStage(BoxedStage):
    """Any index from 0 to 2**63 has a scene, however many are stored."""

    needs = ("categories", "instances")

    @property
    def instances(self) -> InstanceStage:
        stage = self.earlier["instances"]
        assert isinstance(stage, InstanceStage)
        return stage

    @cached_property
    def edition(self) -> Edition:
        return edition_numbered(self.manifest.settings.edition_of(self.name))

    @cached_property
    def layout(self) -> Layout:
        name = self.settings.layout
        layout_type: type[Layout] = self.edition.layouts.get(name) or self.part_type(LAYOUTS, name)
        return layout_type(self.settings, self.edition)

    @cached_property
    def sensors(self) -> dict[str, Sensor]:
        """By split."""
        name = self.settings.sensor
        sensor_type: type[Sensor] = self.edition.sensors.get(name) or self.part_type(SENSORS, name)
        keys = {split: stream(self.manifest.seed, "scenes", split) for split in self.splits}
        return {split: sensor_type(self.settings, self.edition, key) for split, key in keys.items()}

    @cached_property
    def sources(self) -> dict[str, InstanceSource]:
        """Each split's instances, as the layout is given them."""
        sources = dict(self.instances.by_split)
        for split, source in sources.items():
            if self._has_poses and isinstance(source, PosedInstances):
                sources[split] = dataclasses.replace(source, tumbles=True)
        return sources

    @property
    def class_count(self) -> int:
        return self.instances.categories_used

    @property
    def traits(self) -> Traits:
        return Traits(
            scanned=not self.sensors["train"].sees_all,
            sizes_go_with_classes=self.settings.layout != "paper",
        )

    def label_columns(self, split: str) -> Columns:
        most = self.settings.max_objects
        vector = {"object": most, "xyz": 3}
        columns = self.box_columns() | {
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
        if self._has_poses:
            meaning = "row in the instance's poses; zero past count"
            columns["poses"] = Column({"object": most}, "<i4", meaning, valid=range(MOST_POSES))
        return columns

    def cloud_columns(self) -> Columns:
        return self._observed_columns

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        return self.stored_attributes if self.absence else self.sensors["train"].attributes

    def check_attributes(self, names: Sequence[str]) -> None:
        if self.absence and set(names) & set(self.sensors["train"].attributes) - {*self.attributes}:
            self.check_plugins()

    @property
    def stored_attributes(self) -> tuple[str, ...]:
        return tuple(self.settings.attributes.split(",")) if self.settings.attributes else ()

    def class_names(self) -> list[str]:
        return self.instances.class_names()

    def segment_names(self) -> list[str]:
        if not self.settings.has_segments:
            return []
        return [*self.class_names(), *self.layout.scenery]

    def planned_counts(self) -> list[int]:
        self._check_stored_attributes()
        if len(self.segment_names()) > _MOST_SEGMENTS:
            raise UsageError(
                f"Points have {_MOST_SEGMENTS:,} classes at most, with those of the scenery. "
                "Lower `instances --categories`."
            )
        self.layout.check_settings()
        self.sensors["train"].check_settings()
        if self.settings.val and not self.instances.tables["val"].items:
            raise UsageError(
                "Validation scenes need validation instances, and there are none. Use --val 0."
            )
        return [self.settings.n, self.settings.val]

    def declare(self, counts: list[int] | None, imported: str | None, kept: list[str]) -> None:
        """A recipe of scans is small but slow, so it is cut finely enough to busy many workers."""
        super().declare(counts, imported, kept)
        scenes = self.settings
        is_slow = scenes.recipe_only and self.traits.scanned and scenes.n > _LEAST_IN_A_SHARD
        is_free = not scenes.shard_size and self.manifest.settings.edition_of(self.name) != 1
        if is_slow and is_free:
            size = min(max(scenes.n // _SHARDS, _LEAST_IN_A_SHARD), self.max_shard_items)
            scenes = replace(scenes, shard_size=size)
            self.manifest.settings = replace(self.manifest.settings, scenes=scenes)

    def check_fit(self) -> None:
        self.layout.check_fit(self.instances.sample_real_sizes)

    def method(self) -> dict[str, int]:
        parts = {f"sensor {self.settings.sensor}": self.sensors["train"].version}
        if not self.record.imported:
            parts[f"layout {self.settings.layout}"] = self.layout.version
            parts |= self.layout.borrowed_parts()
        if self.settings.has_segments:  # all but the paper's scenes ask for surfaces
            parts |= self.instances.surface_method()
        return parts | self.instances.method()  # even stored instances are made anew for a scene

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        placements = []
        for i, row in enumerate(rows):
            if not self.is_recipe:
                arrays = item_in(out, i)
            elif self.sensors[table.split].sees_all:
                arrays = None
            else:  # only looking tells which objects get a box
                arrays = self.blank()
            placements.append(self._make(table.split, row, arrays))
        self._put_placements(table, placements, out)

    def put_scenes(
        self,
        table: Table,
        rows: range,
        placements: list[Placement],
        out: Arrays,
    ) -> None:
        """Fill some rows of a table from their placements, which were imported."""
        self._put_placements(table, placements, out)
        if not self.is_recipe:
            for i, placement in enumerate(placements):
                self._make(table.split, rows[i], item_in(out, i), placement)

    def placement(self, item: Arrays) -> Placement:
        count = int(item["count"])
        return Placement._make([item[name][:count] for name in Placement._fields])

    def make_points(
        self, split: str, row: int, labels: Arrays, attributes: Sequence[str] = ()
    ) -> Arrays:
        """Refuses to give points that belong to other boxes than the stored ones."""
        arrays = self.blank(attributes)
        stored = self.placement(labels)
        made = self._make(split, row, arrays, stored)
        if made is not stored and not self._of_shapes(split, made).is_stored_as(stored):
            raise self.changed_generator(f"{split} scene {row} has other boxes than those stored")
        return self.cut(arrays)

    def probe_points(self, split: str, row: int) -> Arrays:
        if self.record.imported:  # its shards are all that there is of it
            return self.make_points(split, row, self.read_stored(split, row))
        arrays = self.blank()
        self._make(split, row, arrays)
        return self.cut(arrays)

    def generate(
        self, split: str, index: int, attributes: Sequence[str] = ()
    ) -> tuple[Placement, Arrays]:
        """A scene's placement, cloud and `attributes` from the method alone, stored or not."""
        self.check_generator()
        arrays = self.blank(attributes)
        return self._of_shapes(split, self._make(split, index, arrays)), self.cut(arrays)

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        yield from self.box_faults(arrays)
        yield from self.attribute_faults(arrays)
        instances = arrays["instances"]
        is_known = (instances >= 0) & (instances < self.instances.tables[table.split].items)
        is_right = np.where(self.used_rows(arrays), is_known, instances == -1)
        yield "an instance is out of range", ~is_right.all(axis=1)

        sensor = self.sensors[table.split]
        if sensor.sees_all:
            counts = arrays["count"].clip(min=0)
            yield from self.layout.faults(arrays["boxes"], counts, bool(self.record.imported))
        if not self.is_recipe:
            yield from sensor.faults(arrays)
        if "segments" in arrays:
            segments, objects = arrays["segments"], arrays["objects"]
            is_known = (segments >= -1) & (segments < len(self.segment_names()))
            yield "a point's class is out of range", ~is_known.all(axis=1)
            rows_in_boxes = objects.clip(0, self.settings.max_objects - 1)
            labels = np.take_along_axis(arrays["labels"], rows_in_boxes, axis=1)
            differs = (objects >= 0) & (segments != labels)
            yield "a point's class is not its box's", differs.any(axis=1)

    @cached_property
    def _observed_columns(self) -> Columns:
        columns = self.sensors["train"].columns()
        if "segments" in columns:
            known = range(-1, len(self.segment_names()))
            columns["segments"] = dataclasses.replace(columns["segments"], valid=known)
        return columns

    def _make(
        self,
        split: str,
        index: int,
        out: Arrays | None,
        known: Placement | None = None,
    ) -> Placement:
        """A scene's objects, and its points if there is an `out`. `known` may spare the layout."""
        sensor = self.sensors[split]
        instances = self.sources[split]
        key = draw(sensor.split_key, index)
        for _ in range(_ATTEMPTS):
            world = self.layout.around(known, instances) if known and sensor.sees_all else None
            world = world or self.layout.arrange(draw(key, _LAYOUT), instances)
            if world:
                placement = sensor.observe(key, world, out) if out else world.placement()
                if placement:
                    return placement
            key = draw(key, _AGAIN)
        raise UsageError(
            f"In {_ATTEMPTS:,} tries, no object both fitted the layout {self.settings.layout} and "
            f"was seen by the sensor {self.settings.sensor}. Are the shapes of a size for them? "
            "Do the sensor's height, pitch and range suit the layout?"
        )

    def _put_placements(self, table: Table, placements: list[Placement], out: Arrays) -> None:
        out["count"][:] = [len(placement.boxes) for placement in placements]
        used = self.used_rows(out)
        for name in Placement._fields:
            out[name][:] = table.columns[name].padding
            out[name][used] = np.concatenate([getattr(one, name) for one in placements])
        source = self.sources[table.split] if self._has_poses else None
        if isinstance(source, PosedInstances):
            out["poses"][:] = 0
            rows = out["instances"][used]
            out["instances"][used], out["poses"][used] = source.shapes_and_poses(rows)

    @cached_property
    def _has_poses(self) -> bool:
        """Whether imported shapes rest on any face that they could rest on."""
        return self.instances.keeps_triangles and self.settings.layout not in _UPRIGHT_LAYOUTS

    def _of_shapes(self, split: str, made: Placement) -> Placement:
        """A layout's placement, with rows of the instances' table whatever their poses."""
        if not self._has_poses:
            return made
        return made._replace(instances=made.instances % self.instances.tables[split].items)

    def _check_stored_attributes(self) -> None:
        for name in self.stored_attributes:
            if name not in self.attributes:
                raise UsageError(
                    f"scenes.attributes names {name}, and the points of the sensor "
                    f"{self.settings.sensor} have {', '.join(self.attributes) or 'none'}."
                )
        if self.settings.attributes and self.is_recipe:
            raise UsageError(
                "A recipe stores no attributes, and makes any when it is asked for. "
                "Leave out scenes.attributes, or store the points."
            )
