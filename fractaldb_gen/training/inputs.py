"""What a backbone's first layer takes, by name, and how weights pass between such layers."""

import torch
from torch import Tensor

from fractaldb_gen.detection.grid import SLICES
from fractaldb_gen.settings.training import Training

Inputs = dict[str, int]
"""The number of channels of each input, in the order of the layer's weights."""

XYZ = {"xyz": 3}
ONES = {"ones": 3}  # where PointContrast's and CSC's networks may have had colours
HEIGHT = {"height": 1}
_COLOURS = {"colours": 3}


def inputs_of(settings: Training) -> Inputs:
    """Those of a network of ours."""
    if settings.backbone == "top-down":
        return {"slices": SLICES}
    first = ONES if settings.backbone == "sr-unet" else XYZ
    return first | (HEIGHT if settings.height else {})


def guessed_inputs(channels: int, *, is_sparse: bool) -> Inputs:
    """Those of another codebase's file, which names none, from what that codebase can train."""
    known = [ONES, ONES | HEIGHT]
    if not is_sparse:
        known = [XYZ, XYZ | HEIGHT, XYZ | _COLOURS, XYZ | _COLOURS | HEIGHT]
    fitting = (inputs for inputs in known if sum(inputs.values()) == channels)
    return next(fitting, {"unknown": channels})


def for_inputs(weight: Tensor, had: Inputs, wanted: Inputs) -> Tensor:
    """A first layer's weight, whose second axis is its inputs, for other inputs.

    One that it lacked gets weights of 0, and so changes nothing that the layer computes.
    """
    parts = dict(zip(had, weight.split(list(had.values()), dim=1), strict=True))
    outputs, _, *kernel = weight.shape
    columns = [
        parts[name] if name in parts else weight.new_zeros(outputs, channels, *kernel)
        for name, channels in wanted.items()
    ]
    return torch.cat(columns, dim=1)


def dropped_report(had: Inputs, wanted: Inputs) -> str:
    """A sentence for each input that is lost."""
    return " ".join(f"Its {name} input was dropped." for name in had if name not in wanted)
