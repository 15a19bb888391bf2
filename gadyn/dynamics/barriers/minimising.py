"""The least action between two fixed points, over paths of any length."""

from collections import deque
from collections.abc import Callable
from math import ceil, expm1, inf, log
from typing import NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gadyn.dynamics.barriers.action import Action, normalised
from gadyn.numerics.tolerances import EPSILON, ROUGH, SAFETY

MOST_ENTRIES = 1 << 24
"""In a path's Jacobians together. The Hessian takes some ten times as many, which is a little over 1 GB."""
MOST_GENERATIONS = 1 << 14
_MOST_STEPS, _MOST_CUTS, _MEMORY = 300, 12, 10
_STEPS_ON_ONE_HESSIAN, _FAR = 4, 4
"""The Hessian is built again after so many steps, or after one that moves a logarithm that far."""
_TIGHTENING, _MOST_SHIFTS = 50, 6


class Path(NamedTuple):
    """A path from an attractor to a saddle."""

    model: Engine
    logarithms: Array
    rates: tuple[float, float]
    """The least |log |λ|| at each end, which says how slowly the path leaves or arrives."""
    value: float = inf
    error: float = inf
    tolerance: float = inf
    """What it was last solved to."""
    costs: Array = np.empty(0)


def longest_path(size: int) -> int:
    return min(MOST_GENERATIONS, MOST_ENTRIES // size**2)


def least_action(path: Path, tolerance: float) -> Path:
    """Relax and lengthen a path until its action has that relative error, or there is no room for a longer one."""
    room, logarithms = longest_path(path.logarithms.shape[1]), path.logarithms
    stage = max(min(path.tolerance / _TIGHTENING, ROUGH), tolerance)
    while True:
        action, error = _relaxed(Action(path.model, logarithms), stage)
        allowed, tails = max(stage * action.value, action.noise), _tails(action, path.rates)
        is_long_enough = sum(tails) <= allowed or room < 5 / 4 * len(logarithms)
        if is_long_enough and stage <= tolerance:
            action, error = _best_timed(action, error, tolerance)
            error += sum(_tails(action, path.rates))
            return Path(path.model, action.path, path.rates, action.value, error, tolerance, action.costs)
        if is_long_enough or sum(tails) < _TIGHTENING * allowed:
            stage = max(stage / _TIGHTENING, tolerance)
        allowed = max(stage * action.value, action.noise)
        pads = np.array([_padding(action, tail / allowed, rate) for tail, rate in zip(tails, path.rates, strict=True)])
        pads = pads * min(pads.sum(), room - len(logarithms)) // max(pads.sum(), 1)
        logarithms = np.pad(action.path, (tuple(pads), (0, 0)), mode="edge")


def _tails(action: Action, rates: tuple[float, float]) -> list[float]:
    """What pinning each end to its fixed point may add: twice the geometric series that its last cost begins."""
    ends, slowest = (action.costs[:2].max(), action.costs[-2:].max()), 1 / len(action.costs)
    return [2 * float(cost) / max(-expm1(-2 * rate), slowest) for cost, rate in zip(ends, rates, strict=True)]


def _padding(action: Action, excess: float, rate: float) -> int:
    """The generations that would shrink a tail, which is `excess` times what both may be, well below that."""
    return 0 if excess < 1 / 4 else ceil(min(log(8 * excess) / (2 * rate + EPSILON), 2 * len(action.path)))


def _best_timed(action: Action, error: float, tolerance: float) -> tuple[Action, float]:
    """Try the same path a fraction of a generation earlier and later.

    That changes the action periodically, and too little for Newton's steps to follow. The change is of about the
    square of the costs' shortest waves, so it matters only where a path is over in a few generations.
    """
    waves = np.abs(np.fft.rfft(action.costs, 4 * len(action.costs)))
    if waves[-len(waves) // 8 :].max() <= tolerance ** (2 / 3) * action.value:
        return action, error
    shift = 1 / 3
    for _ in range(_MOST_SHIFTS):
        tried = [_relaxed(Action(action.model, _shifted(action.path, by)), tolerance) for by in (shift, -shift)]
        values = [action.value, *(other.value for other, _ in tried)]
        action, error = min((action, error), *tried, key=lambda found: found[0].value)
        if (spread := float(np.ptp(values))) < tolerance * action.value + action.noise:
            break
        shift /= 2
    return action, error + spread / 2


def _shifted(path: Array, by: float) -> Array:
    from scipy.interpolate import PchipInterpolator

    times = np.arange(len(path))
    return np.vstack([path[0], normalised(PchipInterpolator(times, path)(times[1:-1] + by)), path[-1]])


def _relaxed(action: Action, tolerance: float) -> tuple[Action, float]:
    """The least action with these ends and this length, and how far above it this may be.

    This is an interior-point method: it minimises S − floor × Σ log p, which costs about `floor` for each entry and
    keeps types that are too rare to matter from straying. The steps are Gauss-Newton's. Engines give no second
    derivative, so the updates of L-BFGS stand in for the curvature of G.
    """
    gap = tolerance * action.value / SAFETY
    floor = gap / action.path.size
    pairs, gains = deque[tuple[Array, Array]](maxlen=_MEMORY), deque[float](maxlen=3)
    gradient, age = _gradient(action, floor), _STEPS_ON_ONE_HESSIAN
    for _ in range(_MOST_STEPS):
        if age >= _STEPS_ON_ONE_HESSIAN:
            solve, age = action.hessian_solver(floor), 0
        step = _quasi_newton_step(gradient, solve, pairs)
        remaining = sum(gains) - float(np.vdot(step, gradient))
        if len(gains) == gains.maxlen and remaining < max(gap, action.noise):
            break
        if (found := _line_search(action, floor, step, gradient)) is None:
            if not pairs and age == 0:
                break
            pairs.clear()
            age = _STEPS_ON_ONE_HESSIAN
            continue
        action, gain, taken, cuts = found
        if cuts > 1:  # the updates have misled
            pairs.clear()
        gradient, change = (new := _gradient(action, floor)), new - gradient
        if np.vdot(taken, change) > 0:
            pairs.append((taken, change))
        gains.append(gain)
        age += 1 + _STEPS_ON_ONE_HESSIAN * (np.abs(taken).max() > _FAR)
    return action, 2 * gap + SAFETY * remaining + action.noise


def _gradient(action: Action, floor: float) -> Array:
    gradient: Array = action.gradient - floor * (1 - action.path.shape[1] * action.populations[1:-1])
    return gradient


def _quasi_newton_step(gradient: Array, solve: Callable[[Array], Array], pairs: deque[tuple[Array, Array]]) -> Array:
    step, amounts = -gradient, []
    for taken, change in reversed(pairs):
        amounts.append(np.vdot(taken, step) / np.vdot(taken, change))
        step = step - amounts[-1] * change
    step = solve(step)
    for taken, change in pairs:
        step += (amounts.pop() - np.vdot(change, step) / np.vdot(taken, change)) * taken
    return step


def _line_search(action: Action, floor: float, step: Array, gradient: Array) -> tuple[Action, float, Array, int] | None:
    """The next path, what it gains, the change in the logarithms, and how often the step was cut."""
    inner = action.path[1:-1]
    for cuts in range(_MOST_CUTS):
        # A long step is right as a factor, not as an exponent, since the map is linear in a rare type.
        moved = normalised(inner + np.arcsinh(step / 3**cuts))
        trial, taken = Action(action.model, np.vstack([action.path[0], moved, action.path[-1]])), moved - inner
        gain = action.value - trial.value + floor * float(taken.sum())
        if gain > ROUGH * max(-float(np.vdot(taken, gradient)), 0):
            return trial, gain, taken, cuts
    return None
