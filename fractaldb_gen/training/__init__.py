"""Networks, and one loop that trains them. The only code that needs the `train` extra.

A backbone turns a cloud into features, and a task wraps any backbone with its samples, last
layers, loss and score. `train`, `evaluate`, `convert` and `exporting` are the commands.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.training.checkpoints import Checkpoint
    from fractaldb_gen.training.convert import Converted

TARGETS: Choices[Callable[["Checkpoint"], "Converted"]] = Choices(
    "target",
    {
        "sunrgbd": f"{__name__}.convert:for_sunrgbd",
        "scannet": f"{__name__}.convert:for_scannet",
        "mmdet3d": f"{__name__}.mmdet3d:for_sunrgbd",
        "mmdet3d-scannet": f"{__name__}.mmdet3d:for_scannet",
        "csc": f"{__name__}.convert:for_csc",
        "pointcontrast": f"{__name__}.convert:for_pointcontrast",
        "minkowski-0.5": f"{__name__}.convert:for_minkowski_0_5",
        "from-minkowski-0.4": f"{__name__}.convert:from_minkowski_0_4",
        "from-minkowski-0.5": f"{__name__}.convert:from_minkowski_0_5",
    },
)
"""The codebases that `convert` writes for."""
