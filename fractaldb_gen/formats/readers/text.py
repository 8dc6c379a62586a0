"""Text in the one form that every parser takes."""


def tidy(data: bytes) -> bytes:
    """ASCII lines of words with one space between them, and no blank line.

    Each parser minds some of blank lines, tabs, indents and accents.
    """
    lines = (" ".join(line.split()) for line in data.decode("utf-8", "replace").splitlines())
    return "\n".join([*filter(None, lines), ""]).encode("ascii", "replace")


def check_last_face(rows: bytes) -> None:
    """Refuse tidy text that was cut within its last row: a count of corners, and the corners."""
    count, *rest = rows[:-1].rpartition(b"\n")[2].split()
    if len(rest) < int(count):
        raise ValueError("it is cut short within its last face")


def check_row_count(promised: int, found: int) -> None:
    """Parsers take a file that was cut short for a smaller shape."""
    if found != promised:
        raise ValueError(f"its header promises {promised:,} rows, and it has {found:,}")
