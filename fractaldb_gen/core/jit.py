"""The one place that sets Numba's options. There is no fastmath: it would change stored bits."""

import contextlib
import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import xxhash
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent


def _cache_folder() -> str:
    """A folder named after all shared kernel code, as Numba misses edits to a callee's file."""
    layers = ("core", "shapes", "scenes")
    shared = sorted(path for layer in layers for path in (_PACKAGE / layer).rglob("*.py"))
    name = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in shared))
    return str(Path(numba.config.CACHE_DIR or _PACKAGE / "__pycache__", name))


_CACHE_FOLDER = _cache_folder()


class _Cache(FunctionCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, code: Any) -> None:
        """Without a lock, jobs that start together can file code under each other's signatures."""
        with contextlib.suppress(OSError), Path(self.cache_path, "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            super().save_overload(signature, code)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and cache the code if any folder is writable."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = users_choice
    return compiled  # type: ignore[no-any-return]
