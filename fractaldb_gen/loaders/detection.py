"""What VoteNet's and 3DETR's loaders share: a sampled, augmented scene, and part of a config."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Array, Floats, Objects
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.loaders.arguments import whole_number
from fractaldb_gen.loaders.augment import IDENTITY, going_round, transform
from fractaldb_gen.loaders.base import Root, SceneLoader, SceneSource, centred

MAX_OBJECTS = 64
"""What VoteNet and 3DETR hold."""

_FLOOR_PERCENTILE = 0.99  # of a scan's z, as in VoteNet: a few stray points lie lower


def floor_of(z: Array) -> Any:
    """Where the floor of a scan with these z is, in their type."""
    return np.percentile(z, _FLOOR_PERCENTILE)


class DetectionConfig:
    """The class names and heading bins of a dataset config, under the originals' names."""

    def __init__(self, names: list[str], bins: int) -> None:
        self.class2type = dict(enumerate(names))
        self.type2class = {name: label for label, name in enumerate(names)}
        self._bins = bins

    def angle2class(self, angle: float) -> tuple[int, float]:
        """A heading's bin, and the rest of the angle."""
        nearest, residual = boxes.to_bins(angle, self._bins)
        return int(nearest), float(residual)

    def class2angle(self, pred_cls: Any, residual: Any, to_label_format: bool = True) -> Any:
        """A heading, which is clockwise. It takes numbers, arrays and tensors."""
        if self._bins == 1:  # boxes lie along the axes, whatever the network says
            residual = residual * 0
        heading = boxes.from_bins(pred_cls, residual, self._bins)
        return boxes.wrap(heading) if to_label_format else heading


class SampledScene(NamedTuple):
    """A scene after sampling and augmentation."""

    cloud: Floats  # (points, 3 + features)
    objects: Objects  # (points,), or (points, 3) where boxes may overlap
    boxes: Floats
    labels: NDArray[np.int32]


class DetectionLoader(SceneLoader):
    """A loader of clouds of one size, with boxes padded to one number.

    `num_points` defaults to all of the largest scene's. A smaller one repeats its own.
    `max_objects` defaults to 64, or to the most boxes in an imported scan if that is more.
    """

    def __init__(
        self,
        root: Root | SceneSource,
        split: str = "train",
        num_points: int | None = None,
        *,
        use_color: bool = False,
        use_height: bool = False,
        augment: bool = False,
        endless: bool = False,
        max_objects: int | None = None,
    ) -> None:
        source = SceneSource.of(root, split)
        self.use_color = use_color
        self.attributes = ("colours",) if use_color else ()
        self.use_height = use_height
        self.augment = augment
        if max_objects is None:
            in_a_scan = source.largest.boxes if source.largest and source.traits.from_files else 0
            max_objects = max(MAX_OBJECTS, in_a_scan)
        self.max_objects = whole_number("max_objects", max_objects, 1)
        scenes = source.scenes
        if isinstance(scenes, SceneTable) and scenes.settings.max_objects > self.max_objects:
            most = scenes.settings.max_objects if endless else scenes.column("count").max(initial=0)
            self._check_fits(most, source)
        super().__init__(source, num_points, random=augment, endless=endless)

    def view(self, index: int, key: int) -> SampledScene:
        """A sample's cloud and boxes, before they are put in a codebase's terms."""
        scene = self.scene(index, key)
        self._check_fits(len(scene.boxes), self.source)
        count = self.num_points or self.full_size(scene)
        start, matrix, placed = 0, IDENTITY, scene.boxes
        if self.augment:
            start, matrix = self.variation(scene, key)
            placed = boxes.moved(placed, matrix)
            if self.source.heading_bins == 1:
                placed = boxes.hulls(placed)
        cloud = self._cloud(scene, start, count, matrix)
        return SampledScene(cloud, self._objects(scene, start, count), placed, scene.labels)

    def padded(self, values: Any, dtype: type = np.float32, fill: float = 0) -> Array:
        """A row for each box, then rows of `fill` up to `max_objects`."""
        out: Array = np.full((self.max_objects, *values.shape[1:]), fill, dtype)
        out[: len(values)] = values
        return out

    def _cloud(self, scene: Scene, start: int, count: int, matrix: Floats) -> Floats:
        """The moved points, then their colours and heights if those are wanted."""
        columns = 6 if self.use_color else 3
        if self.use_height:
            columns += 1
        cloud = np.empty((count, columns), np.float32)
        transform(scene.points, start, matrix, cloud)
        if self.use_color and scene.colours is not None:
            cloud[:, 3:6] = centred(going_round(scene.colours, start, count))
        elif self.use_color:
            cloud[:, 3:6] = 0  # mid grey
        if self.use_height:
            z = cloud[:, 2]
            floor = floor_of(z) if self.source.traits.scanned else 0
            np.subtract(z, floor, out=cloud[:, -1])
        return cloud

    def _objects(self, scene: Scene, start: int, count: int) -> Objects:
        return going_round(scene.objects, start, count)

    def _check_fits(self, count: int, source: SceneSource) -> None:
        if count <= self.max_objects:
            return
        if source.traits.from_files:
            raise UsageError(
                f"A scan here has {count} boxes, and max_objects is {self.max_objects}. Raise it."
            )
        raise UsageError(too_many_objects(count, self.max_objects))


def too_many_objects(count: int, limit: int) -> str:
    """The message for generated scenes of `count` objects, and a consumer that holds `limit`."""
    return (
        f"Scenes here have up to {count} objects, and this consumer holds {limit}. "
        f"Build them with --max-objects {limit} and a lower --lambda."
    )
