"""The mirror symmetry of the classes, and the derivative along perturbations that tell loci apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from math import comb

import numpy as np

from gacore.compilation import compiled
from gacore.hints import SlowMode, Symmetry, SymmetryBlock
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.conditioning import scalings
from unitation.formulas import NO_CROSSOVER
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
        entries of a block have one sign, and its column sums are known, which gives the bound.
        """
        selected, factor = self.selector.select(state)
        table = cache(lambda: self.crossover.apply(selected)[1])
        for pairs, bound in enumerate(self._block_bounds(factor), start=1):
            yield SymmetryBlock(
                _multiplicity(self.mutation.length, pairs),
                bound,
                partial(self._block, selected, factor, table, pairs),
                partial(scalings, state[pairs:-pairs]),
                partial(self._slow_mode, state, factor, pairs),
                partial(self._column_sums, factor, pairs),
            )

    def _block_bounds(self, factor: Array) -> list[float]:
        half = self.mutation.length // 2
        if not self.selector.arithmetic.is_float:
            return [np.inf] * half
        if self.crossover.kind == NO_CROSSOVER:
            # After a diagonal similarity each block is, entry by entry, at most the middle of the one before.
            return [np.inf, *[0.0] * half][:half]
        # Block j sees the factors of classes j … ℓ − j.
        tops = np.maximum.accumulate(np.maximum(factor, factor[::-1])[half:0:-1])[::-1]
        return list((tops * np.abs(self._gains)).tolist())

    def _block(self, selected: Array, factor: Array, table: Callable[[], Array], pairs: int) -> Array:
        crossover = self.crossover.derivative(selected, table(), pairs)
        return self.selector.arithmetic.matmul(self.mutation.derivative(pairs), crossover * factor[pairs:-pairs])

    def _column_sums(self, factor: Array, pairs: int) -> Array:
        sums: Array = self._gains[pairs - 1] * factor[pairs:-pairs]
        return sums

    @cached_property
    def _gains(self) -> Array:
        gains: Array = self.mutation.gains * self.crossover.gains
        return gains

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
