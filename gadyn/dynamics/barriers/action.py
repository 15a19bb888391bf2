"""The action of a path of populations, its gradient, and its block-tridiagonal Gauss-Newton Hessian.

A path is held as the logarithms of its populations, one row for each generation. Its action is
S = Σ KL(p[t+1] ‖ G(p[t])), and its two ends are pinned.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gadyn.numerics.tolerances import EPSILON, SAFETY

RAREST = EPSILON**2
"""Every type is kept this frequent. Raising a type to a frequency costs about that frequency, so no action changes."""


def logarithms(populations: Array) -> Array:
    return normalised(np.log(populations + RAREST))


def normalised(path: Array) -> Array:
    shifted = path - path.max(axis=-1, keepdims=True)
    scaled: Array = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return scaled


def jacobian(model: Engine, population: Array) -> tuple[Array, Array]:
    """The next population and the derivative's matrix."""
    linear = model.linearise(population)
    return linear.image, model.jacobian(population) if linear.dense is None else linear.dense()


class Action:
    """The action of one path, with its derivatives by the inner generations."""

    def __init__(self, model: Engine, path: Array) -> None:
        self.model, self.path, self.populations = model, path, np.exp(path)
        children = self.populations[1:]
        self._images, self._jacobians = np.empty_like(children), np.empty((*children.shape, path.shape[1]))
        for generation, parents in enumerate(self.populations[:-1]):
            self._images[generation], self._jacobians[generation] = jacobian(model, parents)
        self._images = np.maximum(self._images, 0) + RAREST
        self._tilts = path[1:] - np.log(self._images)
        # The terms that sum to zero make each entry's cost positive, so that a small action keeps its digits.
        self.costs: Array = (children * self._tilts - self._images * np.expm1(self._tilts)).sum(axis=1)
        self.value = float(self.costs.sum())
        self.noise = SAFETY * EPSILON * float((children * (np.abs(self._tilts) + EPSILON)).sum())

    @cached_property
    def gradient(self) -> Array:
        as_parents = np.vecmat(np.expm1(self._tilts[1:]), self._jacobians[1:])
        gradient: Array = self.populations[1:-1] * (self._tilts[:-1] - self.costs[:-1, None] - as_parents)
        return gradient

    def hessian_solver(self, floor: float) -> Callable[[Array], Array]:
        """Solves with the Hessian less the curvature of G, which is positive definite because KL is convex.

        `floor` is added to its diagonal.
        """
        from scipy.linalg import cho_solve_banded, cholesky_banded

        count, size = self.gradient.shape
        entries, children = np.arange(size), self.populations[1:]
        # Each entry's cost is half of  child × (δ log child − δ log G)² + (either − child) × (δ log G)².
        either = np.maximum(children, self._images)
        slopes = self._jacobians[1:] * self.populations[1:-1, None, :]
        slopes /= self._images[1:, :, None]
        slopes -= np.vecmat(children[1:], slopes)[:, None, :]
        rows = np.zeros((count, size, 3 * size))
        np.multiply(slopes[:-1].mT, -children[1:-1, None, :], out=rows[:-1, :, size : 2 * size])
        slopes *= np.sqrt(either[1:, :, None])
        rows[:, :, :size] = slopes.mT @ slopes
        rows[:, entries, entries] += children[:-1] + floor
        rows[:, entries, entries] *= 1 + SAFETY * size * EPSILON
        # LAPACK takes each row from its diagonal entry on.
        strides = rows.strides[0], rows.strides[1] + rows.strides[2], rows.strides[2]
        band = np.lib.stride_tricks.as_strided(rows, (count, size, 2 * size), strides).reshape(-1, 2 * size)
        factor = cholesky_banded(band.T, lower=True, check_finite=False)
        return lambda rhs: cho_solve_banded((factor, True), rhs.ravel(), check_finite=False).reshape(rhs.shape)
