"""Curves of bifurcations in two parameters.

Over two parameters the fixed points form a surface, and a bifurcation is where one test function on it
vanishes. Newton's method needs that function's slope only along the surface, so two differences give it,
for any kind of bifurcation and with no second derivatives from the model.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.continuation.axis import Axis
from gadyn.dynamics.continuation.events import bracket
from gadyn.dynamics.continuation.follow import Curve, trace, walk
from gadyn.dynamics.continuation.sheet import Node, Sheet
from gadyn.dynamics.numerics.newton import OUTSIDE_THE_MAP
from gadyn.dynamics.numerics.stability import modes, outer_margin

_DIFFERENCE = 1e-5
_FLAT = 1e-6


class Locus(Sheet):
    """The folds, or where stable points lose their stability in the way that `kind` names."""

    steps_across = 12

    def __init__(self, model: Model, axes: Sequence[Axis], kind: str) -> None:
        super().__init__(model, axes, judged=False)
        self.kind = kind
        self.level = -1e-5 if kind == "branch-point" else 0.0
        """The surface is singular at a branch point, so that curve is followed just on its stable side."""
        self._closing = np.random.default_rng(0).normal(size=self.size + 2)

    def _test(self, y: Array, frame: Array) -> float:
        if self.kind == "symmetry-breaking":
            return outer_margin(self.model_at(y[self.size :]), self.state(y))
        equations = self.equations(y)
        if self.kind != "fold":
            return modes(equations).margin(0)
        # At a fold the surface's tangent plane covers no area of the parameter plane.
        solve = self.bordered(equations, y, frame)
        first, second = self.tangent(solve, -1)[-2:], self.tangent(solve, -2)[-2:]
        return float(first[0] * second[1] - first[1] * second[0])

    def _test_slope(self, y: Array, value: float, direction: Array, frame: Array) -> float:
        step = _DIFFERENCE if self.inside(y + _DIFFERENCE * direction) else -_DIFFERENCE
        return (self._test(y + step * direction, frame) - value) / step

    def _plane(self, y: Array, normal: Array, offset: float) -> tuple[Array, Array, Array]:
        """A step from `y` onto the surface, and unit tangents there: across `normal`, and along it."""
        weights, equations = self.weights(y), self.equations(y)
        solve = self.bordered(equations, y, np.array([normal, self._closing * np.sqrt(weights)]))
        across, along = self.tangent(solve, -1), self.tangent(solve, -2)
        onto = solve(np.append(-equations.residual, [offset, 0]), 1e-8)
        across /= np.sqrt(weights @ across**2)
        onto, along = (v - across * (weights @ (across * v)) for v in (onto, along))
        return onto, across, along / np.sqrt(weights @ along**2)

    def correct(self, guess: Array, normal: Array, iterations: int = 8, level: float | None = None) -> Node | None:
        y, previous = guess, np.inf
        with np.errstate(all="ignore"):
            for attempt in range(iterations):
                try:
                    onto, across, along = self._plane(y, normal, normal @ (guess - y))
                    base, frame = y + onto, self.weights(y) * np.array([across, along])
                    if not np.isfinite(base).all():
                        return None
                    value = self._test(base, frame)
                    excess = value - (self.level if level is None else level)
                    slope = self._test_slope(base, value, across, frame)
                    inverse = 1 / np.float64(slope)
                    step = onto - across * excess * inverse
                    size = float(np.abs(step).max()) / self.chart.size(y[: self.size])
                    if not size < np.inf or not self.inside(y + step) or (attempt > 1 and size > previous):
                        return None
                    # Newton's method leaves an error of the square of its last step.
                    if size < 3e-6 or level is not None:
                        drift = self._test_slope(base, value, along, frame) * inverse
                        return self.node(y + step, along - drift * across)
                except OUTSIDE_THE_MAP:
                    return None
                y, previous = y + step, size
        return None

    def on_the_bifurcation(self, node: Node) -> Array:
        """The position of the bifurcation that a node stands for."""
        if self.kind != "branch-point":
            return node.y
        at_edge = (node.y[-2:] == self.lows) | (node.y[-2:] == self.highs)
        normal = np.append(np.zeros(self.size), at_edge) if at_edge.any() else node.weights * node.tangent
        return (self.correct(node.y, normal, level=0.0) or node).y


class FlatFold(Locus):
    """Folds beside a vertex, where a rare entry can change by decades while the parameters stand still.

    Rounding hides where among those decades the fold lies, and it makes no difference to the parameters.
    So the entry is held where it is, for as long as the fold's own test stays negligible.
    """

    def __init__(self, model: Model, axes: Sequence[Axis], y: Array, normal: Array) -> None:
        super().__init__(model, axes, "fold")
        across = self._plane(y, normal, 0)[1]
        self._held = int(np.argmax(np.abs(across * np.sqrt(self.weights(y)))[: self.size]))
        self.level = float(y[self._held])

    def _test(self, y: Array, frame: Array) -> float:
        return float(y[self._held]) if abs(super()._test(y, frame)) < _FLAT else np.nan


def fold_curve(locus: Locus, start: Node) -> Curve:
    """The curve of folds through `start`, carried on through any flat stretch at its ends."""
    curve = trace(locus, start)
    nodes = _with_cusps(locus, curve.nodes)
    stalls: list[Array] = []
    for _ in range(2):
        last = nodes[-1]
        if any(stall is last.y for stall in curve.stalls):
            normal = np.append(np.zeros(locus.size), last.tangent[-2:])
            flat = FlatFold(locus.model, locus.axes, last.y, normal)
            first = flat.correct(last.y, normal)
            rest = Curve([last], [last.y]) if first is None else walk(flat, first)
            nodes, stalls = nodes[:-1] + rest.nodes, stalls + rest.stalls
        nodes = [node.turned() for node in reversed(nodes)]
    return Curve(nodes, stalls, curve.closed)


def _with_cusps(locus: Locus, nodes: list[Node]) -> list[Node]:
    """The nodes of a fold curve, with a marked one wherever it stops and turns back in the parameter plane."""
    marked = nodes[:1]
    for a, b in pairwise(nodes):
        heading = a.tangent[-2:]
        if heading @ b.tangent[-2:] < 0:
            _, cusp, _ = bracket(locus, a, b, lambda node, u=heading: float(node.tangent[-2:] @ u))  # type: ignore[misc]
            if np.abs(cusp.tangent[-2:]).max() < 1e-2 * max(np.abs(heading).max(), np.abs(b.tangent[-2:]).max()):
                cusp.kind = "cusp"
                marked.append(cusp)
        marked.append(b)
    return marked
