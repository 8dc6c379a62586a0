"""The paper's shapes: orbits of random iterated function systems that fill space in 3D."""

from typing import ClassVar

import numpy as np

from fractaldb_gen.core.arrays import Arrays, Faults, Floats, Integers
from fractaldb_gen.core.columns import Column, Columns
from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.families import IfsSettings
from fractaldb_gen.shapes.family import Family
from fractaldb_gen.shapes.ifs import orbits, search
from fractaldb_gen.shapes.ifs.orbits import MAX_MAPS

MAX_SIGMA = 0.35


class Ifs(Family):
    """Fractals whose variance is above sigma along every axis."""

    own: IfsSettings
    parameters: ClassVar[Columns] = {
        "maps": Column(
            {"map": MAX_MAPS, "row": 3, "column": 4},
            "<f4",
            "[A t] of each map; unused maps are zero",
        ),
        "probabilities": Column({"map": MAX_MAPS}, "<f4", "chance of each map"),
        "score": Column({}, "<f4", "least variance of the model along an axis"),
    }

    def check_settings(self) -> None:
        if self.own.sigma > MAX_SIGMA:
            raise UsageError(
                f"sigma {self.own.sigma:g} is above {MAX_SIGMA}: among millions of candidates "
                "the best score is 0.33 or 0.34, so the search would not end. "
                "The paper uses --sigma 0.15."
            )

    def warm_up(self) -> None:
        Ifs(self.seed, Categories.of(sigma=0, points=16)).accepted(range(8))

    def accepted(self, candidates: range) -> Integers:
        return search.search(self.seed, self.settings, candidates.start, candidates.stop)

    def make(self, numbers: Integers, out: Arrays) -> None:
        keys = np.array([self.key_of(number) for number in numbers.tolist()], np.int64)
        put_systems(orbits.draw_systems(keys), keys, out)

    def faults(self, arrays: Arrays, imported: bool) -> Faults:
        scores = np.array([orbits.score(model) for model in arrays["points"]], np.float32)
        yield "the score is not the model's", scores != arrays["score"]
        if imported:
            return

        sigma = self.own.sigma
        yield f"the score is not above sigma {sigma:g}", ~search.passes(arrays["score"], sigma)
        adds_up = abs(arrays["probabilities"].sum(axis=1) - 1) < 1e-5
        yield "the probabilities do not add up to 1", ~adds_up
        within_bounds = (abs(arrays["maps"]) <= 1).all(axis=(1, 2, 3))
        yield "a map is outside [-1, 1]", ~within_bounds


def put_systems(systems: Floats, keys: Integers, out: Arrays) -> None:
    """Fill rows of the categories' table from their systems, and the keys of their orbits."""
    out["maps"][:] = systems[..., :12].reshape(out["maps"].shape)
    out["probabilities"][:] = systems[..., 12]
    out["points"][:], out["score"][:] = orbits.grow(systems, keys, out["points"].shape[1])
