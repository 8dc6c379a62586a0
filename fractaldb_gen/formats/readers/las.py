"""LAS and LAZ, as surveys deliver them."""

import io
from pathlib import Path

import laspy
import numpy as np

from fractaldb_gen.formats import sources
from fractaldb_gen.formats.readers import text
from fractaldb_gen.formats.readers.geometry import Geometry

MAX_POINTS = 50_000_000  # a compressed file's size says little about its points


def read(path: Path) -> Geometry:
    # LAZ's parallel decoder has threads, which do not survive a fork.
    data = io.BytesIO(sources.read_bytes(path))
    with laspy.open(data, laz_backend=laspy.LazBackend.Lazrs) as reader:
        promised = reader.header.point_count
        if promised > MAX_POINTS:
            raise ValueError(f"it has {promised:,} points, and the limit is {MAX_POINTS:,}")
        cloud = reader.read()
    text.check_row_count(promised, len(cloud.points))
    has_label = "label" in cloud.point_format.extra_dimension_names
    properties = {"label": np.asarray(cloud["label"])} if has_label else {}
    return Geometry(cloud.xyz, properties=properties)
