# The stock PointGroup for ScanNet, on this folder as data/fractal in a checkout of Pointcept.
import runpy

_base_ = ["../../configs/scannet/insseg-pointgroup-v1m1-0-spunet-base.py"]
fitted = runpy.run_path("data/fractal/fitted.py")

epoch = 100
enable_wandb = False

# The stock config ignores classes 0 and 1, which are ScanNet's wall and floor.
segment_ignore_index = (-1, *fitted["facts"]["scenery"])
ignored = {"segment_ignore_index": segment_ignore_index}

data = fitted["instance_data"](ignored)
class_names = data["names"]
model = dict(
    ignored,
    backbone={"in_channels": fitted["in_channels"]},
    semantic_num_classes=len(class_names),
    voxel_size=fitted["facts"]["grid"],
)
test = ignored
hooks = [
    {"type": "CheckpointLoader"},
    {"type": "IterationTimer", "warmup_iter": 2},
    {"type": "InformationWriter"},
    dict(ignored, type="InsSegEvaluator"),
    {"type": "CheckpointSaver", "save_freq": None},
]

del runpy, fitted  # Pointcept saves every name of this file
