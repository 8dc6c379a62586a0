"""What a network can learn. Each task is a subclass of `base.Network`, around any backbone."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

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
    },
)
