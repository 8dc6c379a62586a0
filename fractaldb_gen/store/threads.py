"""Work on several files at once."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_THREADS = 8


def for_each_file(work: Callable[[str], Result], names: Iterable[str]) -> Iterator[Result]:
    """The results, in order. After a failure no file is begun: each could wait out a timeout."""
    failures: list[Exception] = []

    def unless_failed(name: str) -> Result:
        if failures:
            raise failures[0]
        try:
            return work(name)
        except Exception as error:
            failures.append(error)
            raise

    with ThreadPoolExecutor(_THREADS) as threads:
        yield from threads.map(unless_failed, names)
