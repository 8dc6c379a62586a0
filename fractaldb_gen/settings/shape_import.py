"""The settings of `import shapes`."""

from typing import Annotated, Literal

from msgspec import Meta

from fractaldb_gen.settings.dataset import Categories, ModelPoints
from fractaldb_gen.settings.imports import Import, Unit, Up


class ShapeImport(Import, frozen=True):
    """Import a folder for each class, of meshes or point clouds. Then run `scenes`."""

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
    keep_triangles: Annotated[
        bool, Meta(description="Store each mesh's triangles beside its points.")
    ] = False
