"""Run one of OpenPCDet's scripts, with this export as `FractalDataset`. It edits no file."""

import runpy
import sys
from pathlib import Path

sys.path[:0] = [str(Path.cwd()), str(Path.cwd().parent)]  # tools/, and the checkout

from fractal_dataset import FractalDataset
from pcdet import datasets

if __name__ == "__main__":
    datasets.__all__["FractalDataset"] = FractalDataset
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
