"""The settings that each family owns."""

from typing import Annotated, Literal

from msgspec import Meta

from fractaldb_gen.settings.section import Section


class IfsSettings(Section, frozen=True):
    """Of the paper's fractals."""

    sigma: Annotated[
        float, Meta(ge=0, description="Variance that a fractal must pass along every axis.")
    ] = 0.15


class FurnitureSettings(Section, frozen=True):
    """Of furniture."""

    classes: Annotated[
        Literal["all", "sunrgbd", "scannet"],
        Meta(description="Whose classes to make. Rooms have the rest as clutter."),
    ] = "all"


class TrafficSettings(Section, frozen=True):
    """Of what moves in streets."""

    traffic_classes: Annotated[
        Literal["kitti", "nuscenes"],
        Meta(description="Whose classes to make. Streets have the rest as clutter."),
    ] = "kitti"
