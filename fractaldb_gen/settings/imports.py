"""The settings of imports. Their options are made from them."""

from typing import Annotated, Literal

from msgspec import Meta

from fractaldb_gen.settings.dataset import (
    Format,
    License,
    ModelPoints,
    RecipeOnly,
    ScenePoints,
    Scenes,
    Seed,
)
from fractaldb_gen.settings.section import Section

Up = Literal["x", "y", "z", "-x", "-y", "-z"]
ScanUp = Literal[Up, "camera"]
Unit = Literal["m", "cm", "mm", "ft"]

MOST_POINTS_KEPT = 1_000_000
"""Of a scan, unless `points` asks for more."""


class Import(Section, frozen=True):
    """What every import takes."""

    seed: Annotated[Seed, Meta(description="Seed of the new dataset.")] = 0
    format: Annotated[Format, Meta(description="File format.")] = "hdf5"
    license: License = None


class AuthorsImport(Import, frozen=True):
    """Import the output of the paper's scripts: CSV maps, and any PLY models and JSON scenes."""

    points: Annotated[
        ModelPoints | None,
        Meta(description="Points in a model. By default, as in the PLY files."),
    ] = None
    scene_points: ScenePoints = Scenes().points
    recipe_only: RecipeOnly = False


class ScanImport(Import, frozen=True):
    """Import real scans as scenes, with any boxes and classes of points that come with them."""

    unit: Annotated[
        Unit | None,
        Meta(description="The unit of the clouds and boxes. By default as they declare, or m."),
    ] = None
    up: Annotated[
        ScanUp | None,
        Meta(description="The files' up axis, or `camera` for an optical frame. By default z."),
    ] = None
    camera: Annotated[
        str | None,
        Meta(description="The camera of depth images: a calibration file, or a device's name."),
    ] = None
    depth_step: Annotated[
        Annotated[float, Meta(ge=0.01, le=100)] | None,
        Meta(description="The mm in a depth of 1, such as 0.2 for TUM's images. By default 1."),
    ] = None
    topic: Annotated[
        str | None, Meta(description="The topic of a bag, if several of them hold scans.")
    ] = None
    every: Annotated[
        int, Meta(ge=1, description="Take every Nth message of a bag, or depth image of a folder.")
    ] = 1
    points: Annotated[
        Annotated[int, Meta(ge=16, le=10**7)] | None,
        Meta(description=f"Most points kept of a scan. By default {MOST_POINTS_KEPT:,}."),
    ] = None
    whole_sweeps: Annotated[
        bool,
        Meta(description="Keep the points that KITTI's camera does not see, which have no boxes."),
    ] = False
    columns: Annotated[
        str | None,
        Meta(description="The columns of clouds that do not name theirs, such as id,x,y,z,label."),
    ] = None
    box_columns: Annotated[
        str | None,
        Meta(description="The same for lines of boxes, such as name,x,y,z,dx,dy,dz,yaw."),
    ] = None
    class_property: Annotated[
        str | None,
        Meta(description="The property that holds the points' classes. By default label."),
    ] = None
    unlabelled: Annotated[
        Literal["omit", "empty"] | None,
        Meta(description="Whether a scan that lacks its label file is left out, or has no box."),
    ] = None
    level: Annotated[
        bool, Meta(description="Find each scan's floor, and store it level and at z = 0.")
    ] = False
