"""From a solution of the equations to a `FixedPoint`."""

from math import exp

import numpy as np

from gacore.errors import NotIsolatedError, SolverError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.cycles import Iterated, orbit_of
from gadyn.dynamics.equations import Equations, Solved, solve_fixed_point
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.stability import Margin, Stability, compute_stability, directions
from gadyn.numerics.linear import solver
from gadyn.numerics.tolerances import LOOSEST, NUDGE, RESOLVED, SAFETY

_MODES_TRIED = 4


def stability_of(model: Model, point: Solved, *, complete: bool = False, exact: bool = False) -> Stability:
    """Where the point's error could hide a margin, what it really does to the margins is measured."""
    chart = point.chart
    error = min(float((point.error * chart.visibility(point.x)).max()), LOOSEST)
    with np.errstate(all="ignore"):
        equations = Equations(model, chart, point.x)
        found = compute_stability(equations, error, complete=complete, exact=exact)
        if point.is_singular or not (found.marginal or (found.outer and not found.outer.clear)):
            return found
        found = compute_stability(equations, 0.0, complete=complete, exact=True)
        moved = Equations(model, chart, chart.limited(point.x + _worst_direction(equations, point.error)))
        other = compute_stability(moved, 0.0, complete=complete, exact=True)
    found.margins = [*map(_widened, found.margins, other.margins), *found.margins[len(other.margins) :]]  # noqa: B912
    found.outer = found.outer and _widened(found.outer, other.outer or found.outer)
    return found


def _worst_direction(equations: Equations, error: Array) -> Array:
    """A change of the size of `error`, along which the equations say least."""
    change = solver(equations.operator)(np.random.default_rng(0).normal(size=len(error)) * equations.noise(), LOOSEST)
    return np.copysign(error, change)


def _widened(margin: Margin, other: Margin) -> Margin:
    return margin._replace(error=margin.error + abs(margin.value - other.value))


def is_isolated(model: Model, point: Solved, found: Stability | None = None) -> bool:
    """Whether a fixed point has no others beside it, along any mode with an eigenvalue of 1."""
    if not point.is_singular and point.chart.is_interior:
        return True
    found = found or stability_of(model, point)
    if not point.is_singular and not any(margin.side == 1 for margin in found.marginal):
        return True
    chart, charts, state = point.chart, Charts(model), point.state
    with np.errstate(all="ignore"):
        neutral = directions(Equations(model, chart, point.x), lambda values: np.abs(values - 1) < RESOLVED)
    for change in (sign * NUDGE * direction for direction in neutral[:_MODES_TRIED] for sign in (1, -1)):
        guess = chart.nudged(state, change)
        other = solve_fixed_point(model, charts.around(guess), model.advance(guess), singular=True)
        if other is not None and NUDGE / SAFETY < chart.distance(state, other.state) < SAFETY * NUDGE:
            return False
    return True


def not_isolated(where: str = "") -> NotIsolatedError:
    return NotIsolatedError(
        f"the fixed points{where} are not isolated: to within float64 they form a continuum, as they do for "
        "equally fit strings without mutation; raise the mutation rate, break the ties, or use iterate to "
        "see where one population goes"
    )


def as_fixed_point(model: Model, point: Solved, *, complete: bool = True) -> FixedPoint:
    """A solution with its stability. A cycle is given by the phase with the least mean fitness."""
    model.conditioning.require_smooth(point.state)
    found = stability_of(model, point, complete=complete, exact=True)
    isolated, orbit = is_isolated(model, point, found), orbit_of(model, point.state)
    orbit = np.roll(orbit, -int(np.argmin(model.observe(orbit))), axis=0)
    state, overall = orbit[0], found.overall
    return FixedPoint(
        model.once if isinstance(model, Iterated) else model,
        state,
        model.observe(state),
        np.abs(model.space.difference(model.advance(state), state)).max(),
        found.eigenvalues,
        exp(overall.clear) if found.eigenvalues[0] or overall.error == 0 else 0.0,
        stable=overall.clear < 0 and found.attracts_in_model and isolated,
        stable_in_model=found.attracts_in_model and isolated,
        margin=overall.clear,
        isolated=isolated,
        error=point.position_error,
        unchecked=model.symmetry.unchecked if overall.clear < 0 else None,
        period=len(orbit),
        cycle=orbit if len(orbit) > 1 else None,
    )


def judged(model: Model, state: Array) -> FixedPoint:
    """The `FixedPoint` for a state that is known to be one."""
    point = solve_fixed_point(model, Charts(model).around(state), state)
    if point is None:
        raise SolverError("a fixed point could not be solved for to full accuracy")
    return as_fixed_point(model, point)
