"""One backbone with one task on a device: its gradients, its speed, and whether it learns."""

import contextlib
import itertools
import statistics
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from benchmarks import trainer
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.evaluate import score, summary
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.tasks import TASKS
from fractaldb_gen.training.tasks.base import Network

TRACED = "aot_eager"
"""The backend that runs a compiled graph with PyTorch's own kernels, which round as ever."""

_LEARNING_STEPS = 40
_ROUNDING = 0.02  # of a gradient's length: a few of bfloat16's steps


def check_pair(folder: Path, settings: Training, host: Machine, backend: str, steps: int) -> None:
    """Print the findings, and exit with the faults if there are any."""
    task = TASKS[settings.task]
    settings = task.fitted(settings, Split(Data(folder), "train"), None)
    labels, feed = trainer.endless_batches(folder, settings, host)
    faults = []
    with contextlib.closing(feed):
        first = next(feed)
        network = task.seeded(settings, labels)
        learner = Learner(network, host, compile=trainer.compiles(host), backend=backend)
        if trainer.compiles(host) and network.backbone_net.compiles:
            faults += _gradient_faults(network, first, host, backend)

        losses = [learner.step(first, 0)["loss"].item() for _ in range(_LEARNING_STEPS)]
        alone = trainer.seconds_per_step(learner, itertools.repeat(first), steps)
        fed = trainer.seconds_per_step(learner, feed, steps)

    size = settings.batch_size
    print(f"{size / fed:,.0f} scenes/s with the loader, {size / alone:,.0f} without.")
    print(f"Batches of {size}, from {host.workers} loader workers.")
    # A detector's loss first rises, as proposals come near enough to boxes to be judged on them.
    before, after = statistics.mean(losses[:10]), statistics.mean(losses[-10:])
    print(f"On one batch, the loss went from {before:.2f} to {after:.2f}.")
    if not after < before:
        faults.append("The network does not learn.")

    samples = task.samples(Split(Data(folder), "val", most=size), settings, training=False)
    with torch.compiler.set_stance("force_eager"):
        print(summary(score(network, samples, host)))
    if faults:
        sys.exit(" ".join(faults))


def _gradient_faults(network: Network, batch: Batch, host: Machine, backend: str) -> list[str]:
    """Compare compiled gradients with plain ones.

    In mixed precision, any other rounding moves a fresh network's gradients by tens of percent. So
    there the graph runs on PyTorch's own kernels, and generated ones are compared in float32.
    """

    def twin(**options: Any) -> Network:
        return Learner(network.seeded(network.settings, network.labels), host, **options).network

    on_gpu = host.device.type == "cuda"
    mixed = host.product_type(cpu_bfloat16=True) if on_gpu else torch.bfloat16
    trials = [(mixed, TRACED, _widest_gap)]
    if backend != TRACED:
        trials.append((torch.float32, backend, _distance))

    faults = []
    for dtype, tried, measure in trials:
        plain = _gradients(twin(), batch, dtype)
        noise = measure(_gradients(twin(), batch, dtype), plain)  # of atomic sums
        gap = measure(_gradients(twin(compile=True, backend=tried), batch, dtype), plain)
        print(f"In {dtype}, {tried} moves gradients by {gap:.1%}, and a repeat by {noise:.1%}.")
        if not gap < _ROUNDING + 2 * noise:
            faults.append(f"Under {tried}, gradients differ from the plain ones.")
    return faults


def _gradients(network: Network, batch: Batch, dtype: torch.dtype) -> list[Tensor]:
    """Of the backbone, which is what gets compiled."""
    weights = list(network.backbone_net.parameters())
    with torch.autocast(weights[0].device.type, dtype, enabled=dtype != torch.float32):
        outputs = network(batch)
    return list(torch.autograd.grad(network.loss(outputs, batch)["loss"], weights))


def _distance(gradients: list[Tensor], reference: list[Tensor]) -> float:
    """As a share of the reference's length."""
    ours, theirs = (torch.cat([part.flatten() for part in one]) for one in (gradients, reference))
    return ((ours - theirs).norm() / theirs.norm()).item()


def _widest_gap(gradients: list[Tensor], reference: list[Tensor]) -> float:
    """The same for each input of each layer: a fault in three offsets would drown in the rest."""
    gaps = []
    for ours, theirs in zip(gradients, reference, strict=True):
        lengths = theirs.norm(dim=0)
        lengths = lengths.clamp(min=lengths.mean() / 10)  # some inputs are never active
        gaps.append(((ours - theirs).norm(dim=0) / lengths).max())
    return torch.stack(gaps).max().item()
