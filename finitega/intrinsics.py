"""The few machine operations that Numba has no name for."""

from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

__all__ = ["LANES", "fill", "float_bits", "intrinsic", "popcount", "scale"]

if TYPE_CHECKING:

    def intrinsic(definition: Any) -> Any: ...
else:
    from numba.extending import intrinsic

LANES = 8
"""How many random generators run side by side in vector registers."""

_WORD = ir.IntType(64)


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """The 64 bits of a float."""
    return types.uint64(types.float64), lambda context, builder, signature, args: builder.bitcast(args[0], _WORD)


@intrinsic
def scale(_: Any, word: Any, count: Any) -> Any:
    """The whole part and the 64-bit fraction of count × word / 2⁶⁴: a uniform choice, and what is left of the word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide) for value in args))
        halves = [builder.trunc(half, _WORD) for half in (builder.lshr(product, wide(64)), product)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@intrinsic
def fill(_: Any, state: Any, out: Any, count: Any) -> Any:
    """Write `count` random words, rounded up to a multiple of LANES, from that many SFC64 generators.

    `state` starts with the generators' a, b, c and counter, LANES words each. Every lane gives the very
    sequence of `numpy.random.SFC64`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(_WORD, LANES)

        def place(argument: int, index: Any) -> Any:
            data = context.make_array(signature.args[argument])(context, builder, args[argument]).data
            return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

        def each(value: int) -> Any:
            return ir.Constant(vector, [value] * LANES)

        homes = [place(0, _WORD(LANES * part)) for part in range(4)]
        registers = [cgutils.alloca_once_value(builder, builder.load(home, align=8)) for home in homes]
        with cgutils.for_range_slice(builder, _WORD(0), args[2], _WORD(LANES)) as (index, _):
            a, b, c, counter = map(builder.load, registers)
            word = builder.add(builder.add(a, counter), b)
            builder.store(word, place(1, index), align=8)
            following = (
                builder.xor(b, builder.lshr(b, each(11))),
                builder.add(c, builder.shl(c, each(3))),
                builder.add(builder.or_(builder.shl(c, each(24)), builder.lshr(c, each(40))), word),
                builder.add(counter, each(1)),
            )
            for value, register in zip(following, registers, strict=True):
                builder.store(value, register)
        for register, home in zip(registers, homes, strict=True):
            builder.store(builder.load(register), home, align=8)
        return context.get_dummy_value()

    return types.void(state, out, types.int64), generate
