"""Short vectors of numbers that a compiled formula holds in SIMD registers.

Numba vectorises one innermost loop at a time, and pays for each with checks and a scalar tail. On rows of
about a hundred entries that costs more than the work. In plain Python a vector is a small array, so a formula
that uses these still takes any kind of number. Nothing is bounds-checked: pad the arrays.
"""

from functools import cache
from typing import Any

WIDTH = 8


def load(array: Any, start: int) -> Any:
    """The WIDTH entries from `start` of a contiguous array with one axis."""
    return array[start : start + WIDTH].copy()


def store(array: Any, start: int, vector: Any) -> None:
    array[start : start + WIDTH] = vector


def multiply_add(vector: Any, factor: Any, onto: Any) -> Any:
    """vector × factor + onto, where `factor` is a number or a vector."""
    return vector * factor + onto


@cache
def register_simd() -> None:
    """Give the three operations their float64 machine code. LLVM fits a vector to the registers at hand."""
    from llvmlite import ir
    from numba import extending, types

    class Vector(types.Type):  # type: ignore[misc]
        pass

    vector, register = Vector("Vector"), ir.VectorType(ir.DoubleType(), WIDTH)
    extending.register_model(Vector)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, register))

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(builder.gep(data, [args[1]]), register.as_pointer())

    def load_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, signature, args), align=8)

    def store_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], address(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    def multiply_add_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor, index = args[1], ir.IntType(32)
        if signature.args[1] != vector:
            first = builder.insert_element(register(None), factor, index(0))
            factor = builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))
        return builder.fadd(builder.fmul(args[0], factor, flags=["contract"]), args[2], flags=["contract"])

    extending.type_callable(load)(lambda _: lambda array, start: vector if array.dtype == types.float64 else None)
    extending.type_callable(store)(lambda _: lambda array, start, value: types.none)
    extending.type_callable(multiply_add)(lambda _: lambda value, factor, onto: vector if value == vector else None)
    extending.lower_builtin(load, types.float64[::1], types.Integer)(load_code)
    extending.lower_builtin(store, types.float64[::1], types.Integer, Vector)(store_code)
    for factor in (types.float64, Vector):
        extending.lower_builtin(multiply_add, Vector, factor, Vector)(multiply_add_code)
