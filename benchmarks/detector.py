"""The shipped detectors on one core, levelling included, and the loader of `train`."""

import contextlib
import itertools
from pathlib import Path

import numpy as np
import torch

import fractaldb_gen
from benchmarks.harness import Row, Rows, limited, per_call, run, timed
from benchmarks.trainer import endless_batches
from fractaldb_gen.detection.refusals import UnclearCloudError
from fractaldb_gen.settings.training import resolve
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.learner import Learner
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.tasks.detect.network import VoteNet
from fractaldb_gen.training.tasks.grid.network import GridNet

_SCENES = 30
_BATCHES = 100  # a process's first scenes take longer, while their meshes are being made
_FLATS = 250  # of 40,000 points, side by side


def rows(scratch: Path) -> Rows:
    torch.set_num_threads(1)
    clouds = {}
    for preset in "depth", "lidar", "scan":
        count = _FLATS if preset == "scan" else _SCENES
        fractaldb_gen.build(preset, set={"scenes.n": count, "scenes.val": 0}, out=scratch / preset)
        clouds[preset] = [scene.points for scene in fractaldb_gen.open(scratch / preset).scenes()]

    def seconds(detector, preset: str, check: bool = True) -> float:
        def detect(row: int) -> None:
            with contextlib.suppress(UnclearCloudError):  # which comes after the work
                detector.detect(clouds[preset][row], check=check)

        return per_call(detect, _SCENES, seconds=2)

    places = 6.0 * np.array([(i % 16, i // 16, 0) for i in range(_FLATS)], np.float32)
    storey = np.concatenate(
        [cloud + place for cloud, place in zip(clouds["scan"], places, strict=True)]
    )
    loaders = {
        "ONNX Runtime": lambda name: fractaldb_gen.load_detector(name, threads=1),
        "PyTorch": fractaldb_gen.load_network,
    }
    for engine, load in loaders.items():
        furniture, traffic = load("furniture"), load("traffic")
        yield limited(f"a depth frame, {engine}", seconds(furniture, "depth"), 0.008)
        yield limited("the same without the check", seconds(furniture, "depth", check=False), 0.008)
        yield limited(f"a whole sweep, {engine}", seconds(traffic, "lidar"), 0.06)
        whole = timed(lambda furniture=furniture: furniture.detect(storey))
        yield limited(f"10 million points over 96 x 96 m, {engine}", whole, 10)

    settings = resolve("cpu-pretrain", {})
    labels = VoteNet.samples(
        Split(Data(scratch / "depth"), "train"), settings, training=False
    ).labels
    votenet = seconds(VoteNet.seeded(settings, labels).eval(), "depth")
    yield Row("a depth frame, PyTorch", seconds(furniture, "depth"), votenet, "the small VoteNet")

    run("export", "ply", scratch / "depth", "--to", scratch / "files", "--limit", 1)
    line = ["detect", scratch / "files/train/000000.ply", "--threads", 1]
    run(*line)  # which compiles
    yield limited("`detect` of one file, from a cold start", min(run(*line) for _ in range(3)), 2)

    yield from _loader(scratch / "depth")


def _loader(folder: Path) -> Rows:
    """Loading and learning take turns, as in a run, so that a busy host slows both alike."""
    settings = GridNet.fitted(resolve("grid", {}), Split(Data(folder), "train"), None)
    with machine("cpu", threads=1) as host:
        labels, feed = endless_batches(folder, settings, host)
        *_, batch = itertools.islice(feed, _BATCHES)
        learner = Learner(GridNet.seeded(settings, labels), host)
        learner.step(batch, 0)
        times = [
            (timed(lambda: next(feed)), timed(lambda: learner.step(batch, 0)))
            for _ in range(_BATCHES)
        ]
    loading, learning = np.mean(times, axis=0)
    crops = len(batch["box"].flatten(0, 1))
    yield Row("a batch of `train`", loading, loading + learning, "the whole step", 1 / 5)
    yield limited("a crop of it", loading / crops, 0.001)
