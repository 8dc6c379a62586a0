"""Read and write checkpoints, and make a network from one."""

import hashlib
import io
import itertools
import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.models import LAST, SHIPPED, is_exported, model_path
from fractaldb_gen.settings.training import FIRST_RECIPE, Training
from fractaldb_gen.store import files
from fractaldb_gen.training import minkowski, onnx_files
from fractaldb_gen.training.data import origin_of_templates
from fractaldb_gen.training.inputs import (
    Inputs,
    dropped_report,
    for_inputs,
    guessed_inputs,
    inputs_of,
)
from fractaldb_gen.training.labels import Labels, named_by_label
from fractaldb_gen.training.machine import choose_device
from fractaldb_gen.training.tasks import TASKS
from fractaldb_gen.training.tasks.base import BACKBONE, Network, Weights

SPARSE_NET = "backbone_net.net."
"""What the names of SR-UNet's tensors start with."""

SPARSE_STEM = "conv0p1s1.kernel"
POINTNET_STEM = f"{BACKBONE}sa1.mlp_module.layer0.conv.weight"

_WHOLE_NETWORK = (BACKBONE, "vgen.", "pnet.")

# PointContrast and CSC save their Hydra configs beside their weights.
_CONFIG_CLASSES = [
    *("omegaconf.dictconfig.DictConfig", "omegaconf.listconfig.ListConfig"),
    *("omegaconf.base.ContainerMetadata", "omegaconf.base.Metadata", "omegaconf.nodes.AnyNode"),
    *("collections.defaultdict", "typing.Any"),
    *(f"builtins.{name}" for name in ("dict", "list", "int", "str")),
]


class _Unread:
    """Is loaded in place of each of those, and runs nothing."""

    def __init__(self, *_arguments: Any) -> None:
        pass


@dataclass(frozen=True)
class Checkpoint:
    """A file of ours, of the original VoteNet, of PointContrast or of CSC.

    Ours hold the original's `epoch`, `loss`, `model_state_dict` and `optimizer_state_dict`, and
    what `describe` and the run's folder add.
    """

    path: Path
    entries: dict[str, Any]

    @cached_property
    def weights(self) -> Weights:
        """Under our names, be they the original's, CSC's or DataParallel's."""
        state = self.entries.get("model_state_dict") or self.entries.get("state_dict")
        state = state or self.entries
        if not isinstance(state, dict):
            return {}
        weights = {
            str(name).removeprefix("module."): value
            for name, value in state.items()
            if isinstance(value, torch.Tensor)
        }
        if any(name.startswith(_WHOLE_NETWORK) for name in weights):
            return weights
        prefix = SPARSE_NET if SPARSE_STEM in weights else BACKBONE  # it is a backbone alone
        return {prefix + name: value for name, value in weights.items()}

    @property
    def weights_digest(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(self.weights[name].detach().float().numpy().tobytes())
        return digest.hexdigest()

    @property
    def is_ours(self) -> bool:
        return "settings" in self.entries

    @property
    def settings(self) -> Training:
        if not self.is_ours:
            raise UsageError(
                f"{self.path} was not written by fractaldb-gen, so its settings and size "
                "templates are unknown. It can be the --init of a new run."
            )
        try:
            return msgspec.convert(FIRST_RECIPE | self.entries["settings"], Training)
        except msgspec.ValidationError as error:
            raise UsageError(
                f"{self.path} has settings that this release cannot read ({error}). "
                "Upgrade fractaldb-gen."
            ) from None

    @property
    def is_sparse(self) -> bool:
        return SPARSE_NET + SPARSE_STEM in self.weights

    @property
    def inputs(self) -> Inputs:
        """Of its backbone. Our older files say them through their settings. Empty if unknown."""
        if isinstance(self.entries.get("inputs"), dict):
            return dict(self.entries["inputs"])
        if self.is_ours:
            return inputs_of(self.settings)
        stem = self.weights.get(SPARSE_NET + SPARSE_STEM if self.is_sparse else POINTNET_STEM)
        if stem is None:
            return {}
        return guessed_inputs(stem.shape[1], is_sparse=self.is_sparse)

    @property
    def voxel(self) -> float | None:
        """The side of the voxels that the weights were learnt on, if they have any and say so."""
        return self.settings.voxel if self.is_sparse and self.is_ours else None

    @property
    def bound_settings(self) -> dict[str, Any]:
        """Those that a run from these weights keeps, unless it is given others."""
        if self.is_ours and self.settings.task == "grid":
            return {"width": self.settings.width}
        return {"voxel": self.voxel} if self.voxel else {}  # a kernel measures in voxels

    @property
    def labels(self) -> Labels:
        templates = np.array(self.entries["templates"], np.float32)
        _, heading_bins, _ = self.entries["head"]
        if "origins" in self.entries:
            origins = tuple(self.entries["origins"])
        elif isinstance(self.entries["data"], str):  # the first release kept only this digest
            origins = (self.entries["data"],)
        else:  # or, of VoteNet's files, their number
            origins = (origin_of_templates(templates),)
        are_of_points = self.entries.get("classes_of_points", False)
        names = self.entries["class_names"]
        abstract = frozenset(self.entries.get("abstract_classes", named_by_label(names)))
        return Labels(names, origins, heading_bins, templates, are_of_points, abstract)


def describe(network: Network) -> dict[str, Any]:
    """The entries from which a checkpoint's `settings`, `inputs` and `labels` are read."""
    labels = network.labels
    return {
        "settings": msgspec.to_builtins(network.settings),
        "inputs": inputs_of(network.settings),
        "class_names": labels.class_names,
        "classes_of_points": labels.are_of_points,
        "abstract_classes": sorted(labels.abstract),
        "origins": list(labels.origins),
        "head": [len(labels.class_names), labels.heading_bins, len(labels.templates)],
        "templates": labels.templates.tolist(),
    }


def load(place: PathLike) -> Checkpoint:
    """A file, a shipped model or a run's last checkpoint. It runs no code of the file's."""
    path = model_path(place)
    if path.is_dir():
        path = path / LAST
    if not path.is_file():
        shipped = ", ".join(SHIPPED)
        raise UsageError(f"There is no checkpoint at {path}. The shipped models are {shipped}.")
    checkpoint = Checkpoint(path, onnx_files.read(path) if is_exported(path) else _unpickled(path))
    if not checkpoint.weights:
        raise UsageError(f"{path} holds no weights.")
    return checkpoint


def _unpickled(path: Path) -> dict[str, Any]:
    try:
        with torch.serialization.safe_globals([(_Unread, name) for name in _CONFIG_CLASSES]):
            entries = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, OSError):
        raise UsageError(f"{path} is damaged, or holds more than tensors and numbers.") from None
    return entries if isinstance(entries, dict) else {}


def save(entries: dict[str, Any], path: Path) -> None:
    """Atomically, and in the older layout, which every PyTorch since the original's can read."""
    buffer = io.BytesIO()
    torch.save(entries, buffer, _use_new_zipfile_serialization=False)
    files.replace(path, buffer.getvalue())


def load_network(run: PathLike, device: str | None = "cpu") -> Network:
    """The trained PyTorch module of a run or a shipped model, in evaluation mode.

    `device` is "cpu", "cuda", or None for CUDA if there is one. `network.features(points)` gives a
    cloud's backbone features and, for a detector, `network.detect(points)` its boxes.
    """
    return network_of(load(run)).to(choose_device(device))


def network_of(checkpoint: Checkpoint) -> Network:
    """On the CPU, in evaluation mode."""
    settings = checkpoint.settings
    network = TASKS[settings.task].seeded(settings, checkpoint.labels)
    network.load_state_dict(checkpoint.weights)
    return network.eval()


def start_from(checkpoint: Checkpoint, network: Network) -> str:
    """Give a network all of a checkpoint's weights that mean the same, and say what it got."""
    state = network.state_dict()
    _check_backbone(checkpoint, network)
    labels = checkpoint.labels if checkpoint.is_ours else None
    weights, dropped = _for_inputs_of(network, checkpoint)
    weights, adapted = network.adapt(weights, labels)
    fitting = {
        name: weights[name]
        for name, tensor in state.items()
        if name in weights and weights[name].shape == tensor.shape
    }
    network.load_state_dict(fitting, strict=False)

    loaded_modules = {name.partition(".")[0] for name in fitting}
    fresh = []  # whole modules, and single tensors of the others
    for name in state:
        module = name.partition(".")[0]
        if name not in fitting:
            fresh.append(name if module in loaded_modules else module)
    report = [f"Loaded {len(fitting)} of {len(state)} tensors.", dropped, adapted]
    if checkpoint.is_sparse:
        report.insert(0, _voxel_report(checkpoint.voxel, network.settings.voxel))
    if fresh:
        report.append(f"Replaced with fresh weights: {', '.join(dict.fromkeys(fresh))}.")
    return " ".join(filter(None, report))


def _voxel_report(learnt_on: float | None, voxel: float) -> str:
    if learnt_on is None:
        return f"Voxels are {voxel:g} m. If the checkpoint was trained on others, give its --voxel."
    if learnt_on == voxel:
        return f"Voxels are {voxel:g} m, as in the checkpoint."
    return (
        f"Voxels are {voxel:g} m, and the checkpoint's were {learnt_on:g} m, so to its weights "
        f"everything looks {learnt_on / voxel:.2g} times its size."
    )


def _for_inputs_of(network: Network, checkpoint: Checkpoint) -> tuple[Weights, str]:
    """Its weights, with a first layer that takes the network's inputs, and what that has lost."""
    weights = minkowski.weights_for(checkpoint)
    name, _ = next(network.backbone_net.named_parameters(BACKBONE.rstrip(".")))
    had, wanted = checkpoint.inputs, inputs_of(network.settings)
    if not had or had == wanted:
        return weights, ""
    if had.keys().isdisjoint(wanted):  # so the layer starts afresh
        return {other: weights[other] for other in weights if other != name}, ""
    return weights | {name: for_inputs(weights[name], had, wanted)}, dropped_report(had, wanted)


def _check_backbone(checkpoint: Checkpoint, network: Network) -> None:
    """Refuse weights of another backbone, or of another width, of which nothing would be kept."""
    parameters = network.backbone_net.named_parameters(BACKBONE.rstrip("."))
    (first, _), (second, by_channel) = itertools.islice(parameters, 2)
    settings = network.settings
    if not checkpoint.weights.keys() >= {first, second}:
        raise UsageError(f"{checkpoint.path} holds no weights of a {settings.backbone} backbone.")
    ratio = len(checkpoint.weights[second]) / len(by_channel)
    if ratio != 1 and first.startswith(SPARSE_NET):
        raise UsageError(f"{checkpoint.path} has other channels. Give its --width and --unet.")
    if ratio != 1:
        width = checkpoint.settings.width if checkpoint.is_ours else settings.width * ratio
        raise UsageError(f"{checkpoint.path} has width {width:g}, not {settings.width}.")
