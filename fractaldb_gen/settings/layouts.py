"""The settings that each layout owns."""

from typing import Annotated

from msgspec import Meta, field

from fractaldb_gen.settings.section import Section

Length = Annotated[float, Meta(ge=0.01, le=100)]
Ratio = Annotated[float, Meta(ge=0.01, le=100)]


class PaperSettings(Section, frozen=True):
    """Of the paper's layout."""

    lambda_: Annotated[
        float, Meta(gt=0, le=500, description="Poisson mean of the objects in a scene.")
    ] = field(default=15.0, name="lambda")
    room: Annotated[
        float, Meta(gt=0, le=1000, description="Side of the square that holds the centres, in m.")
    ] = 15.0
    min_size: Annotated[Length, Meta(description="Least longest side of an object, in m.")] = 0.75
    max_size: Annotated[Length, Meta(description="Most longest side of an object, in m.")] = 1.25
    min_aspect: Annotated[Ratio, Meta(description="Least stretch of its y and z against x.")] = 0.9
    max_aspect: Annotated[Ratio, Meta(description="Most stretch of its y and z against x.")] = 1.1
    gap: Annotated[
        float, Meta(ge=0, le=100, description="Least distance between objects, in m.")
    ] = 0.25
    max_yaw: Annotated[
        float, Meta(ge=0, le=180, description="Most that an object is turned, in degrees.")
    ] = 180.0


class SiteSettings(Section, frozen=True):
    """Of a layout that asks for things by kind."""

    stand_ins: Annotated[
        float,
        Meta(ge=0, le=1, description="Share of named objects whose place another category takes."),
    ] = 0.1
