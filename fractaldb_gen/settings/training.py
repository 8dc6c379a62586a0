"""The trainer's settings and presets. They live outside it so that `--help` needs no PyTorch."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from fractaldb_gen.settings.dataset import Section


class Training(Section, frozen=True):
    """The defaults are the paper's pre-training recipe (section 4.1)."""

    task: Annotated[
        Literal["detect", "classify"],
        Meta(description="Train the detector on scenes, or its backbone on single instances."),
    ] = "detect"
    steps: Annotated[int, Meta(ge=1, le=10**9, description="Batches to train on.")] = 1_800_000
    epochs: Annotated[
        Annotated[int, Meta(ge=1, le=10**6)] | None,
        Meta(description="Passes over the data, in place of --steps."),
    ] = None
    batch_size: Annotated[
        int, Meta(ge=1, le=2**16, description="Samples in a step, over all processes.")
    ] = 64
    learning_rate: Annotated[float, Meta(gt=0, le=1, description="Adam's first rate.")] = 0.004
    schedule: Annotated[
        Literal["votenet", "finetune", "cosine"], Meta(description="How the rate falls.")
    ] = "votenet"
    num_points: Annotated[
        Annotated[int, Meta(ge=16, le=10**6)] | None,
        Meta(description="Points in a sample. By default 40,000, or all if there are fewer."),
    ] = None
    height: Annotated[bool, Meta(description="Give each point its height as a feature.")] = True
    augment: Annotated[bool, Meta(description="Flip, turn and scale the samples.")] = True
    endless: Annotated[bool, Meta(description="Never train on a scene twice.")] = False
    width: Annotated[int, Meta(ge=1, le=8, description="Multiplies the backbone's channels.")] = 1
    centres: Annotated[
        int, Meta(ge=32, le=8192, description="Centres of the first layer. The next halve them.")
    ] = 2048
    neighbours: Annotated[
        int, Meta(ge=8, le=256, description="Neighbours in the first layer. The next have fewer.")
    ] = 64
    proposals: Annotated[int, Meta(ge=2, le=4096, description="Boxes proposed in a scene.")] = 256
    class_weight: Annotated[
        float, Meta(ge=0, le=100, description="Weight of the class in the detector's loss.")
    ] = 0.1
    scene_share: Annotated[
        float, Meta(gt=0, le=1, description="Train on this share of the scenes.")
    ] = 1.0
    boxes_per_scene: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None,
        Meta(description="Keep this many labels in each training scene."),
    ] = None
    seed: Annotated[
        int, Meta(ge=0, le=2**63 - 1, description="Seed of the weights, order and augmentation.")
    ] = 0


_FINETUNE = {"epochs": 180, "learning_rate": 0.01, "schedule": "finetune"}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "scannet": _FINETUNE | {"num_points": 40_000},
    "sunrgbd": _FINETUNE | {"num_points": 20_000},
    # Only density tells an object's category from its noise, and farthest-point sampling evens
    # density out, unless the points are few.
    "cpu": {
        "steps": 6000,
        "batch_size": 8,
        "learning_rate": 0.008,
        "schedule": "cosine",
        "num_points": 512,
        "centres": 128,
        "neighbours": 16,
        "proposals": 16,
        "class_weight": 1,
    },
}
