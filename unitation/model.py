"""The infinite-population model on unitation classes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from math import comb
from typing import Any, Self

import numpy as np

from gacore.arithmetic import Arithmetic, as_arithmetic
from gacore.compilation import compiled
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Balance, Block, Linearisation
from gacore.mutation import BitFlip
from gacore.scalars import Array, exact
from gacore.selection.selector import no_parents
from gacore.spaces import Simplex
from gacore.strings import as_bits
from gacore.validation import Bounds
from unitation import balance, drift, seeds
from unitation.formulas import NO_CROSSOVER, run_generations
from unitation.matrices import length_refusal
from unitation.variation import KERNELS, ClassCrossover, ClassMutation

_WORK_BETWEEN_INTERRUPTS = 2e9


class UnitationModel(Engine):
    """Vose's model on populations in which strings with equally many ones are equally frequent.

    A population has ℓ + 1 entries, one for each number of ones. The model is exact for such populations
    (Wright & Richter 2006, section 3). A step and a Jacobian take O(ℓ³) time and O(ℓ²) memory.
    """

    _crossover: ClassCrossover
    _mutation: ClassMutation

    @classmethod
    def refusal(cls, ga: GA, arithmetic: str | Arithmetic = "float64") -> InputError | None:
        if (too_long := length_refusal(ga.length, as_arithmetic(arithmetic))) is not None:
            return too_long
        if ga.landscape.unitation_values() is None:
            cause = f"fitness in {type(ga.landscape).__name__} depends on more than the number of ones"
        elif type(ga.crossover) not in KERNELS:
            cause = f"{type(ga.crossover).__name__} tells loci apart, unlike UniformCrossover and GenePool"
        elif not isinstance(ga.mutation, BitFlip):
            cause = f"{type(ga.mutation).__name__} tells loci apart, unlike BitFlip with one rate"
        elif any(isinstance(r, tuple) and len(set(r)) > 1 for r in (ga.mutation.rate, ga.mutation.back_rate)):
            cause = "the mutation rate differs between loci"
        else:
            return None
        return InputError(f"the unitation model cannot represent this GA: {cause}; use FullModel or simulate")

    def _fitness(self) -> Array:
        return np.array(self.ga.landscape.unitation_values(), dtype=object)

    def _prepare(self, previous: Self | None) -> None:
        ga = self.ga
        self.space = Simplex(ga.length + 1)
        if previous is not None and previous.length != ga.length:
            previous = None
        if previous is not None and previous.ga.crossover is ga.crossover:
            self._crossover = previous._crossover
        else:
            self._crossover = ClassCrossover(ga.crossover, ga.length, self.arithmetic)
        if previous is not None and previous.ga.mutation is ga.mutation:
            self._mutation = previous._mutation
        else:
            self._mutation = ClassMutation(ga.mutation, ga.length, self.arithmetic)

    def uniform(self) -> Array:
        ones = range(self.length + 1)
        return self.arithmetic.array([exact(comb(self.length, u)) / 2**self.length for u in ones])

    def vertex(self, which: int | str) -> Array:
        if isinstance(which, str):
            which = int(as_bits(which, self.length).sum())
        p = self.arithmetic.zeros(self.length + 1)
        p[Bounds(0, self.length, integer=True).check("the number of ones", which)] += 1
        return p

    def labels(self) -> list[str]:
        return [str(u) for u in range(self.length + 1)]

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
            compiled(run_generations)(selection, crossover, self._mutation.rows, states[first : first + stride + 1])
        if np.isnan(states[-1, 0]):
            raise no_parents()
        return states

    def linearise(self, state: Array) -> Linearisation:
        multiply = self.arithmetic.matmul
        selected, factor = self.selector.select(state)
        child, table = self._crossover.apply(selected)
        gradient, selection = self.selector.derivatives(state, factor)
        variation = multiply(self._mutation.derivative(), self._crossover.derivative(selected, table))
        matrix = multiply(variation, selection)
        slow = self._balance(state, factor, gradient) if self.arithmetic.is_float else None
        return Linearisation(child @ self._mutation.rows, matrix.__matmul__, lambda: matrix, True, slow)

    def balance(self, state: Array) -> Balance:
        return self._balance(state, self.selector.select(state)[1], None)

    def _balance(self, p: Array, factor: Array, gradient: Array | None) -> Balance:
        rates = self._mutation.up, self._mutation.down
        centred, change, sizes = compiled(balance.unitation_change)(p, factor, *rates)
        if gradient is None:
            return Balance(centred, change, sizes, None)
        slope = partial(compiled(balance.unitation_change_gradient), p, factor, gradient, centred, *rates)
        return Balance(centred, change, sizes, slope)

    def parameter_derivative(self, state: Any, path: str) -> Array:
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
        return by_up + by_down if self.ga.mutation.back_rate is None else by_up

    def symmetry_blocks(self, state: Array) -> Iterator[Block]:
        """Block j = 1 … ⌊ℓ/2⌋ of the derivative on strings: see `unitation.variation`.

        Such perturbations leave every fitness level's frequency alone, so selection only scales them. All
        entries of a block have one sign, and its column sums are known, which gives the bound.
        """
        selected, factor = self.selector.select(state)
        table = cache(lambda: self._crossover.apply(selected)[1])
        for pairs, bound in enumerate(self._block_bounds(factor), start=1):
            yield Block(
                _multiplicity(self.length, pairs),
                bound,
                partial(self._block, selected, factor, table, pairs),
                partial(_scalings, state[pairs:-pairs]),
                partial(self._block_balance, state, factor, pairs),
                partial(self._column_sums, factor, pairs),
            )

    def _block_bounds(self, factor: Array) -> list[float]:
        half = self.length // 2
        if not self.arithmetic.is_float:
            return [np.inf] * half
        if self._crossover.kind == NO_CROSSOVER:
            # After a diagonal similarity each block is, entry by entry, at most the middle of the one before.
            return [np.inf, *[0.0] * half][:half]
        # Block j sees the factors of classes j … ℓ − j.
        tops = np.maximum.accumulate(np.maximum(factor, factor[::-1])[half:0:-1])[::-1]
        return list((tops * np.abs(self._gains)).tolist())

    def _block(self, selected: Array, factor: Array, table: Callable[[], Array], pairs: int) -> Array:
        crossover = self._crossover.derivative(selected, table(), pairs)
        return self.arithmetic.matmul(self._mutation.derivative(pairs), crossover * factor[pairs:-pairs])

    def _column_sums(self, factor: Array, pairs: int) -> Array:
        sums: Array = self._gains[pairs - 1] * factor[pairs:-pairs]
        return sums

    @cached_property
    def _gains(self) -> Array:
        gains: Array = self._mutation.gains * self._crossover.gains
        return gains

    def _block_balance(self, p: Array, factor: Array, pairs: int) -> Balance | None:
        """Block 1 holds the differences between allele frequencies, which crossover conserves."""
        if pairs > 1:
            return None
        surplus = compiled(balance.excess)(p, factor)[1:-1]
        loss = (self._mutation.up + self._mutation.down) * factor[1:-1]
        return Balance(np.ones(self.length - 1), 0.0, np.abs(surplus) + loss, lambda: surplus - loss)

    def undeflated(self, state: Array) -> Array | None:
        """Without crossover, roulette on fixed weights is a linear map followed by a change of scale."""
        if self._crossover.kind != NO_CROSSOVER or not self.ga.selection.is_linear:
            return None
        matrix: Array = self._mutation.derivative() * self.selector.select(state)[1]
        return matrix

    def scalings(self, state: Array) -> Sequence[Array]:
        return _scalings(state)

    def symmetries(self) -> Sequence[Array]:
        fitness = self.selector.fitness
        mirrored = self._mutation.up == self._mutation.down and np.array_equal(fitness, fitness[::-1])
        return [np.arange(self.length, -1, -1)] if mirrored else []

    def seeds(self) -> Iterator[Array]:
        return seeds.seeds(self.selector.fitness, (self._mutation.up + self._mutation.down) / 2)

    def estimates(self) -> Iterator[Array]:
        if self._crossover.kind != NO_CROSSOVER:
            yield from drift.estimates(self.selector, self._mutation.up, self._mutation.down)

    def random_state(self, rng: np.random.Generator) -> Array:
        return seeds.random_population(self.length, rng)


@lru_cache(maxsize=1024)
def _multiplicity(length: int, pairs: int) -> int:
    return comb(length, pairs) - comb(length, pairs - 1)


def _scalings(p: Array) -> Sequence[Array]:
    """√C(ℓ, u) makes mutation symmetric. Close to a vertex √p does better, or a blend of the two."""
    sizes = np.exp((seeds.log_class_sizes(len(p) - 1) - (len(p) - 1) * np.log(2)) / 2)
    roots = np.sqrt(np.maximum(p, 1e-300))
    return sizes, roots, np.sqrt(sizes * roots)
