"""Pictures and a page of a dataset, made with no display: a file for each kind, and their table."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fractaldb_gen.preview.request import Request

PICTURES: Choices[Callable[["Request"], "Figure"]] = Choices(
    "picture",
    {
        "scene": f"{__name__}.scene:draw",
        "categories": f"{__name__}.gallery:draw_categories",
        "instances": f"{__name__}.gallery:draw_instances",
        "stats": f"{__name__}.statistics:draw",
    },
)
