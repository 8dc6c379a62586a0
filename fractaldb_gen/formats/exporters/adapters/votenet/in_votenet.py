"""Run one of VoteNet's scripts with this export in the place of SUN RGB-D. It edits no file."""

import runpy
import sys
from pathlib import Path

sys.path += [str(Path(folder).resolve()) for folder in ("models", "sunrgbd", "utils")]

import model_util_sunrgbd
import sunrgbd_detection_dataset as sunrgbd
from fractal_config import EXPORT, FractalDatasetConfig
from fractal_patches import patch_votenet

FAR_AWAY = 1e4


class FractalDataset(sunrgbd.SunrgbdDetectionVotesDataset):
    def __init__(
        self,
        split_set: str,
        num_points: int,
        augment: bool,
        use_color: bool,
        use_height: bool,
        use_v1: bool,
    ) -> None:
        folder = EXPORT / f"fractal_{split_set}"
        self.data_path = str(folder)
        self.scan_names = sorted(path.name[:6] for path in folder.glob("[0-9]*_bbox.npy"))
        self.num_points = num_points
        self.augment = augment
        self.use_color = use_color
        self.use_height = use_height

    def __getitem__(self, index: int) -> dict:
        """The objectness loss would take padding at 0 for an object in the middle of the room."""
        sample = super().__getitem__(index)
        sample["center_label"][sample["box_label_mask"] == 0] = FAR_AWAY
        return sample


if __name__ == "__main__":
    model_util_sunrgbd.SunrgbdDatasetConfig = FractalDatasetConfig
    sunrgbd.DC = FractalDatasetConfig()
    sunrgbd.SunrgbdDetectionVotesDataset = FractalDataset
    patch_votenet()

    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
