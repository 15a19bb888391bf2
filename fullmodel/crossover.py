"""Crossover on strings, with its derivative. `kernel_type` is the table from operators to kernels."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fullmodel import formulas
from fullmodel.contraction import LONGEST_NARROW, POSITIVE, contract, square
from fullmodel.mask_distributions import crossover_distribution, with_copying
from fullmodel.moments import CheckedCrossover
from fullmodel.transforms import per_locus
from gacore.arithmetic import Arithmetic
from gacore.compilation import compiled
from gacore.crossover import Crossover, CutCrossover, GenePool, UniformCrossover
from gacore.scalars import Array
from gacore.strings import index_bits

LONGEST_POSITIVE = 10
"""Up to here the 4^ℓ terms of the positive sum take no longer than the checks on a shorter one."""
_SHORTEST_BY_MOMENTS = 9
"""A derivative is applied many times after one check, so from here on the shorter sum is the quicker for it."""

Operator = Callable[[Array], Array]


class Children(NamedTuple):
    population: Array
    change: Operator
    """The derivative along a direction."""


class Copying:
    """No crossover. The other kernels extend it, since a mating without crossover copies a parent."""

    def __init__(self, crossover: Crossover | None, length: int, arithmetic: Arithmetic) -> None:
        self.crossover, self.length, self.arithmetic = crossover, length, arithmetic
        self.rate = arithmetic.number(0 if crossover is None else crossover.rate)

    def apply(self, parents: Array, mutate: Operator) -> Children:
        """`mutate` is the rest of the generation, which decides whether rounding errors here can matter."""
        return Children(parents, lambda direction: direction)

    def derivative_rows(self, parents: Array) -> Array:
        """[y, x] is ∂children[x]/∂parents[y]."""
        rows = self.arithmetic.zeros((len(parents), len(parents)))
        rows.flat[:: len(parents) + 1] += 1
        return rows

    def copies(self, alleles: Array) -> Array:
        """The diagonal of `derivative_rows` in float64, for independent loci with these `allele_sums`."""
        return np.ones(1 << self.length)

    @cached_property
    def distribution(self) -> Array | None:
        """The distribution of masks over all matings, if there is one."""
        return with_copying(self.arithmetic.zeros(1 << self.length), self.arithmetic.number(0))

    def _with_copies(self, crossed: Array, copied: Array) -> Array:
        if not self.rate == 1:  # noqa: SIM201 (a ball may be neither == nor != 1)
            crossed = self.rate * crossed + (1 - self.rate) * copied
        return crossed


class GenePoolKernel(Copying):
    """The product of the allele frequencies, in O(2^ℓ)."""

    distribution = None

    def apply(self, parents: Array, mutate: Operator) -> Children:
        run, q = self.arithmetic.run, formulas.allele_sums(parents, self.arithmetic)

        def change(direction: Array) -> Array:
            moved = run(formulas.independent_loci_change)(q, formulas.allele_sums(direction, self.arithmetic))
            return self._with_copies(moved, direction)

        return Children(self._with_copies(run(formulas.independent_loci)(q), parents), change)

    def derivative_rows(self, parents: Array) -> Array:
        q, change = (
            formulas.allele_sums(parents, self.arithmetic),
            self.arithmetic.run(formulas.independent_loci_change),
        )
        by_allele = np.array([change(q, move) for move in self._moves])
        crossed = self.arithmetic.matmul(self._alleles, by_allele)
        return self._with_copies(crossed, super().derivative_rows(parents))

    def copies(self, alleles: Array) -> Array:
        return self._with_copies(compiled(formulas.independent_loci_change)(alleles, np.ones_like(alleles)), np.ones(1))

    @cached_property
    def _moves(self) -> Array:
        return self.arithmetic.array(np.eye(2 * self.length, dtype=int).reshape(-1, self.length, 2))

    @cached_property
    def _alleles(self) -> Array:
        """[y, 2i + a] is 1 if string y has allele a at locus i."""
        bits = index_bits(np.arange(1 << self.length), self.length)
        return self.arithmetic.array(np.eye(2, dtype=int)[bits].reshape(len(bits), -1))


class PositiveKernel(Copying):
    """Any distribution of masks, by the sum that has no negative term."""

    crossover: Crossover

    @cached_property
    def crossing_distribution(self) -> Array:
        return crossover_distribution(self.crossover, self.length, self.arithmetic)

    @cached_property
    def distribution(self) -> Array:
        return with_copying(self.crossing_distribution, self.rate)

    def apply(self, parents: Array, mutate: Operator) -> Children:
        quick: list[Operator | None] = []  # made on first use

        def change(direction: Array) -> Array:
            if not quick and self.arithmetic.is_float and self.length >= _SHORTEST_BY_MOMENTS:
                quick.append(self._checked.change(parents, self.crossing_distribution))
            if quick and quick[0] is not None:
                return self._with_copies(quick[0](direction), direction)
            return 2 * contract(POSITIVE, [direction, parents, self.distribution], self.arithmetic)

        return Children(square(POSITIVE, parents, self.distribution, self.arithmetic), change)

    @cached_property
    def _checked(self) -> CheckedCrossover:
        is_uniform = isinstance(self.crossover, UniformCrossover) and self.crossover.bias == 0.5
        return CheckedCrossover(self.length, is_uniform)

    def derivative_rows(self, parents: Array) -> Array:
        return self.arithmetic.run(formulas.crossover_derivative)(parents, self.distribution)

    def copies(self, alleles: Array) -> Array:
        # At each locus a mask takes the string's own allele, or else the mate's, which must match it.
        matches = np.ones((self.length, 2, 2))
        matches[:, :, 0] = alleles
        return 2 * per_locus(matches, self.distribution)


class OnePointKernel(PositiveKernel):
    """One product of two marginals for each cut, in O(ℓ 2^ℓ)."""

    def apply(self, parents: Array, mutate: Operator) -> Children:
        add, weight = self.arithmetic.run(formulas.add_one_point), self.rate / (self.length - 1)

        def start(population: Array) -> Array:
            """The uncrossed part and the marginals, in one block of memory, which the allocator then reuses."""
            block = np.empty((3, len(population)), dtype=population.dtype)
            np.multiply(population, 1 - self.rate, out=block[0])
            self.arithmetic.run(formulas.end_marginals)(population, block[1], block[2])
            return block

        def change(direction: Array) -> Array:
            moved, moved_prefixes, moved_suffixes = start(direction)
            add(moved, moved_prefixes, suffixes, weight)
            add(moved, prefixes, moved_suffixes, weight)
            return moved  # type: ignore[no-any-return]

        children, prefixes, suffixes = start(parents)
        add(children, prefixes, suffixes, weight)
        return Children(children, change)


class MomentKernel(PositiveKernel):
    """Any distribution of masks on long strings in float64, in O(3^ℓ) wherever that resolves every entry."""

    def apply(self, parents: Array, mutate: Operator) -> Children:
        def swamped(child: Array, noise: Array) -> bool:
            return bool((self.rate * mutate(noise) <= mutate(self._with_copies(child, parents))).all())

        child, change = self._checked.square(parents, self.crossing_distribution, swamped)
        return Children(
            self._with_copies(child, parents), lambda direction: self._with_copies(change(direction), direction)
        )


def kernel_type(crossover: Crossover | None, length: int, arithmetic: Arithmetic) -> type[Copying]:
    if crossover is None or crossover.rate == 0 or length == 1:
        return Copying
    if isinstance(crossover, GenePool):
        return GenePoolKernel
    if isinstance(crossover, CutCrossover) and crossover.points == 1 and length > LONGEST_NARROW:
        return OnePointKernel
    return MomentKernel if arithmetic.is_float and length > LONGEST_POSITIVE else PositiveKernel
