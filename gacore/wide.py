"""Numbers with the digits of float64 and no limit on their range, for compiled formulas.

A wide number is a mantissa, which is 0 or has a modulus in [1, 2), and a power of two. It lives only in machine code,
so a kernel takes and returns logarithms. In between it calls the same formulas as float64 does, with + − × ÷ and
`gacore.simd`.
"""

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gacore.compilation import compiled, formula
from gacore.scalars import Array, Number, zeros
from gacore.simd import WIDTH, load, multiply_add, store

_LOG_2 = math.log(2)
_FRACTION_BITS, _BIAS, _FIELD = 52, 1023, 0x7FF
"""The layout of a float64."""

type _Pair = tuple[Any, Any]


def wide(mantissa: float, exponent: float) -> Number:
    """mantissa × 2^exponent, which in machine code is a wide number."""
    return mantissa * 2.0**exponent


def _parts(number: Number) -> tuple[float, float]:
    return math.frexp(number)


@formula
def from_logarithms(logarithms: Array) -> Array:
    numbers = zeros(len(logarithms), wide(0.0, 0.0))
    for i in range(len(numbers)):
        if logarithms[i] > -np.inf:
            power = logarithms[i] / _LOG_2
            numbers[i] = wide(2.0 ** (power - np.floor(power)), np.floor(power))
    return numbers


@formula
def to_logarithms(numbers: Array) -> Array:
    logarithms = np.empty(len(numbers))
    for i in range(len(numbers)):
        mantissa, exponent = _parts(numbers[i])
        logarithms[i] = np.log(mantissa) + exponent * _LOG_2
    return logarithms


def compiled_wide[Function: Callable[..., Any]](function: Function) -> Function:
    """`compiled`, for a formula that makes wide numbers."""
    _register()
    return compiled(function)


class _Emitter:
    """Writes the operations for pairs of LLVM values, which are single numbers or vectors alike."""

    def __init__(self, builder: Any, lanes: int | None = None) -> None:
        from llvmlite import ir

        kinds = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
        self.builder = builder
        self.real, self.bits, self.short = (ir.VectorType(kind, lanes) if lanes else kind for kind in kinds)

    def normalised(self, mantissa: Any, exponent: Any) -> _Pair:
        b, integer = self.builder, self.bits
        bits = b.bitcast(mantissa, integer)
        field = b.and_(b.lshr(bits, integer(_FRACTION_BITS)), integer(_FIELD))
        shift = b.sub(field, integer(_BIAS))
        mantissa = b.bitcast(b.sub(bits, b.shl(shift, integer(_FRACTION_BITS))), self.real)
        exponent = b.fadd(exponent, b.sitofp(b.trunc(shift, self.short), self.real))
        return b.select(b.icmp_signed("==", field, integer(0)), self.real(0.0), mantissa), exponent

    def times(self, x: _Pair, y: _Pair) -> _Pair:
        return self.builder.fmul(x[0], y[0]), self.builder.fadd(x[1], y[1])

    def over(self, x: _Pair, y: _Pair) -> _Pair:
        return self.builder.fdiv(x[0], y[0]), self.builder.fsub(x[1], y[1])

    def plus(self, x: _Pair, y: _Pair) -> _Pair:
        b, zero = self.builder, self.real(0.0)
        first = b.select(b.fcmp_ordered("==", x[0], zero), y[1], x[1])  # the exponent of a zero means nothing
        top = self._larger(first, b.select(b.fcmp_ordered("==", y[0], zero), first, y[1]))
        return b.fadd(self._aligned(x, top), self._aligned(y, top)), top

    def minus(self, x: _Pair, y: _Pair) -> _Pair:
        return self.plus(x, (self.builder.fneg(y[0]), y[1]))

    def _larger(self, x: Any, y: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", x, y), x, y)

    def _aligned(self, x: _Pair, exponent: Any) -> Any:
        """The mantissa that `x` has with a larger exponent. The floor on the shift keeps clear of subnormals."""
        b = self.builder
        gap = b.fneg(self._larger(b.fsub(exponent, x[1]), self.real(0.0)))
        shift = b.sext(b.fptosi(self._larger(gap, self.real(-_BIAS / 2)), self.short), self.bits)
        return b.fmul(x[0], b.bitcast(b.shl(b.add(shift, self.bits(_BIAS)), self.bits(_FRACTION_BITS)), self.real))


@cache
def _register() -> None:
    from llvmlite import ir
    from numba import extending, types

    class Wide(types.Number):  # type: ignore[misc]
        bitwidth = 128

    class WideVector(types.Type):  # type: ignore[misc]
        pass

    number, vector, lane = Wide("Wide"), WideVector("WideVector"), ir.IntType(32)
    double, doubles = ir.DoubleType(), ir.VectorType(ir.DoubleType(), WIDTH)
    for kind, part in ((Wide, double), (WideVector, doubles)):
        layout = ir.LiteralStructType([part, part])
        extending.register_model(kind)(partial(extending.models.PrimitiveModel, be_type=layout))

    def packed(builder: Any, pair: _Pair) -> Any:
        empty = ir.LiteralStructType([pair[0].type] * 2)(None)
        return builder.insert_value(builder.insert_value(empty, pair[0], 0), pair[1], 1)

    def unpacked(context: Any, builder: Any, kind: Any, value: Any) -> _Pair:
        if kind in (number, vector):
            return builder.extract_value(value, 0), builder.extract_value(value, 1)
        return _Emitter(builder).normalised(context.cast(builder, value, kind, types.float64), double(0.0))

    def pairs(context: Any, builder: Any, signature: Any, args: Any) -> list[_Pair]:
        return [unpacked(context, builder, *typed) for typed in zip(signature.args, args, strict=True)]

    def operation_code(operation: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit = _Emitter(builder)
        return packed(builder, emit.normalised(*operation(emit, *pairs(context, builder, signature, args))))

    def shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(lane, len(order))(order))

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(builder.gep(data, [args[1]]), ir.VectorType(double, 2 * WIDTH).as_pointer())

    def load_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = builder.load(address(context, builder, signature, args), align=8)
        mantissas, exponents = (shuffled(builder, both, both, list(range(i, 2 * WIDTH, 2))) for i in (0, 1))
        return packed(builder, (mantissas, exponents))

    def store_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [i // 2 + i % 2 * WIDTH for i in range(2 * WIDTH)]
        both = shuffled(builder, *unpacked(context, builder, vector, args[2]), order)
        builder.store(both, address(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    def multiply_add_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit, (x, factor, onto) = _Emitter(builder, WIDTH), pairs(context, builder, signature, args)
        if signature.args[1] != vector:
            first, second = (builder.insert_element(doubles(None), part, lane(0)) for part in factor)
            factor = shuffled(builder, first, first, [0] * WIDTH), shuffled(builder, second, second, [0] * WIDTH)
        return packed(builder, emit.normalised(*emit.plus(emit.times(x, factor), onto)))

    def wide_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return packed(builder, _Emitter(builder).normalised(*args))

    def parts_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(builder, signature.return_type, unpacked(context, builder, number, args[0]))

    def define(function: Any, typer: Any, code: Any, *signatures: tuple[Any, ...]) -> None:
        extending.type_callable(function)(lambda _: typer)
        for arguments in signatures:
            extending.lower_builtin(function, *arguments)(code)

    def operation_type(x: Any, y: Any) -> Any:
        return number if number in (x, y) else None

    mixed = [pair for other in (types.Integer, types.Float) for pair in ((Wide, other), (other, Wide))]
    operations = {"add": _Emitter.plus, "sub": _Emitter.minus, "mul": _Emitter.times, "truediv": _Emitter.over}
    for name, operation in operations.items():
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            define(function, operation_type, partial(operation_code, operation), (Wide, Wide), *mixed)
    row = types.Array(number, 1, "C")
    define(load, lambda array, start: vector if array == row else None, load_code, (row, types.Integer))
    define(store, lambda array, start, value: types.none, store_code, (row, types.Integer, WideVector))
    factors = [(WideVector, factor, WideVector) for factor in (Wide, WideVector)]
    define(multiply_add, lambda x, factor, onto: vector if x == vector else None, multiply_add_code, *factors)
    define(wide, lambda mantissa, exponent: number, wide_code, (types.float64, types.float64))
    define(_parts, lambda x: types.UniTuple(types.float64, 2), parts_code, (Wide,))
