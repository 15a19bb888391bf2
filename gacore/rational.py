"""Symbolic work on quotients of polynomials.

Run on SymPy's own expressions, a formula builds trees that are exponentially long to print or simplify.
So symbols are turned into FLINT's polynomials first, and back into SymPy expressions in lowest terms.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.errors import InputError
from gacore.scalars import Array, Number, exact, is_symbolic

_MOST_TERMS_TO_FACTOR = 300
_HIGHEST_POWER_OF_EXP = 400


class Quotient:
    """top / bottom. Sums are not reduced, because a greatest common divisor costs far more than they do."""

    __slots__ = ("bottom", "field", "top")

    def __init__(self, field: RationalFunctions, top: Any, bottom: Any) -> None:
        self.field, self.top, self.bottom = field, top, bottom

    def __add__(self, other: Number) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other = self.field.number(other)
        if not self or not other:
            return self or other
        if self.bottom == other.bottom:
            return Quotient(self.field, self.top + other.top, self.bottom)
        mine, theirs = _cancel(self.bottom, other.bottom)
        return Quotient(self.field, self.top * theirs + other.top * mine, self.bottom * theirs)

    def __mul__(self, other: Number) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        other = self.field.number(other)
        if not self or not other:
            return self and other
        (a, d), (c, b) = _cancel(self.top, other.bottom), _cancel(other.top, self.bottom)
        return Quotient(self.field, a * c, b * d)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Quotient:
        return Quotient(self.field, -self.top, self.bottom)

    def __sub__(self, other: Number) -> Any:
        return self + -other

    def __rsub__(self, other: Number) -> Any:
        return -self + other

    def __truediv__(self, other: Number) -> Any:
        return NotImplemented if isinstance(other, np.ndarray) else self * self.field.number(other) ** -1

    def __rtruediv__(self, other: Number) -> Any:
        return self**-1 * other

    def __pow__(self, exponent: Number) -> Quotient:
        if not isinstance(exponent, int | np.integer):
            return self.field.number(self._sympy_() ** self.field.number(exponent)._sympy_())
        if exponent < 0 and not self:
            raise ZeroDivisionError("division by zero")
        top, bottom = _cancel(self.top, self.bottom) if exponent >= 0 else _cancel(self.bottom, self.top)
        return Quotient(self.field, top ** abs(int(exponent)), bottom ** abs(int(exponent)))

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: Number) -> Any:
        return not self - other

    def __lt__(self, other: Number) -> Any:
        return (self - other)._sympy_() < 0

    def __ge__(self, other: Number) -> Any:
        return (self - other)._sympy_() >= 0

    def __gt__(self, other: Number) -> Any:
        return -self < -other

    def __le__(self, other: Number) -> Any:
        return -self >= -other

    def __str__(self) -> str:
        return str(self._sympy_())

    def exp(self) -> Quotient:
        import sympy

        return self.field.number(sympy.exp(self._sympy_()))

    def sqrt(self) -> Quotient:
        return self ** Fraction(1, 2)

    def reduced(self) -> Quotient:
        return Quotient(self.field, *_cancel(self.top, self.bottom))

    def _sympy_(self) -> Any:
        """The SymPy expression in lowest terms, factored where that is cheap. `sympify` calls this."""
        import sympy

        (above, top), (below, bottom) = map(self.field.factors, _cancel(self.top, self.bottom))
        return sympy.Mul(above / below, *top, *(1 / factor for factor in bottom))


def _cancel(top: Any, bottom: Any) -> tuple[Any, Any]:
    """Both without their common factor, and the second monic."""
    if bottom.is_one():
        return top, bottom
    common = top.gcd(bottom) * bottom.leading_coefficient()
    return top / common, bottom / common


class _NewTermError(Exception):
    """Work met an expression that its field lacks, and starts again in a larger one."""


class RationalFunctions(Arithmetic):
    """Quotients of polynomials over the rationals, in the symbols of some expressions.

    Whatever else occurs in them, such as √2 or exp(β), is treated as one more symbol. Every identity that
    is found is then true, but one that depends on what such a term means may be missed.
    """

    def __init__(self, expressions: Iterable[Number]) -> None:
        import sympy
        from flint import fmpq_mpoly_ctx

        self._powers = _as_powers(leaves(expressions))
        bases = {base for powers in self._powers.values() for base, _ in powers}
        self.generators = sorted(bases, key=sympy.default_sort_key)
        self.ring = fmpq_mpoly_ctx.get(tuple(f"x{i}" for i in range(len(bases) or 1)), "degrevlex")
        self._one = self.ring.constant(1)
        variables = (Quotient(self, variable, self._one) for variable in self.ring.gens())
        self._variables = dict(zip(self.generators, variables, strict=False))
        self._known: dict[int, tuple[Number, Quotient]] = {}

    def number(self, value: Number) -> Quotient:
        if type(value) is Quotient:
            return value
        if type(value) is int:
            return Quotient(self, self.ring.constant(value), self._one)
        if not is_symbolic(value) or value.is_Number:
            value = exact(value)
            return Quotient(self, self.ring.constant(value.numerator) / value.denominator, self._one)
        # Trees share their branches, so each is converted once. Keeping it keeps its id from being reused.
        if id(value) not in self._known:
            self._known[id(value)] = value, self._convert(value)
        return self._known[id(value)][1]

    def _convert(self, value: Any) -> Quotient:
        if value.is_Add:
            return sum(map(self.number, value.args), self.number(0))
        if value.is_Mul:
            return math.prod(map(self.number, value.args), start=self.number(1))
        if _is_whole_power(value):
            return self.number(value.base) ** int(value.exp)
        if value not in self._powers:
            raise _NewTermError(value)
        return math.prod((self._variables[base] ** n for base, n in self._powers[value]), start=self.number(1))

    def factors(self, polynomial: Any) -> tuple[Any, list[Any]]:
        """A rational number and SymPy expressions whose product is `polynomial`."""
        import sympy

        is_small = len(polynomial) <= _MOST_TERMS_TO_FACTOR
        constant, factors = polynomial.factor() if is_small else polynomial.factor_squarefree()
        return sympy.Rational(int(constant.p), int(constant.q)), [self.expanded(f) ** int(n) for f, n in factors]

    def expanded(self, polynomial: Any) -> Any:
        import sympy

        terms = (
            sympy.Mul(
                sympy.Rational(int(coefficient.p), int(coefficient.q)),
                *(base ** int(n) for base, n in zip(self.generators, powers, strict=False) if n),
            )
            for powers, coefficient in polynomial.terms()
        )
        return sympy.Add(*terms)


def in_field[Answer](work: Callable[[RationalFunctions], Answer], expressions: Iterable[Number] = ()) -> Answer:
    """`work(field)`, in a field that holds `expressions` and whatever else the work turns out to need."""
    known = list(expressions)
    while True:
        try:
            return work(RationalFunctions(known))
        except _NewTermError as error:
            known.extend(error.args)


def expressions_of(quotients: Array) -> Array:
    """Quotients as exact arithmetic writes them: as Fractions, and as SymPy expressions where they are none."""
    result = np.empty(quotients.shape, dtype=object)
    for index, quotient in np.ndenumerate(quotients):
        expression = quotient._sympy_()
        result[index] = exact(expression) if expression.is_Rational else expression
    return result


def reduced(values: Array) -> Array:
    """Exact `values`, with each symbolic one as a single quotient in lowest terms."""
    if not any(map(is_symbolic, values.flat)):
        return values
    try:
        return in_field(lambda field: expressions_of(field.array(values)), values.flat)
    except ZeroDivisionError:
        raise InputError("an expression divides by something that is identically zero") from None


def _is_whole_power(value: Any) -> bool:
    return bool(value.is_Pow and value.exp.is_Integer)


def leaves(expressions: Iterable[Number]) -> set[Any]:
    """What the expressions are built from by + − × ÷, besides rational numbers."""
    pending, seen, found = list(filter(is_symbolic, expressions)), set(), set()
    while pending:
        value = pending.pop()
        if id(value) in seen or value.is_Number:
            continue
        seen.add(id(value))
        if value.is_Add or value.is_Mul or _is_whole_power(value):
            pending.extend(value.args)
        else:
            found.add(value)
    return found


def _as_powers(found: set[Any]) -> dict[Any, list[tuple[Any, int]]]:
    """Each leaf as a product of whole powers of generators, so that exp(2β) is known as the square of exp(β)."""
    import sympy

    exponents = {
        leaf: {term: Fraction(str(c)) for term, c in leaf.as_base_exp()[1].expand().as_coefficients_dict().items()}
        for leaf in found
        if leaf == sympy.E or isinstance(leaf, sympy.exp)
    }
    units: dict[Any, int] = {}
    for terms in exponents.values():
        for term, coefficient in terms.items():
            units[term] = math.lcm(units.get(term, 1), coefficient.denominator)
    powers = {
        leaf: [(sympy.exp(term / sympy.Integer(units[term])), int(c * units[term])) for term, c in terms.items()]
        for leaf, terms in exponents.items()
    }
    if any(abs(n) > _HIGHEST_POWER_OF_EXP for product in powers.values() for _, n in product):
        powers = {}
    return {leaf: powers.get(leaf, [(leaf, 1)]) for leaf in found}
