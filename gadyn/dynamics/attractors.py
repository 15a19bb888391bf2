"""Where trajectories end."""

from dataclasses import dataclass

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import solve_fixed_point
from gadyn.dynamics.judging import stability_of
from gadyn.dynamics.running import RanOffError, orbit_of
from gadyn.dynamics.settling import Stretch, stretches
from gadyn.numerics.tolerances import EPSILON, LAST_STEP, SAFETY, TINY

UNSETTLED, INFINITY = -1, -2
_ESCAPED = TINY ** (-1 / 3)
"""The cube of a larger state is about to overflow."""


@dataclass(frozen=True, eq=False)
class LimitSet:
    """A fixed point or a cycle, one state to a row. An unstable one is reached only from its stable set."""

    states: Array
    attracting: bool


class AttractorFinder:
    """Follows trajectories of one model, and numbers the places where they end."""

    def __init__(self, model: Model, generations: int) -> None:
        self.model, self.generations = model, generations
        self.charts = Charts(model)
        self.found: list[LimitSet] = []
        self._targets: list[tuple[int, Array, Array]] = []

    def follow(self, state: Array) -> int:
        """The index in `found` of where a trajectory ends, or `UNSETTLED` or `INFINITY`."""
        try:
            for stretch in stretches(orbit_of(self.model, state), self.generations):
                if np.abs(stretch.states[-1]).max() > _ESCAPED:
                    return INFINITY
                index = self._near(stretch.states[-1])
                if index is None and stretch.period is not None:
                    index = self._add(stretch.ending)
                if index is not None and (self.found[index].attracting or self._is_held(stretch)):
                    return index
        except RanOffError:
            return INFINITY
        return UNSETTLED

    def _is_held(self, stretch: Stretch) -> bool:
        """Beside a saddle a trajectory lingers, and has ended only if rounding holds it there."""
        return stretch.period == 1 and self.charts.whole.distance(*stretch.states[-2:]) < SAFETY * EPSILON

    def _near(self, state: Array) -> int | None:
        x, difference = self.charts.whole.coordinates(state), self.model.space.difference
        near = (i for i, centre, weights in self._targets if weights @ difference(x, centre) ** 2 < LAST_STEP**2)
        return next(near, None)

    def _add(self, states: Array) -> int | None:
        chart, attracting = self.charts.whole, True
        if len(states) == 1:
            point = solve_fixed_point(self.model, self.charts.around(states[0]), states[0])
            if point is None or chart.distance(point.state, states[0]) > LAST_STEP:
                return None
            states, attracting = point.state[None], stability_of(self.model, point).unstable == 0
        if (known := self._near(states[0])) is not None:
            return known
        for state in states:
            x = chart.coordinates(state)
            self._targets.append((len(self.found), x, chart.weights(x)))
        self.found.append(LimitSet(states, attracting))
        return len(self.found) - 1

    def name(self, index: int) -> str:
        if index < 0:
            return "infinity" if index == INFINITY else "unsettled"
        limit = self.found[index]
        what = f"cycle of period {len(limit.states)}" if len(limit.states) > 1 else "fixed point"
        value = np.mean(self.model.observe(limit.states))
        return f"{'' if limit.attracting else 'unstable '}{what}, {self.model.observable} {value:.4g}"
