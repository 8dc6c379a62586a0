"""The settings of `import shapes`."""

from typing import Annotated, Literal

from msgspec import Meta

from fractaldb_gen.settings.dataset import NEWEST_EDITION, Categories, ModelPoints, PartNames
from fractaldb_gen.settings.imports import Import, Unit, Up


class ShapeImport(Import, frozen=True):
    """Import meshes or point clouds: a file or a folder for each class. Then run `scenes`."""

    points: Annotated[
        ModelPoints,
        Meta(description="Points to sample from each shape."),
    ] = Categories().points
    up: Annotated[
        Up | None,
        Meta(description="The files' up axis. By default z, and y in glTF."),
    ] = None
    keep_size: Annotated[
        bool, Meta(description="Give each shape its real size in scenes, and not a random one.")
    ] = False
    unit: Annotated[
        Unit | None,
        Meta(description="The files' unit, for --keep-size. By default m, if that makes sense."),
    ] = None
    front: Annotated[
        Literal["x", "y", "-x", "-y"],
        Meta(description="Which way the shapes face, once they are upright."),
    ] = "x"
    upright: Annotated[
        str | None,
        Meta(description="Classes that never lie on another face, with commas between, or all."),
    ] = None
    family: Annotated[
        PartNames | None,
        Meta(description="Add the classes of these generated families, with commas between."),
    ] = None
    clutter: Annotated[
        str | None,
        Meta(description="Classes or families that get no box. imported names all of the files."),
    ] = None
    edition: Annotated[
        int,
        Meta(ge=1, le=NEWEST_EDITION, description="The first keeps only points, as 0.2 did."),
    ] = NEWEST_EDITION

    @property
    def keeps_triangles(self) -> bool:
        return self.edition > 1
