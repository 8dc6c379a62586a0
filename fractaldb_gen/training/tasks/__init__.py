"""What a network can learn. Each task is a subclass of `base.Network`, around a backbone."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices
from fractaldb_gen.training.backbones import BACKBONES

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.base import Network

TASKS: "Choices[type[Network]]" = Choices(
    "task",
    {
        "detect": f"{__name__}.detect.network:VoteNet",
        "classify": f"{__name__}.classify:Classifier",
        "segment": f"{__name__}.segment:Segmenter",
        "pointcontrast": f"{__name__}.contrast.networks:PointContrast",
        "csc": f"{__name__}.contrast.networks:SceneContexts",
        "fac": f"{__name__}.contrast.networks:Fac",
        "grid": f"{__name__}.grid.network:GridNet",
    },
)


def backbones_and_tasks() -> list[tuple[str, str]]:
    """The backbones and tasks that go together. Only `grid` takes pictures, and no clouds."""
    return [
        (backbone, task)
        for backbone in BACKBONES
        for task in TASKS
        if (backbone == "top-down") == (task == "grid")
    ]
