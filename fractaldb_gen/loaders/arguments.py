"""The check that every count given to a loader or a sampler goes through."""

from numbers import Integral

from fractaldb_gen.core.errors import UsageError

MAX_POINTS = 10**7


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as an int, or a UsageError that names the argument and its range."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise UsageError(f"{name} must be a whole number, not {value!r}.")
    number = int(value)
    if most is None and number < least:
        raise UsageError(f"{name} must be at least {least:,}, not {number:,}.")
    if most is not None and not least <= number <= most:
        raise UsageError(f"{name} must be from {least:,} to {most:,}, not {number:,}.")
    return number


def point_count(num_points: int | None) -> int | None:
    """A loader's `num_points`, checked. None stays None: it asks for the default."""
    if num_points is None:
        return None
    return whole_number("num_points", num_points, 1, MAX_POINTS)
