"""Newton's method, with an estimate of the error that it leaves."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.linear import Solver
from gadyn.numerics.tolerances import ACCURACY, EPSILON, LAST_STEP, RESOLVED, ROUGH, SAFETY, TINY

OUTSIDE_THE_MAP = (ValueError, ArithmeticError)
"""What a function may raise at a trial point that the solver, not the user, chose."""
_MOST_RELAXATIONS = 30


class Linearised(NamedTuple):
    """Equations near one point."""

    residual: Array
    solve: Solver
    noise: Callable[[], Array]
    """The rounding error in each entry of the residual."""
    source: Any = None
    """Whatever the system wants back with a solution, such as its derivative."""


class System(ABC):
    """As many equations as unknowns."""

    chord_steps = 0
    """How many steps with an old derivative cost less than a new one does."""

    @abstractmethod
    def linearise(self, position: Array) -> Linearised: ...

    def residual(self, position: Array, near: Linearised) -> Array:
        """The residual in the form that it has in `near`. Only chord steps need it."""
        return self.linearise(position).residual

    def scale(self, position: Array) -> Array | float:
        """What each coordinate's error is measured against."""
        return 1.0

    def step(self, position: Array, near: Linearised, residual: Array, tolerance: float) -> Array:
        return near.solve(-residual, tolerance)

    def relaxation(self, position: Array, near: Linearised) -> Array | None:
        """A step to take in place of Newton's, where the residual shows that no linear model can hold."""
        return None

    def move(self, position: Array, step: Array) -> Array:
        """As much of a step as can be trusted."""
        moved: Array = position + step
        return moved


@dataclass(eq=False)
class Solution:
    position: Array
    near: Linearised
    lag: float
    """How far from `position` the equations were linearised."""
    remainder: Array | float
    """The error that further steps would remove."""

    @cached_property
    def error(self) -> Array:
        """For each coordinate, the remainder and how far rounding in the equations moves it."""
        noise = self.near.noise()
        with np.errstate(all="ignore"):
            first, second = (np.abs(self.near.solve(noise * probe, ROUGH)) for probe in _probes(len(noise)))
        error: Array = np.maximum(first, second) + self.remainder
        error[np.isnan(error)] = np.inf
        return error


@lru_cache(maxsize=8)
def _probes(size: int) -> Array:
    """Two patterns of rounding: one with a common sign, and one without."""
    rng = np.random.default_rng(0)
    return np.array([0.5 + rng.random(size), rng.normal(size=size)])


def newton(
    system: System,
    guess: Array,
    *,
    iterations: int,
    patience: int,
    exact: bool = False,
    abandon: Callable[[Array], bool] | None = None,
) -> Solution | None:
    """The solution that Newton's method reaches from `guess`, or None.

    It gives up after `patience` steps without progress, or once it converges and `abandon` accepts where it is.
    With `exact` it goes on past `ACCURACY`, to the limit of rounding.
    """
    with np.errstate(all="ignore"):
        try:
            return _iterate(system, guess, iterations, patience, exact, abandon)
        except OUTSIDE_THE_MAP:
            return None


def _iterate(
    system: System, x: Array, iterations: int, patience: int, exact: bool, abandon: Callable[[Array], bool] | None
) -> Solution | None:
    previous = least_size = least_residual = np.inf
    progress_at, relaxations, last = 0, 0, None
    for iteration in range(iterations):
        if (near := _linearised(system, x)) is None:
            if last is None or iteration > progress_at + patience:
                return None
            x = last + (x - last) / 4  # back toward where the equations are defined
            continue
        scale, last = system.scale(x), x
        residual = _largest(near.residual, scale)
        if residual > SAFETY / 4 and system.relaxation(x, near) is not None:
            if (relaxations := relaxations + 1) > patience:
                return None
            x, progress_at = _relaxed(system, x, near), progress_at + 1
            continue
        tolerance = min(max(residual, LAST_STEP), ROUGH)
        step = system.step(x, near, near.residual, tolerance)
        size = _largest(step, scale)
        excess = float((np.abs(near.residual) / (near.noise() + TINY)).max()) if residual < RESOLVED else np.inf
        if excess <= SAFETY:
            # A step from here may be mere rounding, magnified by equations that are nearly singular.
            if size < (LAST_STEP if excess > 1 else ACCURACY):
                return Solution(system.move(x, step), near, size, np.abs(step) * min(size / previous or 1, 1) ** 2)
            return Solution(x, near, 0.0, np.abs(np.nan_to_num(step)))
        if size < LAST_STEP:
            contraction = min(max((size / previous) ** 2, size) if iteration or not exact else 1.0, 1.0)
            stagnates = residual < ACCURACY and size > previous / 2
            if stagnates or (size if exact else size * contraction) < ACCURACY:
                return Solution(system.move(x, step), near, size, np.abs(step) * contraction + EPSILON * np.abs(x))
        if min(size / least_size, residual / least_residual) < 1 - 1 / SAFETY:
            least_size, least_residual, progress_at = (
                min(size, least_size) + TINY,
                min(residual, least_residual) + TINY,
                iteration,
            )
        if iteration >= progress_at + patience or not size < np.inf:
            return None
        x = system.move(x, step)
        if system.chord_steps and LAST_STEP < size < SAFETY:
            x = broyden(system, x, near, x - last)
        if abandon is not None and size < previous / 4 and abandon(x):
            return None
        previous = size
    return None


def _linearised(system: System, x: Array) -> Linearised | None:
    with suppress(*OUTSIDE_THE_MAP):
        if np.isfinite(x.sum()) and np.isfinite((near := system.linearise(x)).residual.sum()):
            return near
    return None


def _relaxed(system: System, x: Array, near: Linearised) -> Array:
    for _ in range(_MOST_RELAXATIONS):
        if (step := system.relaxation(x, near)) is None:
            break
        x = x + step
        near = near._replace(residual=system.residual(x, near))
    return x


def broyden(system: System, x: Array, near: Linearised, last: Array | None = None) -> Array:
    """Up to `chord_steps` steps with an old derivative, which Broyden's rank-one updates keep fit for the way taken.

    `last` is the step with that derivative that led to `x`. The steps end once they no longer shrink.
    """
    steps, best, least = [] if last is None else [last], x, np.inf
    with np.errstate(all="ignore"), suppress(*OUTSIDE_THE_MAP):
        weights = system.scale(x) ** -2.0
        if last is None:
            best = x = _relaxed(system, x, near._replace(residual=system.residual(x, near)))
        for _ in range(system.chord_steps):
            step = system.step(x, near, system.residual(x, near), ROUGH)
            for earlier, later in pairwise(steps):
                step += later * ((weights * earlier) @ step / ((weights * earlier) @ earlier))
            if steps:
                step /= 1 - (weights * steps[-1]) @ step / ((weights * steps[-1]) @ steps[-1])
            size = _largest(step, system.scale(x))
            if not size < 2 * least:
                break
            if size < least:
                best, least = x, size
            steps.append(step)
            x = system.move(x, step)
            if size < LAST_STEP:
                return x
    return best


def _largest(values: Array, scale: Array | float) -> float:
    return float(np.abs(values).max()) / scale if isinstance(scale, float) else float(np.abs(values / scale).max())
