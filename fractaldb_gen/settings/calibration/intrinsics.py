"""Which way each pixel of a camera looks."""

from typing import Annotated, Any

from msgspec import Meta

from fractaldb_gen.settings.section import Section

Pixels = Annotated[int, Meta(ge=2, le=20_000)]
Focal = Annotated[float, Meta(ge=1, le=10**6)]
Coordinate = Annotated[float, Meta(ge=-(10**5), le=10**5)]

_ROUNDS = 30  # of undoing a distortion


class Intrinsics(Section, frozen=True):
    """In pixels, as in OpenCV: x is right, y is down, and the first pixel's middle is at 0, 0."""

    width: Pixels
    height: Pixels
    fx: Focal
    fy: Focal
    cx: Coordinate
    cy: Coordinate

    distortion: tuple[float, ...] = ()
    """k1, k2, p1, p2, k3, k4, k5 and k6, without the zeros at their end."""

    depth_scale: Annotated[float, Meta(gt=0)] | None = None
    """Metres in one unit of a depth image, if the file says."""

    def slopes(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        """x / z and y / z of what some pixels see, in exact arithmetic.

        They are NaN where the distortion cannot be undone, as in corners that it was not fitted to.
        """
        import numpy as np

        x = seen_x = (np.asarray(columns) - self.cx) / self.fx
        y = seen_y = (np.asarray(rows) - self.cy) / self.fy
        if not self.distortion:
            return x, y

        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 8)[:8]
        with np.errstate(all="ignore"):
            for _ in range(_ROUNDS):
                r2 = x * x + y * y
                radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (
                    1 + r2 * (k4 + r2 * (k5 + r2 * k6))
                )
                miss_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) - seen_x
                miss_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) - seen_y
                x, y = x - miss_x / radial, y - miss_y / radial
            is_found = abs(miss_x) * self.fx + abs(miss_y) * self.fy < 0.5
        return np.where(is_found, x, np.nan), np.where(is_found, y, np.nan)


def _centred(width: int, height: int, focal: float, **others: Any) -> Intrinsics:
    return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, **others)


NOMINAL = {
    "kinect1": _centred(640, 480, 585.0),
    "kinect2": _centred(512, 424, 365.0),
    "azure-kinect": _centred(640, 576, 504.0, distortion=(-0.33, 0.12)),
    "realsense": _centred(1280, 720, 640.0),
    "d415": _centred(1280, 720, 940.0),
    "d435": _centred(1280, 720, 640.0),
    "d455": _centred(1280, 720, 640.0),
    "l515": _centred(1024, 768, 735.0),
    "zed": _centred(1280, 720, 530.0),
    "apple": _centred(256, 192, 212.0),
}
"""The depth image of a typical unit of each device. Units differ by a few percent."""
