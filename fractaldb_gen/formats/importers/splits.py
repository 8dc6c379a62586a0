"""How a source says which files are for validation, and which are if it does not."""

from typing import TypeVar

Item = TypeVar("Item")

_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_HOLD_OUT_EVERY = 5


def named_by(name: str) -> str | None:
    """The "train", "val" or "test" that a folder's name means, if any."""
    return _NAMES.get(name.lower())


def hold_out(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """The items for training, and every fifth for validation."""
    kept = [item for number, item in enumerate(items, 1) if number % _HOLD_OUT_EVERY]
    return kept, items[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]
