"""A scene's attributes, each of which is read or made when it is first asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from fractaldb_gen.core.arrays import Array, Arrays


class LazyAttributes(Mapping[str, Array]):
    """`fetch` gives at least the attributes that it is asked for. Each is fetched once."""

    def __init__(
        self, names: Sequence[str], at_hand: Arrays, fetch: Callable[[list[str]], Arrays]
    ) -> None:
        self._names = names
        self._at_hand = {name: at_hand[name] for name in names if name in at_hand}
        self._fetch = fetch

    def __getitem__(self, name: str) -> Array:
        if name in self._names and name not in self._at_hand:
            self._at_hand[name] = self._fetch([name])[name]
        return self._at_hand[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<{', '.join(self._names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled scene is whole, and needs no dataset."""
        lacking = [name for name in self._names if name not in self._at_hand]
        found = self._fetch(lacking) | self._at_hand if lacking else self._at_hand
        return dict, ({name: found[name] for name in self._names},)
