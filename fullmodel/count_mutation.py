"""Mutation by a number of flips on strings, without a sum over its masks. Nothing is subtracted."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from operator import add

from fullmodel.mutation import BitFlipKernel, MaskMutationKernel, MutationKernel
from gacore.arithmetic import Arithmetic
from gacore.mutation import BitFlip, FlipCount, HeavyTailed, MaskMutation
from gacore.scalars import Array

_LONGEST_BY_MASKS = 8
"""Up to here, a few matrix products over all masks are quicker in float64."""


class FlipCountKernel(MaskMutationKernel):
    """The sums over all strings at distance 0 … k are built up locus by locus, in O(k ℓ 2^ℓ)."""

    def __init__(self, mutation: FlipCount, length: int, arithmetic: Arithmetic) -> None:
        super().__init__(mutation, length, arithmetic)
        self.length = length
        self._by_distance = self.distribution[[(1 << k) - 1 for k in range(max(mutation.probabilities) + 1)]]

    def apply(self, population: Array) -> Array:
        if self.arithmetic.is_float and self.length <= _LONGEST_BY_MASKS:
            return super().apply(population)
        sums = self.arithmetic.zeros((len(self._by_distance), population.size))
        sums[0] = population.ravel()
        for locus in range(self.length):
            pairs = sums.reshape(len(sums), -1, 2, 1 << locus)
            for distance in range(min(locus + 1, len(sums) - 1), 0, -1):
                pairs[distance] += pairs[distance - 1, :, ::-1]
        mutated: Array = self._by_distance @ sums
        return mutated.reshape(population.shape)


class HeavyTailedKernel(MaskMutationKernel):
    """A mixture of ⌊ℓ/2⌋ mutations by bit flips."""

    def __init__(self, mutation: HeavyTailed, length: int, arithmetic: Arithmetic) -> None:
        super().__init__(mutation, length, arithmetic)
        weights = enumerate(mutation.strength_probabilities(length, arithmetic), start=1)
        self._parts = [(BitFlipKernel(BitFlip(Fraction(a, length)), length, arithmetic), w) for a, w in weights]

    def apply(self, population: Array) -> Array:
        rows = population.reshape(-1, len(self.distribution))
        columns: Array = reduce(add, (kernel.apply_to_rows(rows) * weight for kernel, weight in self._parts))
        return columns.T.reshape(population.shape)


KERNELS: dict[type, Callable[..., MutationKernel]] = {
    BitFlip: BitFlipKernel,
    FlipCount: FlipCountKernel,
    HeavyTailed: HeavyTailedKernel,
    MaskMutation: MaskMutationKernel,
}
