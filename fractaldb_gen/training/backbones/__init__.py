"""The networks that turn a cloud into features. Each is a subclass of `base.Backbone`."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.training.backbones.base import Backbone

BACKBONES: "Choices[type[Backbone]]" = Choices(
    "backbone",
    {
        "pointnet2": f"{__name__}.pointnet2:PointNet2",
        "sr-unet": f"{__name__}.sr_unet:SrUnet",
        "top-down": f"{__name__}.top_down:TopDown",
    },
)
