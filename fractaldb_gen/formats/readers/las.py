"""LAS and LAZ, as surveys deliver them."""

import io
from pathlib import Path

import laspy
import numpy as np

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import attributes, las_units, text
from fractaldb_gen.formats.readers.attributes import FileAttributes
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, PointLabels, check_count


def read(path: Path, hints: Hints) -> Geometry:
    # LAZ's parallel decoder has threads, which do not survive a fork.
    data = io.BytesIO(sources.read_bytes(path))
    with laspy.open(data, laz_backend=laspy.LazBackend.Lazrs) as reader:
        promised = reader.header.point_count
        check_count(promised)
        cloud = reader.read()
    text.check_row_count(promised, len(cloud.points))
    metres, doubt = las_units.declared_by(cloud.header)
    found = _attributes(cloud) if hints.attributes else FileAttributes()
    labels = _labels(cloud, hints)
    return Geometry(cloud.xyz, labels=labels, attributes=found, metres=metres, unit_doubt=doubt)


def _attributes(cloud: laspy.LasData) -> FileAttributes:
    found = attributes.find_columns(list(cloud.point_format.dimension_names))
    columns = {name: np.asarray(cloud[name]) for names in found.values() for name in names}
    return attributes.in_columns(columns)


def _labels(cloud: laspy.LasData, hints: Hints) -> PointLabels | None:
    if name := hints.find_classes(list(cloud.point_format.dimension_names)):
        return PointLabels(name, np.asarray(cloud[name]))
    classes = np.asarray(cloud["classification"])  # every LAS has it, and 0 is "never classified"
    return PointLabels("classification", classes) if classes.any() else None
