# The stock PointGroup for ScanNet, on this folder as data/fractal in a checkout of Pointcept.
# Its three inputs are the coordinates, so no step may ask for colours or normals.
_base_ = ["../../configs/scannet/insseg-pointgroup-v1m1-0-spunet-base.py"]


def read(name: str) -> object:
    import json
    import pathlib

    return json.loads(pathlib.Path("data/fractal", name).read_bytes())


class_names = read("classes.json")
facts = read("facts.json")
del read  # Pointcept saves every name of this file

# The stock config ignores classes 0 and 1, which are ScanNet's wall and floor.
segment_ignore_index = (-1, *facts["scenery"])
ignored = {"segment_ignore_index": segment_ignore_index}

epoch = 100
enable_wandb = False
model = dict(
    ignored,
    backbone={"in_channels": 3},
    semantic_num_classes=len(class_names),
    voxel_size=facts["grid"],
)
test = ignored
hooks = [
    {"type": "CheckpointLoader"},
    {"type": "IterationTimer", "warmup_iter": 2},
    {"type": "InformationWriter"},
    dict(ignored, type="InsSegEvaluator"),
    {"type": "CheckpointSaver", "save_freq": None},
]

centre = {"type": "CenterShift", "apply_z": True}
last_steps = [
    {"type": "GridSample", "grid_size": facts["grid"], "return_grid_coord": True},
    dict(ignored, type="InstanceParser"),
    {"type": "ToTensor"},
]
keys = ("coord", "grid_coord", "segment", "instance", "instance_centroid", "bbox")
originals = {name: f"origin_{name}" for name in ("coord", "segment", "instance")}
collect = {"type": "Collect", "feat_keys": ("coord",)}
fractal = {"type": "DefaultDataset", "data_root": "data/fractal"}

train_steps = [
    centre,
    {"type": "RandomRotate", "angle": [-1, 1], "axis": "z", "center": [0, 0, 0], "p": 1},
    {"type": "RandomScale", "scale": [0.9, 1.1]},
    {"type": "RandomFlip", "p": 0.5},
    *last_steps,
    dict(collect, keys=keys),
]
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
data = {
    "num_classes": len(class_names),
    "names": class_names,
    "train": dict(fractal, transform=train_steps),
    "val": dict(fractal, transform=val_steps),
    "test": dict(fractal, transform=val_steps),
}
