"""The backbone's indices, scoring and, where there is a GPU, whole training steps."""

import itertools
from pathlib import Path

import numpy as np
import torch

import fractaldb_gen
from benchmarks.harness import Row, Rows, per_call, timed
from fractaldb_gen.loaders import ResumableSampler
from fractaldb_gen.settings.training import Training
from fractaldb_gen.training.data import batches, open_data
from fractaldb_gen.training.geometry import backbone_indices, levels
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.metrics import Scorer
from fractaldb_gen.training.trainer import Trainer

PAPER = Training()


def plain_indices(clouds: torch.Tensor) -> list[torch.Tensor]:
    """For a batch of clouds, as PyTorch ports of PointNet++ do it."""
    layers, batch = levels(PAPER), torch.arange(len(clouds), device=clouds.device)
    axes, chosen = clouds.transpose(1, 2).contiguous(), [clouds[:, 0]]
    nearest = torch.full_like(clouds[..., 0], torch.inf)
    for _ in range(layers[0].centres - 1):
        nearest = torch.minimum(nearest, (axes - chosen[-1][..., None]).square().sum(1))
        chosen.append(clouds[batch, nearest.argmax(1)])
    centres, out = torch.stack(chosen, 1), []
    for points, own in zip(clouds, centres, strict=True):
        for level in layers:
            order = torch.arange(len(points), dtype=torch.int32, device=points.device)
            near = torch.cdist(own[: level.centres], points) < level.radius
            out.append(torch.where(near, order, len(points)).topk(level.neighbours, largest=False))
            points = own[: level.centres]
        for fine, coarse in itertools.pairwise(level.centres for level in layers[1:]):
            out.append(torch.cdist(own[:fine], own[:coarse]).topk(3, largest=False))
    return out


def rows(scratch: Path) -> Rows:
    fractaldb_gen.build("paper", set={"scenes.recipe_only": True}, out=scratch / "db")
    db = fractaldb_gen.open(scratch / "db")
    clouds = np.stack([scene.points for scene in db.scenes()[: PAPER.batch_size]])
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    ours = per_call(lambda i: backbone_indices(clouds[i], levels(PAPER)), len(clouds))
    plain = per_call(lambda i: plain_indices(torch.from_numpy(clouds[i : i + 1])), 1)
    torch.set_num_threads(threads)
    yield Row("The backbone's indices for a scene, one core", ours, plain, "plain PyTorch")
    yield Row("The same", ours, 0.01, "limit", 1)
    yield Row("Score 1,000 scenes of 1,000 classes", _scoring(db), 30, "limit", 1)
    if torch.cuda.is_available():
        yield from _steps(scratch / "db", torch.from_numpy(clouds).cuda())


def _scoring(db) -> float:
    """The worst case: 256 confident proposals a scene, around true boxes, of scattered classes."""
    random, scorer, seconds = np.random.default_rng(0), Scorer(db.class_names), 0.0
    for index in range(1000):
        truth = db.scenes("val").placement(index)
        found = random.choice(truth.boxes, 256) + random.normal(0, 0.1, (256, 7))
        chances = random.random((256, 1000), np.float32)
        scene = found, random.uniform(0.1, 1, 256), chances, truth.boxes, truth.labels
        seconds += timed(lambda scene=scene: scorer.add(*scene))
    return seconds + timed(scorer.result)


def _steps(folder: Path, clouds: torch.Tensor) -> Rows:
    data, name = open_data(folder, "train", PAPER, training=True), torch.cuda.get_device_name()
    with machine() as host:
        feed = batches(
            data, ResumableSampler(len(data)), PAPER.batch_size, host.workers, host.device
        )
        resident = itertools.repeat(next(feed))

        def a_step(trainer: Trainer, source, count: int) -> float:
            def run() -> None:
                for batch in itertools.islice(source, count):
                    trainer.step(batch, 0)
                torch.cuda.synchronize()

            run()  # which also empties the loader's queue
            return timed(run) / count

        eager = a_step(Trainer(PAPER, data, host, compile=False), resident, 10)
        trainer = Trainer(PAPER, data, host, compile=True)
        alone, fed = a_step(trainer, resident, 30), a_step(trainer, feed, 200)
        feed.close()
    work = f"A step of 64 scenes on {name}, {host.workers} loader workers"
    yield Row(work, fed, PAPER.batch_size / 1000, "at 1,000 scenes/s", 1)
    yield Row("The same", fed, alone, "with no loader", 1 / 0.95)
    yield Row("The step with no loader", alone, eager, "with `--no-compile`")
    on_device = per_call(lambda _: (plain_indices(clouds), torch.cuda.synchronize()), 1)
    yield Row("The batch's indices on the GPU instead, plain PyTorch", on_device, alone, "a step")
