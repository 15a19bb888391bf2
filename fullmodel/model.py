"""Vose's infinite-population model on all 2^ℓ strings."""

from functools import cached_property
from typing import Self

import numpy as np

from fullmodel.conditioning import StringConditioning
from fullmodel.contraction import LONGEST_NARROW
from fullmodel.count_mutation import KERNELS
from fullmodel.crossover import Copying, kernel_type
from fullmodel.formulas import run_generations
from fullmodel.limits import require_dense, size_refusal
from fullmodel.mask_distributions import MASK_CROSSOVERS
from fullmodel.mutation import BitFlipKernel, MutationKernel
from fullmodel.starts import StringStarts
from fullmodel.symmetries import FitnessSymmetries, StringSymmetry
from gacore.arithmetic import Arithmetic
from gacore.compilation import compiled
from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Linearisation
from gacore.partitions import Strings, UnitationClasses
from gacore.scalars import Array
from gacore.selection.selector import no_parents
from gacore.spaces import Euclidean, StateLike
from gacore.stored import stored_as

_LONGEST_PREFERRING_DENSE = 8
_GENERATIONS_BETWEEN_INTERRUPTS = 50_000


@stored_as("FullModel")
class FullModel(Engine):
    """The expected next generation of any GA, on populations with one frequency for each string.

    A step takes O(ℓ 2^ℓ) time with no, gene-pool or one-point crossover, and otherwise O(3^ℓ), or up to O(4^ℓ)
    for a population whose rare strings the shorter sum cannot resolve. Frequencies keep their relative accuracy
    however small they are, so selection has no rounding noise to amplify.

    Parameters
    ----------
    ga : GA
        Any GA on short strings.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.FitnessTable([1, 1, 2, 4]), crossover=None))
    >>> dict(zip(model.labels(), model.step(model.uniform()).tolist()))
    {'00': 0.125, '01': 0.125, '10': 0.25, '11': 0.5}
    """

    title = "the full model"
    _crossover: Copying
    _mutation: MutationKernel
    _fitness_symmetries: FitnessSymmetries

    @classmethod
    def partition_for(cls, ga: GA) -> Strings:
        return Strings(ga.length)

    @classmethod
    def _limit(cls, ga: GA, arithmetic: Arithmetic) -> InputError | None:
        if ga.crossover is not None and not isinstance(ga.crossover, (GenePool, *MASK_CROSSOVERS)):
            return InputError(f"the full model does not know {type(ga.crossover).__name__}", "use MaskCrossover")
        if type(ga.mutation) not in KERNELS:
            return InputError(f"the full model does not know {type(ga.mutation).__name__}", "use MaskMutation")
        return size_refusal(ga, arithmetic)

    def _fitness(self) -> Array:
        return self.ga.landscape.table(exact=not self.arithmetic.is_float)

    def _prepare(self, previous: Self | None) -> None:
        ga = self.ga
        if previous is not None and previous.ga.crossover is ga.crossover:
            self._crossover = previous._crossover
        else:
            kernel = kernel_type(ga.crossover, ga.length, self.arithmetic)
            self._crossover = kernel(ga.crossover, ga.length, self.arithmetic)
        if previous is not None and previous.ga.mutation is ga.mutation:
            self._mutation = previous._mutation
        else:
            self._mutation = KERNELS[type(ga.mutation)](ga.mutation, ga.length, self.arithmetic)
        if previous is not None and previous.ga.landscape is ga.landscape:
            self._fitness_symmetries = previous._fitness_symmetries
        else:
            self._fitness_symmetries = FitnessSymmetries(self.selector.fitness, ga.length)

    def lift(self, classes: StateLike) -> Array:
        """The population of strings that spreads each unitation class's frequency evenly over it."""
        return UnitationClasses(self.length).lift(classes, self.arithmetic)

    def project(self, strings: StateLike) -> Array:
        """The frequency of each unitation class in a population of strings."""
        return UnitationClasses(self.length).project(strings, self.arithmetic)

    def advance(self, state: Array) -> Array:
        mutate = self._mutation.apply
        return mutate(self._crossover.apply(self.selector.parents(state).population, mutate).population)

    def trajectory(self, start: Array, generations: int) -> Array:
        is_short = self.arithmetic.is_float and self.length <= LONGEST_NARROW and not self.selector.is_custom
        if not (is_short and isinstance(self._mutation, BitFlipKernel) and self._crossover.distribution is not None):
            return super().trajectory(start, generations)
        states = np.zeros((generations + 1, len(start)))
        states[0] = start
        operators = self.selector.operands, self._crossover.distribution
        for first in range(0, generations, _GENERATIONS_BETWEEN_INTERRUPTS):
            batch = states[first : first + _GENERATIONS_BETWEEN_INTERRUPTS + 1]
            compiled(run_generations)(*operators, self._mutation.matrices, batch)
        if np.isnan(states[-1, 0]):
            raise no_parents()
        return states

    def linearise(self, state: Array) -> Linearisation:
        parents, mutate = self.selector.parents(state), self._mutation.apply
        children = self._crossover.apply(parents.population, mutate)
        matrices: list[Array] = []

        def dense() -> Array:
            if not matrices:
                self._require_dense()
                rows = self._crossover.derivative_rows(parents.population)
                matrices.append(parents.followed_by(self._mutation.apply_to_rows(rows)))
            return matrices[0]

        def apply(direction: Array) -> Array:
            return mutate(children.change(parents.change(direction)))

        return Linearisation(mutate(children.population), apply, dense, self.length <= _LONGEST_PREFERRING_DENSE)

    def jacobian(self, state: StateLike) -> Array:
        self._require_dense()
        return super().jacobian(state)

    def _require_dense(self) -> None:
        require_dense("a dense Jacobian", self.length, self.arithmetic, "use jacobian_vector_product")

    def jacobian_vector_product(self, population: StateLike, direction: StateLike) -> Array:
        """`jacobian(population) @ direction` without the matrix, in the time of about three steps."""
        vector = Euclidean(self.space.size).validate(direction, self.arithmetic)
        return self.linearise(self.space.validate(population, self.arithmetic)).apply(vector)

    def parameter_derivative(self, state: StateLike, path: str) -> Array:
        if path == "crossover.rate":  # the step is linear in it
            return self.with_parameter(path, 1).step(state) - self.with_parameter(path, 0).step(state)
        return super().parameter_derivative(state, path)

    @property
    def starts(self) -> StringStarts:
        return StringStarts(self.space, self.ga, self.selector, self._mutation, self.symmetry)

    @property
    def conditioning(self) -> StringConditioning:
        return StringConditioning(self.selector, self._crossover, self._mutation)

    @cached_property
    def symmetry(self) -> StringSymmetry:
        return StringSymmetry(self._fitness_symmetries, self._mutation, self._crossover)
