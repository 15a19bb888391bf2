"""The infinite-population model on unitation classes."""

from typing import Self

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.compilation import compiled, is_jit_disabled
from gacore.engine import Engine
from gacore.errors import LimitError
from gacore.ga import GA
from gacore.model import Linearisation
from gacore.mutation import BitFlip, CountMutation, FlipCount
from gacore.partitions import UnitationClasses
from gacore.scalars import Array
from gacore.selection.selector import no_parents
from gacore.spaces import StateLike
from gacore.stored import stored_as
from gacore.wide import compiled_wide
from unitation.conditioning import ClassConditioning, slow_mode
from unitation.count_mutation import ClassCountMutation, CountSymmetry
from unitation.formulas import run_generations, vary_logarithms
from unitation.matrices import length_refusal
from unitation.starts import ClassStarts
from unitation.symmetry import ClassSymmetry
from unitation.variation import ClassCrossover, ClassMutation

_WORK_BETWEEN_INTERRUPTS = 2e9


@stored_as("UnitationModel")
class UnitationModel(Engine):
    """Vose's model on populations in which strings with equally many ones are equally frequent.

    A population has ℓ + 1 entries, one for each number of ones. The model is exact for such populations
    (Wright & Richter 2006, section 3). A step and a Jacobian take O(ℓ³) time and O(ℓ²) memory.

    Parameters
    ----------
    ga : GA
        Its fitness depends only on the number of ones. It has no, uniform or gene-pool crossover, and the same
        mutation rates at every locus.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1, 5]), crossover=None), "exact")
    >>> [str(share) for share in model.step(model.uniform())]
    ['1/8', '1/4', '5/8']
    """

    title = "the unitation model"
    _crossover: ClassCrossover
    _mutation: ClassMutation

    @classmethod
    def partition_for(cls, ga: GA) -> UnitationClasses:
        return UnitationClasses(ga.length)

    @classmethod
    def _limit(cls, ga: GA, arithmetic: Arithmetic) -> LimitError | None:
        return length_refusal(ga.length, arithmetic)

    def _fitness(self) -> Array:
        return np.array(self.ga.landscape.unitation_values(), dtype=object)

    def _prepare(self, previous: Self | None) -> None:
        ga = self.ga
        if previous is not None and previous.ga.crossover is ga.crossover:
            self._crossover = previous._crossover
        else:
            self._crossover = ClassCrossover(ga.crossover, ga.length, self.arithmetic)
        if previous is not None and previous.ga.mutation is ga.mutation:
            self._mutation = previous._mutation
        elif isinstance(ga.mutation, CountMutation):
            self._mutation = ClassCountMutation(ga.mutation, ga.length, self.arithmetic)
        else:
            assert isinstance(ga.mutation, BitFlip)
            self._mutation = ClassMutation(ga.mutation, ga.length, self.arithmetic)

    @property
    def mutation_rows(self) -> Array:
        """Row u is the distribution of the class that a string with u ones mutates into."""
        return self._mutation.rows.copy()

    def advance(self, state: Array) -> Array:
        return self._mutation.apply(self._crossover.apply(self.selector.select(state)[0])[0])

    def trajectory(self, start: Array, generations: int) -> Array:
        if not self.arithmetic.is_float or self.selector.is_custom:
            return super().trajectory(start, generations)
        states = np.zeros((generations + 1, len(start)))
        states[0] = start
        selection = self.selector.operands
        crossover = (self._crossover.kind, self._crossover.rate, self._crossover.weights)
        stride = int(_WORK_BETWEEN_INTERRUPTS / (self.length + 20) ** 3 * 12)
        for first in range(0, generations, stride):
            compiled(run_generations)(selection, crossover, self._mutation.table, states[first : first + stride + 1])
        if np.isnan(states[-1, 0]):
            raise no_parents()
        return states

    def _vary_logarithms(self, selected: Array) -> Array:
        crossover, mutation = self._crossover, self._mutation
        if type(mutation) is not ClassMutation or is_jit_disabled():
            return super()._vary_logarithms(selected)
        rates = crossover.rate, crossover.bias, mutation.up, mutation.down
        return compiled_wide(vary_logarithms)(selected, crossover.kind, *rates)

    def linearise(self, state: Array) -> Linearisation:
        selected, factor = self.selector.select(state)
        child, table = self._crossover.apply(selected)
        mutation, slopes = self._mutation.rows, self.selector.slopes(state)
        matrix = slopes.pull_back(self._crossover.derivative_then(mutation, selected, table), factor).T
        slow = slow_mode(state, factor, self._mutation, self.selector, slopes) if self.arithmetic.is_float else None
        return Linearisation(child @ mutation, matrix.__matmul__, lambda: matrix, True, slow)

    def parameter_derivative(self, state: StateLike, path: str) -> Array:
        """∂step/∂parameter: by formula for the rates of mutation and crossover, and else numerically."""
        value = self.parameter(path).value
        if value is None or path not in ("mutation.rate", "mutation.back_rate", "crossover.rate"):
            return super().parameter_derivative(state, path)
        if path == "crossover.rate":  # the step is linear in it
            return self.with_parameter(path, 1).step(state) - self.with_parameter(path, 0).step(state)
        selected, _ = self.selector.select(self.space.validate(state, self.arithmetic))
        by_up, by_down = self._mutation.rate_derivatives(self._crossover.apply(selected)[0])
        if path == "mutation.back_rate":
            return by_down
        return by_up + by_down if self.parameter("mutation.back_rate").value is None else by_up

    @property
    def starts(self) -> ClassStarts:
        return ClassStarts(self.space, self.ga, self.selector, self._crossover, self._mutation)

    @property
    def conditioning(self) -> ClassConditioning:
        return ClassConditioning(self.selector, self._crossover, self._mutation)

    @property
    def symmetry(self) -> ClassSymmetry:
        # A heavy tail is a mixture of bit flips at rates up to 1/2, so what holds of their blocks holds of its own.
        kind = CountSymmetry if isinstance(self.ga.mutation, FlipCount) else ClassSymmetry
        return kind(self.selector, self._crossover, self._mutation)
