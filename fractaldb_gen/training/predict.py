"""Apply a run to users' scans, and write a file of boxes or of points' classes for each."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.paths import PathLike, local_path
from fractaldb_gen.core.progress import SILENT, Progress
from fractaldb_gen.formats.labels import point_classes
from fractaldb_gen.formats.scans import Scan, read_scan, write_boxes
from fractaldb_gen.training.checkpoints import load_network
from fractaldb_gen.training.machine import machine
from fractaldb_gen.training.tasks.detect.network import VoteNet
from fractaldb_gen.training.tasks.segment import Segmenter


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
) -> str:
    """Write a file for each scan in the folder `to`, and say how much they hold.

    A detector writes `<stem>.txt`, in the scan's own frame and unit. A segmenter writes
    `<stem>.labels`, and the classes' names. Nothing is written unless every scan can be read, and
    no file is replaced.
    """
    folder = local_path(to)
    with machine(device, threads=threads) as host:
        network = load_network(run, host.device.type)
        if not isinstance(network, VoteNet | Segmenter):
            task = network.settings.task
            raise UsageError(f"{run} has --task {task}, which gives no boxes and no classes.")
        scan_of = _name_results(
            scans, folder, ".txt" if isinstance(network, VoteNet) else ".labels"
        )

        # Drafts lie on the same disk, so that they need no memory and move at once.
        nearest_folder = next(
            path for path in (folder, *folder.absolute().parents) if path.exists()
        )
        with (
            tempfile.TemporaryDirectory(prefix=".predict-", dir=nearest_folder) as temporary,
            progress.bar("predict", len(scan_of)) as advance,
        ):
            drafts = Path(temporary)
            if isinstance(network, Segmenter):
                _write_names(network.class_names, drafts, folder)
            count = 0
            for name, path in scan_of.items():
                scan = read_scan(path, unit, up)
                if isinstance(network, VoteNet):
                    count += _write_boxes(network, scan, min_score, drafts / name)
                else:
                    count += _write_classes(network, scan, drafts / name)
                advance(1, "")

            folder.mkdir(parents=True, exist_ok=True)
            for draft in sorted(drafts.iterdir()):
                _check_free(folder / draft.name)
                draft.rename(folder / draft.name)
    return f"{count:,} boxes" if isinstance(network, VoteNet) else f"{count:,} points' classes"


def _name_results(scans: Sequence[PathLike], folder: Path, ending: str) -> dict[str, Path]:
    """The name of each file to write, and its scan."""
    scan_of: dict[str, Path] = {}
    for scan in map(local_path, scans):
        name = scan.stem + ending
        _check_free(folder / name)
        if scan_of.setdefault(name, scan) != scan:
            raise UsageError(
                f"{scan_of[name]} and {scan} would both be written to {folder / name}."
            )
    return scan_of


def _check_free(target: Path) -> None:
    if os.path.lexists(target):
        raise UsageError(f"{target} exists, and may hold your labels. Choose another --to.")


def _write_boxes(network: VoteNet, scan: Scan, min_score: float, path: Path) -> int:
    boxes, labels, scores = network.detect(scan.points)
    kept = scores >= min_score
    names = [network.class_names[label] for label in labels[kept]]
    write_boxes(path, scan.frame.boxes_to_file(boxes[kept]), names, scores[kept])
    return len(names)


def _write_classes(network: Segmenter, scan: Scan, path: Path) -> int:
    """A line for each row of the scan's file, with -1 for a ray that met nothing."""
    labels = np.full(len(scan.has_return), -1)
    labels[scan.has_return] = network.segment(scan.points)
    path.write_text("".join(f"{label}\n" for label in labels.tolist()))
    return len(labels)


def _write_names(names: list[str], drafts: Path, folder: Path) -> None:
    """Unless an earlier command has left the same ones."""
    text = "".join(f"{label} {name}\n" for label, name in enumerate(names)).encode()
    target = folder / point_classes.FILE_NAME
    if not (target.is_file() and target.read_bytes() == text):
        _check_free(target)
        (drafts / target.name).write_bytes(text)
