"""Training steps on a CPU and, where there is one, a GPU; the backbone's indices; and scoring."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

import fractaldb_gen
from benchmarks.harness import Row, Rows, per_call, timed
from benchmarks.plain_votenet import PlainLearner
from fractaldb_gen.detection.candidates import Candidates, suppress
from fractaldb_gen.detection.metrics import Scorer
from fractaldb_gen.loaders import ResumableSampler
from fractaldb_gen.settings.training import Training, resolve
from fractaldb_gen.training import batches
from fractaldb_gen.training.backbones import BACKBONES
from fractaldb_gen.training.backbones.pointnet2 import PointNet2, levels
from fractaldb_gen.training.batches import Batch
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.labels import Labels
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import Machine, machine
from fractaldb_gen.training.tasks import TASKS
from fractaldb_gen.training.tasks.detect.network import VoteNet

PAPER = Training()
RECIPE = {"scenes.recipe_only": True}
# The CPU's step skips the padding of groups, so sparse scenes flatter it. These are dense.
SMALL_ROOMS = RECIPE | {
    "categories.n": 10,
    "scenes.n": 100,
    "scenes.lambda": 2,
    "scenes.room": 4.5,
    "scenes.points": 2048,
}


def rows(scratch: Path) -> Rows:
    fractaldb_gen.build("paper", set=RECIPE, out=scratch / "paper")
    fractaldb_gen.build("paper", set=SMALL_ROOMS, out=scratch / "rooms")
    db = fractaldb_gen.open(scratch / "paper")
    clouds = np.stack([scene.points for scene in db.scenes()[: PAPER.batch_size]])
    with machine("cpu", threads=1) as host:
        yield from _cpu_steps(scratch / "rooms", "small rooms of 10 classes", host)
        yield from _cpu_steps(scratch / "paper", "the paper's scenes of 1,000", host)
        ours = per_call(lambda i: PointNet2.prepare(clouds[i], PAPER), len(clouds))
        plain = per_call(lambda i: plain_indices(torch.from_numpy(clouds[i : i + 1])), 1)
    yield Row("The backbone's indices for a scene, one core", ours, plain, "plain PyTorch")
    yield Row("The same", ours, 3.5e-3, "limit", 1)
    yield Row("Score 1,000 scenes of 1,000 classes", _scoring(db), 30, "limit", 1)
    if torch.cuda.is_available():
        with machine("cuda") as host:
            yield from full_steps(scratch / "paper", PAPER, host)


def endless_batches(
    folder: Path,
    settings: Training,
    host: Machine,
) -> tuple[Labels, Iterator[Batch]]:
    """A dataset's labels, and its training batches."""
    samples = TASKS[settings.task].samples(Split(Data(folder), "train"), settings, training=True)
    order = ResumableSampler(len(samples))
    backbone = BACKBONES[settings.backbone]
    return samples.labels, batches.load(samples, order, settings.batch_size, backbone, host)


def compiles(host: Machine) -> bool:
    """A CPU that rehearses a GPU's steps does too."""
    return host.can_compile or host.device.type == "cpu"


def seconds_per_step(learner: Learner, source: Iterator[Batch], steps: int) -> float:
    """Over so many steps, after as many that compile and that empty the loader's queue."""

    def run() -> None:
        for batch in itertools.islice(source, steps):
            terms = learner.step(batch, 0)
        terms["loss"].item()  # which waits for the device

    run()
    return timed(run) / steps


def _cpu_steps(folder: Path, scenes: str, host: Machine) -> Rows:
    settings = resolve("cpu-pretrain", {"optimiser": "adamw"})  # which the baseline has
    labels, feed = endless_batches(folder, settings, host)
    ready = list(itertools.islice(feed, 8))

    def a_step(learner: Learner | PlainLearner) -> float:
        return per_call(lambda i: learner.step(ready[i], 0), len(ready), seconds=2)

    plain = a_step(PlainLearner(VoteNet.seeded(settings, labels)))
    for name, bfloat16, target in ("float32", False, 1 / 2), ("bfloat16", True, 1 / 3):
        if bfloat16 and host.product_type(cpu_bfloat16=True) != torch.bfloat16:
            continue
        network = VoteNet.seeded(replace(settings, cpu_bfloat16=bfloat16), labels)
        work = f"A `cpu-pretrain` step in {name} on {scenes}, one thread"
        yield Row(work, a_step(Learner(network, host)), plain, "plain PyTorch, float32", target)


def full_steps(
    folder: Path, settings: Training, host: Machine, backend: str = "inductor", steps: int = 100
) -> Rows:
    """Compiled steps with and without the loader, and what other choices would cost."""
    labels, feed = endless_batches(folder, settings, host)
    on_gpu = host.device.type == "cuda"

    def finish() -> None:
        if on_gpu:
            torch.cuda.synchronize()

    with contextlib.closing(feed):
        first = next(feed)
        resident = itertools.repeat(first)
        learner = Learner(VoteNet.seeded(settings, labels), host)
        eager = seconds_per_step(learner, resident, steps // 10)
        network = VoteNet.seeded(settings, labels)
        learner = Learner(network, host, compile=compiles(host), backend=backend)
        alone = seconds_per_step(learner, resident, steps // 4)
        fed = seconds_per_step(learner, feed, steps)
        learner.network.settings = replace(settings, proposals_from="votes")
        among_votes = seconds_per_step(learner, resident, steps // 4)

    size = settings.batch_size
    name = torch.cuda.get_device_name() if on_gpu else "a CPU"
    work = f"A step of {size} scenes on {name}, {host.workers} loader workers"
    yield Row(work, fed, size / 1000, "at 1,000 scenes/s", 1)
    yield Row("The same", fed, alone, "with no loader", 1 / 0.95)
    yield Row("The same", size / fed, size / alone, "with no loader", unit="scenes/s")
    yield Row("The step with no loader", alone, eager, "with `--no-compile`")
    yield Row("The same", alone, among_votes, "with `--proposals-from votes`")
    clouds = first["cloud"]["points"][..., :3]
    on_device = per_call(lambda _: (plain_indices(clouds, settings), finish()), 1)
    yield Row(
        "The batch's indices on the device instead, plain PyTorch", on_device, alone, "a step"
    )


def plain_indices(clouds: torch.Tensor, settings: Training = PAPER) -> list[torch.Tensor]:
    """For a batch of clouds, as PyTorch ports of PointNet++ do it."""
    layers = levels(settings)
    batch = torch.arange(len(clouds), device=clouds.device)
    axes = clouds.transpose(1, 2).contiguous()
    chosen = [clouds[:, 0]]
    nearest = torch.full_like(clouds[..., 0], torch.inf)
    for _ in range(layers[0].centres - 1):
        nearest = torch.minimum(nearest, (axes - chosen[-1][..., None]).square().sum(1))
        chosen.append(clouds[batch, nearest.argmax(1)])

    indices = []
    for points, centres in zip(clouds, torch.stack(chosen, 1), strict=True):
        for level in layers:
            order = torch.arange(len(points), dtype=torch.int32, device=points.device)
            near = torch.cdist(centres[: level.centres], points) < level.radius
            hits = torch.where(near, order, len(points))
            indices.append(hits.topk(level.neighbours, largest=False))
            points = centres[: level.centres]
        for fine, coarse in itertools.pairwise(level.centres for level in layers[1:]):
            indices.append(torch.cdist(centres[:fine], centres[:coarse]).topk(3, largest=False))
    return indices


def _scoring(db) -> float:
    """The worst case: 256 confident proposals a scene, around true boxes, of scattered classes."""
    random = np.random.default_rng(0)
    scorer = Scorer(db.class_names)
    seconds = 0.0
    for truth in db.scenes("val"):
        boxes = random.choice(truth.boxes, 256) + random.normal(0, 0.1, (256, 7))
        chances = random.random((256, 1000), np.float32)
        found = Candidates(boxes, random.uniform(0.1, 1, 256), chances)
        started = time.perf_counter()
        scorer.add(suppress(found, as_votenet=True), truth.boxes, truth.labels)
        seconds += time.perf_counter() - started
    return seconds + timed(scorer.result)
