"""Typed settings: the one home of each default, range and help text.

Options, YAML keys and Python arguments all end here. This module imports nothing heavy, because
`--help` is built from it.
"""

import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, convert, structs

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.owned import ChoosesParts, PartTable
from fractaldb_gen.settings.parsing import NAME_LIST
from fractaldb_gen.settings.parts import FAMILIES, LAYOUTS, SENSORS
from fractaldb_gen.settings.section import Section

STAGES = ("categories", "instances", "scenes")
SPLITS = ("train", "val")
CREDITS = ("license", "author", "url", "published")
"""The settings that say who published a dataset. They change neither its shards nor its digest."""
DEFAULT_FOLDER = "pc-fractaldb"
NEWEST_EDITION = 2

_OF_SCANS = ("n", "val", "points", "max_objects", "shard_size")  # the rest are for generating

Format = Literal["hdf5", "zarr"]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
ModelPoints = Annotated[int, Meta(ge=16, le=10**5)]
ScenePoints = Annotated[
    int, Meta(ge=16, le=10**7, description="Points in a scene; the most in a sweep.")
]
PartName = Annotated[str, Meta(pattern="^[^A-Z]*$")]  # of a `Choices` table, typed in any case
PartNames = Annotated[str, Meta(pattern=NAME_LIST)]
Text = Annotated[str, Meta(min_length=1, max_length=500)]
License = Annotated[
    Text | None,
    Meta(description="Your licence for the dataset, as a name or URL. None is assumed."),
]
ShardSize = Annotated[
    Annotated[int, Meta(ge=1, le=10**8)] | None,
    Meta(description="Items in a shard. By default, up to 256 MB of them."),
]
RecipeOnly = Annotated[bool, Meta(description="Store no points: the reader makes them on demand.")]


def _names_in(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Categories(ChoosesParts, frozen=True):
    """Make categories of shapes: by default fractals, which are searched for to fill space."""

    always_stored = "n sigma points shard_size"
    tables = (FAMILIES,)

    n: Annotated[
        int, Meta(ge=1, le=10**6, description="Categories to make, if the families have so many.")
    ] = 1000
    points: Annotated[ModelPoints, Meta(description="Points in a model.")] = 4000
    shard_size: ShardSize = None
    family: Annotated[
        PartNames, Meta(description="The kind of shape, or several with commas between.")
    ] = "ifs"

    def __post_init__(self) -> None:
        structs.force_setattr(self, "family", ",".join(self.families))  # one spelling, one digest

    def chosen(self) -> list[tuple[PartTable, str]]:
        """Always with ifs, since datasets of any family have a sigma on record."""
        return [(FAMILIES, name) for name in ("ifs", *self.families)]

    @property
    def families(self) -> list[str]:
        """The names in `family`."""
        return _names_in(self.family) or [self.family]


class Instances(Section, frozen=True):
    """Vary each category. For a fractal, FractalNoiseMix swaps some points for another's."""

    always_stored = "per_category val noise categories recipe_only shard_size"

    per_category: Annotated[
        int, Meta(ge=1, le=10**6, description="Training instances of each category.")
    ] = 1000
    val: Annotated[
        int, Meta(ge=0, le=10**6, description="Validation instances of each category.")
    ] = 50
    noise: Annotated[
        float, Meta(ge=0, lt=1, description="Share of a fractal's points from another category.")
    ] = 0.2
    categories: Annotated[
        Annotated[int, Meta(ge=1, le=10**6)] | None,
        Meta(description="Make instances of the first K categories only. All serve as noise."),
    ] = None
    recipe_only: RecipeOnly = False
    shard_size: ShardSize = None


class Scenes(ChoosesParts, frozen=True):
    """Place instances in rooms, with an exact box for each."""

    always_stored = "n val lambda points room max_objects background recipe_only shard_size"
    tables = (LAYOUTS, SENSORS)

    n: Annotated[int, Meta(ge=0, le=10**8, description="Training scenes.")] = 10_000
    val: Annotated[int, Meta(ge=0, le=10**8, description="Validation scenes.")] = 1000
    points: ScenePoints = 40_000
    max_objects: Annotated[int, Meta(ge=1, le=1000, description="Most objects in a scene.")] = 64
    recipe_only: RecipeOnly = False
    shard_size: ShardSize = None
    layout: Annotated[PartName, Meta(description="Where the objects stand.")] = "paper"
    sensor: Annotated[PartName, Meta(description="Which of their points are seen.")] = "ideal"
    attributes: Annotated[
        PartNames | None,
        Meta(description="Store these with the points, as in normals,colours. Others are made."),
    ] = None

    def __post_init__(self) -> None:
        names = sorted(set(_names_in(self.attributes or "")))
        structs.force_setattr(self, "attributes", ",".join(names) or None)  # one spelling

    @property
    def has_segments(self) -> bool:
        """Whether generated points have classes. The paper's scenes are stored without."""
        return (self.layout, self.sensor) != ("paper", "ideal")


class Settings(Section, frozen=True):
    """A whole dataset, or what one command asks for. None leaves a value to the folder."""

    always_stored = "seed format license categories instances scenes"

    seed: Annotated[
        Seed | None, Meta(description="Seed of the whole dataset. By default the folder's, or 0.")
    ] = None
    format: Annotated[
        Format | None, Meta(description="File format. By default the folder's, or hdf5.")
    ] = None
    license: License = None
    categories: Categories | None = None
    instances: Instances | None = None
    scenes: Scenes | None = None
    author: Annotated[
        tuple[Text, ...],
        Meta(description="An author of the dataset. Repeat it for each."),
    ] = ()
    url: Annotated[Text | None, Meta(description="The dataset's web page.")] = None
    published: Annotated[
        datetime.date | None,
        Meta(description="The day of publication, as YYYY-MM-DD."),
    ] = None
    edition: Annotated[
        Annotated[int, Meta(ge=1, le=NEWEST_EDITION)] | None,
        Meta(description="The generator's edition. By default the folder's, or the newest."),
    ] = None

    def __post_init__(self) -> None:
        if self.scenes and not self.scenes.n and not self.holds_scans:
            raise UsageError("scenes.n must be at least 1. Only imported scans may all be val.")

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> "Settings":
        """Undo `stored`, or raise a msgspec.ValidationError."""
        stages: dict[str, type[ChoosesParts]] = {"categories": Categories, "scenes": Scenes}
        made = {name: stages[name].from_stored(values[name]) for name in stages if values.get(name)}
        return convert(values | made, cls)

    @property
    def stages(self) -> list[str]:
        """The names of the stages that have settings, in the order of their making."""
        return [stage for stage in STAGES if getattr(self, stage) is not None]

    @property
    def holds_scans(self) -> bool:
        """Whether a dataset with these settings is of imported scans, which have no categories."""
        return self.categories is None

    def edition_of(self, stage: str) -> int | None:
        """The edition that a stage is made by. None for the paper's method, which has but one.

        A dataset that names no edition is from before they were numbered, and so of the first.
        """
        has_other_shapes = self.categories and self.categories.family != "ifs"
        has_other_scenes = stage == "scenes" and self.scenes and self.scenes.has_segments
        return (self.edition or 1) if has_other_shapes or has_other_scenes else None

    @property
    def own_edition(self) -> int | None:
        """The edition that a dataset keeps: that of its last stage, or one that was asked for."""
        return self.edition or self.edition_of("scenes")

    def deciding(self, stage: str) -> dict[str, Any]:
        """The settings that decide a stage's files, as its digest and fingerprint take them."""
        values: dict[str, Any] = getattr(self, stage).stored()
        edition = self.edition_of(stage)
        return values if edition in (None, 1) else values | {"edition": edition}

    def shown(self) -> dict[str, Any]:
        """A dataset's settings for people: those that have a value, and that apply to it."""
        values = {key: value for key, value in self.stored().items() if value is not None}
        if self.holds_scans:
            values["scenes"] = {key: values["scenes"][key] for key in _OF_SCANS}
        return values
