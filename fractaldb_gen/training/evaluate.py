"""Score a network on a split."""

import contextlib
from collections.abc import Iterator, Sequence

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.training import batches
from fractaldb_gen.training.batches import Batch, Samples
from fractaldb_gen.training.checkpoints import load_network
from fractaldb_gen.training.data import Data, Split
from fractaldb_gen.training.machine import Machine, machine
from fractaldb_gen.training.tasks.base import Network, Scores


def evaluate(
    run: PathLike,
    data: PathLike,
    *,
    split: str = "val",
    rows: Sequence[int] | None = None,
    any_class: bool = False,
    device: str | None = None,
    workers: int | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
) -> Scores:
    """The scores of a run or a shipped model on a split of `data`, or on some `rows` of it.

    Classes are matched by name, and `any_class` scores boxes whatever their class. A detector's
    scores are `mAP@0.25`, `mAP@0.5`, `recall@0.25`, `recall@0.5`, `scenes` and `per_class`.
    """
    with machine(device, workers, threads) as host:
        network = load_network(run, host.device.type)
        source = Data(data)
        samples = network.samples(Split(source, split, rows), network.settings, training=False)
        if not len(samples):
            raise UsageError(f"{source.place} has nothing in its {split} split.")
        scores = score(network, samples, host, any_class=any_class, progress=progress)
    if scores.get("per_class") == {}:  # a mean over no class is no score
        raise UsageError(f"The {split} split of {source.place} has none of the run's classes.")
    return scores


def score(
    network: Network,
    samples: Samples,
    host: Machine,
    *,
    any_class: bool = False,
    progress: Progress = SILENT,
) -> Scores:
    """The task's scores on all the samples, in float32. The network is left in its mode."""
    count = len(samples)
    size = network.scored_at_once
    feed = batches.load(samples, range(count), size, type(network.backbone_net), host)

    with contextlib.closing(feed), progress.bar("evaluate", count) as advance:

        def counted() -> Iterator[Batch]:
            for start, batch in zip(range(0, count, size), feed, strict=True):
                yield batch
                advance(min(size, count - start), "")

        with network.evaluating():
            return network.score(counted(), samples.labels, any_class=any_class)


def summary(scores: Scores) -> str:
    """The scores that are single numbers, on one line."""
    numbers = {name: value for name, value in scores.items() if isinstance(value, float)}
    return "  ".join(f"{name} {value:.3f}" for name, value in numbers.items())
