"""One file of scenes to turn in a browser. It holds all that it needs, deck.gl included.

This side gives each scene's points, boxes and matches. `main.js` is where the browser starts.
"""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from pydeck.io.html import cdn_picker

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.dataset import Scene
from fractaldb_gen.detection.metrics import LIKELY, THRESHOLDS
from fractaldb_gen.preview.colours import class_colours
from fractaldb_gen.preview.page.entries import Answer, Json, Names, cloud, entry
from fractaldb_gen.store import files

SHOWN_ATTRIBUTES = ("colours", "intensity")

_HERE = Path(__file__).parent
_MOST_SCENES = 1000
_MOST_POINTS = 500_000  # of a scene
_MOST_POINTS_IN_ALL = 10**7


class Truth(NamedTuple):
    """The split that a page's scenes are from."""

    split: str
    size: int
    class_names: list[str]
    segment_names: list[str]
    any_class: bool = False  # whether boxes were matched whatever their class


class Page:
    """It has room for `count` scenes, and opens with the boxes whose score is at least `least`."""

    def __init__(
        self,
        count: int,
        truth: Truth | None = None,
        model_names: Sequence[str] = (),
        least: float = LIKELY,
        worst_first: bool = False,
    ) -> None:
        if count > _MOST_SCENES:
            advice = "Lower --count." if truth else "Give fewer, or thin a bag with --every."
            raise UsageError(f"A page holds {_MOST_SCENES:,} scenes, and not {count:,}. {advice}")
        self._most_points = min(_MOST_POINTS, _MOST_POINTS_IN_ALL // count)
        boxes, segments = (truth.class_names, truth.segment_names) if truth else ([], [])
        self._names = Names(boxes, segments or boxes, model_names)
        self._least = least
        self._scenes: list[Json] = []
        self._clouds: list[str] = []
        self._settings = {
            "split": truth and truth.split,
            "splitSize": truth and truth.size,
            "anyClass": truth and truth.any_class,
            "worstFirst": worst_first,
            "least": least,
            "thresholds": THRESHOLDS,
        }

    def add(self, row: int, scene: Scene, answer: Answer = None) -> None:
        shown = entry(scene, answer, self._names, self._least)
        arrays = cloud(scene, answer, self._names, self._most_points)
        self._scenes.append({"row": row, "arrays": list(arrays)} | shown)
        self._clouds.append(_element(f"cloud-{row}", arrays))

    def save(self, to: Path, report: Json | None = None) -> None:
        colours = class_colours(name for names in self._names for name in names)
        data = self._settings | {
            "scenes": self._scenes,
            "classColours": list(colours.items()),
            "report": report,
        }
        html = Template((_HERE / "page.html").read_text("utf-8")).substitute(
            style=(_HERE / "page.css").read_text("utf-8"),
            data=_element("data", data),
            first_cloud=self._clouds[0],
            other_clouds="".join(self._clouds[1:]),
            deck=cdn_picker(offline=True),
            modules=json.dumps({"imports": _modules()}),
        )
        files.replace(to, html.encode())


def _element(name: str, content: Json) -> str:
    """The line break after it tells the scripts that the browser has read it all."""
    text = json.dumps(content).replace("<", r"\u003c")  # or a name could end the element
    return f'<script id="{name}" type="application/json">{text}</script>\n'


def _modules() -> dict[str, str]:
    """Each script as an address that holds it, so that they can import each other by name."""
    return {
        path.name: f"data:text/javascript;base64,{base64.b64encode(path.read_bytes()).decode()}"
        for path in sorted(_HERE.glob("*.js"))
    }
