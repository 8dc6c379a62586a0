"""Read a whole dataset through the names that the first release's manual shows."""

import hashlib

import numpy as np

FIELDS = {
    "categories": ["points", "maps", "probabilities", "score"],
    "instances": ["points", "category", "noise_category"],
    "scenes": ["points", "objects", "boxes", "labels", "instances"],
}


def item_hashes(db):
    """A hash of each table's items: their values, shapes and types."""
    tables = {"categories": db.categories}
    for split in ("train", "val"):
        tables[f"instances/{split}"] = db.instances(split)
        tables[f"scenes/{split}"] = db.scenes(split)

    hashes = {"class_names": db.class_names}
    for name, table in tables.items():
        digest = hashlib.sha256()
        for item in table:
            for field in FIELDS[name.partition("/")[0]]:
                array = np.asarray(getattr(item, field))
                digest.update(f"{array.dtype}{array.shape}".encode())
                digest.update(array.tobytes())
        hashes[name] = digest.hexdigest()
    return hashes
