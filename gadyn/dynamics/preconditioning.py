"""From what a model knows of its derivative J to an approximate inverse of J − I, for solves without a matrix."""

from collections.abc import Callable

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.numerics.tolerances import LAST_STEP, SLOW


def approximate_inverse(model: Model, state: Array) -> Callable[[Array], Array] | None:
    """It acts on changes of a population's logarithms. A diagonal alone acts alike in any chart."""
    conditioning = model.conditioning
    if (coarse := conditioning.coarse_derivative(state)) is None:
        diagonal = conditioning.preconditioner(state)
        return None if diagonal is None else _inverse(diagonal, SLOW).__mul__
    fast, slow = _inverse(coarse.diagonal, max(coarse.error, SLOW)), _inverse(coarse.eigenvalues, LAST_STEP)

    def solve(change: Array) -> Array:
        amplitudes = coarse.amplitudes(state * change)
        rest = (change - coarse.combine(amplitudes)) * fast
        solution: Array = rest + coarse.combine((amplitudes - coarse.feedback(rest)) * slow)
        return solution

    return solve


def _inverse(eigenvalues: Array, least: float) -> Array:
    inverse: Array = 1 / np.copysign(np.maximum(np.abs(eigenvalues - 1), least), eigenvalues - 1)
    return inverse
