"""Run 3DETR's main.py with this export in the place of SUN RGB-D. It edits no file."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path.cwd()))

import main
import torch
from datasets import DATASET_FUNCTIONS, sunrgbd
from fractal_patches import patch_3detr

EXPORT = Path(__file__).resolve().parent
LEAST_CROPPED = 0.6  # of a scene's points, as on SUN RGB-D


class FractalConfig(sunrgbd.SunrgbdDatasetConfig):
    def __init__(self) -> None:
        super().__init__()
        names = json.loads((EXPORT / "classes.json").read_bytes())
        self.num_semcls = len(names)
        self.class2type = dict(enumerate(names))
        self.type2class = {name: label for label, name in enumerate(names)}


class FractalDataset(sunrgbd.SunrgbdDetectionDataset):
    def __init__(
        self, config: FractalConfig, root_dir: None, meta_data_dir: None = None, **options: object
    ) -> None:
        points = json.loads((EXPORT / "facts.json").read_bytes())["points"]
        super().__init__(
            config,
            root_dir=str(EXPORT / "fractal"),
            random_cuboid_min_points=LEAST_CROPPED * points,
            **options,
        )


# Spawned processes run these two lines as well.
DATASET_FUNCTIONS["sunrgbd"] = [FractalDataset, FractalConfig]
patch_3detr()

if __name__ == "__main__":
    arguments = main.make_args_parser().parse_args(["--dataset_name", "sunrgbd", *sys.argv[1:]])
    torch.multiprocessing.set_start_method("spawn")
    main.launch_distributed(arguments)
