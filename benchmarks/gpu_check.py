"""All that needs a GPU, with one report. It needs no extra but `train`.

The parts are `tests`, `paper`, and each backbone with each task, as in `sr-unet/segment`. PARTS
chooses some, by these names or by a backbone's or task's. Each runs in a process of its own, under
a time limit, so one that fails or hangs costs the others nothing.
"""

import functools
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import torch

import fractaldb_gen
import presets
from benchmarks import trainer
from benchmarks.gpu_pairs import TRACED, check_pair
from benchmarks.harness import HEADER
from fractaldb_gen.core.progress import size_text
from fractaldb_gen.core.workers import usable_cores
from fractaldb_gen.settings.training import resolve
from fractaldb_gen.training.batches import SHARED_MEMORY
from fractaldb_gen.training.layers import fused
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.tasks import backbones_and_tasks

ROOT = Path(__file__).parent.parent
_LIMIT = 300  # seconds for a part, of which compiling takes the most
_SKIPPED = 77  # the exit status of a part that cannot run here


class Size(NamedTuple):
    """How much a part does, and where."""

    device: str
    backend: str  # of `torch.compile`
    data: dict[str, Any]  # changes to a dataset's preset
    settings: dict[str, Any]  # and to the trainer's preset `paper`
    steps: int  # to time


_FEW_SCENES = {"scenes.n": 8, "scenes.val": 2, "scenes.points": 1000, "instances.per_category": 10}
_TINY_NETWORK = {"batch_size": 2, "num_points": 256, "centres": 64, "neighbours": 8}
_TINY_NETWORK |= {"proposals": 16, "unet": "narrow", "voxel": 0.1}
SIZES = {
    "cuda": Size("cuda", "inductor", {"scenes.n": 1000, "scenes.val": 8}, {}, 100),
    "cpu": Size("cpu", TRACED, _FEW_SCENES | {"categories.n": 12}, _TINY_NETWORK, 10),
}


def tests(size: Size, _scratch: Path) -> None:
    """The trainer's tests that take a device. Other files may import extras that are not here."""
    if not importlib.util.find_spec("pytest"):
        print("This environment has no pytest.")
        sys.exit(_SKIPPED)
    import pytest

    files = sorted((ROOT / "tests/training").rglob("test_*.py"))
    with_device = [str(file) for file in files if 'parametrize("device"' in file.read_text()]
    sys.exit(pytest.main(["-q", "-rs", "--tb=short", "-k", size.device, *with_device]))


def paper(size: Size, scratch: Path) -> None:
    """The paper's pre-training, against its targets for speed."""
    fractaldb_gen.build("paper", set=trainer.RECIPE | size.data, out=scratch)
    settings = resolve("paper", size.settings)
    print(HEADER)
    with machine(size.device) as host:
        for row in trainer.full_steps(scratch, settings, host, size.backend, size.steps):
            print(row)


def pair(backbone: str, task: str, size: Size, scratch: Path) -> None:
    """On depth frames, which have every task's labels, and in batches that a small card holds."""
    fractaldb_gen.build("depth", set=size.data, out=scratch)
    chosen = {"backbone": backbone, "task": task, "batch_size": 8}
    settings = resolve("paper", chosen | size.settings)
    with machine(size.device) as host:
        check_pair(scratch, settings, host, size.backend, size.steps // 3)


def parts() -> dict[str, Callable[[Size, Path], None]]:
    """Every part, by its name."""
    pairs = {
        f"{backbone}/{task}": functools.partial(pair, backbone, task)
        for backbone, task in backbones_and_tasks()
    }
    return {"tests": tests, "paper": paper} | pairs


def choose_parts(words: tuple[str, ...]) -> list[str]:
    """The parts that the words name, or all if there are none."""
    chosen = []
    for word in words:
        named = [name for name in parts() if word in (name, *name.split("/"))]
        if not named:
            raise click.UsageError(f"There is no part {word!r}. Choose from {', '.join(parts())}.")
        chosen += named
    return list(dict.fromkeys(chosen or parts()))


def run_part(name: str, device: str) -> tuple[str, str]:
    """A part's verdict, and all that it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        line = [sys.executable, "-u", "-m", "benchmarks.gpu_check", "--device", device]
        process = subprocess.Popen(
            [*line, "--scratch", scratch, name],
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        try:
            output, _ = process.communicate(timeout=_LIMIT)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # with its loader workers and compilers
            return "OUT OF TIME", process.communicate()[0]
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return {0: "passed", _SKIPPED: "skipped"}.get(process.returncode, "FAILED"), output


def describe_machine(device: str) -> str:
    name = torch.cuda.get_device_name() if device == "cuda" else "No GPU: a rehearsal on the CPU"
    shared = shutil.disk_usage(SHARED_MEMORY).free if os.path.isdir(SHARED_MEMORY) else 0
    return (
        f"{name}. {usable_cores()} cores, {size_text(shared)} of shared memory, "
        f"PyTorch {torch.__version__}, fractaldb-gen {fractaldb_gen.__version__}."
    )


@click.command(help=__doc__)
@click.argument("words", metavar="[PARTS]...", nargs=-1)
@click.option(
    "--device",
    type=click.Choice(list(SIZES)),
    default="cuda",
    help="cpu rehearses, at tiny sizes and with no generated kernels.",
)
@click.option("--to", type=Path, default="gpu-check.md", help="The report.")
@click.option("--scratch", type=Path, hidden=True)  # given to the process of one part
def main(words: tuple[str, ...], device: str, to: Path, scratch: Path | None) -> None:
    names = choose_parts(words)
    if device == "cuda" and not torch.cuda.is_available():
        raise click.ClickException("PyTorch finds no GPU. --device cpu rehearses without one.")
    if scratch:
        sys.modules["fractaldb_gen.presets"] = presets  # where an install would put them
        if device == "cpu":  # a rehearsal takes the GPU's way through the layers
            fused.applies_to = lambda _: False
        parts()[names[0]](SIZES[device], scratch)
        return

    sections = [f"# GPU check\n\n{describe_machine(device)}\n"]
    verdicts = set()
    for name in names:
        started = time.monotonic()
        verdict, output = run_part(name, device)
        heading = f"{name}: {verdict} in {time.monotonic() - started:.0f} s"
        click.echo(heading)
        verdicts.add(verdict)
        sections.append(f"## {heading}\n\n```\n{output.strip()}\n```\n")
        to.write_text("\n".join(sections))
    click.echo(f"The report is {to}.")
    sys.exit(0 if verdicts <= {"passed", "skipped"} else 1)


if __name__ == "__main__":
    main()
