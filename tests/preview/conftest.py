"""A real browser that can reach no host, and data on which a shipped model's mistakes are known."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from support import make_scan, write_scans

import fractaldb_gen


@pytest.fixture(scope="session")
def chrome():
    if not shutil.which("chromedriver"):
        pytest.skip("no chromedriver")
    from benchmarks.chrome import open_chrome  # Selenium is not everywhere

    with open_chrome(900, 620) as opened:
        yield opened


@pytest.fixture(scope="session")
def mislabelled(presets, tmp_path_factory):
    """One room thrice, with a truth made from what `furniture` finds in it.

    "agreed" has all its boxes. In "altered" the best is kept, the second has the wrong class, the
    others are gone, and there is a bathtub where it finds none and a piano, which it does not know.
    "bare" has only the best.
    """
    detector = fractaldb_gen.load_detector()
    clouds = (scene.points for scene in presets["depth"].scenes())
    cloud = max(clouds, key=lambda one: len(detector.detect(one).from_score(0.3).boxes))
    everything = detector.detect(cloud)
    found = everything.from_score(0.3)
    assert len(found.boxes) >= 3
    names = [*detector.class_names, "piano"]
    wrong, bathtub, piano = map(names.index, ("toilet", "bathtub", "piano"))
    assert {wrong, bathtub}.isdisjoint(found.labels[:2])

    def scan(name, placed, labels):
        return make_scan(name, placed, labels)._replace(points=cloud, segments=None)

    aside = [[4, 2, 0, 1.5, 0.75, 0.5, 0], [-4, 2, 0, 1, 1, 1, 0]]
    scans = [
        scan("agreed", found.boxes, found.labels),
        scan("bare", found.boxes[:1], found.labels[:1]),
        scan("altered", [*found.boxes[:2], *aside], [found.labels[0], wrong, bathtub, piano]),
    ]
    folder = tmp_path_factory.mktemp("mislabelled") / "db"
    write_scans(folder, scans[:1], scans, names, segments=False)
    return SimpleNamespace(
        folder=folder,
        scores=everything.scores,
        boxes=found.boxes,
        names=np.array(names)[found.labels].tolist(),
    )
