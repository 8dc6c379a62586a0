"""One step of training: a network with its optimiser, precision and schedules."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.batches import Batch
from fractaldb_gen.training.layers.dense import Dense, NormReLU
from fractaldb_gen.training.layers.sparse import SparseConv
from fractaldb_gen.training.machine import Machine
from fractaldb_gen.training.muon import Muon
from fractaldb_gen.training.tasks.base import Network

# The originals' schedules count 180 epochs. Here they are stretched over a run of any length.
_EPOCHS = 180
_RATE_DROPS = {"votenet": (80, 120, 160), "finetune": (40, 80, 120, 160), "mmdet3d": (120, 160)}
_MOMENTUM_HALF_LIFE = 20  # epochs
_MIN_MOMENTUM = 0.001
_WARM_UP = 0.03  # of a run with the cosine schedule


def learning_rate(settings: Training, done: float) -> float:
    """The rate when the share `done` of the run has passed."""
    if settings.schedule == "cosine":
        rise = min(1, 0.1 + 0.9 * done / _WARM_UP)
        return settings.learning_rate * rise * (1 + math.cos(math.pi * done)) / 2
    drops = [epoch for epoch in _RATE_DROPS[settings.schedule] if done >= epoch / _EPOCHS]
    return settings.learning_rate * 0.1 ** len(drops)


def norm_momentum(settings: Training, done: float) -> float:
    """Batch norm's momentum when the share `done` of the run has passed."""
    if settings.norm_schedule == "fixed":
        return settings.norm_momentum
    halvings = int(done * _EPOCHS / _MOMENTUM_HALF_LIFE)
    return max(_MIN_MOMENTUM, settings.norm_momentum * 0.5**halvings)


class Learner:
    """Trains a network on the machine's device. `compile` applies `torch.compile`'s `backend`."""

    def __init__(
        self,
        network: Network,
        host: Machine,
        *,
        compile: bool = False,
        backend: str = "inductor",
    ) -> None:
        self.network = network.to(host.device)
        self.settings = network.settings
        self._parameters = list(network.parameters())
        dtype = host.product_type(cpu_bfloat16=self.settings.cpu_bfloat16)
        self.optimizer = _optimizer(network, dtype)
        self._autocast = torch.autocast(host.device.type, dtype, enabled=dtype != torch.float32)
        self.scaler = torch.amp.GradScaler(host.device.type, enabled=dtype == torch.float16)
        self._momentum: float | None = None
        # Fusing batch norm into its neighbours halves the traffic to memory.
        if compile and network.backbone_net.compiles:
            network.backbone_net.compile(dynamic=False, backend=backend)
        self._forward: nn.Module = network
        if host.world_size > 1:
            self._forward = nn.parallel.DistributedDataParallel(network)

    def step(self, batch: Batch, done: float) -> dict[str, Tensor]:
        """The loss and its terms. Reading them waits for the device, so do it seldom."""
        self._follow_schedules(done)
        with self._autocast:
            outputs = self._forward(batch)
        terms = self.network.loss(outputs, batch)
        self.optimizer.zero_grad()
        self.scaler.scale(terms["loss"]).backward()
        if self.settings.clip_norm:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self._parameters, self.settings.clip_norm, foreach=True)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return {name: term.detach() for name, term in terms.items()}

    def state(self) -> dict[str, Any]:
        """All that changes in training, on the CPU, so that it loads on any machine."""
        optimizer = self.optimizer.state_dict()
        moments = {index: _on_cpu(tensors) for index, tensors in optimizer["state"].items()}
        return {
            "model_state_dict": _on_cpu(self.network.state_dict()),
            "optimizer_state_dict": optimizer | {"state": moments},
            "scaler_state_dict": self.scaler.state_dict(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        """Go on from a `state`."""
        self.network.load_state_dict(state["model_state_dict"])
        self.optimizer.load_state_dict(state["optimizer_state_dict"])
        if state.get("scaler_state_dict"):  # only float16 has one
            self.scaler.load_state_dict(state["scaler_state_dict"])

    def _follow_schedules(self, done: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate(self.settings, done)
        momentum = norm_momentum(self.settings, done)
        if momentum != self._momentum:
            self._momentum = momentum
            for module in self.network.modules():
                if isinstance(module, NormReLU):
                    module.rate.fill_(momentum)


def _optimizer(network: Network, product_type: torch.dtype) -> torch.optim.Optimizer:
    decay = network.settings.weight_decay
    if network.settings.optimiser == "adamw":
        return torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    first = next(network.backbone_net.parameters())
    weights = [_hidden_weight(layer, first) for layer in network.modules()]
    hidden = [weight for weight in weights if weight is not None]
    dtype = torch.float32 if product_type == torch.float16 else product_type  # norms would overflow
    return Muon(network.parameters(), hidden, decay, dtype)


def _hidden_weight(layer: nn.Module, first: Tensor) -> Tensor | None:
    """None for a layer whose inputs or outputs each have a scale of their own.

    Such inputs are a point's, which the weight `first` takes. A picture's slices are all alike.
    """
    if isinstance(layer, Dense) and layer.weight is not first and not layer.is_output:
        return layer.weight
    if isinstance(layer, SparseConv) and layer.kernel is not first:
        return layer.kernel
    if isinstance(layer, nn.Conv2d | nn.Conv3d):
        return layer.weight
    return None


def _on_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.cpu() for name, tensor in tensors.items()}
