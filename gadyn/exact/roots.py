"""Every real solution of a polynomial system with finitely many complex ones, by exact algebra.

A Gröbner basis makes the polynomials modulo the system a vector space with one dimension for each solution,
on which multiplying by a polynomial is a matrix. If the powers of one linear form t span that space, then the
solutions are the roots of t's characteristic polynomial, and every other quantity is a polynomial in t.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from math import prod
from typing import Any

import sympy
from flint import arb_poly, fmpq, fmpq_mat, fmpq_poly
from sympy.polys.groebnertools import groebner

from gacore import balls
from gacore.errors import NotIsolatedError
from gacore.scalars import Number

_FIRST_BITS = 128


class Algebra:
    """The polynomials of a SymPy ring modulo some equations."""

    def __init__(self, equations: Sequence[Any]) -> None:
        self.ring = equations[0].ring
        self.basis = groebner([equation for equation in equations if equation], self.ring)
        leading = [polynomial.LM for polynomial in self.basis]
        if not all(any(sum(powers) == powers[i] for powers in leading) for i in range(self.ring.ngens)):
            raise NotIsolatedError(
                "the fixed-point equations have infinitely many complex solutions, so algebra cannot list the real "
                "ones; that is so when fixed points form a continuum, as with tied fitness and no mutation"
            )
        self.monomials: list[Any] = []
        pending = [self.ring.one]
        for monomial in pending:
            if monomial not in self.monomials and not any(self.ring.monomial_div(monomial.LM, m) for m in leading):
                self.monomials.append(monomial)
                pending.extend(monomial * variable for variable in self.ring.gens)

    def coordinates(self, polynomials: Sequence[Any]) -> Any:
        """A matrix with one column for each polynomial."""
        remainders = [polynomial.rem(self.basis) for polynomial in polynomials]
        return fmpq_mat([[_fraction(rest.get(m.LM, 0)) for rest in remainders] for m in self.monomials])

    def multiplication(self, polynomial: Any) -> Any:
        """The matrix of multiplying by a polynomial. Its eigenvalues are the polynomial's values at the solutions."""
        terms = (
            prod((matrix**n for matrix, n in zip(self._variables, powers, strict=True)), start=_fraction(coefficient))
            for powers, coefficient in polynomial.terms()
        )
        return sum(terms, fmpq_mat(len(self.monomials), len(self.monomials)))

    @cached_property
    def _variables(self) -> list[Any]:
        return [self.coordinates([variable * monomial for monomial in self.monomials]) for variable in self.ring.gens]

    def without_repeats(self) -> Algebra:
        """The same solutions, each counted once: a variable's minimal polynomial loses its repeated factors."""
        equations = list(self.basis)
        for variable in self.ring.gens:
            coefficients = _square_free(self.multiplication(variable).charpoly()).coeffs()
            equations.append(
                sum(self.ring.domain(int(c.p), int(c.q)) * variable**k for k, c in enumerate(coefficients))
            )
        return Algebra(equations)

    def parametrise(self, quantities: Sequence[Any], spread: int) -> tuple[Any, list[Any]] | None:
        """t's polynomial, and `quantities` as polynomials in t = Σ spread^i x_i. None if t does not span."""
        matrix = self.multiplication(sum(spread**i * variable for i, variable in enumerate(self.ring.gens)))
        powers = [self.coordinates([self.ring.one])]
        while len(powers) < len(self.monomials):
            powers.append(matrix * powers[-1])
        try:
            solved = fmpq_mat([power.entries() for power in powers]).transpose().solve(self.coordinates(quantities))
        except ZeroDivisionError:
            return None
        return matrix.charpoly(), [fmpq_poly(column) for column in solved.transpose().tolist()]


def nonnegative_solutions(equations: Sequence[Any], quantities: Sequence[Any], signed: int) -> Iterator[list[Any]]:
    """The `quantities`, as SymPy numbers, at each real solution where the first `signed` are not negative."""
    algebra = Algebra(equations)
    if not algebra.monomials:
        return
    found = algebra.parametrise(quantities, 3)
    if found is None:
        algebra = algebra.without_repeats()
        # Only finitely many forms take the same value at two solutions.
        found = next(filter(None, (algebra.parametrise(quantities, spread) for spread in count(3))))
    polynomial, values = found
    candidates = [algebra.multiplication(quantity).charpoly() for quantity in quantities]
    for factor, _ in polynomial.factor()[1]:
        numbers = [_Conjugates(value % factor, factor) for value in values]
        with balls.precision(_FIRST_BITS):
            real_count = len(balls.real_roots(factor))
        for index in range(real_count):
            if all(number.sign(index) >= 0 for number in numbers[:signed]):
                yield [number.expression(index, among) for number, among in zip(numbers, candidates, strict=True)]


class _Conjugates:
    """The numbers value(t), as t runs over the real roots of an irreducible polynomial in rising order."""

    def __init__(self, value: Any, irreducible: Any) -> None:
        self.value, self.irreducible = value, irreducible

    def sign(self, index: int) -> int:
        if self.value.is_zero():  # otherwise it shares no root with the irreducible polynomial
            return 0
        return next(1 if ball > 0 else -1 for ball in self._enclosures(index) if ball > 0 or ball < 0)

    def expression(self, index: int, polynomial: Any) -> Any:
        """The number as a fraction, a quadratic surd or a `CRootOf`, given a polynomial that it is a root of."""
        factors = [factor for factor, _ in polynomial.factor()[1]]
        for bits, ball in zip(_doublings(), self._enclosures(index), strict=False):
            with balls.precision(bits):
                near = [(f, k) for f in factors for k, root in enumerate(balls.real_roots(f)) if root.overlaps(ball)]
            if len(near) == 1:
                break
        [(minimal, position)] = near
        coefficients = [int(c) for c in minimal.numer().coeffs()[::-1]]
        return sympy.rootof(sympy.Poly(coefficients, sympy.Symbol("x")), position)

    def _enclosures(self, index: int) -> Iterator[Number]:
        for bits in _doublings():
            with balls.precision(bits):
                ball = arb_poly(self.value)(balls.real_roots(self.irreducible)[index])
            yield ball


def _doublings() -> Iterator[int]:
    return (_FIRST_BITS << k for k in count())


def _square_free(polynomial: Any) -> Any:
    return polynomial // polynomial.gcd(polynomial.derivative())


def _fraction(value: Any) -> Any:
    return fmpq(int(value.numerator), int(value.denominator))
