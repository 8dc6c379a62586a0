"""Devices as their calibration files describe them. Nothing here waits for Numba."""

from fractaldb_gen.settings.calibration.beams import Beams
from fractaldb_gen.settings.calibration.camera_files import intrinsics_of
from fractaldb_gen.settings.calibration.intrinsics import NOMINAL, Intrinsics
from fractaldb_gen.settings.calibration.lidar_files import read_beams

__all__ = ["NOMINAL", "Beams", "Intrinsics", "intrinsics_of", "read_beams"]
