"""The loops of `fused.py`, over arrays (rows, channels) of float32, or of bfloat16 as uint16.

All arithmetic is in float32. Each inner loop runs over channels, which the compiler vectorises.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from fractaldb_gen.core.arrays import Array, Floats, Integers
from fractaldb_gen.core.jit import kernel

_BLOCK = 256  # rows that are summed apart, so that no sum grows long enough to lose digits
_ZERO = np.float32(0)


class Norm(NamedTuple):
    """For each channel: y = (x - mean) * scale + bias."""

    mean: Floats
    scale: Floats
    bias: Floats


def _get(array: Array, row: int, channel: int) -> Any:
    """An element as float32. Only kernels can call it."""


def _set(array: Array, row: int, channel: int, value: Any) -> None:
    """Store a float32, rounded to the array's type. Only kernels can call it."""


@overload(_get)  # type: ignore[untyped-decorator]
def _get_by_type(array: Any, row: Any, channel: Any) -> Any:
    def as_it_is(array: Any, row: Any, channel: Any) -> Any:
        return array[row, channel]

    def widened(array: Any, row: Any, channel: Any) -> Any:
        return np.uint32(array[row, channel] << 16).view(np.float32)

    return widened if array.dtype == types.uint16 else as_it_is


@overload(_set)  # type: ignore[untyped-decorator]
def _set_by_type(array: Any, row: Any, channel: Any, value: Any) -> Any:
    def as_it_is(array: Any, row: Any, channel: Any, value: Any) -> None:
        array[row, channel] = value

    def rounded(array: Any, row: Any, channel: Any, value: Any) -> None:
        bits = np.float32(value).view(np.uint32)
        array[row, channel] = np.uint32(bits + np.uint32(0x8000)) >> 16

    return rounded if array.dtype == types.uint16 else as_it_is


@kernel
def pack(groups: Array, cloud_size: int, step: int) -> tuple[Integers, Floats, Integers]:
    """The fields of `PackedGroups`. Rows of no copies fill the last group up to a whole `step`."""
    batch, centres, size = groups.shape
    points = np.empty(groups.size + step, np.int64)
    copies = np.zeros(groups.size + step, np.float32)
    starts = np.empty(batch * centres + 1, np.int64)
    end = 0
    for cloud in range(batch):
        for centre in range(centres):
            group = groups[cloud, centre]
            start = starts[cloud * centres + centre] = end
            for k in range(size):
                if k > 0 and group[k] == group[0]:
                    copies[start] += 1
                else:
                    points[end] = cloud * cloud_size + group[k]
                    copies[end] = 1
                    end += 1
    while end % step:
        points[end] = points[end - 1]
        end += 1
    starts[-1] = end
    return points[:end], copies[:end], starts


@kernel
def differences(
    of_points: Floats,
    of_centres: Floats,
    points: Integers,
    starts: Integers,
    out: Array,
) -> None:
    """Each row of `out` is its point's values less those of its group's centre."""
    for group in range(len(of_centres)):
        for row in range(starts[group], starts[group + 1]):
            point = points[row]
            for c in range(out.shape[1]):
                _set(out, row, c, of_points[point, c] - of_centres[group, c])


@kernel
def differences_backward(
    gradient: Array,
    points: Integers,
    starts: Integers,
    of_points: Floats,
    of_centres: Floats,
) -> None:
    """Add each row's gradient to its point's, and take it from its centre's."""
    for group in range(len(of_centres)):
        for row in range(starts[group], starts[group + 1]):
            point = points[row]
            for c in range(gradient.shape[1]):
                value = _get(gradient, row, c)
                of_points[point, c] += value
                of_centres[group, c] -= value


@kernel
def _add_and_clear(totals: Array, sums: Floats) -> None:
    for c in range(len(sums)):
        totals[c] += sums[c]
        sums[c] = 0


@kernel
def moments(x: Array, copies: Floats) -> tuple[Floats, Floats]:
    """Each channel's mean and variance. Sums are about the first row, so that little cancels."""
    rows, channels = x.shape
    first = np.empty(channels, np.float32)
    for c in range(channels):
        first[c] = _get(x, 0, c)
    sums, squares = np.zeros(channels, np.float32), np.zeros(channels, np.float32)
    total, total_squares = np.zeros(channels), np.zeros(channels)
    count = 0.0
    for start in range(0, rows, _BLOCK):
        for row in range(start, min(start + _BLOCK, rows)):
            weight = copies[row]
            count += weight
            for c in range(channels):
                value = _get(x, row, c) - first[c]
                sums[c] += weight * value
                squares[c] += weight * value * value
        _add_and_clear(total, sums)
        _add_and_clear(total_squares, squares)
    mean, variance = np.empty(channels, np.float32), np.empty(channels, np.float32)
    for c in range(channels):
        shift = total[c] / count
        mean[c] = first[c] + shift
        variance[c] = abs(total_squares[c] / count - shift * shift)
    return mean, variance


@kernel
def extremes(x: Array, starts: Integers, scale: Floats, out: Array) -> Array:
    """Put each group's maximum in `out`, or its minimum where the scale is negative.

    Returns the places in their groups that these came from.
    """
    groups, channels = out.shape
    winners = np.zeros((groups, channels), np.int32)
    best = np.empty(channels, np.float32)
    for group in range(groups):
        start = starts[group]
        for c in range(channels):
            best[c] = _get(x, start, c)
        for row in range(start + 1, starts[group + 1]):
            place = np.int32(row - start)
            for c in range(channels):
                value, so_far, winner = _get(x, row, c), best[c], winners[group, c]
                better = (value - so_far) * scale[c] > _ZERO
                best[c] = value if better else so_far
                winners[group, c] = place if better else winner
        for c in range(channels):
            _set(out, group, c, best[c])
    return winners


@kernel
def norm_relu(x: Array, norm: Norm, out: Array) -> None:
    """Batch norm and ReLU of each row of `x`, into `out`."""
    mean, scale, bias = norm
    for row in range(len(x)):
        for c in range(x.shape[1]):
            y = (_get(x, row, c) - mean[c]) * scale[c] + bias[c]
            _set(out, row, c, max(y, _ZERO))


@kernel
def _through_relu(gradient: Any, centred: Any, scale: Any, bias: Any) -> Any:
    return gradient if centred * scale + bias > _ZERO else _ZERO


@kernel
def norm_relu_sums(gradient: Array, x: Array, norm: Norm) -> tuple[Floats, Floats]:
    """The gradients of the norm's bias and scale."""
    mean, scale, bias = norm
    rows, channels = x.shape
    sums, products = np.zeros(channels, np.float32), np.zeros(channels, np.float32)
    of_bias, of_scale = np.zeros(channels, np.float32), np.zeros(channels, np.float32)
    for start in range(0, rows, _BLOCK):
        for row in range(start, min(start + _BLOCK, rows)):
            for c in range(channels):
                centred = _get(x, row, c) - mean[c]
                passed = _through_relu(_get(gradient, row, c), centred, scale[c], bias[c])
                sums[c] += passed
                products[c] += passed * centred
        _add_and_clear(of_bias, sums)
        _add_and_clear(of_scale, products)
    return of_bias, of_scale


@kernel
def norm_relu_backward(
    gradient: Array,
    x: Array,
    norm: Norm,
    copies: Floats,
    by_mean: Floats,
    by_variance: Floats,
    out: Array,
) -> None:
    """The gradient of x: through its own output, and through the statistics for each copy."""
    mean, scale, bias = norm
    for row in range(len(x)):
        weight = copies[row]
        for c in range(x.shape[1]):
            centred = _get(x, row, c) - mean[c]
            passed = _through_relu(_get(gradient, row, c), centred, scale[c], bias[c])
            _set(out, row, c, passed * scale[c] + weight * (by_mean[c] + by_variance[c] * centred))


@kernel
def pooled_backward(
    gradient: Array,
    x: Array,
    norm: Norm,
    copies: Floats,
    by_mean: Floats,
    by_variance: Floats,
    out: Array,
    starts: Integers,
    winners: Array,
) -> None:
    """As `norm_relu_backward`, where a group's gradient reaches only its winners."""
    mean, scale, bias = norm
    for group in range(len(gradient)):
        for row in range(starts[group], starts[group + 1]):
            weight = copies[row]
            place = np.int32(row - starts[group])
            for c in range(x.shape[1]):
                centred = _get(x, row, c) - mean[c]
                passed = _through_relu(_get(gradient, group, c), centred, scale[c], bias[c])
                own = passed * scale[c] if winners[group, c] == place else _ZERO
                _set(out, row, c, own + weight * (by_mean[c] + by_variance[c] * centred))
