"""How long work reports on itself. The library is silent; the command line passes a subclass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, str], None]
"""Takes how many more items are done, and a few words on the state of the work."""


class Progress:
    """Takes reports, and shows none. A subclass shows them."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Advance]:
        """A piece of work of `total` items. Call what this gives as they get done."""
        yield lambda _items, _detail: None


SILENT = Progress()


def size_text(size: float) -> str:
    """A number of bytes to three digits, such as "4.81 GB"."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:  # more would round to four digits
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB" if size < 999.5 else f"{size:,.0f} TB"
