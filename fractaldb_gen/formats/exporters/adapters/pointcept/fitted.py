"""The parts that this folder's configs share, fitted to its classes, grid and attributes."""

import json
from pathlib import Path

EXPORT = Path(__file__).parent
CHANNELS = {"coord": 3, "color": 3, "normal": 3, "strength": 1}

names = json.loads((EXPORT / "classes.json").read_bytes())
facts = json.loads((EXPORT / "facts.json").read_bytes())
in_channels = sum(CHANNELS[name] for name in facts["inputs"])

dataset = {"type": "DefaultDataset", "data_root": "data/fractal"}
centre = {"type": "CenterShift", "apply_z": True}
grid = {"type": "GridSample", "grid_size": facts["grid"], "return_grid_coord": True}
collect = {"type": "Collect", "feat_keys": tuple(facts["inputs"])}

augmentation = [
    {"type": "RandomRotate", "angle": [-1, 1], "axis": "z", "center": [0, 0, 0], "p": 1},
    {"type": "RandomScale", "scale": [0.9, 1.1]},
    {"type": "RandomFlip", "p": 0.5},
]
to_tensors = [{"type": "ToTensor"}]
if "color" in facts["inputs"]:
    augmentation += [
        {"type": "ChromaticAutoContrast", "p": 0.2},
        {"type": "ChromaticTranslation", "p": 0.95, "ratio": 0.05},
        {"type": "ChromaticJitter", "p": 0.95, "std": 0.05},
    ]
    to_tensors.insert(0, {"type": "NormalizeColor"})


def semantic_data() -> dict:
    """The `data` of a config that gives each point a class."""
    keys = ("coord", "grid_coord")
    train_steps = [centre, *augmentation, grid, *to_tensors, dict(collect, keys=(*keys, "segment"))]
    val_steps = [
        centre,
        {"type": "Copy", "keys_dict": {"segment": "origin_segment"}},
        dict(grid, return_inverse=True),
        *to_tensors,
        dict(collect, keys=(*keys, "segment", "origin_segment", "inverse")),
    ]
    test_fragments = {
        "voxelize": dict(grid, mode="test"),
        "post_transform": [*to_tensors, dict(collect, keys=(*keys, "index"))],
        "aug_transform": [[centre]],
    }
    return splits(train_steps, val_steps, {"transform": [centre], "test_cfg": test_fragments})


def instance_data(ignored: dict) -> dict:
    """The `data` of a config that finds instances, of all classes but the `ignored`."""
    keys = ("coord", "grid_coord", "segment", "instance", "instance_centroid", "bbox")
    originals = {name: f"origin_{name}" for name in ("coord", "segment", "instance")}
    last_steps = [grid, dict(ignored, type="InstanceParser"), *to_tensors]
    train_steps = [centre, *augmentation, *last_steps, dict(collect, keys=keys)]
    val_steps = [
        centre,
        {"type": "Copy", "keys_dict": originals},
        *last_steps,
        dict(
            collect,
            keys=(*keys, *originals.values(), "name"),
            offset_keys_dict={"offset": "coord", "origin_offset": "origin_coord"},
        ),
    ]
    return splits(train_steps, val_steps, {"transform": val_steps})


def splits(train_steps: list, val_steps: list, test: dict) -> dict:
    return {
        "num_classes": len(names),
        "names": names,
        "train": dict(dataset, transform=train_steps),
        "val": dict(dataset, transform=val_steps),
        "test": dict(dataset, **test),
    }
