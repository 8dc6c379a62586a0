"""Edition 1 is released: each of its entries must give what it gave, for good.

If one fails here, copy its old code to `editions/superseded/`, name that in the first edition's
table, and the new code in the newest. Never change a hash.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xxhash
from support import simulated

from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.shapes.designs import designed

PINNED = json.loads(Path(__file__).with_name("first.json").read_text())
TABLES = ("designs", "rooms", "cameras", "lidars", "materials")
FEW = {"scenes.n": 2, "scenes.val": 0, "scenes.points": 4000, "edition": 1}


def hash_of(arrays):
    return xxhash.xxh3_64_hexdigest(b"".join(np.asarray(array).tobytes() for array in arrays))


def world_hash(db, **tables):
    stage = db.stages["scenes"]
    layout = replace(stage.layout, edition=replace(FIRST, **tables))
    worlds = [layout.arrange(key, stage.instances.by_split["train"]) for key in range(60)]
    surfaces = [world.surface for world in worlds if world]
    return hash_of(array for surface in surfaces for array in (*surface.meshes[:2], *surface[1:4]))


def scene_hash(preset, out, changes):
    scenes = simulated(preset, out, FEW | changes).scenes()
    return hash_of(array for s in scenes for array in (s.points, s.segments, s.objects, s.boxes))


def entry_hash(table, name, out):
    if table == "designs":
        return hash_of(a for key in range(100) for a in designed(FIRST.designs[name], key)[:3])
    if table == "rooms":
        return world_hash(simulated("scan", out, FEW), rooms={name: FIRST.rooms[name]})
    if table == "layouts":  # with their clutter, and the shares of the kinds of room
        return world_hash(simulated({"room": "scan", "street": "lidar"}[name], out, FEW))
    if table == "materials":
        made_of = [designed(design, 0).materials for design in FIRST.designs.values()]
        parts = [count for materials in made_of for its, count in materials if its == name]
        return hash_of([*FIRST.materials[name], parts])
    if table == "attributes":
        scenes = simulated("depth" if name == "colours" else "lidar", out, FEW).scenes()
        return hash_of(scene.attributes[name] for scene in scenes)
    if table == "cameras":
        return scene_hash("depth", out, {"scenes.camera": name})
    if table == "lidars":
        return scene_hash("lidar", out, {"scenes.beams": name})
    return scene_hash("depth", out, {"scenes.sensor": name})


def entries():
    tables = {table: getattr(FIRST, table) for table in TABLES}
    tables |= {"layouts": ["room", "street"], "sensors": ["ideal", "depth", "scan", "lidar"]}
    tables["attributes"] = ["normals", "colours", "intensity", "rings"]
    return [f"{table}: {name}" for table, names in tables.items() for name in names]


def test_no_entry_has_come_or_gone():
    assert entries() == list(PINNED)


@pytest.mark.parametrize("entry", PINNED)
def test_an_entry_gives_what_it_gave(entry, tmp_path):
    assert entry_hash(*entry.split(": "), tmp_path) == PINNED[entry]
