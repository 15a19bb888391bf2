"""Curves of bifurcations in two parameters.

Over two parameters the fixed points form a surface, and a bifurcation is where one test function on it
vanishes. Newton's method needs that function's slope only along the surface, so two differences give it,
for any kind of bifurcation and with no second derivatives from the model.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import correct
from gadyn.continuation.curve import Curve, Point
from gadyn.continuation.events import locate
from gadyn.continuation.follow import follow, trace
from gadyn.dynamics.charts import Chart
from gadyn.dynamics.detection import BRANCH_POINT, FOLD, SYMMETRY_BREAKING
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.dynamics.stability import compute_stability, outer_margin
from gadyn.numerics.linear import Solver
from gadyn.numerics.newton import Linearised
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, LAST_STEP, ROUGH, SAFETY

CUSP = "cusp"


class _SurfaceSolver(NamedTuple):
    """Solves for a step onto the surface, and then for one across the curve that meets the test."""

    onto: Callable[[Array], Array]
    across: Array
    slope: float
    along: Callable[[], Array]
    orientation: int = 0

    def __call__(self, rhs: Array, tolerance: float, /) -> Array:
        step: Array = self.onto(rhs[:-2]) + self.across * (rhs[-2] / np.float64(self.slope))
        return step + rhs[-1] * self.along() if rhs[-1] else step


class BifurcationCurve(FixedPointProblem):
    """The folds, or where stable points lose their stability in the way that `kind` names."""

    steps_across = 12

    def __init__(self, surface: FixedPointProblem, chart: Chart, kind: str) -> None:
        vars(self).update(vars(surface.on(chart)), chord_steps=0)
        self.kind = kind
        self.level = -LAST_STEP if kind == BRANCH_POINT else 0.0
        """The surface is singular at a branch point, so that curve is followed just on its stable side."""
        self._closing = np.random.default_rng(0).normal(size=self.size + 2)

    def examine(self, point: Point) -> Point:
        point.near = None
        return point

    def test(self, position: Array, frame: Array) -> float:
        if self.kind == SYMMETRY_BREAKING:
            return outer_margin(self.model_at(position[self.size :]), self.state(position)).value
        equations = self.equations(position)
        if self.kind != FOLD:
            return compute_stability(equations, 0.0).margins[0].value
        # At a fold the surface's tangent plane covers no area of the parameter plane.
        first, second = (direction[-2:] for direction in self._directions(self.bordered(equations, position, frame)))
        return float(first[0] * second[1] - first[1] * second[0])

    def _directions(self, solve: Solver) -> list[Array]:
        """Those within the surface that move along the last border row alone, and along the one before."""
        return [solve(np.eye(1, self.size + 2, self.size + row)[0], ACCURACY) for row in (1, 0)]

    def linearise(self, position: Array, normal: Array) -> Linearised:
        weights, equations = self.weights(position), self.equations(position)
        solve = self.bordered(equations, position, np.array([normal, self._closing * np.sqrt(weights)]))
        across, along = self._directions(solve)
        across /= np.sqrt(weights @ across**2)
        along -= across * (weights @ (across * along))
        length = np.sqrt(weights @ along**2)

        def onto(rhs: Array) -> Array:
            step = solve(np.append(rhs, [0, 0]), DIFFERENCE)
            return step - across * float(weights @ (across * step))

        base, frame = position + onto(-equations.residual), weights * np.array([across, along / length])
        if not np.isfinite(base).all():
            raise FloatingPointError("the surface is singular here")
        value = self.test(self.within_range(base), frame)

        def slope(direction: Array) -> float:
            ahead = base + LAST_STEP * direction
            step = LAST_STEP if np.array_equal(self.within_range(ahead.copy()), ahead) else -LAST_STEP
            return float((self.test(base + step * direction, frame) - value) / step)

        rise = slope(across)
        tangent = cache(lambda: along - across * (length * slope(along / length) / np.float64(rise)))
        noise = equations.model.conditioning.derivative_error
        return Linearised(
            np.append(equations.residual, [value - self.level, 0]),
            _SurfaceSolver(onto, across, rise, tangent),
            lambda: np.append(equations.noise(), [noise, 0]),
        )

    def on_the_bifurcation(self, point: Point) -> Array:
        """The position of the bifurcation that a point stands for."""
        if self.kind != BRANCH_POINT:
            return point.position
        at_edge = (point.position[-2:] == self.lows) | (point.position[-2:] == self.highs)
        near = self.linearise(
            point.position, np.append(np.zeros(self.size), at_edge) if at_edge.any() else point.weights * point.tangent
        )
        near.residual[-2] += self.level
        return self.within_range(point.position - near.solve(near.residual, ACCURACY))


class FlatFold(BifurcationCurve):
    """Folds beside a vertex, where a rare entry can change by decades while the parameters stand still.

    Rounding hides where among those decades the fold lies, and it makes no difference to the parameters.
    So the entry is held where it is, for as long as the fold's own test stays negligible.
    """

    def __init__(self, folds: BifurcationCurve, position: Array, normal: Array) -> None:
        super().__init__(folds, folds.chart, FOLD)
        rows = np.array([normal, self._closing * np.sqrt(self.weights(position))])
        across = self._directions(self.bordered(self.equations(position), position, rows))[0]
        self._held = int(np.argmax(np.abs(across * np.sqrt(self.weights(position)))[: self.size]))
        self.level = float(position[self._held])

    def test(self, position: Array, frame: Array) -> float:
        return float(position[self._held]) if abs(super().test(position, frame)) < DIFFERENCE else np.nan


def bifurcation_curve(
    problem: BifurcationCurve, position: Array, normal: Array
) -> tuple[BifurcationCurve, Point] | None:
    """The point of a curve near a position, with the problem that has it."""
    start = correct(problem, position, normal, far=True)
    if problem.kind == FOLD and (start is None or start.length(start.error) > LAST_STEP):
        flat = FlatFold(problem, position, normal)
        if (held := correct(flat, position, normal)) is not None:
            return flat, held
    return None if start is None else (problem, start)


def whole_curve(problem: BifurcationCurve, start: Point) -> Curve:
    """The curve through `start`. One of folds gets its cusps, and goes on through any flat stretch at its ends."""
    curve = trace(problem, start)
    if problem.kind != FOLD:
        return curve
    curve.points = _with_cusps(problem, curve.points)
    for _ in range(2):
        last = curve.points[-1]
        normal = np.append(np.zeros(problem.size), last.tangent[-2:])
        if curve.ends[1].is_failure:
            flat = FlatFold(problem, last.position, normal)
            if (first := correct(flat, last.position, normal)) is not None:
                rest, ending = follow(flat, first)
                curve = Curve(curve.points[:-1] + rest, (curve.ends[0], ending))
        curve = curve.turned()
    return curve


def _with_cusps(problem: BifurcationCurve, points: list[Point]) -> list[Point]:
    """The points of a fold curve, with a marked one wherever it stops and turns back in the parameter plane."""
    marked = points[:1]
    for a, b in pairwise(points):
        before, after = a.tangent[-2:], b.tangent[-2:]
        if before @ after < 0:
            cusp = locate(problem, a, b, lambda point, u=before: float(point.tangent[-2:] @ u))  # type: ignore[misc]
            if np.abs(cusp.tangent[-2:]).max() < ROUGH * max(
                np.abs(before).max(), np.abs(after).max(), SAFETY * ACCURACY
            ):
                cusp.event = CUSP
                marked.append(cusp)
        marked.append(b)
    return marked
