"""Cheap estimates of the full model's derivative, which make its solvers converge in few steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fullmodel.alleles import Alleles, combine, deflate, project, project_difference
from fullmodel.crossover import Copying
from fullmodel.formulas import allele_sums
from fullmodel.mutation import MutationKernel
from gacore.compilation import compiled, formula
from gacore.hints import CoarseDerivative, Conditioning
from gacore.scalars import Array
from gacore.selection.selector import Selector

_FIXED = 1e-16
"""A locus with less variance is left to the diagonal: rounding in the other modes would swamp its own."""
_RIDGE = 1e-10
"""Keeps the covariance invertible where loci are in complete linkage."""
_SMOOTH_WARM_UP, _KINKED_WARM_UP = 40, 2000
"""A stride across a kink of the selection rule can leave a small basin, so such orbits all but settle first."""


@dataclass(frozen=True)
class StringConditioning(Conditioning):
    selector: Selector
    crossover: Copying
    mutation: MutationKernel

    def scalings(self, state: Array) -> Sequence[Array]:
        """Mutation is symmetric on strings as they are. Close to a vertex √p does better, or a blend of the two."""
        roots = np.sqrt(np.maximum(state, 1e-300))
        return np.ones(len(state)), roots, np.sqrt(roots)

    def preconditioner(self, state: Array) -> Array:
        """Each string's expected unchanged copies, if its mates were in linkage equilibrium.

        At a vertex without mutation the derivative is triangular, and these are its eigenvalues.
        """
        selected, factor = self.selector.select(state)
        diagonal: Array = self._copies(factor, allele_sums(selected)) * (1 - selected)
        return diagonal

    def coarse_derivative(self, state: Array) -> CoarseDerivative:
        """The slow modes are those of the allele frequencies, which crossover conserves.

        Tilting a population by exp(t·x) moves them by C t, where C is the covariance of the alleles x. A generation
        later they have moved by K C′ t, where C′ is that among the parents and K is 1 less the mutation rates.
        """
        from scipy.linalg import lapack

        selected, factor = self.selector.select(state)
        before, after, rates = Alleles(state), Alleles(selected), self.mutation.flip_rates
        is_linear = self.selector.selection.is_linear
        response = after.covariance if is_linear else self._response(state, before)
        pencil = compiled(_pencil)(before.covariance, response, rates)
        eigenvalues, vectors, _ = lapack.dsygv(pencil[0], pencil[1])
        tilts, duals, curvatures = compiled(_modes)(vectors, before.sums, after.sums, rates)
        copies = self._copies(factor, after.sums)
        compiled(deflate)(copies, state, before.halves, pencil[2, 0])
        measures = duals @ before.halves
        is_reliable = is_linear and self.mutation.is_gentle
        return CoarseDerivative(
            eigenvalues[::-1],
            curvatures[0],
            partial(compiled(project), measures),
            partial(compiled(combine), tilts @ before.halves),
            partial(compiled(project_difference), (duals * (1 - 2 * rates)) @ after.halves, selected, measures, state),
            copies,
            error=float(rates.sum()) / 2,
            is_reliable=is_reliable,
            warm_up=0 if is_reliable else _SMOOTH_WARM_UP if self.selector.selection.is_smooth else _KINKED_WARM_UP,
        )

    def _copies(self, factor: Array, alleles: Array) -> Array:
        copies: Array = factor * self.crossover.copies(alleles) * self.mutation.unchanged
        return copies

    def _response(self, state: Array, alleles: Alleles) -> Array:
        """What stands for C′ where the factors of selection move with the population."""
        change, tilts = self.selector.parents(state).change, np.eye(len(alleles.sums))
        moves = (change(state * compiled(combine)(alleles.halves, tilt)) for tilt in tilts)
        return np.array([compiled(project)(alleles.halves, move) for move in moves])


@formula
def _pencil(covariance: Array, response: Array, rates: Array) -> Array:
    """K C′ made symmetric and C, in units of each locus's deviation; then a row of 1/variance. Fixed loci drop out."""
    length = len(rates)
    pencil = np.zeros((3, length, length))
    for i in range(length):
        pencil[2, 0, i] = 1 / covariance[i, i] if covariance[i, i] > _FIXED else 0.0
    for i in range(length):
        for j in range(length):
            unit = np.sqrt(pencil[2, 0, i]) * np.sqrt(pencil[2, 0, j])
            pencil[0, i, j] = unit * ((0.5 - rates[i]) * response[i, j] + (0.5 - rates[j]) * response[j, i])
            pencil[1, i, j] = unit * covariance[i, j]
        pencil[1, i, i] = 1 + _RIDGE
    return pencil


@formula
def _modes(vectors: Array, before: Array, after: Array, rates: Array) -> Array:
    """A row for each mode, the slowest first: its tilt, the tilt's dual, and (in one row for all) its curvature."""
    length = len(rates)
    modes = np.zeros((3, length, length))
    for k in range(length):
        vector, largest, weight = vectors[:, length - 1 - k], 0.0, 0.0
        for i in range(length):
            variance = before[i, 0] * before[i, 1]
            weight += vector[i] ** 2
            if variance > _FIXED:
                modes[0, k, i] = vector[i] / np.sqrt(variance)
                largest = max(largest, abs(modes[0, k, i]))
                # The forces on the log odds are sums of exponentials in them, so they curve by their own size.
                selection = abs(after[i, 1] * before[i, 0] - after[i, 0] * before[i, 1])
                modes[2, 0, k] += vector[i] ** 2 * min((selection + rates[i]) / variance, 1.0)
        modes[2, 0, k] /= weight
        for i in range(length if largest > 0 else 0):
            modes[0, k, i], modes[1, k, i] = modes[0, k, i] / largest, modes[0, k, i] * largest
    return modes
