"""Kinds of number. An arithmetic converts every input once, allocates outputs and runs formulas."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from gacore.compilation import Function, compiled
from gacore.errors import InputError
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.validation import Bounds


class Arithmetic:
    """Runs formulas as plain Python, on object arrays of whatever `number` returns."""

    is_float: ClassVar[bool] = False

    def number(self, value: Number) -> Number:
        raise NotImplementedError

    def array(self, values: Any) -> Array:
        given = np.asarray(values, dtype=object)
        return np.fromiter(map(self.number, given.flat), dtype=object, count=given.size).reshape(given.shape)

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.full(shape, self.number(0), dtype=object)

    def run(self, function: Function) -> Function:
        """The form of a formula that takes this arithmetic's numbers."""
        return function

    def matmul(self, left: Array, right: Array) -> Array:
        product: Array = left @ right
        return product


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
        except (TypeError, ValueError):
            return super().array(values).astype(float)

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.zeros(shape)

    def run(self, function: Function) -> Function:
        return compiled(function)


@dataclass(frozen=True)
class Exact(Arithmetic):
    """Fractions, and SymPy expressions where an input is one. The float 0.01 means 1/100."""

    def number(self, value: Number) -> Number:
        return exact(value)


@dataclass(frozen=True)
class Digits(Arithmetic):
    """mpmath numbers, for results that are right to `digits` significant digits."""

    digits: int

    def __post_init__(self) -> None:
        Bounds(1, integer=True).check("digits", self.digits)

    @property
    def context(self) -> Any:
        """A private mpmath context with guard digits, so that nothing depends on `mpmath.mp`."""
        return _context(self.digits + 15)

    def number(self, value: Number) -> Number:
        if hasattr(value, "_mpf_") and not is_symbolic(value):
            return self.context.mpf(value)
        value = exact(value)
        if not is_symbolic(value):
            return self.context.mpf(value.numerator) / value.denominator
        if value.free_symbols:
            raise InputError(f'{value} has no numerical value; symbols need arithmetic="exact"')
        return self.context.mpf(value.evalf(self.context.dps))


@cache
def _context(digits: int) -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.dps = digits
    return context


FLOAT64, EXACT = Float64(), Exact()


def as_arithmetic(choice: str | Arithmetic) -> Arithmetic:
    if isinstance(choice, Arithmetic):
        return choice
    if choice not in ("float64", "exact"):
        raise InputError(f'arithmetic is {choice!r}; choose "float64", "exact" or Digits(n)')
    return FLOAT64 if choice == "float64" else EXACT
