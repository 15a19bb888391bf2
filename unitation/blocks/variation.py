"""Crossover and then mutation, on a model's own classes and on the finer ones that its stability needs."""

from collections.abc import Callable
from typing import NamedTuple

from gacore.arithmetic import Arithmetic
from gacore.crossover import GenePool, UniformCrossover
from gacore.ga import GA
from gacore.partitions import BlockClasses
from gacore.scalars import Array, Number
from unitation.blocks.crossover import Crossed, Derivative, GenePoolBlocks, UniformBlocks
from unitation.blocks.halves import Axes, axes_of
from unitation.blocks.mutation import BlockMutation, Rates, flip_rates


class Varied(NamedTuple):
    offspring: Callable[[], Array]
    derivative: Derivative


class Variation:
    """Builds each operator when it is first needed, and keeps those of a `previous` GA that still hold."""

    def __init__(self, ga: GA, arithmetic: Arithmetic, previous: Variation | None) -> None:
        self.ga, self.arithmetic = ga, arithmetic
        self.rate = arithmetic.number(0 if ga.crossover is None else ga.crossover.rate)
        self.crosses = not self.rate == 0  # noqa: SIM201 - a ball that overlaps 0 is not "!= 0"
        self._bias = ga.crossover.bias if isinstance(ga.crossover, UniformCrossover) else None
        self._uniforms: dict[Axes, UniformBlocks] = {}
        self._pools: dict[Axes, GenePoolBlocks] = {} if previous is None else previous._pools
        self._mutations: dict[tuple[BlockClasses, Axes], BlockMutation] = {}
        if previous is not None and previous._bias == self._bias:
            self._uniforms = previous._uniforms
        if previous is not None and previous.ga.mutation is ga.mutation:
            self._mutations = previous._mutations

    def rates(self, space: BlockClasses) -> Rates:
        return flip_rates(self.ga, space, self.arithmetic)

    def mutation(self, space: BlockClasses, axes: Axes | None = None) -> BlockMutation:
        key = space, axes or axes_of(space)
        if key not in self._mutations:
            self._mutations[key] = BlockMutation(self.ga, *key, self.arithmetic)
        return self._mutations[key]

    def gene_pool(self, axes: Axes) -> GenePoolBlocks:
        if axes not in self._pools:
            self._pools[axes] = GenePoolBlocks(axes, self.arithmetic)
        return self._pools[axes]

    def gain(self, pairs: int) -> Number:
        """The factor by which crossover multiplies the sum of a perturbation with so many pairs."""
        kept = int(pairs == 1) if self._bias is None else float(self._bias) ** pairs + (1 - float(self._bias)) ** pairs
        return 1 - self.rate + self.rate * kept

    def _crossed(self, axes: Axes, selected: Array) -> Crossed:
        if isinstance(self.ga.crossover, GenePool):
            return self.gene_pool(axes).at(selected)
        if axes not in self._uniforms:
            self._uniforms[axes] = UniformBlocks(axes, self._bias, self.arithmetic)
        return self._uniforms[axes].at(selected)

    def at(self, space: BlockClasses, axes: Axes, selected: Array) -> Varied:
        """The offspring of a selected population of `space`, and the derivative along perturbations on `axes`."""
        mutation, rate = self.mutation(space, axes), self.rate
        if not self.crosses:
            return Varied(lambda: mutation.apply(selected), Derivative(mutation.apply, lambda: mutation.matrix.copy()))
        crossed = self._crossed(axes, selected)

        def mixed(children: Array, copies: Array) -> Array:
            return mutation.apply(children if rate == 1 else children * rate + copies * (1 - rate))

        def dense() -> Array:
            matrix = crossed.derivative.dense() * rate
            matrix.flat[:: len(matrix) + 1] += 1 - rate
            return self.arithmetic.matmul(mutation.matrix, matrix)

        return Varied(
            lambda: mixed(crossed.children(), selected),
            Derivative(lambda direction: mixed(crossed.derivative.apply(direction), direction), dense),
        )
