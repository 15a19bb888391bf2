"""Kinds of number. An arithmetic converts every input once, allocates outputs and runs formulas."""

import copyreg
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np

from gacore import balls
from gacore.compilation import compiled
from gacore.errors import InputError
from gacore.scalars import Array, Number, binary_parts, exact, is_ball, is_symbolic
from gacore.stored import stored_as
from gacore.validation import Bounds, require_at_most

MOST_DIGITS = 10_000


class Arithmetic:
    """Runs formulas as plain Python, on object arrays of whatever `number` returns."""

    is_float: ClassVar[bool] = False

    def number(self, value: Number) -> Number:
        raise NotImplementedError

    def array(self, values: Any) -> Array:
        return _each(self.number, np.asarray(values, dtype=object))

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.full(shape, self.number(0), dtype=object)

    def run[Formula: Callable[..., Any]](self, function: Formula) -> Formula:
        """The form of a formula that takes this arithmetic's numbers."""
        return function

    def matmul(self, left: Array, right: Array) -> Array:
        product: Array = left @ right
        return product


@stored_as("Float64")
@dataclass(frozen=True)
class Float64(Arithmetic):
    """Machine numbers and compiled formulas."""

    is_float: ClassVar[bool] = True

    def number(self, value: Number) -> float:
        try:
            return float(exact(value) if isinstance(value, str) else value)
        except TypeError:
            raise InputError(f'{value} has no float64 value; symbols need arithmetic="exact"') from None

    def array(self, values: Any) -> Array:
        try:
            return np.ascontiguousarray(values, dtype=float)
        except TypeError, ValueError:
            return super().array(values).astype(float)

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.zeros(shape)

    def run[Formula: Callable[..., Any]](self, function: Formula) -> Formula:
        return compiled(function)


@stored_as("Exact")
@dataclass(frozen=True)
class Exact(Arithmetic):
    """Fractions, and SymPy expressions where an input is one. The float 0.01 means 1/100."""

    def number(self, value: Number) -> Number:
        return exact(value)

    def matmul(self, left: Array, right: Array) -> Array:
        if not all(type(x) is Fraction for factor in (left, right) for x in factor.flat):
            return super().matmul(left, right)
        from flint import fmpq, fmpq_mat

        fractions = (_each(lambda x: fmpq(x.numerator, x.denominator), factor) for factor in (left, right))
        return _each(lambda x: Fraction(int(x.p), int(x.q)), _flint_product(fmpq_mat, *fractions))


@stored_as("Digits")
@dataclass(frozen=True)
class Digits(Arithmetic):
    """Arithmetic in mpmath numbers, for results that are right to many significant digits.

    The numbers carry 15 guard digits in a context of their own, so `mpmath.mp` has no effect on them.

    Parameters
    ----------
    digits : int
        The number of significant digits, at most 10,000.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(1, 2), mutation=0.25), gd.Digits(30))
    >>> str(gd.fixed_points(model)[0].mean_fitness)[:31]
    '1.64038820320220756872767623199'
    """

    digits: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "digits", Bounds(1, integer=True).check("digits", self.digits))
        require_at_most("digits", self.digits, MOST_DIGITS, 'use arithmetic="exact" for exact answers')

    @property
    def context(self) -> Any:
        """A private mpmath context with guard digits, so that nothing depends on `mpmath.mp`."""
        return _context(self.digits + 15)

    def number(self, value: Number) -> Number:
        if hasattr(value, "_mpf_") and not is_symbolic(value):
            return self.context.mpf(binary_parts(value))
        value = exact(value)
        if not is_symbolic(value):
            return self.context.mpf(value.numerator) / value.denominator
        if value.free_symbols:
            raise InputError(f'{value} has no numerical value; symbols need arithmetic="exact"')
        return self.context.mpf(value.evalf(self.context.dps))

    def matmul(self, left: Array, right: Array) -> Array:
        with balls.precision(self.context.prec):
            return self.array(BALLS.matmul(BALLS.array(left), BALLS.array(right)))


@stored_as("Balls")
@dataclass(frozen=True)
class Balls(Arithmetic):
    """Arb balls, which enclose the true result at any precision. `balls.precision` sets how tightly.

    `a == b` holds only for equal balls of radius zero, so formulas may use it to pick out a special case
    that the general one includes. Every other branch must go through `less`.
    """

    def number(self, value: Number) -> Number:
        return balls.enclose(value)

    def matmul(self, left: Array, right: Array) -> Array:
        from flint import arb_mat

        return _flint_product(arb_mat, left, right)


def convolve(first: Array, second: Array) -> Array:
    """The product of two polynomials, for any one kind of number.

    FLINT multiplies balls and mpmath numbers in nearly linear time, in blocks of like size so that small
    coefficients keep their digits.
    """
    if is_ball(first[0]):
        from flint import arb_poly

        product = arb_poly(first.tolist()) * arb_poly(second.tolist())
        return np.fromiter((product[k] for k in range(len(first) + len(second) - 1)), dtype=object)
    if not hasattr(first[0], "context"):
        return np.convolve(first, second)
    context = first[0].context
    with balls.precision(context.prec):
        return _each(lambda x: context.mpf(binary_parts(x)), convolve(BALLS.array(first), BALLS.array(second)))


def _each(function: Callable[[Number], Number], values: Array) -> Array:
    return np.fromiter(map(function, values.flat), dtype=object, count=values.size).reshape(values.shape)


def _flint_product(matrix: Any, left: Array, right: Array) -> Array:
    """left @ right for vectors and matrices, through one of FLINT's matrix types."""
    rows, columns = np.atleast_2d(left), right if right.ndim == 2 else right[:, None]
    product = matrix(*rows.shape, rows.ravel().tolist()) * matrix(*columns.shape, columns.ravel().tolist())
    entries = np.fromiter(product.entries(), dtype=object)
    return entries.reshape(left.shape[:-1] + right.shape[1:])


@cache
def _context(digits: int) -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.dps = digits
    # The context's number classes have no importable names, so pickle must be told how to make their numbers.
    copyreg.pickle(context.mpf, lambda x: (_number_of_digits, (digits, x._mpf_)))
    copyreg.pickle(context.mpc, lambda z: (_complex_of_digits, (digits, z._mpc_)))
    return context


def _number_of_digits(digits: int, parts: tuple[int, ...]) -> Number:
    return _context(digits).make_mpf(parts)


def _complex_of_digits(digits: int, parts: tuple[Any, Any]) -> Number:
    return _context(digits).make_mpc(parts)


FLOAT64, EXACT, BALLS = Float64(), Exact(), Balls()


type ArithmeticChoice = Literal["float64", "exact"] | Arithmetic


def as_arithmetic(choice: str | Arithmetic) -> Arithmetic:
    if isinstance(choice, Arithmetic):
        return choice
    if choice not in ("float64", "exact"):
        raise InputError(f'arithmetic is {choice!r}; choose "float64", "exact" or Digits(n)')
    return FLOAT64 if choice == "float64" else EXACT
