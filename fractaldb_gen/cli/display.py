"""Results as text for stdout."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.progress import size_text
from fractaldb_gen.settings.dataset import Settings

if TYPE_CHECKING:
    from fractaldb_gen.pipeline.summary import Summary
    from fractaldb_gen.pipeline.verify import Verdict


def settings_text(settings: Settings) -> str:
    """A line for each section, and for each other setting that has a value."""
    lines = []
    for key, value in settings.shown().items():
        if isinstance(value, dict):
            pairs = (f"{name}={part}" for name, part in value.items() if part is not None)
            lines.append(f"{key:<12}{' '.join(pairs)}")
        elif isinstance(value, tuple):
            lines += [f"{key:<12}{part}" for part in value]
        else:
            lines.append(f"{key:<12}{value}")
    return "\n".join(lines)


def summary_text(summary: "Summary") -> str:
    """A row for each table, then the totals and the digest."""
    lines = [f"{'table':<16}{'items':>12}{'files':>8}{'size':>12}"]
    for name, table in summary.tables.items():
        remarks = [table.points]
        if table.imported:
            remarks.append("imported")
        if not table.complete:
            remarks.append("unfinished")
        figures = f"{table.items:>12,}{table.files:>8,}{size_text(table.bytes):>12}"
        lines.append(f"{name:<16}{figures}  {', '.join(remarks)}")

    size = f"{summary.bytes:,} bytes ({size_text(summary.bytes)})"
    lines.append(f"{summary.folder}: {summary.files:,} files, {size}")
    if summary.digest:
        lines.append(f"digest {summary.digest}")
    return "\n".join(lines)


def verdict_text(verdict: "Verdict", can_repair: bool) -> str:
    """A line for each fault, then OK or FAILED."""
    lines = [f"repaired {fault}" for fault in verdict.repaired]
    lines += map(str, verdict.faults)
    if verdict.ok:
        lines.append(f"OK: {verdict.files:,} files, digest {verdict.digest}")
    else:
        advice = " --repair rebuilds damaged files." if verdict.digest and can_repair else ""
        lines.append(f"FAILED: {len(verdict.faults):,} faults.{advice}")
    return "\n".join(lines)
