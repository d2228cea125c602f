"""Lanes: eight numbers that a kernel treats as one, such as the same cell of eight replicates.

A kernel that is written for one number then does eight in each instruction. Numba vectorises loops by itself, but
keeps their sums in memory, where lanes stay in registers. This file teaches Numba the type; no statistics are here.
"""

import ctypes
import math
import operator
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from foldlab.arrays import Array, Floats

WIDTH = 8
CACHE_LINE = 64  # bytes
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)

Lanes = Any  # one value of the type, or an array of them


def empty(*shape: int) -> Floats:
    """An array for `lanes_of`."""
    return aligned((*shape, WIDTH), np.float64)


def aligned(shape: tuple[int, ...], kind: type[np.number]) -> Array:
    """An empty array that starts on a cache line. A load that straddles two takes twice as long."""
    memory = np.empty(math.prod(shape) + CACHE_LINE, kind)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))
    return np.ndarray(shape, kind, memory, -address % CACHE_LINE)


def tiles_for(count: int) -> int:
    """A tile is as many replicates, rows or fits as fill the lanes."""
    return -(-count // WIDTH)


def split(values: Array) -> Floats:
    """From (..., replicate) to (..., tile, lane). Spare lanes repeat the last replicate."""
    count = values.shape[-1]
    if count % WIDTH:
        values = values.take(range(tiles_for(count) * WIDTH), axis=-1, mode="clip")
    return np.ascontiguousarray(values, float).reshape(*values.shape[:-1], -1, WIDTH)


def joined(values: Floats, count: int) -> Floats:
    """From (..., tile, lane) back to (..., replicate)."""
    return values.reshape(*values.shape[:-2], -1)[..., :count]


def in_tiles(values: Array) -> Floats:
    """From (replicate, column) to (tile, column, lane)."""
    return np.ascontiguousarray(split(values.T).swapaxes(0, 1))


def by_replicate(tiles: Floats, count: int) -> Floats:
    """From (tile, ..., lane) to (replicate, ...)."""
    return np.moveaxis(tiles, -1, 1).reshape(-1, *tiles.shape[1:-1])[:count]


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


LANES = LanesType()


@register_model(LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, VECTOR)


@intrinsic  # type: ignore[untyped-decorator]
def lanes_of(typing: Any, array: Any) -> Any:
    """View a contiguous array of floats, whose last axis is `WIDTH` long, as an array of lanes without that axis."""
    viewed = types.Array(LANES, array.ndim - 1, "C", aligned=False)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, *arguments)
        view = context.make_array(viewed)(context, builder)
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        strides = cgutils.unpack_tuple(builder, source.strides)[:-1]
        data = builder.bitcast(source.data, view.data.type)
        context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=8 * WIDTH, meminfo=None)
        return view._getvalue()

    return (viewed(array), build) if array.layout == "C" and array.dtype == types.float64 else None


def _operation(build: Callable[..., Any], function: Any = None, result: Any = LANES) -> Any:
    """Make `function` work lane by lane, where a plain number stands for itself in every lane."""
    function = function or (lambda *values: None)  # a name for kernels to call
    is_builtin, count = function.__module__ != __name__, build.__code__.co_argcount - 1

    def type_of(*kinds: Any) -> Any:
        numeric = all(isinstance(kind, LanesType | types.Number) for kind in kinds)
        return result if numeric and len(kinds) == count and (LANES in kinds or not is_builtin) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        return build(builder, *(_as_vector(context, builder, kind, value) for kind, value in pairs))

    type_callable(function)(lambda typing: lambda a, b=None, c=None, d=None: type_of(*filter(None, (a, b, c, d))))
    for kinds in product((LanesType, types.Number), repeat=count):
        if LanesType in kinds or not is_builtin:
            lower_builtin(function, *kinds)(lower)
    return function


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == LANES:
        return value
    first = builder.insert_element(VECTOR(None), context.cast(builder, value, kind, types.float64), cgutils.int32_t(0))
    return _picked(builder, first, first, [0] * WIDTH)


def _picked(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """The second's lanes are numbered on from the first's."""
    return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, WIDTH)(list(lanes)))


def _across(builder: Any, vector: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Combine the lanes in pairs until one number is left."""
    for distance in (4, 2, 1):
        vector = combine(builder, vector, _picked(builder, vector, vector, [lane ^ distance for lane in range(WIDTH)]))
    return builder.extract_element(vector, cgutils.int32_t(0))


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


def _if_above(builder: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", value, bound), then, otherwise)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _if_above(builder, a, b, a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return _if_above(builder, b, a, a, b)


for _build, _functions in (
    (_add, (operator.add, operator.iadd)),
    (lambda builder, a, b: builder.fsub(a, b), (operator.sub, operator.isub)),
    (lambda builder, a, b: builder.fmul(a, b), (operator.mul, operator.imul)),
    (lambda builder, a, b: builder.fdiv(a, b), (operator.truediv, operator.itruediv)),
    (lambda builder, a: builder.fneg(a), (operator.neg,)),
    (lambda builder, a: _larger(builder, a, builder.fneg(a)), (abs,)),
):
    for _function in _functions:
        _operation(_build, _function)

# What a kernel can do with lanes, beyond arithmetic
in_every_lane = _operation(lambda builder, number: number)
if_above = _operation(_if_above)  # (value, bound, then, otherwise); NaN is above nothing
larger = _operation(_larger)
smaller = _operation(_smaller)
even_lanes = _operation(lambda builder, a, b: _picked(builder, a, b, range(0, 2 * WIDTH, 2)))
odd_lanes = _operation(lambda builder, a, b: _picked(builder, a, b, range(1, 2 * WIDTH, 2)))
lanes_from = _operation(lambda builder, first: builder.fadd(first, VECTOR(list(range(WIDTH)))))  # counting up
first_lane = _operation(lambda builder, a: builder.extract_element(a, cgutils.int32_t(0)), result=types.float64)
sum_of_lanes = _operation(lambda builder, a: _across(builder, a, _add), result=types.float64)
largest_lane = _operation(lambda builder, a: _across(builder, a, _larger), result=types.float64)
smallest_lane = _operation(lambda builder, a: _across(builder, a, _smaller), result=types.float64)
