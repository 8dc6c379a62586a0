"""Counter-based random numbers: draw n of a key is a pure function of the two.

Keys are 64-bit patterns held in int64, the type that Python integers enter kernels as.
"""

import numpy as np
import xxhash
from numpy.typing import NDArray

from fractaldb_gen.core.arrays import Integers
from fractaldb_gen.core.jit import inlined, kernel
from fractaldb_gen.core.lanes import Lanes, to_float

_FEISTEL_ROUNDS = 6


def stream(seed: int, *names: str) -> int:
    """The key of one named use of a seed, such as ("scenes", "train")."""
    digest = xxhash.xxh3_64_digest("/".join([str(seed), *names]).encode())
    return int.from_bytes(digest, "big", signed=True)


@kernel
def draw(key: int, n: int) -> int:
    """Output n of SplitMix64 started at `key`. It also serves as the key of item n."""
    z = np.uint64(key) + np.uint64(n + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


def draws(key: int, numbers: Integers) -> Integers:
    """The draws with these numbers."""
    drawn = np.empty_like(numbers)
    _fill_draws(key, numbers, drawn)
    return drawn


@kernel
def _fill_draws(key: int, numbers: Integers, drawn: Integers) -> None:
    for i in range(len(numbers)):
        drawn[i] = draw(key, numbers[i])


def subkey(key: int, *path: int) -> int:
    """The key of a part of a part, such as subkey(split_key, scene, step, attempt)."""
    for number in path:
        key = draw(key, number)
    return key


@kernel
def uniform(key: int, n: int, low: float, high: float) -> float:
    """Draw n as a float64 in [low, high)."""
    top_53_bits = (draw(key, n) >> 11) & (2**53 - 1)
    return low + (high - low) * (top_53_bits * 2.0**-53)


@kernel
def fractions(key: int, start: int, count: int) -> NDArray[np.float64]:
    """So many draws in [0, 1), from draw `start` on."""
    drawn = np.empty(count)
    for n in range(count):
        drawn[n] = uniform(key, start + n, 0.0, 1.0)
    return drawn


@kernel
def below(word: int, bound: int) -> int:
    """The low 32 bits of a draw as an integer in [0, bound), for bounds far below 2**32."""
    return ((word & 0xFFFFFFFF) * bound) >> 32


@kernel
def shuffled(key: int, size: int) -> NDArray[np.uint32]:
    """A uniform permutation of range(size), by Fisher and Yates."""
    order = np.empty(size, np.uint32)
    for i in range(size):
        j = np.uint64(below(draw(key, i), i + 1))
        order[i] = order[j]
        order[j] = i
    return order


@kernel
def permuted(key: int, size: int, index: int) -> int:
    """Entry `index` of a random permutation of range(size), without making the others.

    A Feistel network permutes the next power of 4, and is applied until it lands in range.
    """
    half = 1
    while 1 << (2 * half) < size:
        half += 1
    mask = (1 << half) - 1
    while True:
        left = index >> half
        right = index & mask
        for turn in range(_FEISTEL_ROUNDS):
            scramble = draw(key, _FEISTEL_ROUNDS * right + turn) & mask
            left, right = right, left ^ scramble
        index = (left << half) | right
        if index < size:
            return index


@kernel
def draw_lanes(low: Lanes, high: Lanes, n: int) -> Lanes:
    """Draw n, of 32 bits, for a key in each lane. Vector units multiply 32 bits, not 64."""
    z = skip_lanes(low, n + 1)
    z = (z ^ (z >> 16)) * 0x7FEB352D
    z = (z ^ (z >> 15) ^ high) * 0x846CA68B
    return z ^ (z >> 16)


@inlined
def skip_lanes(low: Lanes, count: int) -> Lanes:
    """The low halves of the keys whose draws begin so many later."""
    return low + count * 0x9E3779B9


@inlined
def uniform_lanes(words: Lanes, limit: float) -> Lanes:
    """The top 24 bits of each lane as a float32 in [0, limit), for a power of 2."""
    return to_float(words >> 8) * (limit / 2**24)
