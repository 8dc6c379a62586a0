"""Read and write checkpoints, start from one, and convert one for other codebases."""

import io
import pickle
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.training import Training
from fractaldb_gen.store import files
from fractaldb_gen.training.network import Head, VoteNet

Checkpoint = dict[str, Any]
"""The original's `epoch`, `loss`, `model_state_dict` and `optimizer_state_dict`, and ours."""

NAME = "checkpoint.tar"
HEADS = {"sunrgbd": Head(10, 12, 10), "scannet": Head(18, 1, 18)}
_BACKBONE = "backbone_net."
_FIRST_WEIGHT = f"{_BACKBONE}sa1.mlp_module.layer0.conv.weight"


def load(path: Path) -> Checkpoint:
    """From a file, or from a run's folder. It runs no code of the file's."""
    path = path / NAME if path.is_dir() else path
    if not path.is_file():
        raise UsageError(f"There is no checkpoint at {path}.")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, OSError):
        raise UsageError(f"{path} is damaged, or holds more than tensors and numbers.") from None
    if not isinstance(checkpoint, dict) or _FIRST_WEIGHT not in weights_of(checkpoint):
        raise UsageError(f"{path} holds no VoteNet weights.")
    return checkpoint


def save(checkpoint: Checkpoint, path: Path) -> None:
    """Atomically, and in the older layout, which every PyTorch since the original's can read."""
    buffer = io.BytesIO()
    torch.save(checkpoint, buffer, _use_new_zipfile_serialization=False)
    files.replace(path, buffer.getvalue())


def weights_of(checkpoint: Checkpoint) -> dict[str, Tensor]:
    """Under our names, be they the original's, CSC's or DataParallel's."""
    state = checkpoint.get("model_state_dict") or checkpoint.get("state_dict") or checkpoint
    state = state if isinstance(state, dict) else {}
    names = {str(name).removeprefix("module."): value for name, value in state.items()}
    return {_BACKBONE * name.startswith(("sa", "fp")) + name: v for name, v in names.items()}


def settings_of(checkpoint: Checkpoint, path: Path) -> Training:
    if "settings" not in checkpoint:
        raise UsageError(
            f"{path} was not written by `votenet train`, so its settings and size templates are "
            "unknown. It can be the --init of a new run."
        )
    return msgspec.convert(checkpoint["settings"], Training)


def adopt(network: nn.Module, checkpoint: Checkpoint) -> str:
    """Load every tensor whose name and shape fit, and say which did not."""
    state, weights = network.state_dict(), weights_of(checkpoint)
    first, wanted = weights[_FIRST_WEIGHT], state[_FIRST_WEIGHT]
    if len(first) != len(wanted):
        raise UsageError(f"The checkpoint has width {len(first) // 64}, not {len(wanted) // 64}.")
    fitting = {k: v for k, v in weights.items() if k in state and v.shape == state[k].shape}
    network.load_state_dict(fitting, strict=False)
    modules = {name.partition(".")[0] for name in fitting}
    fresh = [name for name in state if name not in fitting]
    parts = dict.fromkeys(
        n if n.partition(".")[0] in modules else n.partition(".")[0] for n in fresh
    )
    replaced = f" Replaced with fresh weights: {', '.join(parts)}." if parts else ""
    return f"Loaded {len(fitting)} of {len(state)} tensors.{replaced}"


def convert(source: Path, target: str, to: Path) -> str:
    """Write the weights as another codebase loads them. Returns what changed, and the next step."""
    checkpoint = load(source)
    if to.exists():
        raise UsageError(f"{to} exists. Choose another --to.")
    weights = weights_of(checkpoint)
    width, inputs = weights[_FIRST_WEIGHT].shape[:2]
    if width != 64:
        raise UsageError(f"Only width 1 fits other codebases, and this has width {width // 64}.")
    if target == "csc":
        weights[_FIRST_WEIGHT] = weights[_FIRST_WEIGHT][:, :3].clone()
        ours = {k.removeprefix(_BACKBONE): v for k, v in weights.items() if k.startswith(_BACKBONE)}
        save({"state_dict": ours}, to)
        lost = " Its height input was dropped: --no-height trains without one." * (inputs > 3)
        return f"Wrote the backbone to {to}.{lost}"
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = VoteNet(Training(height=inputs > 3), HEADS[target])
    report = adopt(network, checkpoint)
    states = {
        "model_state_dict": network.state_dict(),
        "optimizer_state_dict": torch.optim.Adam(network.parameters()).state_dict(),
    }
    save({"epoch": 0, "loss": 0.0} | states, to)
    flag = "" if inputs > 3 else " --no_height"
    return f"{report}\nIn VoteNet: python train.py --dataset {target} --checkpoint_path {to}{flag}"
