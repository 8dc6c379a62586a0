"""Read a whole dataset through the names that a release's manual shows."""

import hashlib

import numpy as np

FIELDS = {
    "categories": ["points", "maps", "probabilities", "score"],
    "instances": ["points", "category", "noise_category"],
    "scenes": ["points", "objects", "boxes", "labels", "instances"],
}
SCENE_FIELDS_SINCE_2 = ["segments", "point_classes", "viewpoints", "name", "offset"]


def item_hashes(db):
    """A hash of each table's items, as the first release gave them."""
    tables = {"categories": db.categories}
    for split in ("train", "val"):
        tables[f"instances/{split}"] = db.instances(split)
        tables[f"scenes/{split}"] = db.scenes(split)

    hashes = {"class_names": db.class_names}
    for name, table in tables.items():
        hashes[name] = _hash(table, FIELDS[name.partition("/")[0]])
    return hashes


def field_hashes(db):
    """All that release 0.2 gave. Each field of the scenes has a hash, so a failure names it."""
    hashes = {"digest": db.digest, "class_names": db.class_names, "segment_names": db.segment_names}
    scenes = [*db.scenes("train"), *db.scenes("val")]
    if db.settings.categories:
        hashes["categories"] = _hash(db.categories, FIELDS["categories"])
        instances = [*db.instances("train"), *db.instances("val")]
        hashes["instances"] = _hash(instances, FIELDS["instances"])
        scenes.append(db.scenes("train").generate(2**62))
    for field in FIELDS["scenes"] + SCENE_FIELDS_SINCE_2:
        hashes[f"scenes' {field}"] = _hash(scenes, [field])
    return hashes


def _hash(items, fields):
    """Of the values, shapes and types."""
    digest = hashlib.sha256()
    for item in items:
        for field in fields:
            value = getattr(item, field)
            array = np.asarray("none" if value is None else value)
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(array.tobytes())
    return digest.hexdigest()
