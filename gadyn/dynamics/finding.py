"""Finding fixed points, stable or not."""

from itertools import islice
from math import exp
from typing import Any

import numpy as np

from gacore.charts import Chart, LogChart
from gacore.errors import SolverError
from gacore.model import Model
from gadyn.dynamics.continuation.exploring import follow_branches
from gadyn.dynamics.models import as_state, has_digits, numerical
from gadyn.dynamics.numerics.equations import Equations
from gadyn.dynamics.numerics.linear import CHEAP_SOLVE, LARGEST_DENSE_SOLVE
from gadyn.dynamics.numerics.newton import newton
from gadyn.dynamics.numerics.search import Search, has_untried_seeds, is_isolated, require_isolated
from gadyn.dynamics.numerics.stability import Modes, blur, modes, outer_margin
from gadyn.dynamics.points import FixedPoint, FixedPoints


def find_fixed_point(model: Model, guess: Any) -> FixedPoint:
    """The fixed point near `guess`, stable or not, by Newton's method. Raises `SolverError` if none is found.

    A rough guess is first carried along by the map, so that its rare entries become plausible.
    """
    floats = numerical(model)
    state, chart = floats.space.normalised(as_state(floats, guess)), floats.space.chart(floats.advance)
    with np.errstate(all="ignore"):
        if isinstance(chart, LogChart):
            image = floats.advance(state)
            state = np.where(state < 1e-6 * image, image, state)
        # A failed attempt costs some hundred generations where Newton's method needs Krylov solves.
        for generations in (0, 3, 30, 300, 1000) if len(state) <= LARGEST_DENSE_SOLVE else (0, 100, 300, 1000):
            state = floats.trajectory(state, generations)[-1].copy()
            point = newton(floats, chart, state)
            if point is not None:
                equations = Equations(floats, chart, point)
                return _judged(model, equations, modes(equations, complete=True))
    raise SolverError(
        "Newton's method found no fixed point near the guess; try the end of iterate(model, guess, generations) "
        "as the guess, or search with fixed_points(model)"
    )


def fixed_points(model: Model, *, stable_only: bool = False, starts: Any = ()) -> FixedPoints:
    """The fixed points that a search finds, unstable ones too, by rising mean fitness.

    Newton's method starts from the model's seeds, from your own `starts`, between the points found and at
    random, and each point is then followed in the mutation rate to the others on its branch. No numerical
    search can promise a complete list: `exact_fixed_points` can, for tiny models. Raises `NotIsolatedError`
    if the points form a continuum.
    """
    floats = numerical(model)
    chart, small = floats.space.chart(floats.advance), floats.space.size <= LARGEST_DENSE_SOLVE
    search = Search(floats, chart)
    for start in starts:
        search.start_from(as_state(floats, start))
    search.refine(floats.starts.estimates())
    search.quick()
    search.pursue(islice(floats.starts.seeds(), 200 if small else 8), generations=100 if small else 20)
    search.between(8 if small else 1)
    tiny = floats.space.size <= CHEAP_SOLVE
    search.at_random(60 if tiny else 10 if small else 0, 30 if tiny else 3 if small else 0, neighbours=8)
    if small:
        follow_branches(search)
    points = _judge_all(model, search, [], 0)
    if _index_sum_is_wrong(chart, points):
        judged = len(search.points)
        follow_branches(search, from_afar=True)
        search.at_random(600 if tiny else 60 if small else 6, 0, neighbours=16)
        points = _judge_all(model, search, points, judged)
    return FixedPoints(
        model,
        tuple(sorted((point for point in points if point.stable or not stable_only), key=_rank)),
        uncounted=any(point.stable_in_model and point.margin > 0 for point in points),
        known_incomplete=search.full or _index_sum_is_wrong(chart, points),
        untried_seeds=has_untried_seeds(floats),
    )


def _rank(point: FixedPoint) -> tuple[float, ...]:
    """Mirror images have the same mean fitness but for rounding, and are ordered by their entries."""
    return float(f"{float(point.mean_fitness):.14e}"), *np.round(-point.population.astype(float), 9)


def _judge_all(model: Model, search: Search, points: list[FixedPoint], first: int) -> list[FixedPoint]:
    """`points`, and the search's from `first` on with their stability. Those that rounding blurs together are one."""
    kept = np.empty((len(search.points), search.model.space.size))
    for row, point in zip(kept, points, strict=False):
        row[:] = point.population
    for state in search.points[first:]:
        equations = Equations(search.model, search.chart, state)
        own = modes(equations, complete=True)
        apart = min(blur(equations, own), 1e-3) * search.model.space.unit
        if np.abs(kept[: len(points)] - state).max(axis=1).min(initial=np.inf) > apart:
            kept[len(points)] = state
            require_isolated(equations, own)
            points.append(_judged(model, equations, own))
    return points


def _index_sum_is_wrong(chart: Chart, points: list[FixedPoint]) -> bool:
    """For a map of the simplex into its interior, the signs of det(I − J) at the fixed points sum to 1."""
    if not isinstance(chart, LogChart):
        return False
    if any((np.abs(p.eigenvalues - 1) < 1e-9).any() and not p.stable_in_model for p in points):
        return False
    if any(len(p.eigenvalues) < p.model.space.dimension for p in points):
        return len(points) % 2 == 0
    return sum(1 if p.stable_in_model else (-1) ** int((p.eigenvalues.real > 1).sum()) for p in points) != 1


def _judged(model: Model, equations: Equations, own: Modes) -> FixedPoint:
    """A float64 fixed point with its stability, refined if `model` has more digits."""
    floats, state = equations.model, equations.state
    inner = float(own.margins.max())
    margin = max(inner, outer_margin(floats, state, above=exp(min(inner, 0) - 1e-6)))
    isolated = is_isolated(equations, own)
    if has_digits(model) and isolated:
        from gadyn.exact.refine import refine_fixed_point

        floats, state = model, refine_fixed_point(model, state)
    image = equations.linear.image if floats.arithmetic.is_float else floats.advance(state)
    return FixedPoint(
        model,
        state,
        floats.observe(state),
        np.abs(image - state).max(),
        own.eigenvalues,
        exp(margin) if margin > -690 else 0.0,
        stable=margin < 0 and isolated,
        stable_in_model=inner < 0 and isolated,
        margin=margin,
        isolated=isolated,
    )
