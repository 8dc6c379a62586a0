"""All that needs a GPU, in under eight minutes, with one report.

Each part runs in a process of its own, under a time limit, so one that fails or hangs costs the
others nothing. `--device cpu` rehearses the parts at a small size.
"""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import pytest
import torch

import fractaldb_gen
from benchmarks import trainer
from benchmarks.harness import HEADER
from fractaldb_gen.core.progress import size_text
from fractaldb_gen.core.workers import usable_cores
from fractaldb_gen.settings.training import resolve
from fractaldb_gen.training.batches import SHARED_MEMORY
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.evaluate import score, summary
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.tasks.detect.network import VoteNet


def tests(device: str, _scratch: Path) -> None:
    """The trainer's tests that take a device."""
    tests_folder = Path(__file__).parent.parent / "tests/training"
    sys.exit(pytest.main(["-q", "-rs", "--tb=short", "-k", device, str(tests_folder)]))


def compiled(device: str, scratch: Path) -> None:
    """A compiled network votes as exactly as a plain one, learns, and can be validated."""
    fractaldb_gen.build("paper", set=trainer.SMALL_ROOMS | {"scenes.val": 16}, out=scratch)
    settings = resolve("cpu-pretrain", {})
    with machine(device, workers=0) as host:
        labels, feed = trainer.endless_batches(scratch, settings, host)
        first = next(feed)
        exact = VoteNet.seeded(settings, labels).to(host.device)(first).votes
        errors = []
        for compile in False, True:
            learner = Learner(VoteNet.seeded(settings, labels), host, compile=compile)
            with torch.autocast(device, host.product_type(cpu_bfloat16=True)):
                errors.append((learner.network(first).votes - exact).abs().mean().item())
        losses = [learner.step(next(feed), 0.1)["loss"].item() for _ in range(60)]
        samples = VoteNet.samples(Split(Data(scratch), "val"), settings, training=False)
        with torch.compiler.set_stance("force_eager"):
            print(summary(score(learner.network, samples, host)))
    before, after = statistics.mean(losses[:5]), statistics.mean(losses[-5:])
    print(f"Votes are {errors[0]:.4f} m from float32's, and {errors[1]:.4f} m when compiled.")
    print(f"In 60 steps the loss went {before:.1f} to {after:.1f}.")
    if not (errors[1] < 2 * errors[0] + 1e-3 and after < 0.8 * before):
        sys.exit("The compiled network does not behave as the plain one.")


def benchmark(device: str, scratch: Path) -> None:
    """Whole steps at the paper's size."""
    fractaldb_gen.build("paper", set=trainer.RECIPE, out=scratch)
    settings = resolve("paper" if device == "cuda" else "cpu-pretrain", {})
    print(HEADER)
    with machine(device) as host:
        for row in trainer.full_steps(scratch, settings, host):
            print(row)


PARTS = {"tests": (tests, 110), "compiled": (compiled, 130), "benchmark": (benchmark, 220)}
"""Each with its limit in seconds."""


def run_part(name: str, device: str, seconds: float) -> tuple[str, str]:
    """A part's verdict, and all that it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        line = [sys.executable, "-u", "-m", "benchmarks.gpu_check", "--device", device]
        process = subprocess.Popen(
            [*line, "--part", name, "--scratch", scratch],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # with its loader workers and compilers
            return "OUT OF TIME", process.communicate()[0]
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return "FAILED" if process.returncode else "passed", output


def describe_machine(device: str) -> str:
    name = torch.cuda.get_device_name() if device == "cuda" else "No GPU: a rehearsal on the CPU"
    shared = shutil.disk_usage(SHARED_MEMORY).free if os.path.isdir(SHARED_MEMORY) else 0
    return (
        f"{name}. {usable_cores()} cores, {size_text(shared)} of shared memory, "
        f"PyTorch {torch.__version__}, fractaldb-gen {fractaldb_gen.__version__}."
    )


@click.command(help=__doc__)
@click.option("--device", type=click.Choice(["cuda", "cpu"]), default="cuda")
@click.option("--to", type=Path, default="gpu-check.md", help="The report.")
@click.option("--part", type=click.Choice(list(PARTS)), help="Run this alone, with no report.")
@click.option("--scratch", type=Path, hidden=True)
def main(device: str, to: Path, part: str | None, scratch: Path | None) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise click.ClickException("PyTorch finds no GPU. --device cpu rehearses without one.")
    if part:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            PARTS[part][0](device, Path(folder))
        return
    sections = [f"# GPU check\n\n{describe_machine(device)}\n"]
    verdicts = []
    for name, (_, seconds) in PARTS.items():
        started = time.monotonic()
        verdict, output = run_part(name, device, seconds)
        heading = f"{name}: {verdict} in {time.monotonic() - started:.0f} s"
        click.echo(heading)
        verdicts.append(verdict)
        sections.append(f"## {heading}\n\n```\n{output.strip()}\n```\n")
        to.write_text("\n".join(sections))
    click.echo(f"The report is {to}.")
    sys.exit(0 if set(verdicts) == {"passed"} else 1)


if __name__ == "__main__":
    main()
