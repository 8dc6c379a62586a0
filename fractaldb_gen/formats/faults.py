"""Errors that name the user's file, from whatever a parser finds wrong with it."""

import contextlib
from collections.abc import Iterator

from fractaldb_gen.core.errors import UsageError


class BlankError(UsageError):
    """A scan shows next to nothing, as a sensor's first frames may."""


@contextlib.contextmanager
def naming_faults(source: object, kind: str = "", advice: str = "") -> Iterator[None]:
    """Make a UsageError of whatever goes wrong while `source` is read as a `kind`."""
    subject = f"{source} cannot be read as {kind}" if kind else source
    try:
        yield
    except BlankError as error:
        raise BlankError(f"{subject}: {error}.") from None
    except (UsageError, MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:  # parsers fail in every way on broken files
        if isinstance(error, OSError) and error.errno:
            raise  # the system's, and not a decoder's
        reason = " ".join(str(error).split()).strip(".!") or type(error).__name__
        raise UsageError(f"{subject}: {reason}. {advice}".strip()) from None
