"""Crossover and mutation on classes, with their derivatives along perturbations of any symmetry type.

A perturbation of type j is (01 − 10) on j pairs of loci and symmetric on the other n = ℓ − 2j. Type 0 keeps
a population symmetric. Each operator maps a type to itself, so its derivative is an (n+1)² matrix.
"""

from functools import cached_property

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.crossover import Crossover, GenePool, UniformCrossover
from gacore.mutation import BitFlip
from gacore.scalars import Array, Number, binomial_law
from unitation import formulas
from unitation.formulas import GENE_POOL, NO_CROSSOVER, UNIFORM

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
        """The children of a selected population, and the table of its marginals that `derivative` takes."""
        size = self.length + 1 if self.kind == UNIFORM else 1
        table = self.arithmetic.zeros((size, size + 2 * formulas.PAD))
        return self.arithmetic.run(formulas.cross)(self.kind, self.rate, self.weights, selected, table), table

    @cached_property
    def gains(self) -> Array:
        """The sum of each column of `derivative`, for 1 … ⌊ℓ/2⌋ pairs."""
        half = self.length // 2
        if self.kind == UNIFORM:
            kept = _powers(self.bias, half) + _powers(1 - self.bias, half)
        else:
            kept = self.arithmetic.zeros(half)
            kept[:1] += 1
        gains: Array = 1 - self.rate + self.rate * kept
        return gains

    def derivative(self, selected: Array, table: Array, pairs: int = 0) -> Array:
        """The derivative along perturbations of type `pairs`. Columns are classes of the other loci."""
        run, n = self.arithmetic.run, self.length - 2 * pairs
        if self.kind == UNIFORM:
            weights = self._weights(pairs) if pairs else self.weights
            matrix = run(formulas.uniform_derivative)(table, self.rate * weights).T
        elif self.kind == GENE_POOL and pairs == 0:
            rest = self.rate * run(binomial_law)(n - 1, *run(formulas.allele_frequencies)(selected))
            ones = self.arithmetic.array(np.arange(n + 1))
            matrix = self.arithmetic.zeros((n + 1, n + 1))
            matrix[:-1] += np.outer(rest, ones[::-1])
            matrix[1:] += np.outer(rest, ones)
        elif self.kind == GENE_POOL and pairs == 1:
            rest = self.rate * run(binomial_law)(n, *run(formulas.allele_frequencies)(selected))
            matrix = np.repeat(rest[:, None], n + 1, axis=1)
        else:
            matrix = self.arithmetic.zeros((n + 1, n + 1))
        if not self.rate == 1:  # noqa: SIM201 - a ball that overlaps 1 is not "!= 1"
            matrix.flat[:: n + 2] += 1 - self.rate
        return matrix


class ClassMutation:
    def __init__(self, mutation: BitFlip, length: int, arithmetic: Arithmetic) -> None:
        self.length, self.arithmetic = length, arithmetic
        up, down = mutation.locus_rates(1)
        self.up, self.down = arithmetic.number(up[0]), arithmetic.number(down[0])

    def apply(self, population: Array) -> Array:
        return self.arithmetic.run(formulas.mutate)(population, self.up, self.down)

    @cached_property
    def rows(self) -> Array:
        """The transpose of the mutation matrix."""
        return self.arithmetic.run(formulas.mutation_rows)(self.length, self.up, self.down)

    @cached_property
    def gains(self) -> Array:
        """The factor on 1 … ⌊ℓ/2⌋ pairs of a perturbation: (01 − 10) is multiplied by the one-locus determinant."""
        return _powers(1 - self.up - self.down, self.length // 2)

    def derivative(self, pairs: int = 0) -> Array:
        if pairs == 0:
            return self.rows.T
        rows = self.arithmetic.run(formulas.mutation_rows)(self.length - 2 * pairs, self.up, self.down)
        matrix: Array = self.gains[pairs - 1] * rows.T
        return matrix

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


def _powers(base: Number, count: int) -> Array:
    """base, base², … by products, since `**` fails on a ball that holds 0."""
    return np.cumprod(np.full(count, base))
