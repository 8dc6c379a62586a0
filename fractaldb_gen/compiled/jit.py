"""The one place that sets Numba's options. There is no fastmath: it would change stored bits."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import xxhash

_PACKAGE = Path(__file__).parent.parent


def _cache_folder() -> str:
    """A folder named after all shared kernel code, as Numba misses edits to a callee's file."""
    shared = sorted([*_PACKAGE.glob("compiled/*.py"), *_PACKAGE.glob("generate/*.py")])
    name = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in shared))
    return str(Path(_config.CACHE_DIR or _PACKAGE / "__pycache__", name))


_config: Any = numba.config
_CACHE = _cache_folder()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, without the GIL, and cache the code if any folder is writable."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    users_choice, _config.CACHE_DIR = _config.CACHE_DIR, _CACHE
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    _config.CACHE_DIR = users_choice
    return compiled  # type: ignore[no-any-return]
