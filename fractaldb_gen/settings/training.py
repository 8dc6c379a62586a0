"""The trainer's settings and presets. They live outside it so that `--help` needs no PyTorch.

All presets clip the gradient, as MMDetection3D does: otherwise the first steps' large gradients
slow Adam for the whole run. `heading_weight` is raised for short runs because at 0.1 the heading's
bin is still a guess after 3,000 steps. `offset_gain` is raised because, past its first level,
PointNet++ has 3 inputs for a neighbour's offset beside 128 or 256 features.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings import parsing
from fractaldb_gen.settings.dataset import PartName
from fractaldb_gen.settings.section import Section

_Length = Annotated[float, Meta(ge=1e-5, le=1e4)]


class Training(Section, frozen=True):
    """The sizes, length and rate default to the paper's pre-training (section 4.1)."""

    task: Annotated[PartName, Meta(description="What the network learns.")] = "detect"
    steps: Annotated[int, Meta(ge=1, le=10**9, description="Batches to train on.")] = 1_800_000
    epochs: Annotated[
        Annotated[int, Meta(ge=1, le=10**6)] | None,
        Meta(description="Passes over the data, in place of --steps."),
    ] = None
    batch_size: Annotated[
        int, Meta(ge=1, le=2**16, description="Samples in a step, over all processes.")
    ] = 64
    learning_rate: Annotated[
        float, Meta(gt=0, le=1, description="The highest rate. With --init, presets lower it.")
    ] = 0.004
    schedule: Annotated[
        Literal["votenet", "finetune", "mmdet3d", "cosine"], Meta(description="How the rate falls.")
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
    backbone: Annotated[PartName, Meta(description="The network that makes features.")] = (
        "pointnet2"
    )
    weight_decay: Annotated[
        float, Meta(ge=0, le=1, description="AdamW's weight decay. 0 is plain Adam.")
    ] = 0.01
    clip_norm: Annotated[
        float, Meta(ge=0, description="Clip the gradient to this length. 0 does not clip.")
    ] = 10.0
    norm_momentum: Annotated[float, Meta(gt=0, le=1, description="Batch norm's momentum.")] = 0.1
    norm_schedule: Annotated[
        Literal["fixed", "votenet"],
        Meta(description="Keep that momentum, or halve it after each ninth of the run."),
    ] = "fixed"
    proposals_from: Annotated[
        Literal["seeds", "votes"], Meta(description="What proposals are sampled among in training.")
    ] = "seeds"
    cpu_bfloat16: Annotated[
        bool, Meta(description="Multiply matrices in bfloat16 on a CPU that has it.")
    ] = True
    validations: Annotated[
        int, Meta(ge=0, le=10**6, description="Times to validate, the last at the end. 0 is never.")
    ] = 10
    heading: Annotated[
        Literal["full", "half", "quarter"],
        Meta(description="Learn it up to this turn. For boxes with no front, take quarter."),
    ] = "full"
    heading_weight: Annotated[
        float, Meta(ge=0, le=100, description="Weight of the heading's bin in the detector's loss.")
    ] = 0.1
    offset_gain: Annotated[
        float,
        Meta(gt=0, le=100, description="Multiplies PointNet++'s first weights for positions."),
    ] = 1.0
    optimiser: Annotated[
        Literal["adamw", "muon"], Meta(description="What steps the hidden layers' matrices.")
    ] = "adamw"
    voxel: Annotated[
        float, Meta(ge=0.001, le=10, description="Side of SR-UNet's voxels and CSC's unit, in m.")
    ] = 0.025
    unet: Annotated[
        Literal["full", "narrow"], Meta(description="SR-UNet's form. The narrow one is for CPUs.")
    ] = "full"
    cell: Annotated[
        _Length | None, Meta(description="Side of the grid's cells in m. By default from the data.")
    ] = None
    slice_height: Annotated[
        _Length | None, Meta(description="Height of its slices in m. By default from the data.")
    ] = None
    crop: Annotated[
        _Length | None,
        Meta(description="Side of its crops, or of VoteNet's tiles, in m. Likewise."),
    ] = None
    stacked: Annotated[
        bool | None,
        Meta(description="Whether its things stand on tables and on each other. Likewise."),
    ] = None


FIRST_RECIPE: dict[str, Any] = {
    "weight_decay": 0.0,
    "clip_norm": 0.0,
    "norm_momentum": 0.5,
    "norm_schedule": "votenet",
    "proposals_from": "votes",
    "cpu_bfloat16": False,
}
"""How a run was trained if its checkpoint lacks these settings."""

RECIPE = (
    *("learning_rate", "heading_weight", "offset_gain", "optimiser", "voxel", "unet"),
    *("cell", "slice_height", "crop", "stacked"),
    *FIRST_RECIPE,
)
"""A run that resumes keeps its own values of these, whatever the defaults have become."""

FREE_ON_RESUMING = ("steps", "epochs", "validations", "cpu_bfloat16")


class Preset(NamedTuple):
    """Values for the settings that a command leaves out."""

    settings: dict[str, Any]
    rate_with_init: float  # a rate that suits fresh weights would undo trained ones
    epochs_with_init: int | None = None  # and so would a length that does, on a few scans
    steps_with_init: int | None = None
    on_gpu: Mapping[str, Any] = {}  # further values. A run that resumes keeps its own of these.


_FINETUNE = {"epochs": 180, "learning_rate": 0.01, "schedule": "finetune"}
_SCRATCH = {"epochs": 180, "learning_rate": 0.008, "schedule": "mmdet3d"}
_SCANNET = {"num_points": 40_000, "proposals_from": "votes"}
_SUNRGBD = {"num_points": 20_000, "proposals_from": "votes"}
_CPU = {"batch_size": 8, "schedule": "cosine", "neighbours": 16, "class_weight": 1}
_CPU |= {"unet": "narrow", "voxel": 0.06}
# A short run would end before the original's recipe has begun to learn places and headings.
_QUICK_START = {"optimiser": "muon", "offset_gain": 6, "heading_weight": 1, "learning_rate": 0.002}
_CPU_SCANS = _CPU | _QUICK_START | {"num_points": 2048, "centres": 256, "proposals": 64}
# Only density tells an object's category from its noise, and farthest-point sampling evens
# density out, unless the points are few.
_CPU_FRACTALS = _CPU | {"learning_rate": 0.003, "num_points": 512, "centres": 128, "proposals": 16}
_CPU_SPARSE = _CPU_SCANS | {"backbone": "sr-unet", "learning_rate": 0.004}
_CPU_VIEWS = {"task": "csc", "batch_size": 4, "voxel": 0.08}
_CPU_SEGMENTS = {"task": "segment", "batch_size": 4, "voxel": 0.08, "num_points": 4096}
_GRID = {"task": "grid", "backbone": "top-down", "batch_size": 4, "steps": 6000, "validations": 5}
_GRID |= {"optimiser": "muon", "schedule": "cosine", "learning_rate": 0.012, "weight_decay": 0.05}
_GRID_ON_GPU = {"width": 4, "batch_size": 32, "steps": 20_000}

PRESETS = {
    "grid": Preset(_GRID, 0.001, steps_with_init=1000, on_gpu=_GRID_ON_GPU),
    "paper": Preset({}, 0.0004),
    "scannet": Preset(_FINETUNE | _SCANNET, 0.01),
    "sunrgbd": Preset(_FINETUNE | _SUNRGBD, 0.01),
    "scannet-scratch": Preset(_SCRATCH | _SCANNET | {"batch_size": 64}, 0.0008),
    "sunrgbd-scratch": Preset(_SCRATCH | _SUNRGBD | {"batch_size": 128}, 0.0008),
    "cpu": Preset(_CPU_FRACTALS | {"steps": 6000}, 0.0003),
    "cpu-pretrain": Preset(_CPU_SCANS | {"steps": 10_000}, 0.0003),
    "cpu-finetune": Preset(_CPU_SCANS | {"steps": 4000}, 0.0003, epochs_with_init=35),
    "cpu-sparse": Preset(_CPU_SPARSE | {"steps": 2000}, 0.0004),
    "cpu-contrast": Preset(_CPU_SPARSE | _CPU_VIEWS | {"steps": 1500}, 0.0004),
    "cpu-segment": Preset(_CPU_SPARSE | _CPU_SEGMENTS | {"steps": 3000}, 0.0004),
}


def resolve(
    preset: str,
    given: Mapping[str, Any],
    *,
    with_init: bool = False,
    on_gpu: bool = False,
    resumed: Training | None = None,
) -> Training:
    """A run's settings: those `given`, then the recipe of the run `resumed`, then the preset's."""
    if preset not in PRESETS:
        raise UsageError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    if "steps" in given and given.get("epochs"):
        raise UsageError("Give --steps or --epochs, not both.")
    chosen = PRESETS[preset]
    values = {**chosen.settings, **(chosen.on_gpu if on_gpu else {})}
    if with_init and chosen.epochs_with_init:
        values["epochs"] = chosen.epochs_with_init
    if with_init and chosen.steps_with_init:
        values["steps"] = chosen.steps_with_init
    if "steps" in given:
        values["epochs"] = None
    if resumed:
        values |= {name: getattr(resumed, name) for name in (*RECIPE, *chosen.on_gpu)}
    elif with_init:
        values["learning_rate"] = chosen.rate_with_init
    return parsing.parse(Training, parsing.override(values, given))
