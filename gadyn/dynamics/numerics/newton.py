"""Newton's method for a fixed point at fixed parameters."""

from collections.abc import Callable

import numpy as np

from gacore.charts import Chart
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.numerics.equations import Equations
from gadyn.dynamics.numerics.linear import CHEAP_SOLVE, least_squares_solver, solver

ROUNDING = 3e-14
"""A residual this small is rounding error."""

_PATIENCE = (8, 3)
"""The costly steps that may pass without progress: with a matrix, and without one."""

OUTSIDE_THE_MAP = (ValueError, OverflowError, ZeroDivisionError, FloatingPointError)
"""What a model may raise at a trial state that the solver, not the user, chose."""


def has_converged(step: float, previous: float, residual: float) -> bool:
    """Whether a Newton step of this size is the last that helps: it is negligible, or it is noise."""
    return (step < 1e-9 and residual < 1e-6) or (step < 1e-5 and step > previous / 3 and residual < 1e-11)


def newton(
    model: Model,
    chart: Chart,
    guess: Array,
    *,
    iterations: int = 50,
    singular: bool = False,
    shortcut: Callable[[Array], Array | None] | None = None,
) -> Array | None:
    """The fixed point that damped Newton steps reach from `guess`, or None.

    `singular` takes the shortest steps, for fixed points that may not be isolated. `shortcut` names the
    known fixed point that an iterate is plainly converging to, if any.
    """
    state, previous, farthest = guess, np.inf, 1e8 * max(1.0, chart.size(guess))
    best, best_at = np.inf, 0
    with np.errstate(all="ignore"):
        for attempt in range(iterations):
            try:
                equations = Equations(model, chart, state)
            except OUTSIDE_THE_MAP:
                return None
            x = chart.coordinates(state)
            unit = chart.size(x)
            residual = float(np.abs(equations.residual).max()) / unit
            # Far enough out, any bounded change looks like rounding.
            if not residual < np.inf or unit > farthest or not equations.is_finite:
                return None
            if residual < best:
                best, best_at = residual, attempt
            elif len(state) > CHEAP_SOLVE and attempt > best_at + _PATIENCE[equations.jacobian is None]:
                return None
            solve = least_squares_solver(equations.operator) if singular else solver(equations.operator)
            step = solve(-equations.residual, min(1e-2, max(residual, 1e-6)))
            size = float(np.abs(step).max()) / unit
            if residual < ROUNDING and not size < 1e-5:
                return model.space.normalised(state)
            if not size < np.inf:  # singular here, so let the map itself move on
                step, size = equations.residual, np.inf
            state = model.space.normalised(chart.state(x + chart.damping(x, step) * step))
            if has_converged(size, previous, residual):
                return state
            if shortcut is not None and size < previous / 4 and (known := shortcut(state)) is not None:
                return known
            previous = size
    return None
