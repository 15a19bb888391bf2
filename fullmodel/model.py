"""Vose's infinite-population model on all 2^ℓ strings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from fullmodel import seeds, symmetries
from fullmodel.contraction import LONGEST_NARROW
from fullmodel.crossover import Copying, kernel_type
from fullmodel.formulas import run_generations
from fullmodel.laws import MASK_CROSSOVERS
from fullmodel.limits import require_dense, size_refusal
from fullmodel.mutation import KERNELS, BitFlipKernel, MutationKernel
from fullmodel.selection import select
from gacore.arithmetic import Arithmetic, as_arithmetic
from gacore.compilation import compiled
from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Linearisation
from gacore.scalars import Array, exact
from gacore.selection.selector import no_parents
from gacore.spaces import Euclidean, Simplex
from gacore.strings import as_bits, as_text
from gacore.validation import Bounds

_LONGEST_PREFERRING_DENSE = 8
_GENERATIONS_BETWEEN_INTERRUPTS = 50_000


class FullModel(Engine):
    """The expected next generation of any GA, on populations with one frequency for each string.

    A step takes O(ℓ 2^ℓ) time with no, gene-pool or one-point crossover, and otherwise O(3^ℓ), or up to O(4^ℓ)
    for a population whose rare strings the shorter sum cannot resolve. Frequencies keep their relative accuracy
    however small they are, so selection has no rounding noise to amplify.
    """

    _crossover: Copying
    _mutation: MutationKernel
    _fitness_symmetries: list[symmetries.Relabelling] | None

    @classmethod
    def refusal(cls, ga: GA, arithmetic: str | Arithmetic = "float64") -> InputError | None:
        if ga.crossover is not None and not isinstance(ga.crossover, (GenePool, *MASK_CROSSOVERS)):
            return InputError(f"the full model does not know {type(ga.crossover).__name__}; use MaskCrossover")
        if type(ga.mutation) not in KERNELS:
            return InputError(f"the full model does not know {type(ga.mutation).__name__}; use MaskMutation")
        return size_refusal(ga, as_arithmetic(arithmetic))

    def _fitness(self) -> Array:
        return self.ga.landscape.table(exact=not self.arithmetic.is_float)

    def _prepare(self, previous: Self | None) -> None:
        ga = self.ga
        self.space = Simplex(1 << ga.length)
        if previous is not None and previous.length != ga.length:
            previous = None
        if previous is not None and previous.ga.crossover is ga.crossover:
            self._crossover = previous._crossover
        else:
            kernel = kernel_type(ga.crossover, ga.length, self.arithmetic)
            self._crossover = kernel(ga.crossover, ga.length, self.arithmetic)
        if previous is not None and previous.ga.mutation is ga.mutation:
            self._mutation = previous._mutation
        else:
            self._mutation = KERNELS[type(ga.mutation)](ga.mutation, ga.length, self.arithmetic)
        kept = previous is not None and previous.ga.landscape is ga.landscape
        self._fitness_symmetries = previous._fitness_symmetries if previous is not None and kept else None

    def uniform(self) -> Array:
        return np.full(self.space.size, self.arithmetic.number(exact(1) / self.space.size))

    def vertex(self, which: int | str) -> Array:
        if isinstance(which, str):
            which = int(as_text(as_bits(which, self.length)), 2)
        p = self.arithmetic.zeros(self.space.size)
        p[Bounds(0, self.space.size - 1, integer=True).check("the string's index", which)] += 1
        return p

    def labels(self) -> list[str]:
        return [format(index, f"0{self.length}b") for index in range(self.space.size)]

    def advance(self, state: Array) -> Array:
        mutate = self._mutation.apply
        return mutate(self._crossover.apply(select(self.selector, state).population, mutate).population)

    def trajectory(self, start: Array, generations: int) -> Array:
        is_short = self.arithmetic.is_float and self.length <= LONGEST_NARROW and not self.selector.is_custom
        if not (is_short and isinstance(self._mutation, BitFlipKernel) and self._crossover.law is not None):
            return super().trajectory(start, generations)
        states = np.zeros((generations + 1, len(start)))
        states[0] = start
        operators = self.selector.operands, self._crossover.law
        for first in range(0, generations, _GENERATIONS_BETWEEN_INTERRUPTS):
            batch = states[first : first + _GENERATIONS_BETWEEN_INTERRUPTS + 1]
            compiled(run_generations)(*operators, self._mutation.matrices, batch)
        if np.isnan(states[-1, 0]):
            raise no_parents()
        return states

    def linearise(self, state: Array) -> Linearisation:
        parents, mutate = select(self.selector, state), self._mutation.apply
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

    def jacobian(self, state: Any) -> Array:
        self._require_dense()
        return super().jacobian(state)

    def _require_dense(self) -> None:
        require_dense("a dense Jacobian", self.length, self.arithmetic, "use jacobian_vector_product")

    def jacobian_vector_product(self, population: Any, direction: Any) -> Array:
        """`jacobian(population) @ direction` without the matrix, in the time of about three steps."""
        vector = Euclidean(self.space.size).validate(direction, self.arithmetic)
        return self.linearise(self.space.validate(population, self.arithmetic)).apply(vector)

    def parameter_derivative(self, state: Any, path: str) -> Array:
        if path == "crossover.rate":  # the step is linear in it
            return self.with_parameter(path, 1).step(state) - self.with_parameter(path, 0).step(state)
        return super().parameter_derivative(state, path)

    def scalings(self, state: Array) -> Sequence[Array]:
        """Mutation is symmetric on strings as they are. Close to a vertex √p does better, or a blend of the two."""
        roots = np.sqrt(np.maximum(state, 1e-300))
        return np.ones(len(state)), roots, np.sqrt(roots)

    def symmetries(self) -> Sequence[Array]:
        return self._symmetries

    @cached_property
    def _symmetries(self) -> list[Array]:
        if self._fitness_symmetries is None:
            self._fitness_symmetries = symmetries.fitness_symmetries(self.selector.fitness)
        return symmetries.generators(self._fitness_symmetries, self._mutation, self._crossover.law)

    def seeds(self) -> Iterator[Array]:
        return seeds.seeds(self.selector.fitness, self._mutation.flip_rates)

    def random_state(self, rng: np.random.Generator) -> Array:
        return seeds.random_population(self._mutation.flip_rates, rng)
