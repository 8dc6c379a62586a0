# The stock SpUNet for ScanNet, on this folder as data/fractal in a checkout of Pointcept.
# Its three inputs are the coordinates, so no step may ask for colours or normals.
_base_ = ["../../configs/scannet/semseg-spunet-v1m1-0-base.py"]


def read(name: str) -> object:
    import json
    import pathlib

    return json.loads(pathlib.Path("data/fractal", name).read_bytes())


names = read("classes.json")
grid = {"type": "GridSample", "grid_size": read("facts.json")["grid"], "return_grid_coord": True}
del read  # Pointcept saves every name of this file

epoch = 100
enable_wandb = False
model = {"backbone": {"in_channels": 3, "num_classes": len(names)}}

centre = {"type": "CenterShift", "apply_z": True}
tensors = {"type": "ToTensor"}
collect = {"type": "Collect", "feat_keys": ("coord",)}
fractal = {"type": "DefaultDataset", "data_root": "data/fractal"}

train_steps = [
    centre,
    {"type": "RandomRotate", "angle": [-1, 1], "axis": "z", "center": [0, 0, 0], "p": 1},
    {"type": "RandomScale", "scale": [0.9, 1.1]},
    {"type": "RandomFlip", "p": 0.5},
    grid,
    tensors,
    dict(collect, keys=("coord", "grid_coord", "segment")),
]
val_steps = [
    centre,
    {"type": "Copy", "keys_dict": {"segment": "origin_segment"}},
    dict(grid, return_inverse=True),
    tensors,
    dict(collect, keys=("coord", "grid_coord", "segment", "origin_segment", "inverse")),
]
test_fragments = {
    "voxelize": dict(grid, mode="test"),
    "post_transform": [tensors, dict(collect, keys=("coord", "grid_coord", "index"))],
    "aug_transform": [[centre]],
}
data = {
    "num_classes": len(names),
    "names": names,
    "train": dict(fractal, transform=train_steps),
    "val": dict(fractal, transform=val_steps),
    "test": dict(fractal, transform=[centre], test_cfg=test_fragments),
}
