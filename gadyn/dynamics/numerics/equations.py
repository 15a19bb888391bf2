"""The fixed-point equation of a model, linearised in a chart."""

import numpy as np

from gacore.charts import Chart
from gacore.hints import SlowMode
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.numerics.linear import Operator, matrix_of

_SLOW = 1e-3


def slowness(slow_mode: SlowMode | None, state: Array) -> float:
    """The rounding in a slow mode against that in G(p) − p, where it is far smaller, and else 1."""
    if slow_mode is None or slow_mode.gradient is None:
        return 1.0
    moved, held = float(slow_mode.sizes @ state), float(np.abs(slow_mode.weights) @ state)
    return moved / held if moved > 1e-290 and moved < _SLOW * held else 1.0


class Equations:
    """F(x) = coordinates(G(state)) − x and its derivative, at one state.

    Where the model has a slow mode, it takes the place of the equation that weighs most in it. That
    leaves the solutions alone, and makes the system well conditioned.
    """

    def __init__(self, model: Model, chart: Chart, state: Array) -> None:
        self.model, self.chart, self.state = model, chart, state
        self.linear = linear = model.linearise(state)
        self.jacobian = matrix_of(linear)
        self.residual = chart.gap(linear.image, state)
        self.stretch = before = chart.stretch(state)
        after = chart.stretch(linear.image)
        self.slowness = 1.0 if self.jacobian is None else slowness(linear.slow_mode, state)
        self.row: int | None = None
        if self.jacobian is None:
            self.operator = Operator(lambda v: linear.apply(before * v) / after - v)
            return
        matrix = self.jacobian * before
        matrix /= after[:, None]
        matrix.flat[:: len(state) + 1] -= 1
        if self.slowness < 1:
            assert linear.slow_mode is not None
            weights, value, sizes, gradient = linear.slow_mode
            assert gradient is not None
            self.row, self._unit = int(np.argmax(np.abs(weights) * state)), float(sizes @ state)
            self.residual[self.row], matrix[self.row] = value / self._unit, gradient() * before / self._unit
        self.operator = Operator(matrix.__matmul__, matrix)

    @property
    def is_finite(self) -> bool:
        """False at the edge of a map's domain, where it has no derivative."""
        return self.jacobian is None or bool(np.isfinite(self.jacobian.sum()))

    def residual_for(self, model: Model, state: Array | None = None) -> Array:
        """The residual of a nearby model or state, in the same form as this one's."""
        state = self.state if state is None else state
        residual = self.chart.gap(model.advance(state), state)
        if self.row is not None and (slow_mode := model.conditioning.slow_mode(state)) is not None:
            residual[self.row] = slow_mode.value / self._unit
        return residual
