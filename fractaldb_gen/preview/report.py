"""`evaluate --to`: each class's precision and recall, the confusions, and the worst scenes."""

from collections import Counter
from pathlib import Path
from typing import Any

from fractaldb_gen.core.progress import Progress
from fractaldb_gen.preview.browsing import SCENES_IN_A_PAGE, Trial
from fractaldb_gen.preview.comparison import Pairs
from fractaldb_gen.training.data import Data
from fractaldb_gen.training.loading import predictor

_MOST_CONFUSIONS = 15


def save(
    model: Path,
    data: str,
    scores: dict[str, Any],
    to: Path,
    min_score: float | None,
    *,
    any_class: bool,
    device: str | None,
    threads: int | None,
    progress: Progress,
) -> None:
    """`scores` are those of `evaluate`. The counts are of what `detect` or `segment` answers."""
    source = Data(data)
    with predictor(model, device, threads) as network:
        trial = Trial(network, source, "val", min_score, progress, any_class)
        page = trial.page_of_worst(SCENES_IN_A_PAGE)
    report = {
        "title": f"{model} on {source.place}",
        "means": {name: value for name, value in scores.items() if isinstance(value, float)},
        "classes": _classes(trial.pairs, scores["per_class"]),
        "confusions": _confusions(trial.pairs),
    }
    page.save(to, report)


def _classes(pairs: Pairs, per_class: dict[str, dict[str, float]]) -> list[dict[str, Any]]:
    """A row for each class that is in the truth or was predicted, the commonest first."""
    true: Counter[str | None] = Counter()
    predicted: Counter[str | None] = Counter()
    for (true_name, name), count in pairs.items():
        true[true_name] += count
        predicted[name] += count
    names = sorted(filter(None, true | predicted), key=lambda name: (-true[name], name))
    return [
        {
            "name": name,
            "true": true[name],
            "predicted": predicted[name],
            "right": pairs[name, name],
            "scores": per_class.get(name, {}),
        }
        for name in names
    ]


def _confusions(pairs: Pairs) -> list[dict[str, Any]]:
    return [
        {"true": true_name, "predicted": name, "count": count}
        for (true_name, name), count in pairs.most_common()
        if true_name and name and true_name != name
    ][:_MOST_CONFUSIONS]
