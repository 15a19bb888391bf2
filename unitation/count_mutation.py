"""Mutation by a number of flips, on classes and along perturbations of each symmetry type.

On a pair of loci that holds (01 − 10), a mask that flips neither keeps the perturbation, one that flips both
reverses it, and those that flip one cancel. So type j sees a mutation by counts on the other ℓ − 2j loci, whose
"chances" may have either sign.
"""

from functools import cached_property

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.compilation import formula
from gacore.mutation import CountMutation
from gacore.scalars import Array, Number, zeros
from unitation.formulas import PAD
from unitation.symmetry import ClassSymmetry
from unitation.variation import ClassMutation


@formula
def count_rows(chances: Array, most: int) -> Array:
    """Row u is what a string with u ones mutates into, if k ≤ `most` distinct loci flip with `chances[k]`."""
    length = len(chances) - 1
    rows, counts = zeros((length + 1, length + 1), chances[0]), zeros(length + 2, chances[0])
    for count in range(length + 2):
        counts[count] += count
    falling = counts[::-1].copy()
    for u in range(length // 2 + 1):
        # The loci are drawn one by one. Entry a + 1 is the chance that a of the k so far were ones.
        drawn, after = zeros(u + 3, chances[0]), zeros(u + 3, chances[0])
        drawn[1] += 1
        for k in range(most + 1):
            low, high, chance = max(0, k - (length - u)), min(k, u), chances[k]
            fewer, same, target = drawn[low:], drawn[low + 1 :], rows[u, u + k - 2 * high :]
            for a in range(high - low + 1):
                target[2 * (high - low - a)] += chance * same[a]
            if k < most:
                zeros_left, ones_left = counts[length - u - k + low :], falling[length - u + low :]
                new, share = after[low + 1 :], 1 / counts[length - k]
                for a in range(high - low + 2):
                    new[a] = (same[a] * zeros_left[a] + fewer[a] * ones_left[a]) * share
                drawn, after = after, drawn
        for w in range(length + 1 if 2 * u < length else 0):
            rows[length - u, length - w] = rows[u, w]
    return rows


def signed_chances(chances: Array, arithmetic: Arithmetic) -> list[Array]:
    """For 0 … ⌊ℓ/2⌋ pairs, the weight of each number of flips among the other loci."""
    weights = [chances]
    for n in range(len(chances) - 1, 1, -2):
        k = np.arange(n - 1)
        neither, both = arithmetic.array((n - k) * (n - k - 1)), arithmetic.array((k + 2) * (k + 1))
        weights.append((weights[-1][:-2] * neither - weights[-1][2:] * both) / (n * (n - 1)))
    return weights


class ClassCountMutation(ClassMutation):
    """`up` and `down` are both the chance that a given locus flips. The gain of pairs is a part of `free_rows`."""

    def __init__(self, mutation: CountMutation, length: int, arithmetic: Arithmetic) -> None:
        self.length, self.arithmetic = length, arithmetic
        self._chances = mutation.count_probabilities(length, arithmetic)
        self.up = self.down = self._chances @ arithmetic.array(np.arange(length + 1)) / length
        self._most = int(np.flatnonzero(~(self._chances == 0))[-1])

    def apply(self, population: Array) -> Array:
        return self.arithmetic.matmul(population, self.rows)

    @cached_property
    def table(self) -> Array:
        table = self.arithmetic.zeros((self.length + 1, self.length + 1 + 2 * PAD))
        table[:, PAD:-PAD] = self.arithmetic.run(count_rows)(self._chances, self._most)
        return table

    @cached_property
    def weights(self) -> list[Array]:
        return signed_chances(self._chances, self.arithmetic)

    def gain(self, pairs: int) -> Number:
        return 1

    def free_rows(self, pairs: int) -> Array:
        return self.arithmetic.run(count_rows)(self.weights[pairs], min(self._most, self.length - 2 * pairs))


class CountSymmetry(ClassSymmetry):
    """Entries of both signs leave no block sure to have the largest radius, so each is bounded by its columns."""

    mutation: ClassCountMutation

    def _column_sums(self, factor: Array, pairs: int) -> Array:
        """Bounds on the sums of absolute values, which fall as the pairs grow in number."""
        sums: Array = super()._column_sums(factor, pairs) * abs(self.mutation.weights[pairs]).sum()
        return sums

    def _bound(self, factor: Array, pairs: int) -> float:
        return float(self._column_sums(factor, pairs).max()) if self.selector.arithmetic.is_float else np.inf
