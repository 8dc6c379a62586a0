# The stock PTv3 for ScanNet, on this folder as data/fractal in a checkout of Pointcept.
import runpy

_base_ = ["../../configs/scannet/semseg-pt-v3m1-0-base.py"]
fitted = runpy.run_path("data/fractal/fitted.py")

epoch = 100
enable_wandb = False
data = fitted["semantic_data"]()
model = {"backbone": {"in_channels": fitted["in_channels"]}, "num_classes": data["num_classes"]}

del runpy, fitted  # Pointcept saves every name of this file
