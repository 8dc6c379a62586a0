"""Read a scene from a JSON of the paper's scripts, and find the instances that it uses."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from fractaldb_gen.core import boxes
from fractaldb_gen.core.arrays import Floats
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.importers.authors_maps import CsvClasses

_Side = Annotated[float, msgspec.Meta(gt=0, le=100)]
_Place = Annotated[float, msgspec.Meta(ge=-500, le=500)]
_MODEL_NUMBER = re.compile(r"_(\d{1,6})$")


class _Object(msgspec.Struct):
    size: tuple[_Side, _Side, _Side]
    c_pos: tuple[_Place, _Place, _Place]
    theta: _Place
    class_name: str
    file_name: str


class ModelName(NamedTuple):
    """How a scene refers to a model."""

    label: int
    stem: str


class SceneFile(NamedTuple):
    """The objects of a scene."""

    path: Path
    models: list[ModelName]
    sizes: Floats  # (objects, 3)
    places: Floats  # (objects, 2): x and y
    yaws: Floats  # (objects,)


def read_scene(path: Path, labels: CsvClasses) -> SceneFile:
    """A scene's objects, or a UsageError that names the file."""
    data = sources.read_bytes(path, sources.MAX_TEXT_BYTES)
    try:
        objects = msgspec.convert(json.loads(data), list[_Object])
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{path} is not a list of a scene's objects: {error}") from None
    if not objects:
        raise UsageError(f"{path} has no objects.")

    models = [
        ModelName(labels.of(one.class_name, path), stem=one.file_name.rpartition(".")[0])
        for one in objects
    ]
    sizes = np.array([one.size for one in objects], np.float32)
    places = np.array([one.c_pos[:2] for one in objects], np.float32)
    angles = np.array([one.theta for one in objects])
    yaws = np.where(abs(angles) < math.pi, angles, boxes.wrap(angles))  # wrapping would round
    return SceneFile(path, models, sizes, places, yaws.astype(np.float32))


def generated_rows(scenes: list[SceneFile]) -> tuple[int, dict[ModelName, int]]:
    """The instances needed of each category, and the row of each model that the scenes name.

    Without models, `000003_0007.ply` stands for generated instance 7 of its category.
    """
    numbers = {}
    for scene in scenes:
        for model in scene.models:
            if found := _MODEL_NUMBER.search(model.stem):
                numbers[model] = int(found[1])
    per_category = max(numbers.values(), default=-1) + 1
    rows = {model: model.label * per_category + number for model, number in numbers.items()}
    return per_category, rows


def check_models(scenes: list[SceneFile], rows: dict[ModelName, int]) -> None:
    """Refuse a scene that uses a model which has no row."""
    for scene in scenes:
        for model in scene.models:
            if model not in rows:
                raise UsageError(f"{scene.path} uses the model {model.stem!r}, which is not there.")
