"""The few operations that formulas need beyond + − × ÷, for every kind of number."""

import math
import sys
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gacore.compilation import formula
from gacore.errors import InputError, UndecidedError

type Number = Any
"""An int, a float, a Fraction, a SymPy expression, an mpmath number or an Arb ball."""

type Array = NDArray[Any]
"""Float64, or objects of one kind of number."""


def is_symbolic(value: object) -> bool:
    """Whether `value` is a SymPy expression, without importing SymPy to find out."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic)


def is_ball(value: object) -> bool:
    """Whether `value` is an Arb ball, without importing python-flint to find out."""
    return "flint" in sys.modules and isinstance(value, sys.modules["flint"].arb)


def exact(value: Number) -> Number:
    """The number that was meant: the float 0.01 stands for 1/100. Symbols pass through."""
    if type(value) is Fraction:
        return value
    if isinstance(value, float | np.floating):
        return Fraction(str(value))
    if isinstance(value, np.integer):
        return Fraction(int(value))
    if is_symbolic(value):
        floats = value.atoms(sys.modules["sympy"].Float)
        value = value.xreplace({x: sys.modules["sympy"].Rational(str(x)) for x in floats})
        return Fraction(int(value.p), int(value.q)) if value.is_Rational else value
    if is_ball(value) and not value.is_exact():
        raise InputError(f"{value} is a ball, not one number; pass its midpoint or an end")
    if hasattr(value, "_mpf_"):
        mantissa, exponent = binary_parts(value)
        return mantissa * Fraction(2) ** exponent
    return Fraction(value)


def binary_parts(value: Number) -> tuple[int, int]:
    """(m, e) such that an mpmath number, or the midpoint of a ball, is m · 2^e."""
    sign, mantissa, exponent, _ = value._mpf_
    if exponent and not mantissa:  # how mpmath stores infinities and NaN
        raise InputError(f"{value} is not a finite number")
    return -int(mantissa) if sign else int(mantissa), int(exponent)


def _float_zeros(shape: Any, like: float) -> Array:
    return np.zeros(shape, type(like))  # float64, or a number of `gacore.wide`


@formula(native=_float_zeros)
def zeros(shape: Any, like: Number) -> Array:
    """Zeros of the same kind as the number `like`. Integer zeros would divide into floats."""
    return np.full(shape, like * 0, dtype=float if isinstance(like, float) else object)


def _float_less(a: float, b: float) -> bool:
    return a < b


@formula(native=_float_less, inline=True)
def less(a: Number, b: Number) -> bool:
    """a < b, raising where symbols or overlapping balls leave that open."""
    try:
        below, not_below = bool(a < b), bool(a >= b)
    except TypeError:
        raise InputError(
            f"cannot tell whether {a} < {b}; this operator branches on that, so give numbers, not symbols"
        ) from None
    if below == not_below:
        left, right = (x.str(8) if is_ball(x) else x for x in (a, b))
        raise UndecidedError(f"cannot tell whether {left} < {right}: the map may have a kink here")
    return below


def _float_exp(x: float) -> float:
    return math.exp(x)


@formula(native=_float_exp, inline=True)
def exp(x: Number) -> Number:
    return _elementary("exp", x)


def _float_sqrt(x: float) -> float:
    return math.sqrt(x)


@formula(native=_float_sqrt, inline=True)
def sqrt(x: Number) -> Number:
    return _elementary("sqrt", x)


def _elementary(name: str, x: Number) -> Number:
    if isinstance(x, float):
        return getattr(math, name)(x)
    if hasattr(x, "context"):
        return getattr(x.context, name)(x)
    if hasattr(x, name):
        return getattr(x, name)()
    import sympy

    return exact(getattr(sympy, name)(sympy.sympify(x)))


@formula
def index_of_largest(values: Array) -> int:
    """As `np.argmax`, which is slow to compile."""
    best = 0
    for k in range(len(values)):
        if values[k] > values[best]:
            best = k
    return best


@formula
def binomial_law(count: int, failure: Number, success: Number) -> Array:
    """C(count, k) failure^(count−k) success^k for k = 0 … count, by Pascal's rule: no term is negative."""
    law = zeros(count + 1, success)
    law[0] += 1
    for n in range(1, count + 1):
        for k in range(n, 0, -1):
            law[k] = law[k] * failure + law[k - 1] * success
        law[0] = law[0] * failure
    return law
