"""The curves of fixed points over one parameter that pass through given points, or branch from those that do."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.scalars import Array
from gadyn.dynamics.continuation.events import continua, is_tip, with_bifurcations
from gadyn.dynamics.continuation.follow import Curve, between, cubic, node_between, passes, trace
from gadyn.dynamics.continuation.sheet import Node, Sheet
from gadyn.dynamics.numerics.newton import newton
from gadyn.dynamics.numerics.search import SAME, require_isolated
from gadyn.dynamics.numerics.stability import blur, directions, is_singular, modes

MOST_CURVES = 600
_JUMP = 1e-3


class Atlas:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.curves: list[Curve] = []
        self.junctions: list[Node] = []
        self.continua: list[list[Node]] = []
        self.lost: list[Array] = []
        """Fixed points from which no curve could be started."""
        self.short: list[float] = []
        """Coordinates at which the curves are known to miss a fixed point."""
        self._unswitched: list[Node] = []
        self._slices: dict[float, list[list[Array]]] = {}
        first, second = (sheet.model_at([sheet.axes[0].at(f)]).symmetry.permutations() for f in (0.4731, 0.7649))
        self._symmetries = [a for a in first if any(np.array_equal(a, b) for b in second)]

    @property
    def full(self) -> bool:
        return len(self.curves) >= MOST_CURVES

    def add_through(self, state: Array, t: float) -> None:
        """Add the curve through a fixed point, if it is new, and all that branch from it."""
        if self.full or self.holds(state, t):
            return
        sheet = self.sheet
        y = sheet.position(state, t)
        equations = sheet.equations(y)
        found = modes(equations)
        if is_singular(equations, found):
            require_isolated(equations, found, f" at {sheet.axes[0].name} = {sheet.axes[0].value(t):g}")
            return  # a bifurcation at this very value, whose curves are found from beside it
        if self.holds(state, t, blur(equations, found)):
            return
        start = sheet.correct(y, np.eye(1, len(y), len(y) - 1)[0])
        if start is None:
            self.lost.append(y)
            return
        self.add(start)
        while self._unswitched and not self.full:
            self.switch(self._unswitched.pop(), 1.0)

    def add(self, start: Node) -> None:
        for _ in range(4):
            curve = trace(self.sheet, self.sheet.judge(start))
            curve.nodes = with_bifurcations(self.sheet, curve.nodes, self.junctions)
            # A sign that changes where no root can be closed in on means a jump to another curve.
            jumps = [(node.y, node.error) for node in curve.nodes[1:-1] if _JUMP < node.error < np.inf]
            if not jumps:
                break
            self.sheet.narrows += jumps
        self._unswitched += self._keep(curve)
        pending, t = [(curve, start.y)], float(start.y[-1])
        while pending and not self.full:
            original, y = pending.pop()
            for order in self._symmetries:
                order = np.append(order, len(order))
                if not self.holds(self.sheet.state(y[order]), t):
                    nodes = [replace(n, y=n.y[order], tangent=n.tangent[order]) for n in original.nodes]
                    for node in nodes:
                        node.weights = node.weights[order]
                    ends = [i for i in (0, -1) if any(stall is original.nodes[i].y for stall in original.stalls)]
                    image = Curve(nodes, [nodes[i].y for i in ends], original.closed)
                    self._keep(image)
                    pending.append((image, y[order]))

    def _keep(self, curve: Curve) -> list[Node]:
        """Store a curve, and return the branch points that it is the first to meet."""
        self.curves.append(curve)
        self.continua += continua(self.sheet, curve.nodes)
        fresh = []
        for node in curve.nodes:
            if node.kind == "branch-point" and not any(node.length(j.y - node.y) < 1e-4 for j in self.junctions):
                self.junctions.append(node)
                fresh.append(node)
        return fresh

    def switch(self, point: Node, eigenvalue: float, source: Sheet | None = None) -> None:
        """Add the curves that leave `point` along the modes that have this eigenvalue in `source`.

        One mode gives one direction. Symmetry makes several cross at once, and then the curves leave in
        special directions among them, which Newton's method finds from random ones.
        """
        sheet = self.sheet
        equations = (source or sheet).equations(point.y)
        gaps = np.abs(modes(equations).eigenvalues - eigenvalue)
        kernel = directions(equations, lambda values: np.abs(values - eigenvalue) < 1e-4 + 3 * gaps.min())
        kernel = kernel * sheet.model.space.unit
        mixes = np.random.default_rng(0).normal(size=(np.clip(12 * (len(kernel) - 1), 0, 60), len(kernel)))
        state, t = equations.state, float(point.y[-1])
        for direction in [*kernel, *-kernel, *(mixes @ kernel)]:
            with np.errstate(over="ignore"):  # the rarest entries may change by hundreds of decades
                size = point.length(np.append(direction / equations.stretch, 0))
            for reach in (0.03, 0.003):
                change = direction * (reach / min(size, 100))
                guess = np.append(sheet.chart.nudge(state, change), t)
                away = guess - point.y
                away -= point.tangent * (point.weights @ (point.tangent * away))
                if point.length(away) < reach / 100:
                    break
                node = sheet.correct(guess, point.weights * away / point.length(away), iterations=25)
                if node is not None and point.length(node.y - point.y) < 20 * reach:
                    if not self.full and not self.holds(sheet.state(node.y), float(node.y[-1])):
                        self.add(node)
                    break
        if source is None and (junction := self._crossing_curve(point)) is not None:
            self.add(junction)

    def _crossing_curve(self, point: Node) -> Node | None:
        """A node of the stem of a pitchfork that was met along its arms, if the stem is new."""
        if not is_tip(point):
            return None
        along = np.eye(1, len(point.y), len(point.y) - 1)[0]
        for shift in (0.01, -0.01):
            node = self.sheet.correct(point.y + shift * along, along)
            if node is not None and not self.holds(self.sheet.state(node.y), float(node.y[-1])):
                return node
        return None

    def holds(self, state: Array, t: float, uncertainty: float = 0.0) -> bool:
        """Whether a fixed point lies on a known curve."""
        tolerance = (10 * SAME + uncertainty) * self.sheet.model.space.magnitude(state)
        if any(np.abs(known - state).max() <= tolerance for known in self._states(t, state)):
            return True
        steps = (step for nodes in self.continua if abs(nodes[0].y[-1] - t) < 1e-9 for step in pairwise(nodes))
        return any(passes(a, b, self.sheet.position(state, t), 0.02) is not None for a, b in steps)

    def bifurcates_at(self, t: float) -> bool:
        return any(node.kind and abs(node.y[-1] - t) < 1e-6 for curve in self.curves for node in curve.nodes)

    def states_at(self, t: float) -> list[Array]:
        """Where the known curves cross one value of the parameter."""
        found = self._slices.setdefault(t, [])
        found += [list(crossings(self.sheet, curve, t)) for curve in self.curves[len(found) :]]
        return [state for states in found for state in states]

    def _states(self, t: float, near: Array) -> Iterator[Array]:
        if t in self._slices:
            yield from self.states_at(t)
        else:
            for curve in self.curves:
                yield from crossings(self.sheet, curve, t, near)


def crossings(sheet: Sheet, curve: Curve, t: float, near: Array | None = None) -> Iterator[Array]:
    """The fixed points at which a curve crosses coordinate `t`, or just those that may be `near`."""
    nodes = curve.nodes
    offsets = np.array([node.y[-1] for node in nodes]) - t
    for index in np.flatnonzero(np.abs(offsets[: len(nodes) - curve.closed]) < 1e-12):
        yield sheet.state(nodes[index].y)
    offsets[np.abs(offsets) < 1e-12] = 0
    for index in np.flatnonzero(offsets[:-1] * offsets[1:] < 0):
        a, b = nodes[index], nodes[index + 1]
        if near is None or a.length(sheet.position(near, t) - a.y) < 2 * a.length(b.y - a.y) + 1e-6:
            yield _crossing(sheet, a, b, t)


def _crossing(sheet: Sheet, a: Node, b: Node, t: float) -> Array:
    model = sheet.model_at([t])
    for _ in range(6):
        grid = np.linspace(0, 1, 65)
        heights = np.append(np.polyval(cubic(a, b)[::-1, -1], grid[:-1]), b.y[-1]) - t
        cell = int(np.argmax(np.sign(heights[1:]) != np.sign(heights[0])))
        fraction = grid[cell] + heights[cell] / (heights[cell] - heights[cell + 1]) / 64
        guess = between(a, b, fraction)[0]
        state = newton(model, sheet.chart, sheet.state(guess), iterations=12)
        if state is not None and a.length(sheet.position(state, t) - guess) < 0.03 * a.length(b.y - a.y) + 1e-7:
            return state
        middle = node_between(sheet, a, b, float(np.clip(fraction, 0.2, 0.8)))
        if middle is None:
            break
        a, b = (middle, b) if (middle.y[-1] - t) * (a.y[-1] - t) > 0 else (a, middle)
    return sheet.state(guess) if state is None else state
