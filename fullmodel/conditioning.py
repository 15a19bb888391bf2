"""Cheap estimates of the full model's derivative, which make its solvers converge in few steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fullmodel.crossover import Copying
from fullmodel.formulas import allele_sums
from fullmodel.mutation import MutationKernel
from gacore.hints import Conditioning
from gacore.scalars import Array
from gacore.selection.selector import Selector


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
        copies: Array = factor * self.crossover.copies(allele_sums(selected)) * self.mutation.unchanged
        return copies * (1 - selected)
