"""The normal form of a landscape: a sum of terms that the engines know how to evaluate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array, Number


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


class FunctionTerm(NamedTuple):
    """`weight` times Python code, which maps rows of the bits at `loci` to an array of fitness values."""

    loci: tuple[int, ...]
    evaluate: Callable[[Array], Array]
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
    denominator: int = 1

    def evaluate(self, bits: Array) -> Array:
        """The float64 fitness of each row of a (strings, length) array of bits."""
        total = np.full(len(bits), float(self.offset))
        for loci, alleles, coefficient in self.schemas:
            total += float(coefficient) * (bits[:, loci] == alleles).all(axis=1)
        for loci, values in self.counts:
            total += np.array(values, dtype=float)[bits[:, loci].sum(axis=1)]
        for loci, values in self.tables:
            total += np.array(values, dtype=float)[bits[:, loci] @ (1 << np.arange(len(loci))[::-1])]
        for loci, evaluate, weight in self.functions:
            total += float(weight) * evaluate(bits[:, loci])
        total /= self.denominator
        return total
