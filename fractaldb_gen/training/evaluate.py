"""Score a network on the validation split."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.loaders import DatasetConfig
from fractaldb_gen.training import checkpoints
from fractaldb_gen.training.data import Data, batches, open_data
from fractaldb_gen.training.machine import Machine, machine
from fractaldb_gen.training.metrics import Scorer
from fractaldb_gen.training.network import Head, Proposals, make_network

_BATCH = 8


def decode(out: Proposals, config: DatasetConfig) -> tuple[Array, Array, Array]:
    """Boxes, each one's probability of being an object, and its probability of each class."""
    heading_bin, template = out.heading_scores.argmax(-1), out.size_scores.argmax(-1)
    turned = out.heading_residuals.take_along_dim(heading_bin[..., None], -1)[..., 0]
    grown = out.size_residuals.take_along_dim(template[..., None, None], 2)[:, :, 0]
    chances = out.objectness.softmax(-1)[..., 1], out.class_scores.softmax(-1)
    tensors = out.centres, heading_bin, turned, template, grown, *chances
    centres, bins, turn, size, growth, objectness, classes = (t.cpu().numpy() for t in tensors)
    turn, growth = turn * math.pi / config.num_heading_bin, growth * config.mean_size_arr[size]
    return config.param2obb(centres, bins, turn, size, growth), objectness, classes


@torch.no_grad()
def score(
    network: nn.Module,
    data: Data,
    config: DatasetConfig,
    count: int,
    host: Machine,
    progress: Progress,
) -> dict[str, Any]:
    """On the first `count` items."""
    network.eval()
    scorer, right = Scorer(data.class_names), []
    with progress.bar("evaluate", count) as advance:
        for batch in batches(data, range(count), _BATCH, host.workers, host.device):
            with torch.compiler.set_stance("force_eager"):
                out = network(batch)
            if isinstance(out, Proposals):
                names = "boxes", "sem_cls_label", "box_label_mask"
                truths = (batch[name].cpu().numpy() for name in names)
                for *found, truth, labels, real in zip(*decode(out, config), *truths, strict=True):
                    scorer.add(*found, truth[real > 0], labels[real > 0])  # type: ignore[call-arg]
            else:
                right += (out.argmax(-1) == batch["label"]).tolist()
            advance(len(batch["point_clouds"]), "")
    return {"accuracy": float(np.mean(right)), "shapes": len(right)} if right else scorer.result()


def evaluate(
    path: Path,
    data_path: Path,
    *,
    device: str | None = None,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    checkpoint = checkpoints.load(path)
    settings = checkpoints.settings_of(checkpoint, path)
    data = open_data(data_path, "val", settings, training=False)
    if not len(data):
        raise UsageError(f"{data_path} has no validation split.")
    if data.class_names != checkpoint["class_names"]:
        raise UsageError(f"{path} was trained on other classes than those of {data_path}.")
    head = Head(*checkpoint["head"])
    config = DatasetConfig(data.class_names, head.heading_bins, np.array(checkpoint["templates"]))
    network = make_network(settings, head)
    network.load_state_dict(checkpoint["model_state_dict"])
    with machine(device, workers) as host:
        return score(network.to(host.device), data, config, len(data), host, progress)
