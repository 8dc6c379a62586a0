"""Instances: variations of the categories, generated or imported."""

from functools import cached_property, partial

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.random import stream
from fractaldb_gen.settings.dataset import Instances
from fractaldb_gen.shapes.family import MeshFamily
from fractaldb_gen.shapes.instances import VERSION, InstanceSource, MixedInstances, StoredInstances
from fractaldb_gen.shapes.mesh_instances import MeshInstances
from fractaldb_gen.shapes.meshes import Size
from fractaldb_gen.shapes.outlines import outline
from fractaldb_gen.shapes.posed_instances import PosedInstances, Poses
from fractaldb_gen.stages.categories import CategoryStage
from fractaldb_gen.stages.stage import Stage, clouds_outside
from fractaldb_gen.stages.triangles import MESH_COLUMNS, POSE_COLUMNS, ImportedMesh, mesh_faults
from fractaldb_gen.store.cloud_cache import CloudCache
from fractaldb_gen.store.reader import Reader
from fractaldb_gen.store.tables import Table

SIZED_SHAPES = "shapes --keep-size"
"""The importer whose instances also have a "span"."""

_IMPORTED_REACH = 2  # the paper's scripts centre a span of 2 on the centroid
_SIZE_SAMPLE = 512  # instances


class InstanceStage(Stage):
    """Generated instances are listed category by category."""

    name = "instances"
    item_name = "instance"
    needs = ("categories",)
    default_settings = Instances(recipe_only=True)

    @property
    def settings(self) -> Instances:
        assert self.manifest.settings.instances
        return self.manifest.settings.instances

    @property
    def categories(self) -> CategoryStage:
        stage = self.earlier["categories"]
        assert isinstance(stage, CategoryStage)
        return stage

    @property
    def category_count(self) -> int:
        return self.categories.tables[""].items

    @property
    def is_input(self) -> bool:
        return bool(self.record.imported)

    def label_columns(self, split: str) -> Columns:
        columns = {
            "category": Column({}, "<i4", "the label", valid=range(self.category_count)),
            "noise_category": Column(
                {},
                "<i4",
                "source of the noise points; -1 for none",
                valid=range(-1, self.category_count),
            ),
        }
        if self._has_spans:
            columns["span"] = Column({}, "<f4", "the real longest side, in metres")
        return columns | POSE_COLUMNS if self.keeps_triangles else columns

    def point_columns(self) -> Columns:
        axes = {"point": self.categories.settings.points, "xyz": 3}
        columns = {"points": Column(axes, "<f4", "major points, then noise points")}
        return columns | MESH_COLUMNS if self.keeps_triangles else columns

    @cached_property
    def keeps_triangles(self) -> bool:
        """Whether it was imported with the triangles and poses of its shapes, as 0.2 did not."""
        return "triangles" in (self.record.kept or ())

    def labelled_count(self, split: str) -> int:
        """How many instances have a class. An import's clutter comes after them."""
        if self.keeps_triangles and self.settings.categories:
            return len(self.by_split[split])
        return self.tables[split].items

    def read(self, split: str, row: int) -> Arrays:
        if self.keeps_triangles:  # which are read only by `read_mesh`
            return self.read_stored(split, row, "category", "noise_category", "points")
        return super().read(split, row)

    def read_mesh(self, split: str, row: int) -> ImportedMesh | None:
        """An instance's triangles, if it has kept any."""
        if not self.keeps_triangles:
            return None
        mesh = ImportedMesh(**self.read_stored(split, row, *ImportedMesh._fields))
        return mesh if len(mesh.triangles) else None

    def class_names(self) -> list[str]:
        return self.categories.class_names()[: self.categories_used]

    def planned_counts(self) -> list[int]:
        if self.categories.record.imported == SIZED_SHAPES:
            raise UsageError(
                f"The shapes in {self.source} were imported with --keep-size, and generated "
                "instances would lose their sizes. Run `scenes` on them as they are, or import "
                "them without --keep-size."
            )
        if self.categories_used > self.category_count:
            raise UsageError(
                f"instances.categories is {self.categories_used}, but there are only "
                f"{self.category_count} categories. Lower --categories."
            )
        is_mixed = self.settings.noise and not self._makes_meshes
        if is_mixed and self.category_count == 1:
            raise UsageError(
                "Noise comes from another category, and there is only one. "
                "Run `instances --noise 0`, or find more categories."
            )
        return [self.categories_used * self._per_category(split) for split in self.splits]

    def method(self) -> dict[str, int]:
        if self.record.imported:
            return {}
        parts = {"method FractalNoiseMix": VERSION}
        if self._makes_meshes:  # which are never stored, and so made anew
            parts |= self.categories.method()
        return parts

    def surface_method(self) -> dict[str, int]:
        """The part that gives a surface to those instances that have only points, if any do."""
        from fractaldb_gen.shapes import patches  # its forms take kernels to make

        shares = self.categories.catalogue.shares
        if all(isinstance(share.family, MeshFamily) for share in shares):
            return {}
        return {"method of surfaces": patches.VERSION}

    def fill(self, table: Table, rows: range, out: Arrays, prepared: None) -> None:
        instances = self.by_split[table.split]
        numbers = np.arange(rows.start, rows.stop)
        parents, _keys = instances.parents(numbers)
        major, noise = parents.T
        out["category"][:] = major
        out["noise_category"][:] = np.where(noise == major, -1, noise)
        if not self.is_recipe:
            instances.points(numbers, out["points"])

    def make_points(self, split: str, row: int, labels: Arrays) -> Arrays:
        return self.probe_points(split, row)

    def probe_points(self, split: str, row: int) -> Arrays:
        return {"points": self.by_split[split].points(np.array([row]))[0]}

    def faults(self, table: Table, rows: range, arrays: Arrays) -> Faults:
        count = self.category_count
        label = arrays["category"]
        noise = arrays["noise_category"]
        yield "the category is out of range", (label < 0) | (label >= count)
        yield "the noise category is wrong", (noise < -1) | (noise >= count) | (noise == label)
        if not self.record.imported:
            label_of_row = np.arange(rows.start, rows.stop) // self._per_category(table.split)
            yield "the category is not its row's", label != label_of_row
        if self.keeps_triangles:
            yield from mesh_faults(arrays)
        if "span" in arrays:
            yield "the span is not a length", ~(np.isfinite(arrays["span"]) & (arrays["span"] >= 0))
        if not self.is_recipe:
            reach = _IMPORTED_REACH if self.record.imported else 1
            yield from clouds_outside(arrays["points"], reach)

    @cached_property
    def by_split(self) -> dict[str, InstanceSource]:
        """Each split's instances, as scenes use them."""
        size = self.categories.settings.points
        used = self.categories_used
        shared = (size, round(self.settings.noise * size), used, self.categories.given_names[:used])
        sources: dict[str, InstanceSource] = {}
        if self.record.imported:
            for split, table in self.tables.items():
                reader = self.reader(split)
                stored = reader.read(range(table.items), *self.label_columns(split))
                labels = stored["category"].astype(np.int64)
                own = (*_caches(reader), *shared, labels, stored.get("span"))
                if self.keeps_triangles:
                    poses = Poses(*(stored[name] for name in Poses._fields))
                    sources[split] = PosedInstances(*own, partial(self.read_mesh, split), poses)
                else:
                    sources[split] = StoredInstances(*own)
            return sources

        caches = _caches(self.categories.reader(""))
        for split in self.splits:
            key = stream(self.manifest.seed, "instances", split)
            mixed = (*caches, *shared, key, self.category_count, self._per_category(split))
            if self._makes_meshes:
                sources[split] = MeshInstances(*mixed, self.categories.catalogue)
            else:
                sources[split] = MixedInstances(*mixed)
        return sources

    def sample_real_sizes(self) -> list[Size | None]:
        """Of evenly spaced training instances. Generated ones need not have been built."""
        rows = [n * self.labelled_count("train") // _SIZE_SAMPLE for n in range(_SIZE_SAMPLE)]
        if self._has_spans:
            return [self.by_split["train"].real_size(row) for row in rows]
        if self.record.imported:
            return []
        catalogue = self.categories.catalogue
        return [catalogue.real_size(row // self.settings.per_category, key=row) for row in rows]

    @property
    def _has_spans(self) -> bool:
        """Generated shapes in an import have their real sizes, whether or not the others do."""
        return self.record.imported == SIZED_SHAPES or "generated" in (self.record.kept or ())

    @property
    def _makes_meshes(self) -> bool:
        shares = self.categories.catalogue.shares
        return any(isinstance(share.family, MeshFamily) for share in shares)

    @property
    def categories_used(self) -> int:
        """The first so many categories have instances."""
        return self.settings.categories or self.category_count

    def _per_category(self, split: str) -> int:
        return self.settings.per_category if split == "train" else self.settings.val


def _caches(reader: Reader) -> tuple[CloudCache, CloudCache]:
    """Of a table's models, and of their outlines."""
    return CloudCache(reader), CloudCache(reader, outline)
