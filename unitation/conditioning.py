"""Forms of the equations on classes that keep their digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gacore.compilation import compiled
from gacore.hints import Conditioning, SlowMode
from gacore.scalars import Array
from gacore.selection.selector import Selector
from gacore.selection.slopes import Slopes
from unitation.formulas import NO_CROSSOVER
from unitation.linkage_equilibrium import log_class_sizes
from unitation.slow_mode import unitation_change, unitation_change_gradient
from unitation.variation import ClassCrossover, ClassMutation


@dataclass
class ClassConditioning(Conditioning):
    selector: Selector
    crossover: ClassCrossover
    mutation: ClassMutation

    def slow_mode(self, state: Array) -> SlowMode:
        return slow_mode(state, self.selector.select(state)[1], self.mutation, self.selector, None)

    def scalings(self, state: Array) -> Sequence[Array]:
        return scalings(state)

    def undeflated(self, state: Array) -> Array | None:
        """Without crossover, roulette on fixed weights is a linear map followed by a change of scale."""
        if self.crossover.kind != NO_CROSSOVER or not self.selector.selection.is_linear:
            return None
        matrix: Array = self.mutation.rows.T * self.selector.select(state)[1]
        return matrix


def slow_mode(p: Array, factor: Array, mutation: ClassMutation, selector: Selector, slopes: Slopes | None) -> SlowMode:
    """The change in mean unitation, with its gradient if the `slopes` of selection are given."""
    rates = mutation.up, mutation.down
    terms = np.empty((2, len(p)))
    change = compiled(unitation_change)(p, factor, *rates, terms)
    centred = terms[0]
    gradient = slopes and partial(unitation_change_gradient, slopes, selector.fitness, factor, centred, *rates)
    return SlowMode(centred, change, terms[1], gradient)


def scalings(p: Array) -> Sequence[Array]:
    """√C(ℓ, u) makes mutation symmetric. Close to a vertex √p does better, or a blend of the two."""
    sizes = np.exp((log_class_sizes(len(p) - 1) - (len(p) - 1) * np.log(2)) / 2)
    roots = np.sqrt(np.maximum(p, 1e-300))
    return sizes, roots, np.sqrt(sizes * roots)
