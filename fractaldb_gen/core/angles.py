"""Trigonometry from exact arithmetic alone, because libm's bits differ by machine."""

import math

import numpy as np

from fractaldb_gen.core.jit import kernel

DEGREE = math.pi / 180
QUARTER_TURN = math.pi / 2


@kernel
def cos_sin(angle: float) -> tuple[float, float]:
    """Of an angle in [-pi, pi], by Taylor series."""
    square = np.float64(angle) * np.float64(angle)
    cos = sin_over_angle = 1.0
    for k in range(24, 0, -2):
        cos = 1 - cos * square / (k * (k - 1))
        sin_over_angle = 1 - sin_over_angle * square / (k * (k + 1))
    return cos, sin_over_angle * angle


def circle(steps: int, start: float = 0.0) -> list[tuple[float, float]]:
    """The cosine and sine of each step around a circle, from `start` of a step past angle 0."""
    angles = [math.tau * (step + start) / steps for step in range(steps)]
    return [cos_sin(math.remainder(angle, math.tau)) for angle in angles]


def tangent(angle: float) -> float:
    """Of an angle in (-pi / 2, pi / 2)."""
    cos, sin = cos_sin(angle)
    return sin / cos


@kernel
def angle_of(x: float, y: float) -> float:
    """The angle from +x to a direction whose x is not negative, as atan2(y, x) is."""
    length = math.sqrt(x * x + y * y)
    angle = 0.0
    for _ in range(5 if length else 0):  # each round adds the sine of the error, and so cubes it
        cos, sin = cos_sin(angle)
        angle += (y * cos - x * sin) / length
    return angle
