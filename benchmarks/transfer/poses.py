"""A detector on real scans as they are, and as they come from other rigs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

import fractaldb_gen
from benchmarks.transfer.scans import imported, scan_options
from fractaldb_gen.cli import options
from fractaldb_gen.core import axes
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.names import loosely
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.levelling import Level
from fractaldb_gen.detection.metrics import LIKELY, Scorer
from fractaldb_gen.detection.refusals import LyingCloudError, UnclearCloudError, UnlikeCloudError
from fractaldb_gen.settings.dataset import SPLITS
from fractaldb_gen.training.loading import predictor

_REFLECTED = 0.02  # of the points
_DEPTHS = (0.2, 1.2)  # metres under the floor
_WRONG_SCALES = (1000, 100, 3.28, 0.1)


class Case(NamedTuple):
    """A cloud to detect in, and the truth. `turn` took the truth's frame to the cloud's."""

    points: Array
    boxes: Array
    labels: Array
    turn: Array = np.eye(3)


Cases = Callable[[list[Scene], Generator], Iterator[Case]]


def turned(tilt: float, any_yaw: bool) -> Cases:
    def cases(scenes: list[Scene], random: Generator) -> Iterator[Case]:
        for scene in scenes:
            toward, yaw = random.uniform(0, 360, 2)
            angles = [any_yaw * yaw - toward, tilt, toward]
            turn = Rotation.from_euler("zxz", angles, degrees=True).as_matrix()
            yield Case(scene.points @ turn.T, scene.boxes, scene.labels, turn)

    return cases


def with_reflections(scenes: list[Scene], random: Generator) -> Iterator[Case]:
    for scene in scenes:
        points = scene.points.copy()
        count = int(_REFLECTED * len(points))
        points[:count, 2] = np.percentile(points[:, 2], 1) - random.uniform(*_DEPTHS, count)
        yield Case(points, scene.boxes, scene.labels)


def nine_to_a_file(scenes: list[Scene], _random: Generator) -> Iterator[Case]:
    """In three rows, as far apart as all but a tenth of them are wide."""
    pitch = np.quantile([np.ptp(scene.points[:, :2], axis=0).max() for scene in scenes], 0.9)
    shifts = [(pitch * x, pitch * y, 0) for x in range(3) for y in range(3)]
    for start in range(0, len(scenes), len(shifts)):
        parts = [
            (scene.points + shift, scene.boxes + np.pad(shift, (0, 4)), scene.labels)
            for scene, shift in zip(scenes[start:], shifts, strict=False)
        ]
        yield Case(*map(np.concatenate, zip(*parts, strict=True)))


POSES: dict[str, Cases] = {
    "As they are": turned(0, any_yaw=False),
    "Turned by any yaw": turned(0, any_yaw=True),
    "Tilted by 15 degrees": turned(15, any_yaw=False),
    "Tilted by 35 degrees, and turned": turned(35, any_yaw=True),
    "With 2% of the points under the floor": with_reflections,
    "Nine to a file": nine_to_a_file,
}


def scores(detector: Detector, cases: Iterator[Case], class_names: list[str]) -> dict:
    """As `evaluate` gives them."""
    ours = {loosely(name): label for label, name in enumerate(detector.class_names)}
    our_labels = np.array([ours.get(loosely(name), -1) for name in class_names])
    scorer = Scorer(detector.class_names)
    for case in cases:
        found, level = detector.survey(case.points)
        to_truth = Level(level.axes @ case.turn, level.origin @ case.turn)
        labels = our_labels[case.labels]
        found = found._replace(boxes=to_truth.boxes_to_scan(found.boxes))
        scorer.add(found, case.boxes[labels >= 0], labels[labels >= 0])
    return scorer.result()


def outcome(detector: Detector, points: Array, up: str) -> str:
    """What `detect` does with a cloud whose axis `up` points up."""
    try:
        found = detector.detect(points)
    except LyingCloudError as error:
        return "turned upright" if error.up == up else "turned wrongly"
    except UnclearCloudError:
        return "asked about"
    except UnlikeCloudError:
        return "refused"
    return "boxed" if (found.scores >= LIKELY).any() else f"taken, with no box from {LIKELY}"


def _tally(outcomes: list[str]) -> str:
    return ", ".join(f"{outcomes.count(name)} {name}" for name in sorted(set(outcomes)))


@click.command(help=__doc__)
@scan_options
@click.option("--model", type=options.PATH, default="furniture", show_default=True)
@click.option("--split", type=click.Choice(SPLITS), default="val", show_default=True)
def main(model: Path, split: str, **of_scans: object) -> None:
    db = fractaldb_gen.open(imported(**of_scans))
    scenes = list(db.scenes(split))
    with predictor(model, threads=1) as detector:
        click.echo("| Scans | mAP@0.25 | mAP@0.5 | AP@0.25 / 0.5 by class |\n|---|---|---|---|")
        for title, cases in POSES.items():
            got = scores(detector, cases(scenes, np.random.default_rng(0)), db.class_names)
            by_class = ", ".join(
                f"{name} {own['AP@0.25']:.2f} / {own['AP@0.5']:.2f}"
                for name, own in got["per_class"].items()
            )
            click.echo(f"| {title} | {got['mAP@0.25']:.3f} | {got['mAP@0.5']:.3f} | {by_class} |")

        click.echo("\n| Scans | What `detect` does |\n|---|---|")
        for up in "z", *axes.OTHER_UPS:
            lying = (axes.from_upright(scene.points, up) for scene in scenes)
            click.echo(f"| {up} up | {_tally([outcome(detector, one, up) for one in lying])} |")
        for scale in _WRONG_SCALES:
            outcomes = [outcome(detector, scale * scene.points, "z") for scene in scenes]
            click.echo(f"| {scale:g} times the size | {_tally(outcomes)} |")


if __name__ == "__main__":
    main()
