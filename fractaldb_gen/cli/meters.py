"""Progress on stderr: bars for a terminal, and lines for a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click

from fractaldb_gen.core.progress import Advance, Progress

_LINE_EVERY = 5.0  # seconds
_REDRAW_EVERY = 0.1


def progress() -> Progress:
    """The kind that suits stderr."""
    return _Bars() if sys.stderr.isatty() else _Lines()


class _Meter:
    """Counts the items of some work, and words its state."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = 0
        self._started = time.monotonic()

    def advance(self, items: int, detail: str) -> str:
        self.done += items
        seconds = time.monotonic() - self._started
        rate = self.done / max(seconds, 1e-6)
        decimals = 0 if rate > 20 else 2
        parts = [f"{self.done:,}/{self.total:,}", detail, f"{rate:,.{decimals}f}/s"]
        if self.done >= self.total:
            parts.append(f"{seconds:.1f} s")
        elif self.done:
            left = timedelta(seconds=round((self.total - self.done) / rate))
            parts.append(f"{left} left")
        return "  ".join(filter(None, parts))


class _Lines(Progress):
    """For logs: a line every few seconds, and one at the end."""

    def note(self, text: str) -> None:
        click.echo(text, err=True)

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Advance]:
        meter = _Meter(total)
        shown = time.monotonic()

        def advance(items: int, detail: str) -> None:
            nonlocal shown
            text = meter.advance(items, detail)
            has_just_ended = items > 0 and meter.done >= total
            if has_just_ended or time.monotonic() > shown + _LINE_EVERY:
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
            meter = _Meter(total)
            task = bars.add_task(label, total=total, text="")
            shown = 0.0

            def advance(items: int, detail: str) -> None:
                nonlocal shown
                bars.update(task, advance=items, text=meter.advance(items, detail))
                if time.monotonic() > shown + _REDRAW_EVERY:
                    bars.refresh()
                    shown = time.monotonic()

            yield advance
