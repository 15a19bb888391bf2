"""The normal form of a landscape: a sum of terms that the engines know how to evaluate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from gacore.errors import InputError
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.strings import index_bits, unitations

_WHOLE = 2**53
"""Float64 adds whole numbers exactly up to here."""
_ROWS_AT_ONCE, _MOST_EXACT_VALUES = 1 << 16, 1 << 15
_ROWS_ASKED_TWICE = 16
"""A table would freeze one draw of a noisy function, and pass it off as the landscape."""


class SchemaTerm(NamedTuple):
    """`coefficient` for a string that has `alleles` at `loci`."""

    loci: tuple[int, ...]
    alleles: tuple[int, ...]
    coefficient: Number


class CountTerm(NamedTuple):
    """`values[u]` for a string with u ones at `loci`."""

    loci: tuple[int, ...]
    values: tuple[Number, ...]


class TableTerm(NamedTuple):
    """`values[i]`, where i is the binary number at `loci`, the first being the highest bit."""

    loci: tuple[int, ...]
    values: tuple[Number, ...]


class PrefixTerm(NamedTuple):
    """`values[k]` for a string whose first zero at `loci` comes after k ones, or that has none and k loci."""

    loci: tuple[int, ...]
    values: tuple[Number, ...]


class FunctionTerm(NamedTuple):
    """`weight` times Python code, which maps rows of the bits at `loci` to an array of fitness values.

    The values are float64, or exact numbers when `evaluate` is called with `exactly=True`.
    """

    loci: tuple[int, ...]
    evaluate: Callable[..., Array]
    weight: Number


@dataclass(frozen=True)
class Terms:
    """fitness = (offset + every term) / denominator.

    Rank-based selection must see ties as ties, yet 0.1 + 0.2 ≠ 0.3 in float64. So the coefficients are
    scaled to whole numbers wherever their sums then stay exact, and the one division comes last.
    """

    length: int
    offset: Number = 0
    schemas: tuple[SchemaTerm, ...] = ()
    counts: tuple[CountTerm, ...] = ()
    tables: tuple[TableTerm, ...] = ()
    functions: tuple[FunctionTerm, ...] = ()
    denominator: float = 1
    prefixes: tuple[PrefixTerm, ...] = ()

    def evaluate(self, bits: Array, exactly: bool = False) -> Array:
        """The fitness of each row of a (strings, length) array of bits, in float64 or as exact numbers."""
        number = exact if exactly else _float
        counts, tables, prefixes = self._exact_values if exactly else self._float_values
        total = np.full(len(bits), number(self.offset))
        for loci, alleles, coefficient in self.schemas:
            total[(bits[:, loci] == alleles).all(axis=1)] += number(coefficient)
        for (loci, _), values in zip(self.counts, counts, strict=True):
            total += values[bits[:, loci].sum(axis=1, dtype=np.intp)]
        for (loci, _), values in zip(self.tables, tables, strict=True):
            total += values[bits[:, loci] @ (1 << np.arange(len(loci))[::-1])]
        for (loci, _), values in zip(self.prefixes, prefixes, strict=True):
            total += values[np.logical_and.accumulate(bits[:, loci], axis=1).sum(axis=1)]
        for loci, evaluate, weight in self.functions:
            total += evaluate(bits[:, loci], exactly=exactly) * number(weight)
        total /= number(self.denominator)
        return total

    def tabulate(self, exactly: bool = False) -> Array:
        """What `evaluate` gives for all 2^length strings, by index."""
        number = exact if exactly else _float
        counts, tables, prefixes = self._exact_values if exactly else self._float_values
        total = np.full((2,) * self.length, number(self.offset))

        def add(loci: Sequence[int], values: Array) -> None:
            spread = values.reshape((2,) * len(loci) + (1,) * (self.length - len(loci)))
            total[...] += np.moveaxis(spread, range(len(loci)), loci)

        for loci, alleles, coefficient in self.schemas:
            defined = dict(zip(loci, alleles, strict=True))
            total[tuple(defined.get(locus, slice(None)) for locus in range(self.length))] += number(coefficient)
        for (loci, _), values in zip(self.counts, counts, strict=True):
            add(loci, values[unitations(len(loci))])
        for (loci, _), values in zip(self.tables, tables, strict=True):
            add(loci, values)
        for (loci, _), values in zip(self.prefixes, prefixes, strict=True):
            add(loci, np.repeat(values, prefix_counts(len(loci))))
        for term in self.functions:
            add(term.loci, function_values(term, exactly))
        total /= number(self.denominator)
        return total.ravel()

    @cached_property
    def _float_values(self) -> list[list[Array]]:
        return [[_floats(values) for _, values in terms] for terms in (self.counts, self.tables, self.prefixes)]

    @cached_property
    def _exact_values(self) -> list[list[Array]]:
        converted = self._mapped(cache(exact))
        kinds = (converted.counts, converted.tables, converted.prefixes)
        return [[np.array(values, dtype=object) for _, values in terms] for terms in kinds]

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether a coefficient has no numerical value."""
        numbers = [(self.offset, *(term.weight for term in self.functions)), *self._coefficients()]
        others = (x for values in numbers if not set(map(type, values)) <= {int, float, Fraction} for x in values)
        return any(is_symbolic(x) and x.free_symbols for x in others)

    def _coefficients(self) -> list[tuple[Number, ...]]:
        """What each term may add, Python code apart."""
        listed = (*self.counts, *self.tables, *self.prefixes)
        return [(term.coefficient,) for term in self.schemas] + [values for _, values in listed]

    def _mapped(self, change: Callable[[Number], Number], denominator: float | None = None) -> Terms:
        """The terms with every coefficient but the functions' weights changed."""
        return replace(
            self,
            offset=change(self.offset),
            schemas=tuple(term._replace(coefficient=change(term.coefficient)) for term in self.schemas),
            counts=tuple(CountTerm(loci, tuple(map(change, values))) for loci, values in self.counts),
            tables=tuple(TableTerm(loci, tuple(map(change, values))) for loci, values in self.tables),
            prefixes=tuple(PrefixTerm(loci, tuple(map(change, values))) for loci, values in self.prefixes),
            denominator=denominator or self.denominator,
        )

    def _weighted_functions(self, factor: Number) -> Terms:
        functions = tuple(term._replace(weight=exact(term.weight) * factor) for term in self.functions)
        return replace(self, functions=functions)

    def times(self, factor: Number, rounded: bool = False) -> Terms:
        """The terms of `factor` × fitness, with a denominator of 1: exactly, or `rounded` to float64."""
        factor = exact(factor) / exact(self.denominator)
        if factor == 1:
            return replace(self, denominator=1)
        if rounded:
            weight = _float(factor)
            return self._mapped(lambda value: _float(value) * weight, 1)._weighted_functions(factor)
        return self._mapped(cache(lambda value: exact(value) * factor), 1)._weighted_functions(factor)

    @cached_property
    def has_many_values(self) -> bool:
        """Whether the tables hold so many different numbers that exact arithmetic on them would take seconds."""
        return sum(len(set(values)) for _, values in self.tables) > _MOST_EXACT_VALUES

    @staticmethod
    def joined(length: int, parts: Sequence[tuple[int, Terms]], offset: Number = 0) -> Terms:
        """The sum of parts, each given with the locus at which it starts."""
        parts = [(start, terms.times(1)) for start, terms in parts]
        placed = {
            kind: tuple(
                term._replace(loci=tuple(start + locus for locus in term.loci))
                for start, terms in parts
                for term in getattr(terms, kind)
            )
            for kind in ("schemas", "counts", "tables", "prefixes", "functions")
        }
        return Terms(length, exact(offset) + sum(exact(terms.offset) for _, terms in parts), **placed)  # type: ignore[arg-type]

    def whole(self) -> Terms:
        """The same fitness with whole coefficients, whose float64 sums do not depend on their order.

        Coefficients with too many digits for that are rounded, unless one would change by a part in 10¹².
        """
        groups = self._coefficients()
        if len(groups) + (self.offset != 0) < 2 or self.is_symbolic:
            return self
        distinct = set().union(*groups)
        if all(type(value) is int for value in (self.offset, *distinct)):
            return self
        if len(groups) == 1 and self.has_many_values:  # one term keeps its ties anyway
            return self
        offset, meant = _rational(self.offset), {value: _rational(value) for value in distinct}
        bound: Fraction = abs(offset) + sum(max(abs(meant[value]) for value in set(group)) for group in groups)
        common = lcm(*{value.denominator for value in meant.values()})
        scale = Fraction(lcm(common, offset.denominator))
        if max(bound, Fraction(1)) * scale * exact(self.denominator) > _WHOLE:
            # Multiples of one number, such as 8π and 16π, must stay multiples of one number.
            unit = Fraction(gcd(*(int(value * common) for value in meant.values())), common)
            unit = unit if bound < unit * _WHOLE / 2 else Fraction(1)
            if not 1e-250 < bound < 1e250:
                return self
            scale = Fraction(2) ** (51 - int(np.floor(np.log2(float(bound / unit))))) / unit
            scaled = (value * scale for value in (offset, *meant.values()))
            if any(abs(value - round(value)) * 10**12 > abs(value) for value in scaled):
                return self
        denominator = scale * exact(self.denominator)
        kept = int(denominator) if denominator.denominator == 1 and denominator <= _WHOLE else float(denominator)
        return self._mapped(cache(lambda value: round(_rational(value) * scale)), kept)._weighted_functions(scale)


def prefix_counts(length: int) -> list[int]:
    """How many strings have 0, 1, … `length` leading ones. By index, they come in that order."""
    return [1 << max(length - ones - 1, 0) for ones in range(length + 1)]


def function_values(term: FunctionTerm, exactly: bool = False) -> Array:
    """The term at each of the 2^k settings of its k loci."""
    count = 1 << len(term.loci)
    batches = (np.arange(first, min(first + _ROWS_AT_ONCE, count)) for first in range(0, count, _ROWS_AT_ONCE))
    values = np.concatenate([term.evaluate(index_bits(rows, len(term.loci)), exactly=exactly) for rows in batches])
    if not exactly:
        again = term.evaluate(index_bits(np.arange(min(count, _ROWS_ASKED_TWICE)), len(term.loci)))
        if np.abs(again - values[: len(again)]).max() > 1e-6 * np.abs(values).max():
            raise InputError(
                "the fitness function gave one string two different values; noisy fitness is not supported, so "
                "return its expected value"
            )
    weighted: Array = values * (exact if exactly else _float)(term.weight)
    return weighted


def _rational(value: Number) -> Fraction:
    meant = exact(value)
    return meant if isinstance(meant, Fraction) else Fraction(float(meant))


def _float(value: Number) -> float:
    try:
        return float(value)
    except TypeError:
        raise InputError(f'the fitness {value} has no float64 value; symbols need arithmetic="exact"') from None


def _floats(values: Sequence[Number]) -> Array:
    try:
        return np.array(values, dtype=float)
    except TypeError:
        return np.array([_float(value) for value in values])
