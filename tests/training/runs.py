"""Small runs of the trainer, and what they leave behind."""

import json

import pytest
import torch
from support import run

from fractaldb_gen.training import batches
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.tasks import TASKS

SMALL_NET = "--preset cpu --batch-size 2 --centres 64 --proposals 16 --no-compile"
SMALL_SETTINGS = {"batch_size": 2, "centres": 64, "proposals": 16}
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]


def train_line(data, out, options="", device="cpu"):
    words = f"{SMALL_NET} --device {device} {options}".split()
    return ["votenet", "train", data, "--out", out, *words]


def train(data, out, options="", device="cpu", status=0):
    """Run the command, and return what it said on stderr."""
    return run(*train_line(data, out, options, device), status=status).stderr


def evaluate(checkpoint, data, *options):
    return json.loads(run("votenet", "evaluate", checkpoint, data, "--json", *options).stdout)


def load(folder, name="checkpoint.tar"):
    return torch.load(folder / name, weights_only=True)


def weights(folder):
    return load(folder)["model_state_dict"]


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def network_and_batch(data, settings, device="cpu", training=False):
    """A fresh network for the data, and a batch of its first two samples."""
    task = TASKS[settings.task]
    split = Split(Data(data), "train")
    settings = task.fitted(settings, split, None)
    samples = task.samples(split, settings, training=training)
    network = task.seeded(settings, samples.labels)
    batch = batches.collate(
        [samples.sample(0, 0), samples.sample(1, 1)], type(network.backbone_net)
    )
    return network, batches.to_device(batch, torch.device(device))
