"""Where trajectories end."""

from dataclasses import dataclass

import numpy as np

from gacore.errors import SolverError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import solve_fixed_point
from gadyn.dynamics.judging import stability_of
from gadyn.dynamics.orbits import finite_trajectory, period_of

UNSETTLED, INFINITY = -1, -2
_ARRIVED = 1e-7


@dataclass(frozen=True, eq=False)
class Ending:
    """A fixed point or a cycle, one state to a row. An unstable one is reached only from its stable set."""

    states: Array
    attracting: bool


class Endings:
    """Follows trajectories of one model, and numbers the places where they end."""

    def __init__(self, model: Model, generations: int) -> None:
        self.model, self.generations = model, generations
        self.charts = Charts(model)
        self.chart = self.charts.whole
        self.found: list[Ending] = []
        self._targets: list[tuple[int, Array, Array]] = []

    def of(self, state: Array) -> int:
        """The index in `found` of where a trajectory ends, or `UNSETTLED` or `INFINITY`."""
        stretch, elapsed = 32, 0
        longest = int(np.clip(2e6 // len(state), 8, 4096))
        while elapsed < self.generations:
            try:
                states = finite_trajectory(self.model, state, min(stretch, longest))
            except SolverError:
                return INFINITY
            state, elapsed, stretch = states[-1].copy(), elapsed + len(states) - 1, 2 * stretch
            if np.abs(state).max() > 1e100:
                return INFINITY
            index = self._near(state)
            if index is None and (period := period_of(self.model, states)) is not None:
                index = self._add(states[-period:].copy())
            # Beside a saddle a trajectory lingers, and has ended only if rounding holds it there.
            if index is not None and (self.found[index].attracting or np.abs(state - states[-2]).max() < 1e-15):
                return index
        return UNSETTLED

    def _near(self, state: Array) -> int | None:
        x = self.chart.coordinates(state)
        return next((i for i, centre, weights in self._targets if weights @ (x - centre) ** 2 < _ARRIVED**2), None)

    def _add(self, states: Array) -> int | None:
        attracting = True
        if len(states) == 1:
            point = solve_fixed_point(self.model, self.charts.around(states[0]), states[0])
            if point is None or self.chart.distance(point.state, states[0]) > 1e-5:
                return None
            states, attracting = point.state[None], stability_of(self.model, point).unstable == 0
        if (known := self._near(states[0])) is not None:
            return known
        for state in states:
            x = self.chart.coordinates(state)
            self._targets.append((len(self.found), x, self.chart.weights(x)))
        self.found.append(Ending(states, attracting))
        return len(self.found) - 1

    def name(self, index: int) -> str:
        if index < 0:
            return "infinity" if index == INFINITY else "unsettled"
        ending = self.found[index]
        what = f"cycle of period {len(ending.states)}" if len(ending.states) > 1 else "fixed point"
        value = np.mean(self.model.observe(ending.states))
        return f"{'' if ending.attracting else 'unstable '}{what}, {self.model.observable} {value:.4g}"
