"""Coordinates in which solvers move through a state space without leaving it."""

from dataclasses import dataclass, field
from math import log, sqrt

import numpy as np

from gacore.scalars import Array


@dataclass(frozen=True)
class Chart:
    """The states themselves."""

    unit: float = field(default=1.0, kw_only=True)

    def coordinates(self, state: Array) -> Array:
        return state

    def state(self, x: Array) -> Array:
        """The feasible state with coordinates `x`."""
        return x

    def stretch(self, state: Array) -> Array:
        """∂state/∂x, entry by entry."""
        return np.ones(len(state))

    def gap(self, image: Array, state: Array) -> Array:
        """coordinates(image) − coordinates(state)."""
        gap: Array = image - state
        return gap

    def size(self, x: Array) -> float:
        """What errors in `x` are measured against."""
        return max(self.unit, float(np.abs(x).max()))

    def weights(self, x: Array) -> Array:
        """The metric at `x`: a step dx has length √Σ weights dx², and length 1 is far."""
        weights: Array = 1 / ((self.unit**2 + x * x) * sqrt(len(x)))
        return weights

    def damping(self, x: Array, step: Array) -> float:
        """The part of a Newton step that can be trusted far from a solution."""
        return min(1.0, 4 * self.size(x) / max(float(np.abs(step).max()), 1e-300))

    def room(self, x: Array, direction: Array) -> float:
        """How far `x` can move along a unit direction before it leaves the space."""
        return np.inf

    def nudge(self, state: Array, change: Array) -> Array:
        """The coordinates of a feasible state near `state + change`."""
        return self.coordinates(self.state(state + change))


@dataclass(frozen=True)
class FaceChart(Chart):
    """Frequencies themselves, for maps with fixed points on the faces of the simplex."""

    def state(self, x: Array) -> Array:
        p: Array = np.where(x > 1e-15, x, 0)
        return p

    def weights(self, x: Array) -> Array:
        return np.full(len(x), 4.0)

    def damping(self, x: Array, step: Array) -> float:
        return min(1.0, 1 / max(float(np.abs(step).sum()), 1e-300))

    def room(self, x: Array, direction: Array) -> float:
        falling = direction < -1e-4
        return float((x[falling] / -direction[falling]).min(initial=np.inf))


@dataclass(frozen=True)
class LogChart(Chart):
    """log(frequency + floor). Frequencies span hundreds of decades, and the rarest can decide a fold."""

    floor: float

    def coordinates(self, state: Array) -> Array:
        x: Array = np.log(state + self.floor)
        return x

    def state(self, x: Array) -> Array:
        p: Array = np.maximum(np.exp(np.minimum(x, 2.0)) - self.floor, 0)
        return p

    def stretch(self, state: Array) -> Array:
        return state + self.floor

    def gap(self, image: Array, state: Array) -> Array:
        gap: Array = np.log((image + self.floor) / (state + self.floor))
        return gap

    def size(self, x: Array) -> float:
        return 1.0

    def weights(self, x: Array) -> Array:
        """Fisher's metric, plus a term for the rare entries' orders of magnitude.

        That term makes an error threshold, a corner 2^−ℓ wide in frequencies, into a smooth bend.
        """
        x = np.minimum(x, 0)
        tails = (1 - x / log(self.floor)) / (1 - x)
        weights: Array = np.exp(x) + min(0.1, 10 / len(x)) * tails * tails
        return weights

    def damping(self, x: Array, step: Array) -> float:
        bulk = sqrt(np.exp(x) @ np.square(np.minimum(np.abs(step), 1e100)))
        overshoot = float((step / (1 - np.minimum(x, 0))).max())
        return 1 / max(1.0, bulk / 1.5, overshoot, float(np.abs(step).max()) / 100)

    def nudge(self, state: Array, change: Array) -> Array:
        return self.coordinates(np.maximum(state + change, state / 4))
