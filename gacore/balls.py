"""Enclosing numbers in Arb balls."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gacore.errors import InputError
from gacore.scalars import Number, binary_parts, exact, is_ball, is_symbolic

_FUNCTIONS = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan")
"""Those that SymPy and Arb call by the same name."""

_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Round midpoints to `bits`. FLINT has one precision for the whole process, so threads take turns."""
    from flint import ctx

    with _lock, ctx.workprec(bits):
        yield


def enclose(value: Number) -> Number:
    """A ball that holds the number that was meant: for the float 0.01, that is 1/100."""
    import flint

    if is_ball(value):
        return value
    if hasattr(value, "_mpf_") and not is_symbolic(value):
        return flint.arb(binary_parts(value))
    value = exact(value)
    if is_symbolic(value):
        return _enclose_constant(value)
    return flint.arb(flint.fmpq(value.numerator, value.denominator))


def _enclose_constant(value: Any) -> Number:
    import flint
    import sympy

    if value.free_symbols:
        raise InputError(f'{value} has no numerical value; symbols need arithmetic="exact"')
    if isinstance(value, sympy.CRootOf) and value.is_real:
        return real_roots(flint.fmpq_poly([int(c) for c in value.poly.all_coeffs()[::-1]]))[value.index]
    if value in (sympy.pi, sympy.E):
        return flint.arb.pi() if value == sympy.pi else flint.arb.const_e()
    if value.is_Add or value.is_Mul:
        return (sum if value.is_Add else math.prod)(map(enclose, value.args))
    if value.is_Pow:
        return enclose(value.base) ** enclose(value.exp)
    if type(value).__name__ in _FUNCTIONS:
        return getattr(enclose(value.args[0]), type(value).__name__)()
    raise InputError(f"cannot enclose {value} in a ball; give a fraction, or use powers and {', '.join(_FUNCTIONS)}")


def real_roots(polynomial: Any) -> list[Number]:
    """Disjoint balls around the distinct real roots of an `fmpq_poly`, in rising order."""
    # FLINT gives a root an imaginary part of exactly zero when, and only when, it is real.
    return sorted(root.real for root, _ in polynomial.complex_roots() if root.imag.is_zero())
