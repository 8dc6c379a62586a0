"""The one place that sets Numba's options. There is no fastmath: it would change stored bits."""

import contextlib
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_SHARED_LAYERS = ("core", "shapes", "scenes")  # whose kernels other files' kernels call
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Numba's own would be compiled anew for each constant that another kernel passes to it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(unliteral, args)), kws)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and cache the code if any folder is writable."""
    return _cached(function, _OPTIONS)


def borrowing(function: Function) -> Function:
    """A kernel that makes and returns no array, and so need not count references to any.

    It compiles sooner, and its loops can pass arrays to other functions for free.
    """
    return _cached(function, _OPTIONS | {"_nrt": False})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    compiled = _Kernel(function, targetoptions=dict(options))
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _CACHE_FOLDER
    with contextlib.suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A named step of a kernel. Its body is compiled as part of each caller, so a call is free.

    A long step compiles sooner as a `kernel` if it has several callers, or steps of its own.
    """
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def _cache_folder() -> str:
    """A folder named after all shared kernel code, as Numba misses edits to a callee's file."""
    paths = sorted(path for layer in _SHARED_LAYERS for path in (_PACKAGE / layer).rglob("*.py"))
    name = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in paths))
    parent = numba.config.CACHE_DIR or _PACKAGE / "__pycache__"
    return str(Path(parent, name))


_CACHE_FOLDER = _cache_folder()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made safe for jobs that start together, on any file system.

    Numba numbers a function's files 1, 2, 3, so two jobs can file code under each other's
    signatures. With unique names, the worst that a race does is to compile once more.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._data_name = self._unique_name

    def _unique_name(self, _number: int) -> str:
        return f"{self._impl.filename_base}.{uuid.uuid4().hex[:16]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which is a third of a short command."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs time, and is no failure
            super().save_overload(signature, code)
