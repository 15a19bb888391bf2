"""Mutation on strings. Neither kernel subtracts."""

from functools import cached_property

import numpy as np

from fullmodel.formulas import allele_sums, independent_loci
from fullmodel.mask_distributions import mutation_distribution
from fullmodel.transforms import per_locus
from gacore.arithmetic import Arithmetic
from gacore.mutation import BitFlip, Mutation
from gacore.scalars import Array

_BLOCK = 64


class BitFlipKernel:
    """One 2 × 2 matrix for each locus, in O(ℓ 2^ℓ)."""

    def __init__(self, mutation: BitFlip, length: int, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        up, down = map(arithmetic.array, mutation.locus_rates(length))
        self.matrices = np.array([1 - up, down, up, 1 - down]).T.reshape(length, 2, 2).copy()

    def apply(self, population: Array) -> Array:
        return per_locus(self.matrices, population, self.arithmetic)

    def apply_to_rows(self, rows: Array) -> Array:
        """The matrix whose column j is row j, mutated."""
        return self.apply(rows.ravel()).reshape(rows.shape[::-1])

    @property
    def allele_rates(self) -> Array:
        """[i, a] is the chance that allele a at locus i flips."""
        return self.matrices[:, (1, 0), (0, 1)]

    @cached_property
    def is_gentle(self) -> bool:
        """Whether mutation, as a matrix, has no negative eigenvalue."""
        return bool((self.flip_rates <= 0.5).all())

    @cached_property
    def flip_rates(self) -> Array:
        """How likely each locus is to flip, on average over its alleles."""
        rates: Array = (self.matrices[:, 0, 1] + self.matrices[:, 1, 0]) / 2
        return rates

    @cached_property
    def unchanged(self) -> Array:
        """The chance that each string is left as it is."""
        return self.arithmetic.run(independent_loci)(self.matrices[:, (0, 1), (0, 1)].copy())


class MaskMutationKernel:
    """A sum over the masks that can occur. In float64, those that differ only at the last loci share a product."""

    def __init__(self, mutation: Mutation, length: int, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.distribution = mutation_distribution(mutation, length, arithmetic)
        self._block = min(_BLOCK, 1 << length) if arithmetic.is_float else 1
        self._heads = np.flatnonzero(~(self.distribution == 0).reshape(-1, self._block).all(axis=1))
        self._differences = np.bitwise_xor.outer(np.arange(self._block), np.arange(self._block))

    def apply(self, population: Array) -> Array:
        blocks = population.reshape(-1, len(self.distribution) // self._block, self._block)
        heads, distributions = np.arange(blocks.shape[1]), self.distribution.reshape(-1, self._block)
        mutated = self.arithmetic.zeros((population.size // self._block, self._block))
        for head in self._heads:
            mutated += blocks.take(heads ^ head, axis=1).reshape(mutated.shape) @ distributions[head][self._differences]
        return mutated.reshape(population.shape)

    def apply_to_rows(self, rows: Array) -> Array:
        return self.apply(rows).T

    @cached_property
    def flip_rates(self) -> Array:
        return allele_sums(self.distribution, self.arithmetic)[:, 1]

    @property
    def unchanged(self) -> Array:
        return self.distribution[:1]

    @property
    def allele_rates(self) -> Array:
        return np.repeat(self.flip_rates[:, None], 2, axis=1)

    @property
    def is_gentle(self) -> bool:
        return bool(self.distribution[0] >= 0.5)


MutationKernel = BitFlipKernel | MaskMutationKernel
