"""Following a population's orbit in long strides, to the fixed point at which it ends.

A stride is Newton's step on the logarithms, with the model's `CoarseDerivative` for the derivative and with every rate
1 − λ taken as positive, so that it goes with the flow and away from saddles. Once strides are short, Anderson's
acceleration makes up for what the estimate lacks.
"""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from gacore.compilation import compiled, formula
from gacore.model import Model
from gacore.scalars import Array
from gadyn.numerics.anderson import Anderson
from gadyn.numerics.tolerances import ACCURACY, EPSILON, IMMIGRATION, LAST_STEP, RESOLVED, ROUGH, SAFETY

_STRIDES, _PATIENCE = 200, 8
_NEAR = 1 / 3
"""How far the slow modes move before their estimate is made afresh, and the strides so far are forgotten."""
_WILD = 3.0
"""While a generation changes some logarithm by more than this, it does better than an estimate of its derivative."""


class Relaxed(NamedTuple):
    state: Array
    residual: float = np.inf
    """The most that a generation changes an entry, relative to its size, if they all stand still."""
    error: float = np.inf
    """The stride that would come next."""
    is_abandoned: bool = False

    @property
    def is_settled(self) -> bool:
        return self.residual < np.inf


def relax(model: Model, state: Array, abandon: Callable[[Array, Array], bool]) -> Relaxed:
    """Where the orbit from `state` ends, or has got to by the time that `abandon(state, next_state)` holds.

    A fixed point that is found is nearly always stable, but not surely.
    """
    strider, wild, earlier = _Strider(model), 0, np.inf
    for count in range(1, _STRIDES):
        image = model.advance(state)
        residual = compiled(_growth)(image, state)
        size = compiled(_largest)(np.log(residual, out=residual))
        if not size < np.inf:
            break
        if size > _WILD * (1 + wild):
            state, wild = image, wild + 1
            strider.forget()
            continue
        step, wild = strider.stride(state, residual), 0
        if size < RESOLVED and strider.has_arrived(size):
            return Relaxed(state, size, strider.length + EPSILON)
        moved = compiled(_move)(np.exp(step), step, state, image)
        if size > LAST_STEP and abandon(state, moved):
            return Relaxed(moved, is_abandoned=True)
        if count % _PATIENCE == 0:
            if size > max(earlier / 2, LAST_STEP) and np.abs(image - state).sum() < RESOLVED:
                moved = _hastened(moved, residual)
                strider.forget()
            earlier = size
        state = moved
    return Relaxed(state)


def _hastened(state: Array, residual: Array) -> Array:
    """Where only rare entries move, and steadily, they have hundreds of decades to go.

    Those that fall die out, and if they should not, they are made again or show as unstable. Those that rise leap.
    """
    state[(state < LAST_STEP) & (residual < -LAST_STEP)] = 0
    rising = (state < ACCURACY) & (residual > LAST_STEP)
    state[rising] = np.sqrt(state[rising] * ACCURACY)
    return state


class _Strider:
    """Makes each stride from the residual, log(image/state), and from the strides before it."""

    _step: Array
    _residual: Array

    def __init__(self, model: Model) -> None:
        self._conditioning = model.conditioning
        self._anderson: Anderson | None = None
        self._travelled: Array | None = None
        self.length = self._shortest = np.inf
        self._stalled, self._resting, self._next_rest, self._fine_restarts = 0, 0, 1, 0

    def forget(self) -> None:
        self._travelled = None

    def has_arrived(self, size: float) -> bool:
        """Whether the stride is too short to matter, or rounding keeps it from getting shorter."""
        if max(size, self.length) < ACCURACY:
            return True
        if self._stalled < _PATIENCE // 2:
            return False
        is_balanced = size < ACCURACY and np.abs(self._forces).max() < SAFETY**2 * EPSILON
        return bool(is_balanced or (self.length < RESOLVED and self._fine_restarts >= 2))

    def stride(self, state: Array, residual: Array) -> Array:
        if self._travelled is None or compiled(_largest)(self._travelled) > _NEAR:
            self._estimate_at(state)
        coarse, rest, way = self._coarse, residual, None
        if self._anderson is not None:
            blend = self._anderson.blend(self._step, self._residual, residual)
            way, rest = blend[0], blend[1]
            if self._stalled >= _PATIENCE or not self._travels(way):
                # The least residual is also where a fixed point has just vanished in a fold, so go by the flow a while.
                self._resting, self._next_rest, self._travelled = self._next_rest, 2 * self._next_rest, None
                self._fine_restarts += self.length < RESOLVED
                return self.stride(state, residual)
        # The fast modes move first, so that the slow ones answer to the force that will then be on them.
        forces = coarse.amplitudes(self._centre * rest)
        step = compiled(_fast_moves)(rest, coarse.combine(forces), self._gains)
        self._forces = forces + coarse.feedback(step)
        moves = compiled(_slow_moves)(self._forces, coarse.eigenvalues, coarse.curvatures)
        step += coarse.combine(moves)
        if way is not None:
            step += way
        self._travelled += moves
        self._step, self._residual, self.length = step, residual, compiled(_largest)(step)
        self._note_progress(state)
        return step

    def _estimate_at(self, state: Array) -> None:
        coarse = self._conditioning.coarse_derivative(state)
        assert coarse is not None
        self._coarse, self._centre, self._anderson = coarse, state, None
        self._gains = compiled(_gains)(coarse.diagonal, coarse.error)
        self._travelled = np.zeros(len(coarse.eigenvalues))

    def _travels(self, way: Array) -> bool:
        """Whether the way to a blend is short enough to take."""
        if (length := compiled(_largest)(way)) < ROUGH:
            return True
        moves = self._coarse.amplitudes(self._centre * way)
        self._travelled += moves
        return length < _WILD and compiled(_largest)(moves) < _NEAR

    def _note_progress(self, state: Array) -> None:
        if self._anderson is None or self.length < self._shortest / 2:
            self._shortest, self._stalled = self.length, 0
        else:
            self._stalled += 1
        self._resting -= 1
        if self._anderson is None and self._resting < 0 and (self._coarse.eigenvalues[0] < 1 or self.length < ROUGH):
            self._anderson = Anderson(state + 1 / (SAFETY * len(state)))


@formula
def _slow_moves(forces: Array, eigenvalues: Array, curvatures: Array) -> Array:
    """A move of at most √(force/curvature) cannot leap an attractor and its saddle together, however close they are."""
    moves = np.empty(len(forces))
    for k in range(len(forces)):
        force = abs(forces[k])
        moves[k] = forces[k] / min(max(abs(1 - eigenvalues[k]), sqrt(force * curvatures[k]), force, EPSILON), 1.0)
    return moves


@formula(reorder=True)
def _gains(diagonal: Array, error: float) -> Array:
    """How many times more than a generation each entry is to move."""
    gains, least = np.empty(len(diagonal)), max(error, LAST_STEP)
    for i in range(len(gains)):
        gains[i] = 1 / min(max(abs(1 - diagonal[i]), least), 1.0) - 1
    return gains


@formula(reorder=True)
def _fast_moves(residual: Array, slow: Array, gains: Array) -> Array:
    """What the slow modes leave of the residual, amplified by at most 1, in the place of `slow`."""
    for i in range(len(slow)):
        fast = residual[i] - slow[i]
        slow[i] = fast + min(max(fast * gains[i], -1.0), 1.0)
    return slow


@formula(reorder=True)
def _growth(image: Array, state: Array) -> Array:
    growth = np.empty(len(state))
    for i in range(len(state)):
        growth[i] = (image[i] + IMMIGRATION) / (state[i] + IMMIGRATION)
    return growth


@formula(reorder=True)
def _move(factors: Array, step: Array, state: Array, image: Array) -> Array:
    """The population that the factors exp(step) make, in their place. `step` takes in its scaling to a sum of 1."""
    total = 0.0
    for i in range(len(state)):
        factors[i] = factors[i] * state[i] if min(state[i], image[i]) > IMMIGRATION else image[i]
        total += factors[i]
    scale, shift = 1 / total, np.log(total)
    for i in range(len(state)):
        factors[i] *= scale
        step[i] -= shift
    return factors


@formula
def _largest(values: Array) -> float:
    """The largest modulus, or NaN. Floats order as their bits do, and a loop over integers is vectorised."""
    bits, largest = values.view(np.int64), 0
    for i in range(len(bits)):
        largest = max(largest, bits[i] & (1 << 63) - 1)
    return float(np.int64(largest).view(np.float64))
