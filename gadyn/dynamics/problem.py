"""The fixed points of a model over its parameters, as a problem for continuation.

A position holds a state's chart coordinates and then one coordinate for each parameter.
"""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.continuation.corrector import correct, refine
from gadyn.continuation.curve import Point
from gadyn.continuation.options import ContinuationOptions
from gadyn.continuation.problem import ContinuationProblem
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.charts import Chart, Charts
from gadyn.dynamics.equations import Equations, Solved, chord_steps
from gadyn.dynamics.stability import Stability, compute_stability
from gadyn.numerics.linear import Solver, solver
from gadyn.numerics.newton import Linearised
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, LOOSEST

_ZERO = np.zeros(1)


class FixedPointProblem(ContinuationProblem):
    """Over one parameter the fixed points form curves. If `judged`, a point's findings are its `Stability`."""

    def __init__(
        self, model: Model, axes: Sequence[Axis], options: ContinuationOptions | None = None, *, judged: bool = True
    ) -> None:
        self.model, self.axes, self.size, self.judged = model, axes, model.space.size, judged
        self.options, self.chord_steps = options or self.options, chord_steps(model)
        self.exact = False
        """Whether margins are wanted to all their digits, and not just for their signs."""
        # A function builds a whole GA, so it goes before any path that changes a part of one.
        self._order = sorted(enumerate(axes), key=lambda pair: isinstance(pair[1].path, str))
        self._last: tuple[list[float], Model] = [], model
        self.lows = np.array([axis.coordinate(axis.low) for axis in axes])
        self.highs = np.array([axis.coordinate(axis.high) for axis in axes])
        middle = self.model_at([axis.at(0.5) for axis in axes])
        self.charts = Charts(middle)
        self.chart = self.charts.whole
        self.kink_count = len(middle.kinks(middle.starts.typical()))
        self._plain_scale = isinstance(self.chart.scale(np.zeros(self.size)), float)

    def on(self, chart: Chart, *, exact: bool = False) -> Self:
        """The same problem in another chart."""
        other = copy(self)
        other.chart, other.exact = chart, exact
        return other

    def model_at(self, coordinates: Sequence[float] | Array) -> Model:
        ts = coordinates.tolist() if isinstance(coordinates, np.ndarray) else list(coordinates)
        if ts != self._last[0]:
            model = self.model
            for index, axis in self._order:
                model = model.with_parameter(axis.path, axis.value(ts[index]))
            self._last = ts, model
        return self._last[1]

    def state(self, position: Array) -> Array:
        return self.chart.reported(position[: self.size])

    def equations(self, position: Array) -> Equations:
        return Equations(self.model_at(position[self.size :]), self.chart, position[: self.size])

    def start_at(self, state: Array, t: float, direction: int = 1) -> Point | None:
        """The point of the curve through a fixed point, heading up the one parameter's range or down it."""
        position = np.append(self.chart.coordinates(state), t)
        return correct(self, position, direction * np.eye(1, self.size + 1, self.size)[0], far=True)

    def solved(self, point: Point) -> Solved:
        index = point.orientation * int(np.sign(point.tangent[-1])) * (-1) ** self.size
        return Solved(self.chart, point.position[: self.size], point.error[: self.size], index)

    def linearise(self, position: Array, normal: Array) -> Linearised:
        equations = self.equations(position)
        return Linearised(
            np.concatenate([equations.residual, _ZERO]),
            self.bordered(equations, position, normal[None]),
            lambda: np.concatenate([equations.noise(), _ZERO]),
            equations,
        )

    def residual(self, position: Array, near: Linearised) -> Array:
        residual = near.source.residual_at(self.model_at(position[self.size :]), position[: self.size])
        return np.concatenate([residual, _ZERO])

    def bordered(self, equations: Equations, position: Array, rows: Array) -> Solver:
        """Solves with the derivative by the whole position, closed by `rows`."""
        columns = np.empty((self.size, len(self.axes)))
        for index in range(len(self.axes)):
            columns[:, index] = self._slope(equations, position[self.size :], index)
        return solver(equations.operator, columns, rows)

    def _slope(self, equations: Equations, ts: Array, index: int) -> Array:
        """∂F/∂t by a difference that stays in range, and on this side of any kink."""
        above, below, state = self.highs[index] - ts[index], ts[index] - self.lows[index], equations.state
        for sign, room in ((1, above), (-1, below))[:: 1 if above > below else -1]:
            if room > 0:
                moved = ts.copy()
                moved[index] += sign * min(DIFFERENCE, room)
                model = self.model_at(moved)
                if not self.kink_count or np.array_equal(model.kinks(state) > 0, equations.model.kinks(state) > 0):
                    break
        slope: Array = equations.change_to(model) / (moved[index] - ts[index])
        return slope

    def weights(self, position: Array) -> Array:
        along = [axis.weight(t) for axis, t in zip(self.axes, position[self.size :].tolist(), strict=True)]
        return np.concatenate([self.chart.weights(position[: self.size]), along])

    def distance(self, first: Array, second: Array) -> float:
        states = (self.chart.state(position[: self.size]) for position in (first, second))
        return max(self.chart.distance(*states), float(np.abs(first - second)[self.size :].max()))

    def nearest_copy(self, position: Array, to: Array) -> Array:
        offset = self.model.space.difference(position[: self.size], to[: self.size])
        return np.concatenate([to[: self.size] + offset, position[self.size :]])

    def scale(self, position: Array) -> Array | float:
        return 1.0 if self._plain_scale else np.append(self.chart.scale(position[: self.size]), np.ones(len(self.axes)))

    def move(self, position: Array, step: Array) -> Array:
        moved: Array = position + self.chart.damping(position[: self.size], step[: self.size]) * step
        moved[: self.size] = self.chart.limited(moved[: self.size])
        return moved

    def limited(self, position: Array) -> Array:
        return np.concatenate([self.chart.limited(position[: self.size]), position[self.size :]])

    def is_clipped(self, position: Array) -> Array | bool:
        return self.chart.is_clipped(position)

    def relaxation(self, position: Array, near: Linearised) -> Array | None:
        step = self.chart.relaxation(near.residual[: self.size]) if near.source is not None else None
        return None if step is None else np.append(step, np.zeros(len(self.axes)))

    def kinks(self, position: Array) -> Array:
        return self.model_at(position[self.size :]).kinks(self.chart.state(position[: self.size]))

    def room(self, point: Point) -> float:
        return self.chart.room(point.position[: self.size], point.tangent[: self.size])

    def examine(self, point: Point) -> Point:
        if point.near is None:
            return point
        if point.lag > ACCURACY and not point.heading:
            point = refine(self, point)
        if self.judged:
            found = point.findings = self._stability(point)
            if point.lag > ACCURACY and (found.marginal or (found.outer and not found.outer.clear)):
                point = refine(self, point)
                point.findings = self._stability(point)
        point.lag = max(point.lag, self.model.conditioning.derivative_error)
        point.near = None
        return point

    def _stability(self, point: Point) -> Stability:
        assert point.near is not None
        x, error = point.position[: self.size], point.error
        visible = float((error[: self.size] * self.chart.visibility(x)).max()) + point.lag
        with np.errstate(all="ignore"):
            return compute_stability(point.near.source, min(visible, LOOSEST), exact=self.exact)
