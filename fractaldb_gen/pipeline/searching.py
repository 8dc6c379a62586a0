"""Run the search for categories in pieces, on any workers, and keep its place for a resume."""

import contextlib
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from fractaldb_gen.generate.orbits import Integers
from fractaldb_gen.generate.search import search
from fractaldb_gen.pipeline.workers import Workers
from fractaldb_gen.progress import Progress
from fractaldb_gen.settings import Categories
from fractaldb_gen.store import files

_SAVE_EVERY = 5.0  # seconds
_ALONE_FOR = 0.03  # seconds: a search that ends sooner needs no workers


class _State(msgspec.Struct):
    tried: int = 0
    accepted: list[int] = []


def find_candidates(
    seed: int, settings: Categories, workers: Workers, progress: Progress, work: Path | None = None
) -> Integers:
    """The numbers of the first `settings.n` accepted candidates."""
    state = _State()
    with contextlib.suppress(FileNotFoundError, ValueError, msgspec.MsgspecError):
        if work:
            state = msgspec.json.decode((work / "search.json").read_bytes(), type=_State)
    task = partial(_search_piece, seed, settings)
    search(seed, Categories(sigma=0, points=16), 0, 8)  # compile before workers are forked

    with progress.bar("search", settings.n) as advance:
        advance(min(len(state.accepted), settings.n), "")
        started = saved = time.monotonic()
        for alone in (True, False):
            early: dict[int, tuple[int, list[int]]] = {}  # pieces that ended out of turn
            pieces = _pieces(state, settings, workers.count)
            with workers.running(task, pieces, small=alone) as results:
                for piece, numbers in results:
                    early[piece.start] = piece.stop, numbers
                    while state.tried in early:
                        before = min(len(state.accepted), settings.n)
                        state.tried, numbers = early.pop(state.tried)
                        state.accepted += numbers
                        found = min(len(state.accepted), settings.n)
                        advance(found - before, f"accepted, {state.tried:,} candidates tried")
                    if work and time.monotonic() > saved + _SAVE_EVERY:
                        saved = _save(state, work)
                    if _found_all(state, settings) or (
                        alone and time.monotonic() > started + _ALONE_FOR
                    ):
                        break
    if work and time.monotonic() > started + _SAVE_EVERY:
        _save(state, work)
    return np.array(state.accepted[: settings.n], np.int64)


def _found_all(state: _State, settings: Categories) -> bool:
    return len(state.accepted) >= settings.n


def _search_piece(seed: int, settings: Categories, piece: range) -> list[int]:
    return search(seed, settings, piece.start, piece.stop).tolist()  # type: ignore[no-any-return]


def _pieces(state: _State, settings: Categories, workers: int) -> Iterator[range]:
    """Ranges of candidates worth a fraction of a second each, by the rate of success so far."""
    start = state.tried
    while not _found_all(state, settings):
        per_success = (state.tried + 64) / (len(state.accepted) + 1)
        wanted = min(500, max(16, (settings.n - len(state.accepted)) / (3 * workers)))
        size = int(min(2**21, wanted * per_success, 16 * (state.tried + 16)))
        yield range(start, start + size)
        start += size


def _save(state: _State, work: Path) -> float:
    draft = files.temporary(work)
    draft.write_bytes(msgspec.json.encode(state))
    draft.replace(work / "search.json")
    return time.monotonic()
