"""The outcome of a derivation check, and the exact comparison behind it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from gacore import balls
from gacore.errors import InputError, UndecidedError
from gacore.frozen import FrozenMapping
from gacore.rational import in_field, leaves, reduced
from gacore.scalars import Number, is_symbolic
from gacore.stored import stored_as
from gadyn.results.base import Result
from gadyn.results.text import Columns

_LARGEST_DENOMINATOR = 10**6


@stored_as("Check")
@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """The verdict on a derivation. It is true if the claim holds.

    Attributes
    ----------
    claim : str
        What was checked, and at which lengths.
    holds : bool
        Whether it held in every case.
    cases : int
        How many cases were compared.
    counterexample : mapping or None
        The smallest case that fails, with what was "expected" and what was "found".

    Examples
    --------
    >>> import gadyn as gd
    >>> check = gd.check_mutation(lambda length, u, w, rate: rate)
    >>> bool(check), check.counterexample
    (False, {'length': 1, 'u': 0, 'w': 0, 'expected': 1 - mu, 'found': mu})
    """

    claim: str
    holds: bool
    cases: int
    counterexample: Mapping[str, Any] | None

    def __bool__(self) -> bool:
        return self.holds

    def headline(self) -> str:
        if self.holds:
            return f"holds: {self.claim} ({self.cases:,} cases)"
        return f"fails: {self.claim}\nThe smallest counterexample is:"

    def columns(self) -> Columns:
        return {name: [value] for name, value in (self.counterexample or {}).items()}


class Case(NamedTuple):
    """One comparison. `expected` may be text, which says what `found` has failed to be."""

    where: Mapping[str, Any]
    expected: Number
    found: Number


def verdict(claim: str, cases: Iterable[Case]) -> Check:
    """The check that `expected` and `found` agree in every case. Cases come smallest first."""
    count = 0
    for count, (where, expected, found) in enumerate(cases, start=1):
        if isinstance(expected, str) or not are_equal(expected, found):
            expected, found = map(_tidy, (expected, found))
            return Check(claim, False, count, FrozenMapping({**where, "expected": expected, "found": found}))
    return Check(claim, True, count, None)


def are_equal(first: Number, second: Number) -> bool:
    """Whether two exact expressions are the same function of their symbols."""
    import sympy

    if not (is_symbolic(first) or is_symbolic(second)):
        return bool(first == second)
    if _is_undefined(first) or _is_undefined(second):
        return False
    difference = in_field(lambda field: sympy.sympify(field.number(first) - second), (first, second))
    if difference == 0:
        return True
    return not all(leaf.is_Symbol for leaf in leaves([difference])) and _is_zero(difference)


def _is_zero(expression: Any) -> bool:
    """For an expression with roots or functions in it: one value apart from 0 refutes, and only algebra confirms."""
    import sympy

    expression = expression.doit()
    symbols = sorted(expression.free_symbols, key=sympy.default_sort_key)
    values = {symbol: sympy.Rational(1, len(symbols) + 2 + index) for index, symbol in enumerate(symbols)}
    with balls.precision(256):
        if balls.enclose(expression.xreplace(values)) != 0:
            return False
    if sympy.simplify(expression) == 0:
        return True
    raise UndecidedError(f"cannot tell whether {expression} is zero; simplify the formula, or give it numbers")


def as_exact(value: Any, source: str) -> Number:
    """What a user's function returned, with floats such as comb(3, 1) / 9 read as the fractions they stand for."""
    import sympy

    if isinstance(value, bool | np.bool_) or not isinstance(value, int | float | Fraction | np.number | sympy.Expr):
        raise InputError(f"{source} returned {value!r}, but must return numbers or SymPy expressions")
    value = sympy.sympify(value.item() if isinstance(value, np.number) else value, strict=True)
    # The coefficients of a symbol may be what is left when terms near 1 cancel.
    floor = 1 if value.free_symbols else 0
    return value.xreplace({x: sympy.Rational(_fraction(float(x), floor, source)) for x in value.atoms(sympy.Float)})


def _fraction(value: float, floor: float, source: str) -> Fraction:
    fraction = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    if abs(value - fraction) > 2e-15 * max(floor, abs(value)):
        raise InputError(
            f"{source} returned the float {value!r}, which is no simple fraction, and the check is exact; "
            "divide with Fraction or sympy.Rational"
        )
    return fraction


def _is_undefined(value: Number) -> bool:
    import sympy

    return is_symbolic(value) and bool(value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo))


def _tidy(value: Number) -> Number:
    return value if _is_undefined(value) else reduced(np.array([value], dtype=object))[0]
