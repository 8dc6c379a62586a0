"""What generated scenes and imported scans share: clouds with labelled boxes.

A stage's clouds differ in length if its `cloud_columns` are `of_any_length`. Its points have
attributes if it names them in `attributes`. Those in `stored_attributes` are then among the arrays
that `fill` is given. For any other, `make_points` is called when a reader first asks for it.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults, Mask
from fractaldb_gen.core.attributes import ATTRIBUTES
from fractaldb_gen.core.columns import Column, Columns, blank_item, cut_to_length
from fractaldb_gen.scenes.placement import Placement
from fractaldb_gen.settings.dataset import Scenes
from fractaldb_gen.stages.stage import Stage


class Traits(NamedTuple):
    """What loaders and exports must know of some scenes. The paper's have none of these."""

    scanned: bool = False  # by a real or a simulated sensor, so the floor may not be at z = 0
    sizes_go_with_classes: bool = False
    boxes_overlap: bool = False  # and hold points of other things, as boxes that are drawn do
    from_files: bool = False  # each is a user's scan, with a name and a frame of its own


class BoxedStage(Stage):
    """Each item has `count` objects. The arrays with a row for each object are padded."""

    name = "scenes"
    item_name = "scene"
    max_shard_items = 2**12
    item_effort = 50_000

    least_objects = 1

    @property
    def settings(self) -> Scenes:
        assert self.manifest.settings.scenes
        return self.manifest.settings.scenes

    @property
    @abstractmethod
    def traits(self) -> Traits:
        """Of its scenes."""

    @property
    @abstractmethod
    def class_count(self) -> int:
        """How many labels there are."""

    @abstractmethod
    def placement(self, item: Arrays) -> Placement:
        """One scene's objects, without the padding, from its `label_columns`."""

    @abstractmethod
    def segment_names(self) -> list[str]:
        """A name for each class that a point can have. Empty if points have none."""

    @abstractmethod
    def cloud_columns(self) -> Columns:
        """The arrays that a plain read gives beside the `label_columns`: "points" and the like."""

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names in `ATTRIBUTES` that its points have."""
        return ()

    @property
    def stored_attributes(self) -> tuple[str, ...]:
        """Those of its `attributes` that are stored with the points. A recipe stores neither."""
        return ()

    def check_attributes(self, names: Sequence[str]) -> None:
        """Raise if its points would have one of these, but for a plugin that is absent."""
        return

    def make_points(
        self, split: str, row: int, labels: Arrays, attributes: Sequence[str] = ()
    ) -> Arrays:
        """One scene's `cloud_columns` and these attributes, each `cut` to its length."""
        raise NotImplementedError

    def point_columns(self) -> Columns:
        stored = {name: self._made_columns[name] for name in self.stored_attributes}
        return self.cloud_columns() | stored

    def blank(self, attributes: Sequence[str] = ()) -> Arrays:
        """Arrays in which to make one scene's `cloud_columns`, and these attributes."""
        columns = self.cloud_columns()
        if attributes:
            columns = columns | {name: self._made_columns[name] for name in attributes}
        return blank_item(columns)

    def cut(self, made: Arrays) -> Arrays:
        """A `blank` that has been filled, without the room that it left unused."""
        return cut_to_length(self._made_columns, made) if "point_count" in made else made

    @cached_property
    def _plain_names(self) -> list[str]:
        """Of the stored arrays that are no attributes."""
        return [name for name in self.tables["train"].columns if name not in ATTRIBUTES]

    @cached_property
    def _made_columns(self) -> Columns:
        cloud = self.cloud_columns()
        return cloud | {name: ATTRIBUTES[name].column(cloud["points"]) for name in self.attributes}

    def box_columns(self) -> Columns:
        """The first of the `label_columns`."""
        most = self.settings.max_objects
        return {
            "count": Column(
                {},
                "<i4",
                "objects in the scene",
                valid=range(self.least_objects, most + 1),
            ),
            "boxes": Column(
                {"object": most, "box": 7},
                "<f4",
                "cx cy cz dx dy dz yaw; zero past count",
            ),
            "labels": Column(
                {"object": most},
                "<i4",
                "category; -1 past count",
                padding=-1,
                valid=range(-1, self.class_count),
            ),
        }

    def read(self, split: str, row: int, attributes: Sequence[str] = ()) -> Arrays:
        """All arrays of one scene, be they stored or made, but only these of its attributes."""
        names, unstored = self._plain_names, []
        if attributes:
            columns = self.tables[split].columns
            names = names + [name for name in attributes if name in columns]
            unstored = [name for name in attributes if name not in columns]
        item = self.read_stored(split, row, *names)
        if not (self.is_recipe or unstored):
            return item

        self.check_generator()
        made = self.make_points(split, row, item, unstored)
        if not (self.is_recipe or np.array_equal(made["points"], item["points"])):
            raise self.changed_generator(f"{split} scene {row} has other points than those stored")
        return item | made

    def read_attributes(self, split: str, row: int, names: Sequence[str]) -> Arrays:
        """At least these attributes of one scene. If they are stored, nothing else is read."""
        if all(name in self.tables[split].columns for name in names):
            return self.reader(split).read_item(row, *names)
        return self.read(split, row, names)

    def read_stored(self, split: str, row: int, *names: str) -> Arrays:
        """Also refuses a scene whose indices, each possible by itself, contradict its count."""
        item = super().read_stored(split, row, *names)
        count = int(item["count"])
        for name in ("labels", "instances"):
            if name not in item:
                continue
            values = item[name].tolist()
            if -1 in values[:count] or values.count(-1) != len(values) - count:
                raise self.reader(split).damage(row, name)
        self.check_objects(split, row, item)
        return item

    def check_objects(self, split: str, row: int, item: Arrays) -> None:
        """Refuse a scene that has a point of an object that is not there."""
        objects = item.get("objects")
        if objects is None:
            return
        if objects[objects.argmin()] < -1 or objects[objects.argmax()] >= int(item["count"]):
            raise self.reader(split).damage(row, "objects")

    def used_rows(self, arrays: Arrays) -> Mask:
        """(scenes, max_objects): which rows are objects, and not padding."""
        used: Mask = np.arange(self.settings.max_objects) < arrays["count"][:, None]
        return used

    def box_faults(self, arrays: Arrays) -> Faults:
        """Check the `box_columns`."""
        count, boxes, labels = arrays["count"], arrays["boxes"], arrays["labels"]
        is_possible = (count >= self.least_objects) & (count <= self.settings.max_objects)
        yield "the count is out of range", ~is_possible

        used = self.used_rows(arrays)
        by_box = {
            "a box is not finite": ~np.isfinite(boxes).all(axis=2),
            "a box has a negative size": (boxes[..., 3:6] < 0).any(axis=2),
            "a yaw is out of range": abs(boxes[..., 6]) > np.float32(math.pi),
            "a label is out of range": (labels < 0) | (labels >= self.class_count),
        }
        for problem, is_wrong in by_box.items():
            yield problem, (is_wrong & used).any(axis=1)
        is_filled = boxes.any(axis=2) | (labels != -1)
        yield "the padding is not empty", (is_filled & ~used).any(axis=1)

    def attribute_faults(self, arrays: Arrays) -> Faults:
        """Check the attributes among some rows' arrays."""
        for name in self.stored_attributes:
            if name in arrays:
                by_scene = arrays[name].reshape(len(arrays[name]), -1)
                yield f"a value in `{name}` is not finite", ~np.isfinite(by_scene).all(axis=1)
