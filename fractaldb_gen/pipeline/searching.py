"""Run the search for categories in pieces, on any workers, and keep its place for a resume."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from fractaldb_gen.core.arrays import Integers
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.core.workers import Workers
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.shapes.ifs.search import search
from fractaldb_gen.store import files

_SAVED = "search.json"
_SAVE_EVERY = 5.0  # seconds
_ALONE_FOR = 0.03  # seconds: a search that ends sooner needs no workers


class _Search(msgspec.Struct):
    """How far the search has come. Every candidate below `tried` has been tested."""

    wanted: int
    tried: int = 0
    accepted: list[int] = []

    @property
    def found(self) -> int:
        return min(len(self.accepted), self.wanted)

    def pieces(self, workers: int) -> Iterator[range]:
        """Ranges of candidates worth a fraction of a second each, by the success so far."""
        start = self.tried
        while self.found < self.wanted:
            per_success = (self.tried + 64) / (self.found + 1)
            successes = min(500, max(16, (self.wanted - self.found) / (3 * workers)))
            size = int(min(2**21, successes * per_success, 16 * (self.tried + 16)))
            yield range(start, start + size)
            start += size

    def take(self, results: Iterable[tuple[range, list[int]]]) -> Iterator[int]:
        """Add pieces in order, whatever order they end in. Yields how many each one found."""
        early = {}
        for piece, numbers in results:
            early[piece.start] = piece.stop, numbers
            while self.tried in early and self.found < self.wanted:
                before = self.found
                self.tried, numbers = early.pop(self.tried)
                self.accepted += numbers
                yield self.found - before
            if self.found == self.wanted:
                return


def find_candidates(
    seed: int, settings: Categories, workers: Workers, progress: Progress, work: Path | None = None
) -> Integers:
    """The numbers of the first `settings.n` accepted candidates."""
    state = _Search(settings.n)
    with contextlib.suppress(FileNotFoundError, ValueError, msgspec.MsgspecError):
        if work:
            state = msgspec.json.decode((work / _SAVED).read_bytes(), type=_Search)
    task = partial(_search_piece, seed, settings)
    search(seed, Categories(sigma=0, points=16), 0, 8)  # compile before workers are forked

    with progress.bar("search", settings.n) as advance:
        advance(state.found, "")
        started = saved = time.monotonic()
        for alone in True, False:
            with workers.running(task, state.pieces(workers.count), small=alone) as results:
                for found in state.take(results):
                    advance(found, f"accepted, {state.tried:,} candidates tried")
                    now = time.monotonic()
                    if work and (now > saved + _SAVE_EVERY or state.found == state.wanted):
                        files.replace(work / _SAVED, msgspec.json.encode(state))
                        saved = now
                    if alone and now > started + _ALONE_FOR:
                        break
    return np.array(state.accepted[: settings.n], np.int64)


def _search_piece(seed: int, settings: Categories, piece: range) -> list[int]:
    return search(seed, settings, piece.start, piece.stop).tolist()  # type: ignore[no-any-return]
