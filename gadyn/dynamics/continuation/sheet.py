"""The fixed points of a model over one or two parameters, as the solutions of equations.

A position y holds a state's chart coordinates and then one coordinate for each parameter.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from math import sqrt

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.continuation.axis import Axis
from gadyn.dynamics.numerics.equations import Equations
from gadyn.dynamics.numerics.linear import Solve, solver
from gadyn.dynamics.numerics.newton import OUTSIDE_THE_MAP, ROUNDING, has_converged
from gadyn.dynamics.numerics.stability import Modes, modes, outer_margin

_DIFFERENCE = 2e-5
_CLEAR = 100
"""A sign read from a derivative taken one Newton step early counts if it clears that step by this factor."""


@dataclass(eq=False)
class Node:
    """A point of a curve, with a tangent of length 1 in the metric `weights`."""

    y: Array
    tangent: Array
    weights: Array
    modes: Modes | None = None
    outer: float | None = None
    """The margin among states that the model cannot see, where the point is stable among those it can."""
    kind: str | None = None
    """The bifurcation at this node, if it is one."""
    error: float = 0.0
    equations: Equations | None = None
    early: tuple[float, Array] | None = None
    """If `equations` are from before a last step that was not negligible: its size, and the normal it kept to."""

    @property
    def is_stable(self) -> bool:
        return self.modes is not None and self.modes.unstable == 0 and (self.outer or 0) <= 0

    def length(self, step: Array) -> float:
        return sqrt(self.weights @ (step * step))

    def turned(self) -> Node:
        return Node(self.y, -self.tangent, self.weights, self.modes, self.outer, self.kind, self.error)


class Sheet:
    """Over one parameter the solutions form curves, and `correct` finds their nodes."""

    steps_across = 6
    """The fewest steps in which a curve may cross a parameter's range."""

    def __init__(self, model: Model, axes: Sequence[Axis], *, judged: bool = True) -> None:
        self.model, self.axes, self.size = model, axes, model.space.size
        # A function builds a whole GA, so it goes before any path that changes a part of one.
        self._order = sorted(enumerate(axes), key=lambda pair: isinstance(pair[1].path, str))
        self.judged = judged
        """Whether nodes carry their stability."""
        self.narrows: list[tuple[Array, float]] = []
        """Positions, each with a radius, near which curves pass so close that long steps jump between them."""
        self.lows = np.array([axis.coordinate(axis.low) for axis in axes])
        self.highs = np.array([axis.coordinate(axis.high) for axis in axes])
        middle = self.model_at([axis.at(0.5) for axis in axes])
        self.chart = middle.space.chart(middle.advance)
        self.has_kinks = len(middle.kinks(middle.starts.random(np.random.default_rng(0)))) > 0

    def of(self, model: Model) -> Sheet:
        """The same ranges and coordinates for another map."""
        other = copy(self)
        other.model = model
        return other

    def model_at(self, ts: Sequence[float] | Array) -> Model:
        model = self.model
        for index, axis in self._order:
            model = model.with_parameter(axis.path, axis.value(float(ts[index])))
        return model

    def position(self, state: Array, *ts: float) -> Array:
        return np.concatenate([self.chart.coordinates(state), ts])

    def state(self, y: Array) -> Array:
        return self.model.space.normalised(self.chart.state(y[: self.size]))

    def weights(self, y: Array) -> Array:
        along = [axis.weight(t) for axis, t in zip(self.axes, y[self.size :].tolist(), strict=True)]
        return np.concatenate([self.chart.weights(y[: self.size]), along])

    def kinks(self, y: Array) -> Array:
        return self.model_at(y[self.size :]).kinks(self.state(y))

    def inside(self, y: Array) -> bool:
        ts = y[self.size :]
        return bool((ts >= self.lows - 1e-12).all() and (ts <= self.highs + 1e-12).all())

    def equations(self, y: Array) -> Equations:
        return Equations(self.model_at(y[self.size :]), self.chart, self.chart.state(y[: self.size]))

    def bordered(self, equations: Equations, y: Array, rows: Array) -> Solve:
        """Solves with the derivative by the whole position, closed by `rows`."""
        columns = np.empty((self.size, len(self.axes)))
        for index in range(len(self.axes)):
            columns[:, index] = self._slope(equations, y[self.size :], index)
        return solver(equations.operator, columns, rows)

    def _slope(self, equations: Equations, ts: Array, index: int) -> Array:
        """∂F/∂t by a difference that stays in range, and on this side of any kink.

        Its error slows Newton's method imperceptibly and moves no solution, nor any fold.
        """
        room = {1: self.highs[index] - ts[index], -1: ts[index] - self.lows[index]}
        # Toward a rate of 0 on a linear axis, rare entries change with the logarithm of the rate.
        step = _DIFFERENCE if self.axes[index].logarithmic else min(_DIFFERENCE, 1e-3 * abs(ts[index]) + 1e-8)
        for sign in sorted(room, key=room.__getitem__, reverse=True):
            if room[sign] <= 0:
                break
            moved = ts.copy()
            moved[index] += sign * min(step, room[sign])
            model = self.model_at(moved)
            state = equations.state
            if not self.has_kinks or np.array_equal(model.kinks(state) > 0, equations.model.kinks(state) > 0):
                break
        slope: Array = (equations.residual_for(model) - equations.residual) / (moved[index] - ts[index])
        return slope

    def correct(self, guess: Array, normal: Array, iterations: int = 8) -> Node | None:
        """The node on the plane through `guess` with this normal, its tangent pointing along the normal."""
        y, previous = guess, np.inf
        rhs = np.zeros(self.size + 1)
        with np.errstate(all="ignore"):
            for attempt in range(iterations):
                if not self.inside(y):
                    return None
                try:
                    equations = self.equations(y)
                    solve = self.bordered(equations, y, normal[None])
                except OUTSIDE_THE_MAP:
                    return None
                y = self.position(equations.state, y[-1])
                unit = self.chart.size(y[:-1])
                residual = float(np.abs(equations.residual).max()) / unit
                rhs[:-1], rhs[-1] = -equations.residual, normal @ (guess - y)
                step = solve(rhs, min(1e-3, max(residual, 1e-6)))
                size = float(np.abs(step).max()) / unit
                if has_converged(size, previous, residual):
                    return self._node(y + step, solve, equations)
                # Convergence is quadratic, so another step would only confirm this one.
                if size < 1e-4 and size**3 < 1e-10 * previous**2 < np.inf:
                    node = self._node(y + step, solve, equations, tolerance=size / 100)
                    if node is not None and abs(node.tangent[-1]) > _CLEAR * size:
                        node.early = size, normal
                        return node
                if residual < ROUNDING and size < 1e-3:
                    return self._node(y, solve, equations)
                if not size < np.inf or (iterations - attempt < 7 and size > previous):
                    return None
                y, previous = y + step, size
        return None

    def _node(self, y: Array, solve: Solve, equations: Equations, tolerance: float = 1e-10) -> Node | None:
        node = self.node(y, self.tangent(solve, tolerance=tolerance))
        if node is not None:
            node.equations = equations
        return node

    def judge(self, node: Node) -> Node:
        """Give a fresh node its stability, which is put off until the node is kept."""
        equations, node.equations = node.equations, None
        if equations is not None and self.judged:
            node.modes = modes(equations)
            if node.modes.unstable == 0:
                node.outer = outer_margin(equations.model, equations.state)
            least = min(float(np.abs(node.modes.margins).min()), abs(1.0 if node.outer is None else node.outer))
            if node.early and least < _CLEAR * node.early[0] and (exact := self.correct(node.y, node.early[1])):
                self.judge(exact)
                node.y, node.modes, node.outer = exact.y, exact.modes, exact.outer
        return node

    def tangent(self, solve: Solve, row: int = -1, tolerance: float = 1e-10) -> Array:
        """The direction within the sheet that moves along one border row alone."""
        unit = np.zeros(self.size + len(self.axes))
        unit[row] = 1
        return solve(unit, tolerance)

    def node(self, y: Array, direction: Array) -> Node | None:
        y[self.size :] = np.clip(y[self.size :], self.lows, self.highs)
        node = Node(y, direction, self.weights(y))
        length = node.length(direction)
        if not 0 < length < np.inf:
            return None
        node.tangent = direction / length
        return node

    def direction_at(self, y: Array, normal: Array) -> Array | None:
        """The tangent that a curve through `y` would have, without correcting `y`."""
        with np.errstate(all="ignore"):
            node = self.node(y.copy(), self.tangent(self.bordered(self.equations(y), y, normal[None])))
        return None if node is None else node.tangent
