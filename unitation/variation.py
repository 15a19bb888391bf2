"""Crossover and mutation on classes, with their derivatives along perturbations of any symmetry type.

A perturbation of type j is (01 − 10) on j pairs of loci and symmetric on the other n = ℓ − 2j. Type 0 keeps
a population symmetric. Each operator maps a type to itself, so its derivative is an (n+1)² matrix.
"""

from functools import cached_property
from math import prod

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.crossover import Crossover, GenePool, UniformCrossover
from gacore.mutation import BitFlip
from gacore.scalars import Array, Number, binomial_law
from unitation import formulas
from unitation.formulas import GENE_POOL, NO_CROSSOVER, PAD, UNIFORM

_KINDS: dict[type, int] = {type(None): NO_CROSSOVER, UniformCrossover: UNIFORM, GenePool: GENE_POOL}


class ClassCrossover:
    def __init__(self, crossover: Crossover | None, length: int, arithmetic: Arithmetic) -> None:
        self.length, self.arithmetic = length, arithmetic
        self.rate = arithmetic.number(0 if crossover is None else crossover.rate)
        self.bias = arithmetic.number(getattr(crossover, "bias", 0))
        self.kind = NO_CROSSOVER if self.rate == 0 else _KINDS[type(crossover)]
        self.weights = self._weights(0) if self.kind == UNIFORM else arithmetic.zeros(1)

    def _weights(self, pairs: int) -> Array:
        return self.arithmetic.run(formulas.mask_weights)(self.length - 2 * pairs, pairs, self.bias)

    def apply(self, selected: Array) -> tuple[Array, Array]:
        """The children of a selected population, and the table of its marginals that `derivative_then` takes."""
        size = self.length + 1 if self.kind == UNIFORM else 1
        table = self.arithmetic.zeros((size, size + 2 * PAD))
        return self.arithmetic.run(formulas.cross)(self.kind, self.rate, self.weights, selected, table), table

    def gain(self, pairs: int) -> Number:
        """The sum of each column of the derivative along perturbations of type `pairs` > 0."""
        kept = _power(self.bias, pairs) + _power(1 - self.bias, pairs) if self.kind == UNIFORM else int(pairs == 1)
        return 1 - self.rate + self.rate * kept

    def derivative_then(self, mutation: Array, selected: Array, table: Array, pairs: int = 0) -> Array:
        """Row v is the derivative along class v of the other loci, for type `pairs`, times the rows of `mutation`."""
        run, multiply, n = self.arithmetic.run, self.arithmetic.matmul, self.length - 2 * pairs
        if self.kind == UNIFORM:
            weights = self._weights(pairs) if pairs else self.weights
            return multiply(run(formulas.uniform_derivative)(table, self.rate * weights, 1 - self.rate), mutation)
        rows: Array = (1 - self.rate) * mutation
        if self.kind == GENE_POOL and pairs < 2:
            rest = self.rate * run(binomial_law)(self.length - 1 - pairs, *run(formulas.allele_frequencies)(selected))
            if pairs:
                rows += multiply(rest, mutation)
            else:
                alleles = self.arithmetic.array(np.array([np.arange(n, -1, -1), np.arange(n + 1)]).T)
                rows += multiply(alleles, np.array([multiply(rest, mutation[:-1]), multiply(rest, mutation[1:])]))
        return rows


class ClassMutation:
    def __init__(self, mutation: BitFlip, length: int, arithmetic: Arithmetic) -> None:
        self.length, self.arithmetic = length, arithmetic
        up, down = mutation.locus_rates(1)
        self.up, self.down = arithmetic.number(up[0]), arithmetic.number(down[0])

    def apply(self, population: Array) -> Array:
        return self.arithmetic.run(formulas.mutate)(population, self.up, self.down)

    @cached_property
    def table(self) -> Array:
        return self.arithmetic.run(formulas.mutation_table)(self.length, self.up, self.down)

    @property
    def rows(self) -> Array:
        """The transpose of the mutation matrix."""
        return self.table[:, PAD:-PAD]

    def gain(self, pairs: int) -> Number:
        """The factor on so many pairs of a perturbation: (01 − 10) is multiplied by the one-locus determinant."""
        return _power(1 - self.up - self.down, pairs)

    def free_rows(self, pairs: int) -> Array:
        """`rows` for the loci outside so many pairs."""
        return self.arithmetic.run(formulas.mutation_table)(self.length - 2 * pairs, self.up, self.down)[:, PAD:-PAD]

    def rate_derivatives(self, population: Array) -> tuple[Array, Array]:
        """The derivatives of `apply` by the 0→1 rate and by the 1→0 rate."""
        ones = self.arithmetic.array(np.arange(self.length + 1))

        def flow(flipping: Array) -> Array:
            """One locus flips up for certain, and the others mutate as usual."""
            others, change = self.apply(flipping), self.arithmetic.zeros(self.length + 1)
            change[1:] += others
            change[:-1] -= others
            return change

        return flow((population * ones[::-1])[:-1]), -flow((population * ones)[1:])


def _power(base: Number, count: int) -> Number:
    """By products, since `**` fails on a ball that holds 0."""
    return prod([base] * count)
