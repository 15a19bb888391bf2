"""Refusing exact work that would not finish.

Each generation multiplies the degree of a formula, and the digits of a fraction, by the degree of the map.
The estimates here are rough, which is enough, because the cost grows so steeply.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from enum import Enum
from fractions import Fraction
from typing import Any

from gacore.crossover import GenePool
from gacore.description import Description
from gacore.errors import LimitError
from gacore.ga import GA
from gacore.mutation import BitFlip
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.selection.rules import Boltzmann, SigmaScaling

SECONDS = 15
"""Roughly how long a request may take on one core."""
_HUGE = 10**12


class Request(Enum):
    STEP = "step"
    JACOBIAN = "Jacobian"
    POLYNOMIAL = "characteristic polynomial"


@dataclass(frozen=True)
class Size:
    """How large some exact numbers are: their unknowns, their degree in those, and the bits in a coefficient."""

    unknowns: int
    degree: int
    bits: int

    @classmethod
    def of(cls, values: Iterable[Number]) -> Size:
        values = [value if is_symbolic(value) else exact(value) for value in values]
        fractions = [value for value in values if isinstance(value, Fraction)]
        denominator = math.lcm(*(value.denominator for value in fractions))
        bits = (denominator * max((math.ceil(abs(value)) for value in fractions), default=1)).bit_length()
        unknowns: set[Any] = set()
        degree = max((_degree(value, unknowns) for value in values if is_symbolic(value)), default=0)
        return cls(len(unknowns), degree, bits)

    def terms(self, degree: int, most_unknowns: int) -> int:
        """The most terms in a polynomial of this degree in such numbers."""
        unknowns = min(self.unknowns, most_unknowns)
        return min(math.comb(unknowns + self.degree * degree, unknowns), _HUGE)

    def product_terms(self, factors: int, power: int) -> float:
        """The same for a power of a product whose factors share out the unknowns, as the loci do their rates."""
        unknowns = min(self.unknowns, 2 * factors)
        return (1 + power * self.degree * factors / max(unknowns, 1)) ** unknowns


def _degree(value: Any, unknowns: set[Any]) -> int:
    """The degree of an expression as a quotient of polynomials in the `unknowns`, which this adds to."""
    if value.is_Number:
        return 0
    if value.is_Add:
        return max(_degree(term, unknowns) for term in value.args)
    if value.is_Mul:
        degrees = {factor: _degree(factor, unknowns) for factor in value.args}
        below = sum(n for factor, n in degrees.items() if factor.is_Pow and factor.exp.is_negative)
        return max(below, sum(degrees.values()) - below)
    if value.is_Pow and value.exp.is_Integer:
        return abs(int(value.exp)) * _degree(value.base, unknowns)
    unknowns.add(value)
    return 1


def _numbers(value: Any) -> list[Number]:
    """Every number in an operator."""
    if isinstance(value, Description):
        value = tuple(getattr(value, item.name) for item in fields(value))
    if isinstance(value, tuple | Mapping):
        entries = value if isinstance(value, tuple) else value.values()
        return [number for entry in entries for number in _numbers(entry)]
    return [] if value is None else [value]


class Workload:
    """The cost of running one GA exactly from one state, at its own length or at another."""

    def __init__(self, ga: GA, fitness: Array, state: Array) -> None:
        self.ga, self.on_classes, self.state = ga, len(state) == ga.length + 1, Size.of(state)
        self.mutation, self.crossover = Size.of(_numbers(ga.mutation)), Size.of(_numbers(ga.crossover))
        settings = [parameter.value for parameter in ga.selection.parameters.values()]
        self.weights = Size.of(settings if ga.selection.ranks else [*fitness, *settings])
        if isinstance(ga.selection, Boltzmann):  # each level's weight is an irrational number of its own
            self.weights = Size(len(set(fitness)), 1, 1)
        elif isinstance(ga.selection, SigmaScaling):  # and so is the standard deviation
            self.weights = Size(self.weights.unknowns + 1, 2, self.weights.bits)
        self.unknowns = sum(size.unknowns for size in (self.state, self.weights, self.mutation, self.crossover))

    @property
    def is_symbolic(self) -> bool:
        return self.unknowns > 0

    def require(self, request: Request) -> None:
        """Raise LimitError, with the length that would do, unless the request takes about `SECONDS` or less."""
        if self._seconds(self.ga.length, self.state, request) <= SECONDS:
            return
        length = 0
        while self._seconds(length + 1, self.state, request) <= SECONDS:
            length += 1
        raise LimitError(
            f"this {'symbolic' if self.is_symbolic else 'exact'} {request.value} at length {self.ga.length} would "
            f"not finish in reasonable time; {f'length {length} or less' if length else 'a simpler population'} "
            f"would. Otherwise {'give numbers for some symbols, or ' * self.is_symbolic}use arithmetic=Digits(50)"
        )

    def require_generations(self, generations: int) -> None:
        """The same for a run, with the number of generations that would do."""
        if generations:
            self.require(Request.STEP)
        state, seconds = self.state, 0.0
        for done in range(generations):
            seconds += self._seconds(self.ga.length, state, Request.STEP)
            if seconds > SECONDS:
                raise LimitError(
                    f"{generations:,} exact generations would not finish in reasonable time, because the numbers "
                    f"grow longer with each; {done:,} would. For more, use arithmetic=Digits(50)"
                )
            state = self._image(self.ga.length, state)

    def _states(self, length: int) -> int:
        return length + 1 if self.on_classes else 1 << length

    def _parents(self, length: int) -> int:
        if self.ga.crossover is None or self.ga.crossover.rate == 0:
            return 1
        return length if isinstance(self.ga.crossover, GenePool) else 2

    def _degree(self, length: int) -> int:
        """The degree of the map in the population."""
        return self.ga.selection.polynomial_degree * self._parents(length)

    def _image(self, length: int, state: Size) -> Size:
        sizes = (state, self.weights, self.mutation, self.crossover)
        pairs = list(zip(sizes, (self._degree(length), self._parents(length), length, 1), strict=True))
        return Size(
            self.unknowns,
            sum(size.degree * power for size, power in pairs),
            sum(size.bits * power for size, power in pairs) + length * (self._parents(length) > 1),
        )

    def _terms(self, length: int, state: Size, power: int) -> float:
        """About how many terms a product of `power` entries of the next generation has."""
        if state.degree > 1:  # an earlier generation, in which the symbols are mixed already
            return self._image(length, state).terms(power, state.unknowns)
        states = self._states(length)
        by_state = state.terms(power * self._degree(length), states)
        by_weights = self.weights.terms(power * self._parents(length), states)
        # A frequency and its own weight occur together, so their counts do not multiply.
        selection = max(by_state, by_weights) * min(by_state, by_weights, 1 + power)
        if isinstance(self.ga.mutation, BitFlip):
            mutation = self.mutation.product_terms(length, power)
        else:
            mutation = self.mutation.terms(power, states)
        has_bias = is_symbolic(getattr(self.ga.crossover, "bias", None))
        loci = length if has_bias else min(self.crossover.unknowns, length)
        return min(selection * mutation * self.crossover.product_terms(loci, power), _HUGE)

    def _operations(self, length: int, request: Request) -> float:
        states, crosses = self._states(length), self._parents(length) == 2
        if request is not Request.STEP:
            return 4 * states**3 if self.on_classes else states**2 * (states + 5 * length)
        return states**2 * (states * crosses / 5 + 8) if self.on_classes else states * (states * crosses + 6 * length)

    def _seconds(self, length: int, state: Size, request: Request) -> float:
        states, operations = self._states(length), self._operations(length, request)
        kilobits = min(self._image(length, state).bits, _HUGE) / 1000
        if not self.is_symbolic:
            if request is Request.POLYNOMIAL:
                return self._seconds(length, state, Request.JACOBIAN) + 2e-8 * states**5 * kilobits
            # Every operation on fractions takes a greatest common divisor, in quadratic time.
            return operations * (2e-6 + 1e-6 * kilobits**2)
        terms = self._terms(length, state, 1)
        if request is Request.POLYNOMIAL:
            terms = states * self._terms(length, state, states - 1)
            return self._seconds(length, state, Request.JACOBIAN) + 5e-10 * states**3 * terms**2
        entries = states if request is Request.STEP else 2 * states**2
        return operations * (1e-5 + 1e-7 * terms * (1 + kilobits**2)) + entries * terms * 1e-4
