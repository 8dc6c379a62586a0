"""A page of a dataset's scenes: some in their order, or those that a model does worst on."""

import heapq
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.dataset import Scene, SceneTable
from fractaldb_gen.detection.detector import Detector
from fractaldb_gen.detection.metrics import LIKELY
from fractaldb_gen.preview.comparison import NoComparison, Outcome, Pairs, comparison
from fractaldb_gen.preview.page import SHOWN_ATTRIBUTES, Page, Truth
from fractaldb_gen.preview.request import Request
from fractaldb_gen.training.data import Data
from fractaldb_gen.training.loading import predictor
from fractaldb_gen.training.tasks.grid.classes import telling_names

if TYPE_CHECKING:
    from fractaldb_gen.training.tasks.segment import Segmenter

SCENES_IN_A_PAGE = 10


def save(
    request: Request,
    to: Path,
    count: int | None,
    run: Path | None,
    worst: bool,
    min_score: float | None,
    progress: Progress,
) -> None:
    data = Data(request.db.folder)
    rows = request.scene_rows(count or SCENES_IN_A_PAGE)
    if run is None:
        _plain_page(data, request.split, rows).save(to)
        return
    with predictor(run) as model:
        trial = Trial(model, data, request.split, min_score, progress)
        page = trial.page_of_worst(len(rows)) if worst else trial.page_of(rows)
    page.save(to)


def _plain_page(data: Data, split: str, rows: Sequence[int]) -> Page:
    source = data.source(split)
    names, segments = (
        telling_names(data, own) for own in (source.class_names, source.segment_names)
    )
    page = Page(len(rows), Truth(split, len(source.scenes), names, segments))
    for row in rows:
        page.add(row, _to_show(source.scenes, row))
    return page


class Trial:
    """A model on a split. `pairs` are of all the scenes that it has been tried on."""

    def __init__(
        self,
        model: "Detector | Segmenter",
        data: Data,
        split: str,
        min_score: float | None,
        progress: Progress,
        any_class: bool = False,
    ) -> None:
        source = data.source(split)
        self._scenes = source.scenes
        self._progress = progress
        self._model_names = model.class_names
        self._least = LIKELY if min_score is None else min_score
        self._compare = comparison(model, data, split, self._least, any_class)
        segments = list(source.segment_names)
        if isinstance(model, Detector):  # a segmenter tells the abstract categories apart
            segments = telling_names(data, segments)
        names, any_class = self._compare.class_names, self._compare.any_class
        self._truth = Truth(split, len(self._scenes), names, segments, any_class)
        self.pairs: Pairs = Counter()

    def page_of(self, rows: Sequence[int]) -> Page:
        page = self._page(len(rows))
        with self._progress.bar("predict", len(rows)) as advance:
            for row in rows:
                scene = _to_show(self._scenes, row)
                page.add(row, scene, self._compare(scene).answer)
                advance(1, "")
        return page

    def page_of_worst(self, count: int) -> Page:
        """It tries every scene."""
        if isinstance(self._compare, NoComparison):
            split = self._truth.split
            raise UsageError(f"The {split} scenes have no labels to judge this model by.")
        page = self._page(min(count, len(self._scenes)), worst_first=True)
        with self._progress.bar("find mistakes", len(self._scenes)) as advance:

            def tried(row: int) -> tuple[int, Outcome]:
                outcome = self._compare(self._scenes[row])
                self.pairs.update(outcome.pairs)
                advance(1, "")
                return row, outcome

            outcomes = map(tried, range(len(self._scenes)))
            worst = heapq.nlargest(count, outcomes, key=lambda each: each[1].badness)
        for row, outcome in worst:
            page.add(row, _to_show(self._scenes, row), outcome.answer)
        return page

    def _page(self, count: int, worst_first: bool = False) -> Page:
        return Page(count, self._truth, self._model_names, self._least, worst_first)


def _to_show(scenes: Sequence[Scene], row: int) -> Scene:
    return scenes.read(row, SHOWN_ATTRIBUTES) if isinstance(scenes, SceneTable) else scenes[row]
