"""The folders that the paper's scripts write. They have no splits: ours go in `val/`."""

MAPS = "3DIFS_param"
MODELS = "3Dfractalmodel"
SCENES = "3Dfractalscene"
SPLIT_FOLDERS = {"train": ".", "val": "val"}
