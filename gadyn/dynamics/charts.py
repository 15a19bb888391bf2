"""Coordinates in which solvers move through a state space without leaving it."""

from contextlib import suppress
from math import log, sqrt

import numpy as np

from gacore.engine import Engine
from gacore.errors import InputError
from gacore.model import Model
from gacore.scalars import Array
from gacore.spaces import Simplex, Space
from gadyn.numerics.tolerances import ACCURACY, FARTHEST, IMMIGRATION, LOOSEST, SAFETY

_LOWEST = log(IMMIGRATION)
_VISIBLE = IMMIGRATION / ACCURACY
"""A frequency above this owes nothing to immigration, to within `ACCURACY`."""


class Chart:
    """The states themselves, each entry in its own units."""

    is_interior = False
    """Whether the map sends a closed simplex into its interior, so that the indices of its fixed points sum to 1."""

    def __init__(self, space: Space) -> None:
        self.space, self.units = space, space.units()

    def coordinates(self, state: Array) -> Array:
        return state

    def state(self, x: Array) -> Array:
        return self.space.normalised(x)

    def reported(self, x: Array) -> Array:
        """The state as users get it."""
        return self.space.clipped(self.state(x))

    def stretch(self, state: Array) -> Array:
        """∂state/∂x, entry by entry."""
        return np.ones(len(state))

    def arrival(self, image: Array) -> Array:
        """What a change in the image is divided by to give that in its coordinates."""
        return np.ones(len(image))

    def gap(self, image: Array, state: Array) -> Array:
        """coordinates(image) − coordinates(state)."""
        return self.space.difference(image, state)

    def scale(self, x: Array) -> Array | float:
        """What errors in `x` are measured against."""
        scale: Array = np.maximum(self.units, np.abs(x))
        return scale

    def visibility(self, x: Array) -> Array:
        """How much an error in each coordinate shows in the state."""
        return 1 / np.maximum(self.units, np.abs(x))

    def weights(self, x: Array) -> Array:
        """The metric at `x`: a step dx has length √Σ weights dx², and length 1 is far."""
        weights: Array = 1 / ((self.units**2 + self.space.normalised(x) ** 2) * sqrt(len(x)))
        return weights

    def distance(self, first: Array, second: Array) -> float:
        """How far apart two states look."""
        return float(np.abs(self.space.difference(first, second) / self.scale(first)).max())

    def separation(self, x: Array, others: Array) -> Array:
        """How far each row of `others` is from `x`, in the units of errors."""
        gaps: Array = np.abs(self.space.difference(others, x) / self.scale(x)).max(axis=-1)
        return gaps

    def damping(self, x: Array, step: Array) -> float:
        """The part of a Newton step that can be trusted far from a solution."""
        return 4 / max(4.0, float(np.abs(step / self.scale(x)).max()))

    def limited(self, x: Array) -> Array:
        if np.abs(x / np.maximum(self.units, 1)).max() > FARTHEST:
            raise OverflowError("the state has run off to infinity")
        return x

    def is_clipped(self, x: Array) -> Array | bool:
        return False

    def relaxation(self, residual: Array) -> Array | None:
        return None

    def admits(self, x: Array, error: Array, image: Array) -> bool:
        """Whether a solution of the equations is a state of the model."""
        state = self.state(x)
        return bool((np.abs(self.space.clipped(state) - state) <= SAFETY * (error + ACCURACY * self.units)).all())

    def room(self, x: Array, direction: Array) -> float:
        """How far `x` can move along a direction before it leaves the space."""
        moving = np.abs(direction) > LOOSEST * self.scale(x)
        gaps = (np.where(direction > 0, *self.space.limits()[::-1]) - x)[moving] / direction[moving]
        return max(float(gaps.min(initial=np.inf)), 0.0)

    def nudged(self, state: Array, change: Array) -> Array:
        """A state near `state + change`."""
        return self.space.clipped(self.space.normalised(state + change))


class LogChart(Chart):
    """Logarithms of the frequencies on one face of a simplex, so that each is solved relative to its own size.

    The entries of the face get `IMMIGRATION` each generation, and those that are `absent` stay 0.
    """

    def __init__(self, space: Space, absent: Array | None = None) -> None:
        self.space, self.absent = space, absent

    def coordinates(self, state: Array) -> Array:
        x: Array = np.log(np.maximum(state, IMMIGRATION))
        return x

    def state(self, x: Array) -> Array:
        p: Array = np.exp(x)
        if self.absent is not None:
            p[self.absent] = 0
        return p

    def reported(self, x: Array) -> Array:
        p = self.state(x)
        p[p < _VISIBLE] = 0
        return self.space.normalised(p)

    def stretch(self, state: Array) -> Array:
        return state

    def arrival(self, image: Array) -> Array:
        arrived: Array = image + IMMIGRATION
        if self.absent is not None:
            arrived[self.absent] = np.inf
        return arrived

    def gap(self, image: Array, state: Array) -> Array:
        gap: Array = np.log((image + IMMIGRATION) / state)
        if self.absent is not None:
            gap[self.absent] = 0
        return gap

    def scale(self, x: Array) -> float:
        return 1.0

    def visibility(self, x: Array) -> Array:
        return self.state(x)

    def weights(self, x: Array) -> Array:
        """Fisher's metric, plus a term for the rare entries' orders of magnitude.

        That term makes an error threshold, a corner 2^−ℓ wide in frequencies, into a smooth bend.
        """
        x = np.minimum(x, 0)
        tails = (1 - x / _LOWEST) / (1 - x)
        weights: Array = np.exp(x) + 10 / max(len(x), 100) * tails * tails
        return weights

    def distance(self, first: Array, second: Array) -> float:
        return float(np.abs(first - second).sum()) / 2

    def separation(self, x: Array, others: Array) -> Array:
        gaps: Array = np.abs(np.maximum(others, log(_VISIBLE)) - np.maximum(x, log(_VISIBLE))).max(axis=-1)
        return gaps

    def damping(self, x: Array, step: Array) -> float:
        """The bulk may change by its own size, and no entry may overshoot a frequency of 1 by much."""
        if np.abs(step).max() < 1:
            return 1.0
        step = np.maximum(step, _LOWEST - x)
        bulk = sqrt(np.exp(x) @ np.square(np.minimum(step, -_LOWEST)))
        return 1 / max(1.0, bulk / 1.5, float((step / (1 - np.minimum(x, 0))).max()))

    def limited(self, x: Array) -> Array:
        limited: Array = np.minimum(np.maximum(x, _LOWEST), SAFETY)
        return limited

    def is_clipped(self, x: Array) -> Array:
        return x < log(_VISIBLE)

    def relaxation(self, residual: Array) -> Array | None:
        """Entries that a generation would raise by orders of magnitude are fed by others, so let it."""
        return np.where(residual > 1, residual, 0) if residual.max() > SAFETY / 4 else None

    def admits(self, x: Array, error: Array, image: Array) -> bool:
        return self.absent is None or not image[self.absent].any()

    def room(self, x: Array, direction: Array) -> float:
        return np.inf

    def nudged(self, state: Array, change: Array) -> Array:
        return self.space.normalised(np.maximum(state + change, state / 4))


class Charts:
    """Gives each state of a model its chart. On a simplex that is the smallest face that the map keeps it in."""

    def __init__(self, model: Model) -> None:
        self.model, self.space = model, model.space
        self.whole = LogChart(self.space) if isinstance(self.space, Simplex) else Chart(self.space)
        self._faces: dict[bytes, Chart] = {}
        self.has_faces = isinstance(self.space, Simplex) and any(
            self._has_face_among(order) for order in (range(self.space.size)[::-1], range(self.space.size))
        )
        self.whole.is_interior = isinstance(self.space, Simplex) and not self.has_faces

    def _has_face_among(self, order: range) -> bool:
        """Whether the first type that can breed has some that never arise from it."""
        types = np.arange(self.space.size)
        first = next((index for index in order if self._image(types == index) is not None), None)
        return first is not None and self._face(types == first) is not self.whole

    def around(self, state: Array) -> Chart:
        return self._face(state > 0) if self.has_faces else self.whole

    def _face(self, present: Array) -> Chart:
        key = present.tobytes()
        if key not in self._faces:
            absent = ~self._reachable(present)
            face = LogChart(self.space, absent) if absent.any() else self.whole
            self._faces[key] = self._faces.setdefault((~absent).tobytes(), face)
        return self._faces[key]

    def _reachable(self, present: Array) -> Array:
        """Underflow hides what lies many mutations away, so rounds start from the farthest types so far, fit or not."""
        frontier = present
        while not present.all():
            image = self._image(frontier, selects=frontier is present)
            if frontier is not present and (image is None or not image[~present].any()):
                image = self._image(present)
            if image is None or not (new := (image > 0) & ~present).any():
                break
            present, farthest = present | new, new & (image < sqrt(IMMIGRATION))
            frontier = farthest if farthest.any() else present
        return present

    def _image(self, present: Array, selects: bool = True) -> Array | None:
        """That of an even population of some types, or None if none of them can breed."""
        model = self.model.neutral if isinstance(self.model, Engine) and not selects else self.model
        with suppress(InputError), np.errstate(all="ignore"):
            return model.advance(present / present.sum())
        return None
