"""Test a family's candidates in pieces, on any workers, and keep the place for a resume."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Integers
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.shapes.family import Family
from fractaldb_gen.store import files

_SAVE_EVERY = 5.0  # seconds
_ALONE_FOR = 0.03  # seconds: a search that ends sooner needs no workers
_MAX_PIECE = 2**21  # candidates


class _Search(msgspec.Struct):
    """How far the search has come. Every candidate below `tried` has been tested."""

    wanted: int
    tried: int = 0
    accepted: list[int] = []

    @property
    def found(self) -> int:
        return min(len(self.accepted), self.wanted)

    @property
    def is_done(self) -> bool:
        return self.found == self.wanted

    def pieces(self, workers: int) -> Iterator[range]:
        """Ranges of candidates worth a fraction of a second each, by the success so far."""
        start = self.tried
        while not self.is_done:
            tries_per_success = (self.tried + 64) / (self.found + 1)
            fair_share = (self.wanted - self.found) / (3 * workers)
            successes = min(500, max(16, fair_share))
            cautious_size = 16 * (self.tried + 16)  # the first estimates are rough
            size = int(min(successes * tries_per_success, cautious_size, _MAX_PIECE))
            yield range(start, start + size)
            start += size

    def take(self, results: Iterable[tuple[range, Integers]]) -> Iterator[int]:
        """Add pieces in order, whatever order they end in. Yields how many each one found."""
        waiting = {}
        for piece, numbers in results:
            waiting[piece.start] = piece.stop, numbers
            while self.tried in waiting and not self.is_done:
                found_before = self.found
                self.tried, numbers = waiting.pop(self.tried)
                self.accepted += numbers.tolist()
                yield self.found - found_before
            if self.is_done:
                return


def find_candidates(
    family: Family,
    workers: Workers,
    progress: Progress,
    saved: Path | None,
) -> Integers:
    """The numbers of the family's first `settings.n` accepted candidates.

    `saved` is the file that keeps the search's place.
    """
    if type(family).accepted is Family.accepted:  # it takes them all
        return np.arange(family.settings.n, dtype=np.int64)
    search = _resume(saved) or _Search(family.settings.n)
    family.warm_up()

    with progress.bar("search", search.wanted) as advance:
        advance(search.found, "")
        started = last_saved = time.monotonic()
        for alone in (True, False):
            pieces = search.pieces(workers.count)
            with workers.running(family.accepted, pieces, small=alone) as results:
                for newly_found in search.take(results):
                    advance(newly_found, f"accepted, {search.tried:,} candidates tried")
                    now = time.monotonic()
                    if saved and (search.is_done or now > last_saved + _SAVE_EVERY):
                        files.replace(saved, msgspec.json.encode(search))
                        last_saved = now
                    if alone and now > started + _ALONE_FOR:
                        break
    return np.array(search.accepted[: search.wanted], np.int64)


def _resume(saved: Path | None) -> _Search | None:
    if saved:
        with contextlib.suppress(FileNotFoundError, ValueError, msgspec.MsgspecError):
            return msgspec.json.decode(saved.read_bytes(), type=_Search)
    return None
