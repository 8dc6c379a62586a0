"""How long work reports on itself. The library is silent; the command line passes a subclass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, str], None]
"""Takes how many more items are done, and a few words on the state of the work."""


class Progress:
    def note(self, text: str) -> None:
        """Something that the user should know."""

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Advance]:
        yield lambda _items, _detail: None


SILENT = Progress()


def size_text(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5 or unit == "TB":
            break
        size /= 1000
    return f"{size:.3g} {unit}" if size < 1000 else f"{size:,.0f} {unit}"
