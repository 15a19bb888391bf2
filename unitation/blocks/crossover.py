"""Crossover on blocks at rate 1, with its derivative along perturbations of any symmetry type."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property, reduce
from math import comb
from typing import NamedTuple

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.partitions.multisets import multisets, weighted_orderings
from gacore.scalars import Array, Number, binomial_law, exact
from unitation import formulas
from unitation.blocks.halves import Axes, Axis, Halves, best_cut, halves_of, unpaired

_LONGEST_TABULATED = 16
"""A longer block that is a half by itself needs no table: the unitation model's recurrence is quicker."""


class Derivative(NamedTuple):
    apply: Callable[[Array], Array]
    dense: Callable[[], Array]


class Crossed(NamedTuple):
    """What crossover does at one selected population. Only axes without pairs have `children`."""

    children: Callable[[], Array]
    derivative: Derivative


def _by_parent(axis: Axis, mates: Array, bias: Number, arithmetic: Arithmetic) -> Array:
    """[child, parent, k] in one block, for mates with the counts `mates[:, k]`. The parent's share is `bias`."""
    run = arithmetic.run
    weights = run(binomial_law)(axis.top, 1 - bias, bias)
    for _ in range(axis.pairs):
        weights = weights * bias
    marginals, matrices = run(formulas.marginal_table)(axis.loci, bias), []
    for mate in np.ascontiguousarray(mates.T):
        run(formulas.fill_marginals)(mate, marginals)
        matrices.append(run(formulas.uniform_derivative)(marginals, weights, bias * 0).T)
    return np.stack(matrices, axis=-1)


def long_first_half(axes: Axes) -> int | None:
    """The axis of the block that is the whole first half, if that is too long to tabulate."""
    firsts = best_cut(unpaired(axes)).firsts
    index = firsts.index(max(firsts))
    return index if sum(firsts) == 1 and axes[index].loci > _LONGEST_TABULATED else None


class _Inheritance:
    """The child of a parent that gives each locus with the chance `bias`, and of a mate: linear in each."""

    def __init__(self, halves: Halves, bias: Number, arithmetic: Arithmetic) -> None:
        self.halves, self.bias, self.arithmetic = halves, bias, arithmetic
        self._long = long_first_half(halves.axes)
        tables = [
            None
            if index == self._long and axis.blocks == 1
            else _by_parent(axis, arithmetic.array(np.eye(axis.loci + 1, dtype=int)), bias, arithmetic)
            for index, axis in enumerate(halves.axes)
        ]
        self._first = halves.table(tables, 0, arithmetic) if self._long is None else None
        self._second = halves.table(tables, 1, arithmetic)

    def with_mates(self, mates: Array) -> Array:
        """[child's row, parent's row, mate's column], for a matrix of mates."""
        if self._long is not None:
            return _by_parent(self.halves.axes[self._long], mates, self.bias, self.arithmetic)
        assert self._first is not None
        return self.arithmetic.matmul(self._first.reshape(-1, len(mates)), mates).reshape(*self._first.shape[:2], -1)

    def children(self, with_mates: Array, parents: Array) -> Array:
        """The needed rows of the children's matrix."""
        multiply = self.arithmetic.matmul
        if self.arithmetic.is_float:
            pairs = parents.T @ with_mates
        else:
            pairs = np.array([multiply(parents.T, row) for row in with_mates])
        return multiply(pairs.reshape(len(pairs), -1), self._second.reshape(len(self._second), -1).T)

    def dense(self, with_mates: Array) -> Array:
        """[child's class, parent's row, parent's column]."""
        size, columns = with_mates.shape[2], len(self._second)
        product = self.arithmetic.matmul(with_mates.reshape(-1, size), self._second.reshape(-1, size).T)
        child_rows, child_columns = divmod(self.halves.places, columns)
        return product.reshape(*with_mates.shape[:2], columns, -1)[child_rows, :, child_columns]


class UniformBlocks:
    """Uniform crossover is the tensor product of each block's, and a biased one is the mean of two such products."""

    def __init__(self, axes: Axes, bias: Number, arithmetic: Arithmetic) -> None:
        self.halves, self._mates, self.arithmetic = halves_of(axes), halves_of(unpaired(axes)), arithmetic
        self._is_fair, self._bias = exact(bias) == Fraction(1, 2), arithmetic.number(bias)
        self._one_way = _Inheritance(self.halves, self._bias, arithmetic)

    @cached_property
    def _other_way(self) -> _Inheritance:
        return _Inheritance(self.halves, 1 - self._bias, self.arithmetic)

    def at(self, selected: Array) -> Crossed:
        halves, one_way, mates = self.halves, self._one_way, self._mates.matrix(selected)
        first = one_way.with_mates(mates)
        second: list[Array] = []

        def both_ways(term: Callable[[_Inheritance, Array], Array]) -> Array:
            if self._is_fair:
                return 2 * term(one_way, first)
            if not second:
                second.append(self._other_way.with_mates(mates))
            total: Array = term(one_way, first) + term(self._other_way, second[0])
            return total

        def apply(direction: Array) -> Array:
            parents = halves.matrix(direction)
            return halves.vector(both_ways(lambda way, with_mates: way.children(with_mates, parents)))

        return Crossed(
            lambda: halves.vector(one_way.children(first, mates)),
            Derivative(apply, lambda: halves.between_classes(both_ways(_Inheritance.dense))),
        )


class _Pool:
    """One axis in linkage equilibrium: the number of ones is binomial, and spreads over the blocks at random."""

    def __init__(self, axis: Axis, arithmetic: Arithmetic) -> None:
        self.loci, self.arithmetic = axis.blocks * axis.top, arithmetic
        self.ones = multisets(axis.blocks, axis.top).sum(axis=1)
        sizes = weighted_orderings(axis.blocks, tuple(comb(axis.top, ones) for ones in range(axis.top + 1)))
        totals = [comb(self.loci, ones) for ones in range(self.loci + 1)]
        self._shares = arithmetic.array([Fraction(n, totals[u]) for n, u in zip(sizes, self.ones, strict=True)])
        self.alleles = arithmetic.array(np.array([self.loci - self.ones, self.ones]))
        """The number of each allele in each class."""

    def population(self, zero: Number, one: Number) -> Array:
        population: Array = self.arithmetic.run(binomial_law)(self.loci, zero, one)[self.ones] * self._shares
        return population

    def given_one_locus(self, zero: Number, one: Number) -> Array:
        """Row a is the population when a random locus has the allele a."""
        rows = self.arithmetic.zeros((2, self.loci + 1))
        rows[0, :-1] = rows[1, 1:] = self.arithmetic.run(binomial_law)(self.loci - 1, zero, one)
        populations: Array = rows[:, self.ones] * self._shares
        return populations


class GenePoolBlocks:
    """Gene-pool crossover sees only the allele frequencies of each axis, so its derivative has low rank."""

    def __init__(self, axes: Axes, arithmetic: Arithmetic) -> None:
        self.axes, self.arithmetic = axes, arithmetic
        self._pools = [_Pool(axis, arithmetic) for axis in axes]
        self._parents = [_Pool(axis._replace(pairs=0), arithmetic) if axis.pairs else pool for axis, pool in self._each]

    @property
    def _each(self) -> list[tuple[Axis, _Pool]]:
        return list(zip(self.axes, self._pools, strict=True))

    def allele_frequencies(self, population: Array) -> list[Array]:
        """The frequencies of 0 and of 1 on each axis."""
        cube, indices = population.reshape([len(pool.ones) for pool in self._parents]), range(len(self.axes))
        margins = (cube.sum(axis=tuple(other for other in indices if other != index)) for index in indices)
        return [pool.alleles @ margin / pool.loci for pool, margin in zip(self._parents, margins, strict=True)]

    def independent(self, frequencies: list[Array]) -> Array:
        """The population in linkage equilibrium with these `allele_frequencies`."""
        return _outer([pool.population(*pair) for pool, pair in zip(self._pools, frequencies, strict=True)])

    def at(self, selected: Array) -> Crossed:
        frequencies, multiply = self.allele_frequencies(selected), self.arithmetic.matmul
        factors = cache(lambda: self._low_rank(frequencies))

        def apply(direction: Array) -> Array:
            return multiply(factors()[0].T, multiply(factors()[1], direction))

        return Crossed(
            lambda: self.independent(frequencies), Derivative(apply, lambda: multiply(factors()[0].T, factors()[1]))
        )

    def _low_rank(self, frequencies: list[Array]) -> tuple[Array, Array]:
        """Rows u and v for which the derivative is Σ u vᵀ."""
        populations = [pool.population(*pair) for pool, pair in zip(self._pools, frequencies, strict=True)]
        ones = [self.arithmetic.zeros(len(population)) + 1 for population in populations]
        if pairs := sum(axis.pairs for axis in self.axes):  # only a single pair changes allele frequencies
            return _outer(populations)[None] * int(pairs == 1), _outer(ones)[None]
        changes, counts = [], []
        for index, pool in enumerate(self._pools):
            for given, alleles in zip(pool.given_one_locus(*frequencies[index]), pool.alleles, strict=True):
                changes.append(_outer([*populations[:index], given, *populations[index + 1 :]]))
                counts.append(_outer([*ones[:index], alleles, *ones[index + 1 :]]))
        return np.array(changes), np.array(counts)


def _outer(vectors: list[Array]) -> Array:
    return reduce(np.multiply.outer, vectors).ravel()
