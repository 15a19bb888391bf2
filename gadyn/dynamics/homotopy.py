"""Reaching fixed points along a second parameter, which links those that a search or a diagram finds apart."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.errors import InputError, NotIsolatedError
from gacore.model import Model, Path
from gacore.scalars import Array
from gadyn.continuation.corrector import point_between
from gadyn.continuation.curve import Ending, Point
from gadyn.continuation.events import crossing, locate
from gadyn.continuation.follow import follow
from gadyn.continuation.problem import ContinuationProblem
from gadyn.dynamics.axis import Axis, holding
from gadyn.dynamics.branch_set import BranchSet
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.dynamics.search import Search, Start
from gadyn.numerics.tolerances import LOOSEST, SAFETY

_MOST_ROUNDS = 8


def complete_along_homotopy(search: Search) -> None:
    """Follow a search's points, and the one at the homotopy's far end, to the others on their branches."""
    model, homotopy = search.model, search.model.starts.homotopy()
    if homotopy is None or not search.charts.whole.is_interior:
        return
    with suppress(NotIsolatedError, InputError):
        axis = Axis.of(model, homotopy[0], homotopy[1:])
        branches = BranchSet(FixedPointProblem(model, [axis], judged=False))
        home = axis.coordinate(float(model.parameter(homotopy[0]).value))
        for point in list(search.families):
            branches.add_through(point, home)
        if not any(
            Ending.RANGE in c.curve.ends and c.steps_across(axis.at(1 - 1 / SAFETY**3)) for c in branches.curves
        ):
            top = axis.at(1 - 1 / SAFETY**3)
            far = Search(branches.problem.model_at([top]), search.charts)
            if (found := far.attempt(Start(model.starts.typical(), (3, 30)))) is not None:
                branches.add_through(found, top)
        for point in branches.points_at(home):
            if not search.holds(point):
                search.attempt(Start(point.state))


def far_ends(model: Model, path: Path) -> Iterator[tuple[str, float]]:
    """A second parameter, and values of it at which attractors exist that may hide from a diagram over `path`.

    Weak mutation keeps every peak, and strong mutation the centre. Crossover shields a peak from fitter ones far off.
    """
    homotopy = model.starts.homotopy()
    if homotopy is None:
        return
    if not (isinstance(path, str) and path.startswith("mutation.")):
        yield from ((homotopy[0], end) for end in homotopy[1:])
    elif model.ga is not None and model.ga.crossover is not None and 0 < model.ga.crossover.rate < 1:
        yield "crossover.rate", 1.0


def climb(problem: FixedPointProblem, t: float, second: str, value: float, state: Array) -> tuple[float, Array] | None:
    """Bring a fixed point at another `value` of a second parameter to that parameter's own value, moving `t` as needed.

    A closed branch is a slice through a hill in the surface of fixed points over both parameters. So go along the
    second until a fold turns the point back, and then to the middle of the hill's width at that height. This
    converges on the hill's top quadratically, and on the way passes the diagram's own height if the hill reaches it.
    """
    axis = problem.axes[0]
    for _ in range(_MOST_ROUNDS):
        model = problem.model_at([t])
        home = float(model.parameter(second).value)
        if value == home:
            return t, state
        rising = FixedPointProblem(model, [Axis.of(model, second, (value, home))], problem.options, judged=False)
        start = rising.axes[0].coordinate(value)
        top, has_turned = _until_it_turns(rising, state, start, 1 if home > value else -1)
        if top is None:
            return None
        if not has_turned:
            return t, rising.state(top.position)
        goal, reached = rising.axes[0].coordinate(home), top.position[-1]
        if abs(reached - start) < abs(goal - reached) / SAFETY:
            return None
        value, state = rising.axes[0].value(float(reached)), rising.state(top.position)
        held = replace(axis, path=holding(axis.path, second, value))
        across = FixedPointProblem(problem.model.with_parameter(second, value), [held], problem.options, judged=False)
        if (middle := _middle_of_the_hill(across, state, t)) is None:
            return None
        t, state = float(middle.position[-1]), across.state(middle.position)
    return None


def _turns(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    """A curve that stands upright has as good as turned: the parameter stays there while rare entries go on."""
    return (
        Ending.UNSTABLE if len(points) > 1 and points[-1].heading * np.sign(points[0].tangent[-1]) < LOOSEST else None
    )


def _stretch(problem: FixedPointProblem, state: Array, t: float, direction: int) -> tuple[list[Point], Ending]:
    """The points from a state up to the first fold, with one just short of that last, or to the end of the range."""
    if (start := problem.start_at(state, t, direction)) is None:
        return [], Ending.STALLED
    points, ending = follow(problem, start, [_turns])
    if ending is not Ending.UNSTABLE:
        return points, ending
    *points, past = points
    if points[-1].event is not None or past.heading * points[-1].heading >= 0:
        return [point for point in points if point.event is None], ending
    fold = locate(problem, points[-1], past, lambda point: float(point.tangent[-1]), examined=False)
    short = point_between(problem, points[-1], fold, 1 - 1 / SAFETY) if points[-1].heading else None
    return points if short is None else [*points, short], ending


def _until_it_turns(problem: FixedPointProblem, state: Array, t: float, direction: int) -> tuple[Point | None, bool]:
    points, ending = _stretch(problem, state, t, direction)
    return points[-1] if points else None, ending is not Ending.RANGE


def _middle_of_the_hill(problem: FixedPointProblem, state: Array, t: float) -> Point | None:
    sides, endings = zip(*(_stretch(problem, state, t, direction) for direction in (-1, 1)), strict=True)
    if not all(sides):
        return None
    # Where the range cuts the hill off, its middle lies further that way.
    weights = [7 if ending is Ending.RANGE else 1 for ending in endings]
    middle = float(np.average([side[-1].position[-1] for side in sides], weights=weights))
    side = sides[int(middle > t)]
    steps = ((a, b) for a, b in pairwise(side) if (a.position[-1] > middle) != (b.position[-1] > middle))
    return next((crossing(problem, a, b, middle) for a, b in steps), side[0])
