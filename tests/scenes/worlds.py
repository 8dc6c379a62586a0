"""Worlds as a dataset's layout arranges them, before any sensor sees them."""

import numpy as np
import shapely

from fractaldb_gen.core import boxes


def worlds(db, count):
    """Of the first `count` keys, less those that give no object."""
    stage = db.stages["scenes"]
    made = (stage.layout.arrange(key, stage.instances.by_split["train"]) for key in range(count))
    return [world for world in made if world]


def footprint(box):
    return shapely.Polygon(boxes.corners(np.array(box))[:4, :2])
