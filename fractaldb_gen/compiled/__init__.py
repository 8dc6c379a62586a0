"""What every Numba kernel is built with: the decorator, and explicit vector lanes."""

from fractaldb_gen.compiled.jit import kernel

__all__ = ["kernel"]
