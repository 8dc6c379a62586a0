"""Write a checkpoint's weights as another codebase loads them."""

import shlex
from typing import Any

import numpy as np
import torch

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.formats import votenet_files
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import TARGETS, checkpoints, minkowski
from fractaldb_gen.training.checkpoints import POINTNET_STEM, SPARSE_NET, SPARSE_STEM, Checkpoint
from fractaldb_gen.training.inputs import ONES, XYZ, Inputs, dropped_report, for_inputs
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.layers.unet import FULL, UNet
from fractaldb_gen.training.tasks.base import BACKBONE
from fractaldb_gen.training.tasks.detect.network import VoteNet

Converted = tuple[dict[str, Any], str]
"""A file's entries, and what to tell the user, in which {to} stands for the file."""

_FIRST_CHANNELS = 64


def convert(source: PathLike, target: str, to: PathLike) -> str:
    """Write the file `to` for one of the `TARGETS`. Returns what changed, and the next step."""
    checkpoint = checkpoints.load(source)
    path = local_path(to)
    if path.exists():
        raise UsageError(f"{path} exists. Choose another --to.")
    entries, report = TARGETS[target](checkpoint)
    checkpoints.save(entries, path)
    return report.replace("{to}", shlex.quote(str(path.absolute())))


def sunrgbd_labels() -> Labels:
    """SUN RGB-D's classes, bins and templates, which are the same in both codebases."""
    sizes = votenet_files.SUNRGBD_SIZES
    templates = np.array(list(sizes.values()), np.float32)
    return Labels(list(sizes), (), votenet_files.SUNRGBD_BINS, templates)


def scannet_labels() -> Labels:
    """Its boxes lie along the axes, so no size can be carried over, and none is given."""
    names = list(votenet_files.SCANNET_CLASSES.values())
    unknown = np.full((len(names), 3), np.nan, np.float32)
    return Labels(names, (), votenet_files.SCANNET_BINS, unknown)


def for_sunrgbd(checkpoint: Checkpoint) -> Converted:
    """For the original VoteNet on SUN RGB-D."""
    return _for_votenet(checkpoint, "sunrgbd", sunrgbd_labels())


def for_scannet(checkpoint: Checkpoint) -> Converted:
    """For the original VoteNet on ScanNet."""
    return _for_votenet(checkpoint, "scannet", scannet_labels())


def for_csc(checkpoint: Checkpoint) -> Converted:
    """For Contrastive Scene Contexts, whose scripts give neither backbone a height."""
    if checkpoint.is_sparse:
        return for_pointcontrast(checkpoint)
    check_pointnet(checkpoint)
    stem, report = _stem_for(checkpoint, POINTNET_STEM, XYZ)
    report += "\nIn CSC's detector: net.backbone=pointnet2 net.weights={to} data.no_height=True"
    weights = checkpoint.weights | {POINTNET_STEM: stem}
    backbone = {
        name.removeprefix(BACKBONE): tensor
        for name, tensor in weights.items()
        if name.startswith((f"{BACKBONE}sa", f"{BACKBONE}fp1", f"{BACKBONE}fp2"))
    }
    return {"state_dict": backbone, "inputs": XYZ}, report


def for_pointcontrast(checkpoint: Checkpoint) -> Converted:
    """For PointContrast and CSC as published."""
    return _sparse_net(checkpoint, "0.4")


def for_minkowski_0_5(checkpoint: Checkpoint) -> Converted:
    """For a port of either to MinkowskiEngine 0.5."""
    return _sparse_net(checkpoint, "0.5")


def from_minkowski_0_4(checkpoint: Checkpoint) -> Converted:
    """For --init, from PointContrast or CSC as published."""
    return _with_version(checkpoint, "0.4")


def from_minkowski_0_5(checkpoint: Checkpoint) -> Converted:
    """For --init, from a port of either to MinkowskiEngine 0.5."""
    return _with_version(checkpoint, "0.5")


def _with_version(checkpoint: Checkpoint, version: str) -> Converted:
    """All its weights as they are, and the version of MinkowskiEngine that they are for."""
    _check_sparse(checkpoint)
    if known := minkowski.version_of(checkpoint):
        raise UsageError(
            f"{checkpoint.path} is known to have the order of MinkowskiEngine {known}. "
            "It can be the --init of a run as it is."
        )
    entries = {
        "state_dict": checkpoint.weights,
        "inputs": checkpoint.inputs,
        minkowski.ENTRY: version,
    }
    return entries, f"Wrote the weights as MinkowskiEngine {version}'s. Train with --init {{to}}"


def _check_sparse(checkpoint: Checkpoint) -> None:
    if not checkpoint.is_sparse:
        raise UsageError(f"{checkpoint.path} holds no weights of an sr-unet backbone.")


def _sparse_net(checkpoint: Checkpoint, version: str) -> Converted:
    """SR-UNet alone, for a version of MinkowskiEngine."""
    _check_sparse(checkpoint)
    net = {
        name.removeprefix(SPARSE_NET): tensor
        for name, tensor in minkowski.weights_for(checkpoint, version).items()
        if name.startswith(SPARSE_NET)
    }
    net[SPARSE_STEM], report = _stem_for(checkpoint, SPARSE_NET + SPARSE_STEM, ONES)
    with torch.device("meta"):
        original = UNet(3, net["final.bias"].shape[1], FULL).state_dict()
    if _shapes(net) != _shapes(original):
        raise UsageError("Only --unet full at --width 1 fits other codebases.")
    report += f"\nIts kernels are in the order of MinkowskiEngine {version}."
    return {"state_dict": net, "inputs": ONES, minkowski.ENTRY: version}, report


def _shapes(weights: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in weights.items()}


def _stem_for(checkpoint: Checkpoint, name: str, wanted: Inputs) -> tuple[torch.Tensor, str]:
    """The first layer's weight for a codebase with these inputs, and what to tell the user."""
    had = checkpoint.inputs
    if not had.keys() >= wanted.keys():
        raise UsageError(f"{checkpoint.path} has other inputs than that codebase's backbone.")
    report = ["Wrote the backbone to {to}.", dropped_report(had, wanted)]
    if "height" in had:
        report.append("--no-height trains without a height.")
    return for_inputs(checkpoint.weights[name], had, wanted), " ".join(filter(None, report))


def _for_votenet(checkpoint: Checkpoint, dataset: str, labels: Labels) -> Converted:
    check_pointnet(checkpoint)
    height = "height" in checkpoint.inputs
    network = VoteNet.seeded(Training(height=height), labels)
    report = checkpoints.start_from(checkpoint, network)
    entries = {
        "epoch": 0,
        "loss": 0.0,
        "model_state_dict": network.state_dict(),
        "optimizer_state_dict": torch.optim.Adam(network.parameters()).state_dict(),
    }
    command = f"python train.py --dataset {dataset} --checkpoint_path {{to}}"
    return entries, f"{report}\nIn VoteNet: {command}{'' if height else ' --no_height'}"


def check_pointnet(checkpoint: Checkpoint) -> None:
    """Refuse any backbone but the PointNet++ that these codebases have."""
    if POINTNET_STEM not in checkpoint.weights:
        raise UsageError(f"{checkpoint.path} holds no weights of a pointnet2 backbone.")
    width = len(checkpoint.weights[POINTNET_STEM]) // _FIRST_CHANNELS
    if width != 1:
        raise UsageError(f"Only width 1 fits other codebases, and this has width {width}.")
