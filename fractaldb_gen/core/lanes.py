"""Several numbers at once, as a value that kernels compute with like a scalar.

Each operation is one LLVM vector instruction and exact IEEE arithmetic in every lane, so the
bits are the same with AVX-512, AVX2, SSE2 or NEON. A scalar operand is copied to all lanes.

An `intrinsic` is called while a kernel is compiled, with the *types* of its arguments. It returns
its signature, and a function `lower` that emits its LLVM instructions.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fractaldb_gen.core.arrays import Floats

_, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()  # that Numba compiles for
WIDTH = 16 if "+avx512f" in _FEATURES else 8
"""Lanes in a vector. It differs between CPUs, so no result may depend on it."""

_CACHE_LINE = 64  # bytes

Lanes: TypeAlias = Any
"""In annotations: a vector of float32, integer or boolean values."""

_INT32 = ir.IntType(32)


class _Vector(types.Type):
    """Numba's type for lanes of one element type."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    """Lanes are held as one LLVM vector."""

    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, to: _Vector) -> Any:
    """A vector as it is, or a scalar copied to all lanes."""
    if isinstance(kind, _Vector):
        return value
    vector = ir.Constant(context.get_value_type(to), ir.Undefined)
    scalar = context.cast(builder, value, kind, to.dtype)
    in_first_lane = builder.insert_element(vector, scalar, _INT32(0))
    return builder.shuffle_vector(in_first_lane, vector, _order([0] * to.width))


def _order(lanes: list[int]) -> Any:
    return ir.VectorType(_INT32, len(lanes))(lanes)


def _define(function: Any, on_floats: Any = None, on_words: Any = None, result: Any = None) -> None:
    """Teach Numba `function(lanes, other)`, given what to emit for float32 and uint32 lanes.

    The result has lanes of the type `result`, by default that of the operands.
    """
    emitters = {types.float32: on_floats, types.uint32: on_words}

    def result_type(left, right):  # type: ignore[no-untyped-def]  # Numba rejects annotations here
        if not isinstance(left, _Vector) or not emitters.get(left.dtype):
            return None
        if left != right and not isinstance(right, types.Number):
            return None
        return left if result is None else _Vector(result, left.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        other = _as_vector(context, builder, args[1], right, left)
        return emitters[left.dtype](builder, args[0], other)

    type_callable(function)(lambda _context: result_type)
    lower_builtin(function, _Vector, types.Any)(lower)


def _emit_less(builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b)


def _emit_lowest(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_emit_less(builder, a, b), a, b)


def _emit_highest(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_emit_less(builder, b, a), a, b)


def lowest(a: Lanes, b: Lanes) -> Lanes:
    """The smaller value in each lane."""
    raise TypeError("only kernels compute with lanes")


def highest(a: Lanes, b: Lanes) -> Lanes:
    """The larger value in each lane."""
    raise TypeError("only kernels compute with lanes")


_define(operator.add, on_floats=ir.IRBuilder.fadd, on_words=ir.IRBuilder.add)
_define(operator.sub, on_floats=ir.IRBuilder.fsub)
_define(operator.mul, on_floats=ir.IRBuilder.fmul, on_words=ir.IRBuilder.mul)
_define(operator.truediv, on_floats=ir.IRBuilder.fdiv)
_define(operator.xor, on_words=ir.IRBuilder.xor)
_define(operator.or_, on_words=ir.IRBuilder.or_)
_define(operator.rshift, on_words=ir.IRBuilder.lshr)
_define(operator.lt, on_floats=_emit_less, result=types.boolean)
_define(lowest, on_floats=_emit_lowest)
_define(highest, on_floats=_emit_highest)

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic  # typed, for mypy


def _address(context: Any, builder: Any, kind: Any, args: Any, of: Any) -> Any:
    """A pointer to a value of the LLVM type `of`. `args` begin with an array and a flat index."""
    array, start = args[:2]
    values = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(values, [start]), of.as_pointer())


def of_width(width: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The two functions that make vectors, for so many lanes. All others take any."""

    @_intrinsic
    def load(_typing: Any, array: Any, start: Any) -> Any:
        """Values of a C-contiguous array, from a flat index. Bounds are not checked."""

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vector_type = context.get_value_type(signature.return_type)
            return builder.load(_address(context, builder, array, args, vector_type), align=4)

        return _Vector(array.dtype, width)(array, types.intp), lower

    @_intrinsic
    def spread(_typing: Any, value: Any) -> Any:
        """A number in all lanes, as float32."""

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _as_vector(context, builder, args[0], value, signature.return_type)

        return _Vector(types.float32, width)(value), lower

    return load, spread


load, spread = of_width(WIDTH)


def aligned_zeros(*shape: int) -> Floats:
    """An array that starts at a cache line. A vector that lies across two takes twice as long."""
    size = 4 * math.prod(shape)
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(np.float32).reshape(shape)


@_intrinsic
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        vector = args[2]
        builder.store(vector, _address(context, builder, array, args, vector.type), align=4)

    return types.void(array, types.intp, _Vector(array.dtype, lanes.width)), lower


@_intrinsic
def prefetch(_typing: Any, array: Any, start: Any) -> Any:
    """Ask for the cache line at a flat index. An index past the end is harmless."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args, ir.IntType(8))
        flags = [_INT32(flag) for flag in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *flags])

    return types.void(array, types.intp), lower


@_intrinsic
def to_float(_typing: Any, lanes: Any) -> Any:
    """Integers below 2**31 as float32."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return _Vector(types.float32, lanes.width)(lanes), lower


@_intrinsic
def halves(_typing: Any, lanes: Any) -> Any:
    """The low and the high 32 bits of 64-bit lanes."""
    words = _Vector(types.uint32, lanes.width)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [whole] = args
        shifted = builder.lshr(whole, whole.type([32] * lanes.width))
        low, high = (
            builder.trunc(half, context.get_value_type(words)) for half in (whole, shifted)
        )
        return context.make_tuple(builder, signature.return_type, [low, high])

    return UniTuple(words, 2)(lanes), lower


@_intrinsic
def where(_typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Choose by lane between two vectors, or between two tuples of them."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if isinstance(yes, _Vector):
            return builder.select(*args)
        condition, if_yes, if_no = args
        yes_vectors = cgutils.unpack_tuple(builder, if_yes)
        no_vectors = cgutils.unpack_tuple(builder, if_no)
        pairs = zip(yes_vectors, no_vectors, strict=True)
        chosen = [builder.select(condition, *pair) for pair in pairs]
        return context.make_tuple(builder, yes, chosen)

    return yes(mask, yes, no), lower


@_intrinsic
def bits(_typing: Any, mask: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.int64(mask), lower


@_intrinsic
def count_bits(_typing: Any, _word: Any) -> Any:
    """How many bits of an integer are set."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), lower


@_intrinsic
def peak(_typing: Any, lanes: Any) -> Any:
    """The largest of the lanes."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        [vector] = args
        stride = lanes.width // 2
        while stride:  # each lane meets the one a stride away, and both keep the larger
            order = _order([i ^ stride for i in range(lanes.width)])
            swapped = builder.shuffle_vector(vector, vector, order)
            vector = _emit_highest(builder, vector, swapped)
            stride //= 2
        return builder.extract_element(vector, _INT32(0))

    return types.float32(lanes), lower
