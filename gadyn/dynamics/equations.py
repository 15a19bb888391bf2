"""The fixed-point equations of a model in a chart, and their solution at fixed parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gacore.hints import SlowMode
from gacore.model import Linearisation, Model
from gacore.scalars import Array
from gadyn.dynamics.charts import Chart
from gadyn.dynamics.preconditioning import approximate_inverse
from gadyn.numerics.linear import Operator, least_squares_solver, solver
from gadyn.numerics.newton import Linearised, System, newton
from gadyn.numerics.tolerances import ACCURACY, EPSILON, IMMIGRATION, LOOSEST, NUDGE, SAFETY, SLOW

CHEAP_SOLVE = 64
"""Up to this size a Newton step costs little more than Python's overhead, so searches can be lavish."""
LARGEST_DENSE_SOLVE, LARGEST_DENSE_SPECTRUM = 256, 1024
_SMALLEST_KRYLOV = 24


def matrix_of(linear: Linearisation, largest: int = LARGEST_DENSE_SOLVE) -> Array | None:
    """The derivative as a matrix, or None where Krylov methods should be used."""
    size = len(linear.image)
    if linear.dense is not None:
        return linear.dense() if linear.prefers_dense or size <= largest else None
    return np.array([linear.apply(unit) for unit in np.eye(size)]).T if size <= _SMALLEST_KRYLOV else None


def slowness(mode: SlowMode | None, state: Array) -> float:
    """The rounding in a slow mode against that in G(p) − p, where it is far smaller, and else 1."""
    if mode is None or mode.gradient is None:
        return 1.0
    moved, held = float(mode.sizes @ state), float(np.abs(mode.weights) @ state)
    return moved / held if IMMIGRATION / ACCURACY < moved < SLOW * held else 1.0


def chord_steps(model: Model) -> int:
    """Past a few dozen entries, a step of the map costs far less than its derivative and a factorisation do."""
    return 0 if model.space.size <= CHEAP_SOLVE else min(model.space.size // 16, 20)


class Equations:
    """F(x) = coordinates(G(state)) − x and its derivative, at one position.

    Where the model has a slow mode, that takes the place of the equation that weighs most in it. This leaves the
    solutions alone, and makes the system well conditioned.
    """

    def __init__(self, model: Model, chart: Chart, x: Array) -> None:
        self.model, self.chart, self.x = model, chart, x
        self.state = state = chart.state(x)
        self.linear = linear = model.linearise(state)
        self.jacobian = matrix_of(linear)
        self.residual = chart.gap(linear.image, state)
        self.stretch, self.arrival = before, after = chart.stretch(state), chart.arrival(linear.image)
        self.slowness = 1.0 if self.jacobian is None else slowness(linear.slow_mode, state)
        self.row: int | None = None
        if self.jacobian is None:
            inverse = approximate_inverse(model, state)
            self.operator = Operator(lambda v: linear.apply(before * v) / after - v, None, inverse)
            return
        matrix = self.jacobian * before
        matrix /= after[:, None]
        matrix.flat[:: len(state) + 1] -= 1
        if self.slowness < 1:
            assert linear.slow_mode is not None
            weights, value, sizes, gradient = linear.slow_mode
            assert gradient is not None
            self.row = row = int(np.argmax(np.abs(weights) * state))
            self._unit = float(sizes @ state) * np.sign(weights[row])  # with this sign, the determinant keeps its own
            self.residual[row], matrix[row] = value / self._unit, gradient() * before / self._unit
        self.operator = Operator(matrix.__matmul__, matrix)

    def noise(self) -> Array:
        """The rounding in each residual: that of the step's own sums, and that of the coordinates carried through."""
        sizes = np.abs(self.x) + self.chart.scale(self.x)
        carried = sizes if self.operator.matrix is None else np.abs(self.operator.matrix) @ sizes
        noise: Array = EPSILON * (carried + 4 * self.chart.scale(self.x))
        return noise

    def residual_at(self, model: Model, x: Array) -> Array:
        """The residual of a nearby model and position, in the same form as this one's."""
        state = self.chart.state(x)
        return self._with_slow_mode(self.chart.gap(model.advance(state), state), model, state, 0.0)

    def change_to(self, model: Model) -> Array:
        """What a nearby model adds to the residual, to first order in the image."""
        change = model.space.difference(model.advance(self.state), self.linear.image) / self.arrival
        return self._with_slow_mode(change, model, self.state, 0.0 if self.row is None else self.residual[self.row])

    def _with_slow_mode(self, residual: Array, model: Model, state: Array, less: float) -> Array:
        if self.row is not None and (mode := model.conditioning.slow_mode(state)) is not None:
            residual[self.row] = mode.value / self._unit - less
        return residual


@dataclass(eq=False)
class Solved:
    """A fixed point in a chart's coordinates, with the error of each."""

    chart: Chart
    x: Array
    error: Array
    index: int = 0
    """The sign of det(I − J), or 0 if it is unknown."""

    @property
    def state(self) -> Array:
        return self.chart.reported(self.x)

    @property
    def position_error(self) -> float:
        """The largest error of an entry, relative to its own size."""
        return float((self.error / self.chart.scale(self.x)).max())

    @property
    def is_singular(self) -> bool:
        return not self.position_error < LOOSEST

    @property
    def reach(self) -> float:
        """Two solutions are the same point if their separation is within the sum of this."""
        return min(SAFETY * (self.position_error + ACCURACY), NUDGE)

    def is_same(self, other: Solved) -> bool:
        return bool(self.chart.separation(self.x, other.x) <= self.reach + other.reach)


class _FixedPointSystem(System):
    def __init__(self, model: Model, chart: Chart, singular: bool) -> None:
        self.model, self.chart, self.chord_steps = model, chart, chord_steps(model)
        self._solver = least_squares_solver if singular else solver

    def linearise(self, position: Array) -> Linearised:
        equations = Equations(self.model, self.chart, position)
        return Linearised(equations.residual, self._solver(equations.operator), equations.noise, equations)

    def residual(self, position: Array, near: Linearised) -> Array:
        residual: Array = near.source.residual_at(self.model, position)
        return residual

    def scale(self, position: Array) -> Array | float:
        return self.chart.scale(position)

    def step(self, position: Array, near: Linearised, residual: Array, tolerance: float) -> Array:
        step = near.solve(-residual, tolerance)
        return step if np.isfinite(step.sum()) else residual  # singular here, so let the map itself move on

    def relaxation(self, position: Array, near: Linearised) -> Array | None:
        return self.chart.relaxation(near.residual)

    def move(self, position: Array, step: Array) -> Array:
        chart, part = self.chart, self.chart.damping(position, step)
        moved = chart.limited(position + part * step)
        return moved if part == 1 else chart.coordinates(self.model.space.normalised(chart.state(moved)))


def solve_fixed_point(
    model: Model, chart: Chart, guess: Array, *, singular: bool = False, abandon: Callable[[Array], bool] | None = None
) -> Solved | None:
    """The fixed point that damped Newton steps reach from a state, with every entry still relative to its own size.

    `singular` takes the shortest steps, for points that may not be isolated. `abandon` is as for `newton`.
    """
    size = model.space.size
    patience = 8 if size <= CHEAP_SOLVE else 5 if size <= LARGEST_DENSE_SPECTRUM else 3
    system = _FixedPointSystem(model, chart, singular)
    found = newton(system, chart.coordinates(guess), iterations=40, patience=patience, exact=True, abandon=abandon)
    if found is None or not chart.admits(found.position, found.error, found.near.source.linear.image):
        return None
    return Solved(chart, found.position, found.error, found.near.solve.orientation * (-1) ** size)
