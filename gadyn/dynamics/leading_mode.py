"""The eigenvalue that decides a population's stability, at a fraction of the cost of the others."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gacore.hints import CoarseDerivative
from gacore.model import Linearisation, Model
from gacore.scalars import Array
from gadyn.numerics.davidson import rightmost_eigenvalue
from gadyn.numerics.eigenvalues import arnoldi
from gadyn.numerics.tolerances import ACCURACY, IMMIGRATION

_OVERSHOOT = 1 / 4
"""How far past the estimate of the eigenvalue its preconditioner aims, in units of the distance from 1."""


class LeadingMode(NamedTuple):
    eigenvalue: complex
    vector: Array
    """A real change of the square roots of the frequencies. In those, the derivative is nearly symmetric."""


def leading_mode(model: Model, state: Array, linear: Linearisation) -> LeadingMode:
    """The mode of largest modulus at a fixed point on a simplex, where the model has been linearised."""
    if (mode := quick_leading_mode(model, state, linear)) is not None:
        return mode
    values, vectors = arnoldi(_on_roots(linear, np.sqrt(state + IMMIGRATION)), len(state), 1)
    return LeadingMode(values[0], vectors[:, 0].real + vectors[:, 0].imag)


def quick_leading_mode(model: Model, state: Array, linear: Linearisation) -> LeadingMode | None:
    """The same by Davidson's method, or None unless the model's estimate shows that one of its slow modes leads."""
    coarse = model.conditioning.coarse_derivative(state)
    if coarse is None or not coarse.is_reliable or not 1 - coarse.diagonal.max() > 2 * abs(1 - coarse.eigenvalues[0]):
        return None
    roots = np.sqrt(state + IMMIGRATION)
    precondition = _ShiftedInverse(coarse, roots)
    # The start holds some of every mode, and most of those that may lead.
    start = precondition(precondition(precondition(_noise(len(state)))))
    found = rightmost_eigenvalue(_on_roots(linear, roots), precondition, start)
    return LeadingMode(*found) if found is not None and found[0] > 1 / 2 else None


def _on_roots(linear: Linearisation, roots: Array) -> Callable[[Array], Array]:
    inverse = 1 / roots
    return lambda vector: linear.apply(roots * vector) * inverse


class _ShiftedInverse:
    """An estimate of (σ − J)⁻¹ on changes of the roots, for σ a little past the leading eigenvalue."""

    def __init__(self, coarse: CoarseDerivative, roots: Array) -> None:
        top = coarse.eigenvalues[0]
        shift = top + _OVERSHOOT * abs(1 - top) + ACCURACY
        self._coarse, self._roots = coarse, roots
        self._fast, self._slow = 1 / (shift - coarse.diagonal), 1 / (shift - coarse.eigenvalues)

    def __call__(self, vector: Array) -> Array:
        coarse, roots = self._coarse, self._roots
        amplitudes = coarse.amplitudes(roots * vector)
        fast = (vector - roots * coarse.combine(amplitudes)) * self._fast
        # Taking the slow modes out on both sides of the diagonal keeps the whole symmetric and positive.
        result: Array = fast + roots * coarse.combine(amplitudes * self._slow - coarse.amplitudes(roots * fast))
        return result


@lru_cache(maxsize=1)
def _noise(size: int) -> Array:
    """Entries of either sign, and none of them small."""
    rng = np.random.default_rng(0)
    noise: Array = rng.choice([-1, 1], size) * (1 + rng.random(size))
    return noise
