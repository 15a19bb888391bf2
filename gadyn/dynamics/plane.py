"""The curves of bifurcations in a plane of two parameters, and the diagrams across it that seed and check them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.errors import NotIsolatedError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.bifurcations import diagram_of
from gadyn.dynamics.continuation.atlas import Atlas
from gadyn.dynamics.continuation.axis import NEARLY_ZERO, Axis, holding
from gadyn.dynamics.continuation.exploring import explore
from gadyn.dynamics.continuation.follow import Curve, cubic, passes, trace
from gadyn.dynamics.continuation.locus import FlatFold, Locus, fold_curve
from gadyn.dynamics.continuation.sheet import Node, Sheet
from gadyn.dynamics.diagram import Diagram

_MOST_CURVES = 200
_SAMPLES = np.vander(np.linspace(0, 1, 12, endpoint=False), 4, increasing=True)


class Plane:
    def __init__(self, model: Model, axes: Sequence[Axis]) -> None:
        self.model, self.axes = model, axes
        self.sheet = Sheet(model, axes)
        self.has_kinks, self.stalled = self.sheet.has_kinks, False
        self.diagrams: dict[tuple[int, float], Diagram] = {}
        """By the axis that they run along and the other's coordinate."""
        self._curves: list[tuple[Locus, Curve]] = []

    def explore(self) -> None:
        """Follow what the edges and the middle meet, until every band between curves' ends has a diagram."""
        for along, fraction in ((0, 1.0), (0, 0.4731), (0, 0.0), (1, 0.0), (1, 1.0)):
            self.slice(along, self.axes[1 - along].at(fraction))
        for _ in range(40):
            bare = [(low, high) for low, high in self._bands() if self._row_within(low, high) is None]
            if not bare or self.stalled:
                return
            self.slice(0, sum(bare[0]) / 2)
        self.stalled = True

    def slice(self, along: int, t: float) -> Diagram:
        """The diagram along one axis, at coordinate `t` of the other."""
        if (along, t) not in self.diagrams:
            axis, other = self.axes[along], self.axes[1 - along]
            model = self.model.with_parameter(other.path, other.value(t))
            atlas = Atlas(Sheet(model, [replace(axis, path=holding(axis.path, other.path, other.value(t)))]))
            try:
                explore(atlas, probes=2)
            except NotIsolatedError:
                # Edges can be degenerate, as two equal peaks are with no crossover at all.
                if other.at(0.002) < t < other.at(0.998):
                    raise
                return self.slice(along, other.at(0.003 if t < other.at(0.5) else 0.997))
            self.diagrams[along, t] = diagram_of(model, atlas)
            if not self.has_kinks:
                for curve in atlas.curves:
                    for before, node, after in zip(curve.nodes, curve.nodes[1:], curve.nodes[2:], strict=False):
                        if node.kind is not None and len(self._curves) < _MOST_CURVES:
                            self._follow(atlas.sheet, along, t, node, (before, after))
        return self.diagrams[along, t]

    def _follow(self, sheet: Sheet, along: int, t: float, event: Node, sides: tuple[Node, Node]) -> None:
        assert event.kind is not None
        stable = [side for side in sides if side.is_stable]
        if event.kind != "fold" and len(stable) != 1:
            return
        source = stable[0] if event.kind == "branch-point" else event
        ts = (source.y[-1], t) if along == 0 else (t, source.y[-1])
        y = self.sheet.position(sheet.state(source.y), *ts)
        if any(locus.kind == event.kind and self._holds(curve, y) for locus, curve in self._curves):
            return
        locus, normal = Locus(self.model, self.axes, event.kind), np.eye(1, len(y), len(y) - 1 - along)[0]
        start = locus.correct(y, normal, iterations=12)
        if start is None and event.kind == "fold":
            locus = FlatFold(self.model, self.axes, y, normal)
            start = locus.correct(y, normal)
        if start is None:
            self.stalled = True
        elif not any(other.kind == event.kind and self._holds(curve, start.y) for other, curve in self._curves):
            curve = (fold_curve if event.kind == "fold" else trace)(locus, start)
            self._curves.append((locus, curve))
            self.stalled |= len(self._curves) == _MOST_CURVES or not all(map(self._is_at_zero, curve.stalls))

    def _is_at_zero(self, y: Array) -> bool:
        return any(axis.from_zero and t < axis.at(0) for axis, t in zip(self.axes, y[-2:], strict=True))

    def _values(self, y: Array) -> tuple[float, float]:
        first, second = (axis.value(float(t)) for axis, t in zip(self.axes, y[-2:], strict=True))
        return first * (first != NEARLY_ZERO), second * (second != NEARLY_ZERO)

    def points(self) -> list[Array]:
        return [
            np.array([self._values(locus.on_the_bifurcation(node)) for node in curve.nodes])
            for locus, curve in self._curves
        ]

    def kinds(self) -> list[str]:
        return [locus.kind for locus, _ in self._curves]

    def cusps(self) -> list[tuple[float, float]]:
        """Mirror images of a cusp count once."""
        found = sorted(self._values(node.y) for _, curve in self._curves for node in curve.nodes if node.kind == "cusp")
        return [cusp for i, cusp in enumerate(found) if not i or not np.allclose(cusp, found[i - 1], 1e-6, 0)]

    def _lines(self) -> list[Array]:
        """Each curve's course through the parameter coordinates, finely."""
        return [
            np.vstack([*(_SAMPLES @ cubic(a, b)[:, -2:] for a, b in pairwise(curve.nodes)), curve.nodes[-1].y[-2:]])
            for _, curve in self._curves
        ]

    def _crossings(self, lines: list[Array], t: float) -> Array:
        """Where the curves cross a row, in rising order."""
        found = [np.empty(0)]
        for line in lines:
            heights = line[:, 1] - t
            at = np.flatnonzero((heights[:-1] > 0) != (heights[1:] > 0))
            found.append(line[at, 0] + np.diff(line[:, 0])[at] * heights[at] / (heights[at] - heights[at + 1]))
        return np.sort(np.concatenate(found))

    def _bands(self) -> list[tuple[float, float]]:
        """Ranges of the second coordinate within which no curve ends, turns or crosses another."""
        lines, low, high = self._lines(), float(self.sheet.lows[1]), float(self.sheet.highs[1])
        levels = [low, high]
        pieces = []
        for line in lines:
            rising = np.diff(line[:, 1]) > 0
            turns = [0, *(np.flatnonzero(rising[1:] != rising[:-1]) + 1), len(line) - 1]
            levels += line[turns, 1].tolist()
            pieces += [line[a : b + 1][:: 1 if rising[a] else -1] for a, b in pairwise(turns) if b > a]
        rows = np.linspace(self.axes[1].at(0), high, 400)
        courses = [np.interp(rows, piece[:, 1], piece[:, 0], left=np.nan, right=np.nan) for piece in pieces]
        for i, course in enumerate(courses):
            for other in courses[:i]:
                apart = np.flatnonzero(np.abs(course - other) > 1e-3)
                levels += rows[apart[1:][np.diff(np.sign(course - other)[apart]) != 0]].tolist()
        thin = 1e-3 * (high - rows[0])
        return [(a, b) for a, b in pairwise(sorted(levels)) if b - max(a, rows[0]) > thin]

    def _row_within(self, low: float, high: float) -> float | None:
        """The diagram nearest to the middle of a band, if it has one."""
        rows = [t for along, t in self.diagrams if along == 0 and low <= t <= high]
        return min(rows, key=lambda t: abs(2 * t - low - high), default=None)

    def counts(self, grids: list[Array]) -> Array:
        """The number of stable points on a grid. Between the same two curves it is that of the band's diagram."""
        lines, (axis, other) = self._lines(), self.axes
        across = np.array([axis.coordinate(value) for value in grids[0]])
        heights = np.array([other.coordinate(value) for value in grids[1]])
        counts = np.full((len(across), len(heights)), -1, dtype=np.int16)
        for low, high in self._bands():
            row, inset = self._row_within(low, high), 1e-4 * (high - low)
            assert row is not None
            edges = self._crossings(lines, float(np.clip(row, low + inset, high - inset)))
            middles = [(a + b) / 2 for a, b in pairwise([axis.at(0), *edges, self.sheet.highs[0]])]
            between = self.diagrams[0, row].stable_count(np.array([axis.value(t) for t in middles]))
            for j in np.flatnonzero((low <= heights) & (heights <= high)):
                here = self._crossings(lines, float(np.clip(heights[j], low + inset, high - inset)))
                if len(here) == len(edges):
                    counts[:, j] = between[np.searchsorted(here, across)]
        filled = np.flatnonzero(counts[0] >= 0)
        nearest: Array = counts[:, filled[np.abs(np.arange(len(heights))[:, None] - filled).argmin(axis=1)]]
        return nearest

    def _holds(self, curve: Curve, y: Array) -> bool:
        """Whether a curve goes through `y`, judging by the parameters and the entries that are not rare."""
        common = np.append(self.sheet.chart.stretch(self.sheet.state(y)), [1, 1])
        weights = np.where(common > 1e-5, self.sheet.weights(y), 0)
        nodes = [replace(node, weights=weights) for node in curve.nodes]
        for node in nodes:
            node.tangent = node.tangent / node.length(node.tangent)
        near_an_end = any(node.length(node.y - y) < 1e-4 for node in (nodes[0], nodes[-1]))
        return near_an_end or any(passes(a, b, y, 0.02) is not None for a, b in pairwise(nodes))
