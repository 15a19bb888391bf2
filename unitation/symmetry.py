"""The mirror symmetry of the classes, and the derivative along perturbations that tell loci apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from math import comb

import numpy as np

from gacore.compilation import compiled
from gacore.hints import SlowMode, Symmetry, SymmetryBlock
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.conditioning import scalings
from unitation.slow_mode import excess
from unitation.variation import ClassCrossover, ClassMutation


@dataclass
class ClassSymmetry(Symmetry):
    selector: Selector
    crossover: ClassCrossover
    mutation: ClassMutation

    def permutations(self) -> Sequence[Array]:
        fitness = self.selector.fitness
        mirrored = self.mutation.up == self.mutation.down and np.array_equal(fitness, fitness[::-1])
        return [np.arange(self.mutation.length, -1, -1)] if mirrored else []

    def blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        """Block j = 1 … ⌊ℓ/2⌋ of the derivative on strings: see `unitation.variation`.

        Such perturbations leave every fitness level's frequency alone, so selection only scales them. All
        entries of a block have one sign, and its column sums are known.

        No block has a larger spectral radius than the first. In modulus, block j + 1 is entry by entry at most the
        part of block j in which two given free loci differ and keep differing: crossover keeps them together at
        least as often as it keeps a pair, and mutation with (1 − up)(1 − down) + up · down ≥ |1 − up − down|.
        """
        selected, factor = self.selector.select(state)
        table = cache(lambda: self.crossover.apply(selected)[1])
        for pairs in range(1, self.mutation.length // 2 + 1):
            yield SymmetryBlock(
                _multiplicity(self.mutation.length, pairs),
                self._bound(factor, pairs),
                partial(self._block, selected, factor, table, pairs),
                partial(scalings, state[pairs:-pairs]),
                partial(self._slow_mode, state, factor, pairs),
                partial(self._column_sums, factor, pairs),
                state[pairs:-pairs] + np.finfo(float).tiny if self.selector.arithmetic.is_float else None,
            )

    def _bound(self, factor: Array, pairs: int) -> float:
        if not self.selector.arithmetic.is_float:
            return np.inf
        return 0.0 if pairs > 1 else float(factor[1:-1].max() * abs(self.mutation.gain(1)))

    def _block(self, selected: Array, factor: Array, table: Callable[[], Array], pairs: int) -> Array:
        rows = self.crossover.derivative_then(self.mutation.free_rows(pairs), selected, table(), pairs)
        matrix: Array = rows.T
        matrix *= self.mutation.gain(pairs) * factor[pairs:-pairs]
        return matrix

    def _column_sums(self, factor: Array, pairs: int) -> Array:
        sums: Array = self.mutation.gain(pairs) * self.crossover.gain(pairs) * factor[pairs:-pairs]
        return sums

    def _slow_mode(self, p: Array, factor: Array, pairs: int) -> SlowMode | None:
        """Block 1 holds the differences between allele frequencies, which crossover conserves."""
        if pairs > 1:
            return None
        surplus = compiled(excess)(p, factor)[1:-1]
        loss = (self.mutation.up + self.mutation.down) * factor[1:-1]
        return SlowMode(np.ones(self.mutation.length - 1), 0.0, np.abs(surplus) + loss, lambda: surplus - loss)


@lru_cache(maxsize=1024)
def _multiplicity(length: int, pairs: int) -> int:
    return comb(length, pairs) - comb(length, pairs - 1)
