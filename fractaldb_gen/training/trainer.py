"""A network with its optimiser and schedules: one step at a time."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training import loss
from fractaldb_gen.training.data import Data
from fractaldb_gen.training.layers import Norm
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.network import Batch, make_network

# The original's schedules count 180 epochs. Here they are stretched over a run of any length.
_EPOCHS = 180
_TENTHS = {"votenet": (80, 120, 160), "finetune": (40, 80, 120, 160)}
_WARM_UP = 0.03


def learning_rate(settings: Training, done: float) -> float:
    """`done` is the share of the run that has passed."""
    if settings.schedule == "cosine":
        rise = min(1, 0.1 + 0.9 * done / _WARM_UP)
        return settings.learning_rate * rise * (1 + math.cos(math.pi * done)) / 2
    return settings.learning_rate * 0.1 ** sum(
        done >= e / _EPOCHS for e in _TENTHS[settings.schedule]
    )


def norm_momentum(done: float) -> float:
    return max(0.001, 0.5 * 0.5 ** int(done * _EPOCHS / 20))


class Trainer:
    def __init__(self, settings: Training, data: Data, host: Machine, *, compile: bool) -> None:
        torch.manual_seed(settings.seed)
        self.settings, self.host, self._momentum = settings, host, 0.0
        self.network = make_network(settings, data.head).to(host.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self.scaler = torch.amp.GradScaler(host.device.type, enabled=host.half == torch.float16)
        self._loss: Callable[..., dict[str, Tensor]] = loss.classification_loss
        if settings.task == "detect":
            templates, weight = (
                torch.as_tensor(data.templates, device=host.device),
                settings.class_weight,
            )
            self._loss = partial(loss.detection_loss, templates=templates, class_weight=weight)
        if compile:  # fusing batch norm into its neighbours halves the traffic to memory
            self.network.get_submodule("backbone_net").compile(dynamic=False)
        self._forward: nn.Module = self.network
        if host.world_size > 1:
            self._forward = nn.parallel.DistributedDataParallel(self.network)

    def step(self, batch: Batch, done: float) -> dict[str, Tensor]:
        """The loss and its terms. Reading them waits for the device, so do it seldom."""
        self.optimizer.param_groups[0]["lr"] = learning_rate(self.settings, done)
        if self._momentum != norm_momentum(done):
            self._momentum = norm_momentum(done)
            for module in self.network.modules():
                if isinstance(module, Norm):
                    module.rate.fill_(self._momentum)
        with self.host.autocast():
            out = self._forward(batch)
        terms = self._loss(out, batch)
        self.optimizer.zero_grad()
        self.scaler.scale(terms["loss"]).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return {name: term.detach() for name, term in terms.items()}
