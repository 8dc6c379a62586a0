"""A detector's weights under the names and conventions of MMDetection3D 1.x."""

import re

import torch
from torch import Tensor

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import checkpoints, convert
from fractaldb_gen.training.checkpoints import Checkpoint
from fractaldb_gen.training.convert import Converted
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.tasks.detect import head
from fractaldb_gen.training.tasks.detect.network import VoteNet

_LAST_LAYER = "pnet.conv3"
_PREDICTOR = "bbox_head.conv_pred"

# Our modules count from 1, and {} is that number less 1. The first pattern that fits is used.
_MODULES = {
    r"backbone_net\.sa(\d)\.mlp_module": "backbone.SA_modules.{}.mlps.0",
    r"backbone_net\.fp(\d)\.mlp": "backbone.FP_modules.{}.mlps",
    r"vgen\.conv3": "bbox_head.vote_module.conv_out",
    r"vgen\.conv(\d)": "bbox_head.vote_module.vote_conv.{}.conv",
    r"vgen\.bn(\d)": "bbox_head.vote_module.vote_conv.{}.bn",
    r"pnet\.vote_aggregation\.mlp_module": "bbox_head.vote_aggregation.mlps.0",
    r"pnet\.conv(\d)": _PREDICTOR + ".shared_convs.layer{}.conv",
    r"pnet\.bn(\d)": _PREDICTOR + ".shared_convs.layer{}.bn",
}


def for_sunrgbd(checkpoint: Checkpoint) -> Converted:
    """For its stock VoteNet on SUN RGB-D."""
    return _converted(checkpoint, convert.sunrgbd_labels(), "votenet_8xb16_sunrgbd-3d.py")


def for_scannet(checkpoint: Checkpoint) -> Converted:
    """For its stock VoteNet on ScanNet."""
    return _converted(checkpoint, convert.scannet_labels(), "votenet_8xb8_scannet-3d.py")


def _converted(checkpoint: Checkpoint, labels: Labels, config: str) -> Converted:
    """Its stock configs have a height input, which gets weights of 0 if the run had none."""
    convert.check_pointnet(checkpoint)
    network = VoteNet.seeded(Training(height=True), labels)
    report = checkpoints.start_from(checkpoint, network)

    ours = network.state_dict()
    theirs = {}
    for kind in ("weight", "bias"):
        classes, boxes = _split_last_layer(ours.pop(f"{_LAST_LAYER}.{kind}"), labels)
        theirs[f"{_PREDICTOR}.conv_cls.{kind}"] = classes
        theirs[f"{_PREDICTOR}.conv_reg.{kind}"] = boxes
    theirs |= {_renamed(name): tensor for name, tensor in ours.items()}
    command = f"python tools/train.py configs/votenet/{config} --cfg-options load_from={{to}}"
    return {"state_dict": theirs}, f"{report}\nIn MMDetection3D: {command}"


def _renamed(name: str) -> str:
    for pattern, module in _MODULES.items():
        if match := re.match(pattern, name):
            rest = name[match.end() :].replace(".bn.bn.", ".bn.")
            return module.format(*(int(number) - 1 for number in match.groups())) + rest
    raise KeyError(name)


def _split_last_layer(rows: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
    """The rows that classify, and those that give a box.

    Its headings turn the other way, so its bin k is our bin -k, with the residual negated.
    """
    parts = head.split(rows, labels, 0)
    mirrored = -torch.arange(labels.heading_bins) % labels.heading_bins
    of_boxes = [
        parts.offsets,
        parts.heading_scores[mirrored],
        -parts.heading_residuals[mirrored],
        parts.size_scores,
        parts.size_residuals.flatten(0, 1),
    ]
    return torch.cat([parts.objectness, parts.class_scores]), torch.cat(of_boxes)
