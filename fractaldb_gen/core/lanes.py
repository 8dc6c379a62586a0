"""Eight numbers at once, as a value that kernels compute with like a scalar.

Each operation is one LLVM vector instruction and exact IEEE arithmetic in every lane, so the
bits are the same with AVX-512, AVX2, SSE2 or NEON. A scalar operand is copied to all lanes.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

Lanes: TypeAlias = Any
"""In annotations: a vector of WIDTH float32, uint32 or boolean values."""


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def _spread(context: Any, builder: Any, value: Any, kind: Any, to: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    vector = ir.Constant(context.get_value_type(to), ir.Undefined)
    scalar = context.cast(builder, value, kind, to.dtype)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, scalar, ir.IntType(32)(lane))
    return vector


def _binary(function: Any, dtypes: dict[Any, Any], *, compares: bool = False) -> None:
    """Teach Numba `function(lanes, other)`, given an instruction for each element type."""

    def typer(left, right):  # type: ignore[no-untyped-def]  # Numba rejects annotations here
        fits = left == right or isinstance(right, types.Number)
        if isinstance(left, _Vector) and left.dtype in dtypes and fits:
            return _Vector(types.boolean) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        return dtypes[left.dtype](builder, args[0], _spread(context, builder, args[1], right, left))

    type_callable(function)(lambda _context: typer)
    lower_builtin(function, _Vector, types.Any)(lower)


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b)


def lowest(a: Lanes, b: Lanes) -> Lanes:
    """The smaller value in each lane."""
    raise TypeError("only kernels compute with lanes")


def highest(a: Lanes, b: Lanes) -> Lanes:
    """The larger value in each lane."""
    raise TypeError("only kernels compute with lanes")


_B, _F32, _U32 = ir.IRBuilder, types.float32, types.uint32
_binary(operator.add, {_F32: _B.fadd, _U32: _B.add})
_binary(operator.sub, {_F32: _B.fsub})
_binary(operator.mul, {_F32: _B.fmul, _U32: _B.mul})
_binary(operator.truediv, {_F32: _B.fdiv})
_binary(operator.xor, {_U32: _B.xor})
_binary(operator.or_, {_U32: _B.or_})
_binary(operator.rshift, {_U32: _B.lshr})
_binary(operator.lt, {_F32: _less}, compares=True)
_binary(lowest, {_F32: lambda builder, a, b: builder.select(_less(builder, a, b), a, b)})
_binary(highest, {_F32: lambda builder, a, b: builder.select(_less(builder, b, a), a, b)})

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, context.get_value_type(_Vector(kind.dtype)).as_pointer())


@_intrinsic
def load(_typing: Any, array: Any, start: Any) -> Any:
    """WIDTH values of a C-contiguous array, from a flat index. Bounds are not checked."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return _Vector(array.dtype)(array, types.intp), lower


@_intrinsic
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, _Vector(array.dtype)), lower


@_intrinsic
def prefetch(_typing: Any, array: Any, start: Any) -> Any:
    """Ask for the cache line at a flat index. An index past the end is harmless."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *flags])

    return types.void(array, types.intp), lower


@_intrinsic
def spread(_typing: Any, value: Any) -> Any:
    """A number in all lanes, as float32."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], value, signature.return_type)

    return _Vector(_F32)(value), lower


@_intrinsic
def to_float(_typing: Any, lanes: Any) -> Any:
    """Integers below 2**31 as float32."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return _Vector(_F32)(lanes), lower


@_intrinsic
def where(_typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Choose by lane between two vectors, or between two tuples of them."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if isinstance(yes, _Vector):
            return builder.select(*args)
        pairs = zip(*(cgutils.unpack_tuple(builder, side) for side in args[1:]), strict=True)
        return context.make_tuple(builder, yes, [builder.select(args[0], *pair) for pair in pairs])

    return yes(mask, yes, no), lower


@_intrinsic
def bits(_typing: Any, mask: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), lower


@_intrinsic
def peak(_typing: Any, lanes: Any) -> Any:
    """The largest of the lanes."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector, stride = args[0], WIDTH
        while stride := stride // 2:
            order = ir.VectorType(ir.IntType(32), WIDTH)([i ^ stride for i in range(WIDTH)])
            swapped = builder.shuffle_vector(vector, vector, order)
            vector = builder.select(_less(builder, swapped, vector), vector, swapped)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _F32(lanes), lower
