"""Find the objects in users' scans, and write a file of boxes for each."""

import os
from collections.abc import Sequence
from pathlib import Path

from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.formats.scans import read_scan, write_boxes
from fractaldb_gen.store import files
from fractaldb_gen.training.checkpoints import load_network
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.tasks.detect.network import VoteNet


def predict(
    run: PathLike,
    scans: Sequence[PathLike],
    to: PathLike,
    *,
    unit: str | None = None,
    up: str | None = None,
    min_score: float = 0.0,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = SILENT,
) -> int:
    """Write `<stem>.txt` in the folder `to` for each scan, in the scan's own frame and unit.

    Nothing is written unless every scan can be read, and no file is replaced. Returns the number
    of boxes.
    """
    scan_of = _name_results(scans, local_path(to))
    results = {}
    with machine(device, threads=threads) as host:
        network = load_network(run, host.device.type)
        if not isinstance(network, VoteNet):
            raise UsageError(f"{run} has --task {network.settings.task}, which gives no boxes.")
        with progress.bar("predict", len(scan_of)) as advance:
            for target, path in scan_of.items():
                scan = read_scan(path, unit, up)
                boxes, labels, scores = network.detect(scan.points)
                kept = scores >= min_score
                names = [network.class_names[label] for label in labels[kept]]
                results[target] = scan.frame.boxes_to_file(boxes[kept]), names, scores[kept]
                advance(1, "")
    for target, result in results.items():
        _write_new(target, *result)
    return sum(len(names) for _, names, _ in results.values())


def _name_results(scans: Sequence[PathLike], folder: Path) -> dict[Path, Path]:
    """Each file to write, and its scan."""
    scan_of: dict[Path, Path] = {}
    for scan in map(local_path, scans):
        target = folder / f"{scan.stem}.txt"
        _check_free(target)
        if scan_of.setdefault(target, scan) != scan:
            raise UsageError(f"{scan_of[target]} and {scan} would both be written to {target}.")
    return scan_of


def _check_free(target: Path) -> None:
    if os.path.lexists(target):
        raise UsageError(f"{target} exists, and may hold your labels. Choose another --to.")


def _write_new(target: Path, boxes: Array, names: list[str], scores: Array) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = files.temporary(target.parent)
    try:
        write_boxes(draft, boxes, names, scores)
        _check_free(target)
        draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)
