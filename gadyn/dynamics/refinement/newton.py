"""Newton's method at any precision, with every unknown right relative to its own size.

It runs on the midpoints of balls, which is several times faster than mpmath, and their radii tell when
rounding is what holds it back.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from flint import arb, ctx

from gacore import balls
from gacore.arithmetic import BALLS
from gacore.engine import Engine
from gacore.errors import SolverError
from gacore.scalars import Array, Number
from gacore.symbolic import dense_jacobian
from gadyn.dynamics.refinement.ball_matrices import (
    PrecisionError,
    approximate_inverse,
    finite,
    from_identity,
    largest,
    magnitudes,
    midpoints,
    radii,
)

_DOUBLINGS = 3
_MOST_JACOBIANS = 25
_PROGRESS = 1000
"""A Jacobian is kept while each step is this many times shorter than the last."""


class Equations(Protocol):
    def residual(self, x: Array) -> Array: ...

    def derivative(self, x: Array) -> Array: ...

    def scale(self, x: Array) -> Array:
        """The size of each unknown. One of size zero is held fixed."""

    def feasible(self, old: Array, new: Array) -> Array:
        """Where to go on from, when a step leads from `old` to `new`."""


def with_rising_precision[Answer](attempt: Callable[[], Answer], bits: int) -> Answer:
    """The result of `attempt`, at `bits` or at the first of a few doublings that is enough."""
    for _ in range(_DOUBLINGS):
        try:
            with balls.precision(bits):
                return attempt()
        except PrecisionError:
            bits *= 2
    with balls.precision(bits):
        return attempt()


def newton(equations: Equations, x: Array, tolerance: Number) -> Array:
    """A zero near `x`, to a relative `tolerance`."""
    previous = arb(1)
    for _ in range(_MOST_JACOBIANS):
        scale = equations.scale(x)
        free = np.flatnonzero(scale != 0)
        inverse = approximate_inverse(equations.derivative(x)[np.ix_(free, free)], scale[free])
        while True:
            step = BALLS.zeros(len(x))
            step[free] = BALLS.matmul(inverse, equations.residual(x)[free])
            relative = step[free] / scale[free]
            size, x = largest(relative), equations.feasible(x, midpoints(x - step))
            if size < tolerance:
                return x
            if size < 4 * largest(radii(relative)):
                raise PrecisionError(f"rounding at {ctx.prec} bits hides the solution; it may be degenerate")
            is_slow, previous = not size * _PROGRESS < previous, size.min(1)
            if is_slow:
                break
    raise SolverError("Newton's method does not settle: there is no solution nearby, or a degenerate one")


def in_balls(model: Engine) -> Engine:
    """The same model in ball arithmetic, at the current precision."""
    return model.with_arithmetic(BALLS)


def jacobian(model: Engine, state: Array) -> Array:
    """The model's Jacobian. A user's selection rule has no formula for it, so there it is a mere estimate."""
    if model.selector.is_custom:
        image, step = model.advance(state), arb(2) ** -(ctx.prec // 2)
        moves = np.diag([step * (x if x > 0 else 1) for x in state])
        return np.array([(model.advance(state + move) - image) / move.sum() for move in moves]).T
    return dense_jacobian(model, state)


class FixedPointEquations:
    """x − G(x) = 0, on the smallest face of the simplex that holds x and that G maps into itself.

    G scales its argument to sum to 1, so every solution does, and no equation has to say so.
    """

    def __init__(self, model: Engine) -> None:
        self.model = model

    def residual(self, x: Array) -> Array:
        residual: Array = x - self.model.advance(x)
        return residual

    def derivative(self, x: Array) -> Array:
        return from_identity(jacobian(self.model, x))

    def scale(self, x: Array) -> Array:
        return x

    def feasible(self, old: Array, new: Array) -> Array:
        """A frequency that a step all but removes is taken from the map instead, which may leave it at 0."""
        x = np.where(new * _PROGRESS > old, new, arb(0))
        if not (x > 0).any():
            raise SolverError("Newton's method left the simplex: there is no fixed point nearby")
        while (absent := x == 0).any():
            arrivals = magnitudes(finite(self.model.advance(x)))[absent]
            if (arrivals == 0).all():
                break
            x[absent] = arrivals
        return x

    def start(self, guess: Array) -> Array:
        x = midpoints(guess)
        return self.feasible(magnitudes(x), x)

    def solve(self, guess: Array, tolerance: Number) -> Array:
        return newton(self, self.start(guess), tolerance)
