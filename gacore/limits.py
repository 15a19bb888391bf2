"""Limits on the size of exact answers.

Each generation multiplies the degree of a formula, and the digits of a fraction, by the degree of the map. So
the size of an answer can be told, roughly, before any work is done.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from fractions import Fraction
from typing import Any, NamedTuple

from gacore.arithmetic import EXACT
from gacore.crossover import GenePool
from gacore.description import Description
from gacore.errors import LimitError, more_digits
from gacore.ga import GA
from gacore.mutation import BitFlip, HeavyTailed
from gacore.scalars import Array, Number, exact, is_symbolic


class Request(NamedTuple):
    """A kind of exact work, with its limits."""

    name: str
    states: int
    digits: int
    """Over all states. Fractions of up to `_SHORT` digits are always taken."""
    symbolic_states: int
    symbolic_length: int
    terms: int
    """Over all entries of the answer."""


STEP = Request("step", 65_536, 300_000, 1024, 120, 150_000)
JACOBIAN = Request("Jacobian", 128, 50_000, 64, 45, 100_000)
POLYNOMIAL = Request("characteristic polynomial", 64, 20_000, 16, 15, 10_000)
_SHORT = 100


class _Size(NamedTuple):
    """How large some exact numbers are: their unknowns, their degree in those, and the digits of a coefficient."""

    unknowns: frozenset[Any]
    degree: int
    digits: float


def _size(values: Iterable[Number]) -> _Size:
    values = [exact(value) for value in values]
    fractions = [value for value in values if isinstance(value, Fraction)]
    largest = max([1, *(math.ceil(abs(value)) for value in fractions)])
    unknowns: set[Any] = set()
    degree = max((_degree(value, unknowns) for value in values if is_symbolic(value)), default=0)
    return _Size(frozenset(unknowns), degree, math.log10(largest * math.lcm(*(x.denominator for x in fractions))))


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


def _numbers(value: Any, length: int) -> list[Number]:
    """Every number that an operator computes with."""
    if isinstance(value, HeavyTailed):
        return [Fraction(1, length**length), *value.strength_probabilities(length, EXACT)]
    if isinstance(value, Description):
        value = tuple(getattr(value, item.name) for item in fields(value))
    if isinstance(value, tuple | Mapping):
        entries = value if isinstance(value, tuple) else value.values()
        return [number for entry in entries for number in _numbers(entry, length)]
    return [] if value is None else [value]


def symbols_in(operator: Description, length: int) -> int:
    """How many symbols, and irrational numbers that act as symbols, an operator computes with."""
    return len(_size(_numbers(operator, length)).unknowns)


class AnswerSize:
    """The size of the exact answers for one GA, from one population with the `fitness` of each of its states."""

    def __init__(self, ga: GA, fitness: Array, state: Array) -> None:
        self.ga, self.states, rule = ga, len(state), ga.selection
        settings = [parameter.value for parameter in rule.parameters.values()]
        weights = _size(settings if rule.ranks else [*fitness, *settings])
        if rule.irrational == "weights":
            weights = _Size(frozenset(fitness), 1, 1)
        elif rule.irrational == "deviation":
            weights = _Size(weights.unknowns | {"deviation"}, 2, weights.digits)
        self._sizes = _size(state), weights, *(_size(_numbers(each, ga.length)) for each in (ga.mutation, ga.crossover))
        self._unknowns = len(frozenset().union(*(size.unknowns for size in self._sizes)))
        self.is_symbolic = self._unknowns > 0

    def require(self, request: Request, generations: int = 1) -> None:
        """Raise LimitError if the answer would be too long. For a run, name the generations that would do."""
        for done in range(generations):
            if (excess := self._excess(request, done + 1)) is not None:
                way_out = "give numbers for some symbols" if self.is_symbolic else "use a shorter string"
                work = f"{generations:,} exact generations have" if done else f"this exact {request.name} has"
                way_out = f"the numbers grow with each generation, and {done:,} would do" if done else way_out
                raise LimitError(f"{work} over {excess}, which is the limit", way_out, more_digits(50))

    def _excess(self, request: Request, generations: int) -> str | None:
        most = request.symbolic_states if self.is_symbolic else request.states
        if self.states > most:
            return f"{most:,} states"
        if self.is_symbolic and self.ga.length > request.symbolic_length:
            return f"{request.symbolic_length} loci"
        powers = self._powers(generations)
        digits = sum(size.digits * power for size, power in zip(self._sizes, powers, strict=True))
        digits += math.log10(2) * self.ga.length * powers[3]  # crossover divides by its 2^ℓ masks
        if digits > max(_SHORT, request.digits / self.states):
            return f"{request.digits:,} digits"
        factors = self.states - 1 if request is POLYNOMIAL else 1
        terms = self._terms([power * factors for power in powers]) * self.states ** (2 if request is JACOBIAN else 1)
        return f"{request.terms:,} terms" if terms > request.terms else None

    def _powers(self, generations: int) -> list[int]:
        """The answer's degree in the population, selection's weights, the mutation rates and the crossover rate."""
        crossover, length = self.ga.crossover, self.ga.length
        parents = 1 if crossover is None or crossover.rate == 0 else length if isinstance(crossover, GenePool) else 2
        degree = self.ga.selection.polynomial_degree * parents
        steps = generations if degree == 1 else (degree**generations - 1) // (degree - 1)
        flips = length if isinstance(self.ga.mutation, BitFlip) else 1
        crosses = (parents > 1) * (length if is_symbolic(getattr(crossover, "bias", None)) else 1)
        return [degree**generations, parents * steps, flips * steps, crosses * steps]

    def _terms(self, powers: list[int]) -> float:
        counts = [(len(size.unknowns), size.degree * power) for size, power in zip(self._sizes, powers, strict=True)]
        state, weights, mutation, crossover = (math.comb(n + degree, n) for n, degree in counts)
        if isinstance(self.ga.mutation, BitFlip):  # the loci share out the rates, and each has degree 1 in its own
            rates, degree = counts[2]
            mutation = (1 + degree // max(rates, 1)) ** rates if degree >= rates else 2**degree
        # A frequency and its own weight occur together, so their counts hardly multiply.
        selection = max(state, weights) * min(state, weights, 1 + powers[1])
        mixed = math.comb(self._unknowns + sum(degree for _, degree in counts), self._unknowns)
        return min(selection * mutation * crossover, mixed)
