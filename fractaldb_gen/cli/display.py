"""Progress for stderr, and results as text."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from fractaldb_gen.core.progress import Advance, Progress, size_text
from fractaldb_gen.settings.dataset import Settings

if TYPE_CHECKING:
    from fractaldb_gen.pipeline.summary import Summary
    from fractaldb_gen.pipeline.verify import Verdict

_LINE_EVERY = 5.0  # seconds


def progress() -> Progress:
    return _Bars() if sys.stderr.isatty() else _Lines()


class _Meter:
    def __init__(self, total: int) -> None:
        self.total, self.done, self._started = total, 0, time.monotonic()

    def advance(self, items: int, detail: str) -> str:
        self.done += items
        seconds = time.monotonic() - self._started
        rate = self.done / max(seconds, 1e-6)
        parts = [f"{self.done:,}/{self.total:,}", detail, f"{rate:,.{0 if rate > 20 else 2}f}/s"]
        if self.done >= self.total:
            parts.append(f"{seconds:.1f} s")
        elif self.done:
            parts.append(f"{timedelta(seconds=round((self.total - self.done) / rate))} left")
        return "  ".join(filter(None, parts))


class _Lines(Progress):
    """For logs: a line every few seconds, and one at the end."""

    def note(self, text: str) -> None:
        click.echo(text, err=True)

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Advance]:
        meter, shown = _Meter(total), time.monotonic()

        def advance(items: int, detail: str) -> None:
            nonlocal shown
            text = meter.advance(items, detail)
            if (items and meter.done >= total) or time.monotonic() > shown + _LINE_EVERY:
                self.note(f"{label}: {text}")
                shown = time.monotonic()

        yield advance


class _Bars(_Lines):
    """For terminals. No thread redraws them, because workers are forked while they show."""

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Advance]:
        from rich import console
        from rich import progress as rich

        with rich.Progress(
            rich.TextColumn("{task.description:<10}", style="bold", markup=False),
            rich.BarColumn(20),
            rich.TextColumn("{task.fields[text]}", markup=False),
            console=console.Console(stderr=True),
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bars:
            meter, task = _Meter(total), bars.add_task(label, total=total, text="")
            shown = 0.0

            def advance(items: int, detail: str) -> None:
                nonlocal shown
                bars.update(task, advance=items, text=meter.advance(items, detail))
                if time.monotonic() > shown + 0.1:
                    bars.refresh()
                    shown = time.monotonic()

            yield advance


def settings_text(settings: Settings) -> str:
    lines = []
    for key, value in settings.stored().items():
        if isinstance(value, dict):
            pairs = (f"{name}={part}" for name, part in value.items() if part is not None)
            lines.append(f"{key:<12}{' '.join(pairs)}")
        elif isinstance(value, tuple):
            lines += [f"{key:<12}{part}" for part in value]
        elif value is not None:
            lines.append(f"{key:<12}{value}")
    return "\n".join(lines)


def summary_text(summary: "Summary") -> str:
    lines = [f"{'table':<16}{'items':>12}{'files':>8}{'size':>12}"]
    for name, table in summary.tables.items():
        remarks = [table.points, table.imported and "imported", not table.complete and "unfinished"]
        lines.append(
            f"{name:<16}{table.items:>12,}{table.files:>8,}{size_text(table.bytes):>12}"
            f"  {', '.join(str(remark) for remark in remarks if remark)}"
        )
    size = f"{summary.bytes:,} bytes ({size_text(summary.bytes)})"
    lines.append(f"{summary.folder}: {summary.files:,} files, {size}")
    return "\n".join(lines + [f"digest {summary.digest}"] * bool(summary.digest))


def verdict_text(verdict: "Verdict", repairing: bool) -> str:
    lines = [f"repaired {fault}" for fault in verdict.repaired] + list(map(str, verdict.faults))
    if verdict.ok:
        return "\n".join([*lines, f"OK: {verdict.files:,} files, digest {verdict.digest}"])
    cure = " --repair rebuilds damaged files." if verdict.digest and not repairing else ""
    return "\n".join([*lines, f"FAILED: {len(verdict.faults):,} faults.{cure}"])
