"""Ways in which a real scan differs from an upright one."""

import numpy as np
from scipy.spatial.transform import Rotation


def pose(tilt, toward=0.0, yaw=0.0):
    """A rotation matrix, from degrees."""
    axis = np.array([np.cos(np.radians(toward)), np.sin(np.radians(toward)), 0])
    lean = Rotation.from_rotvec(tilt * axis, degrees=True)
    return (lean * Rotation.from_euler("z", yaw, degrees=True)).as_matrix()


def floor_height(scene):
    return float(np.min(scene.boxes[:, 2] - scene.boxes[:, 5] / 2))


def with_reflections(points, floor, share=0.02):
    """Some of the points, moved to under the floor."""
    count = int(share * len(points))
    moved = points.copy()
    moved[:count, 2] = floor - np.random.default_rng(0).uniform(0.2, 1.2, count)
    return moved
