"""The curves of bifurcations in a plane of two parameters, and the diagrams across it that seed and check them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.errors import NotIsolatedError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.continuation.curve import Curve, Point, cubic
from gadyn.dynamics.axis import Axis, holding
from gadyn.dynamics.bifurcation_curves import CUSP, BifurcationCurve, bifurcation_curve, whole_curve
from gadyn.dynamics.bifurcations import diagram_of
from gadyn.dynamics.branch_set import BranchSet, ChartedCurve
from gadyn.dynamics.branches import Findings, followed_branches
from gadyn.dynamics.detection import BRANCH_POINT, FOLD, stable_flags
from gadyn.dynamics.diagram import Diagram
from gadyn.dynamics.exploring import Exploration
from gadyn.dynamics.families import MOST_WORK, Refinements
from gadyn.dynamics.family_branches import followed_families
from gadyn.dynamics.jumps import smooth_pieces
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.numerics.tolerances import DIFFERENCE, LAST_STEP, LOOSEST, NUDGE, TINY

_MOST_CURVES = 200
_SAMPLES = np.vander(np.linspace(0, 1, 12, endpoint=False), 4, increasing=True)


class Plane:
    def __init__(self, model: Model, axes: Sequence[Axis]) -> None:
        self.model, self.axes = model, axes
        self.surface, self.stalled = FixedPointProblem(model, axes, judged=False), False
        self.has_kinks = self.surface.kink_count > 0 or any(smooth_pieces(model, axis)[1] for axis in axes)
        self.diagrams: dict[tuple[int, float], Diagram] = {}
        """By the axis that they run along and the other's coordinate."""
        self._refinements = Refinements(4 * MOST_WORK)
        self._curves: list[tuple[BifurcationCurve, Curve]] = []

    def explore(self) -> None:
        """Follow what the edges and the middle meet, until every band between curves' ends has a diagram."""
        for along, fraction in ((0, 1.0), (0, 8 / 17), (0, 0.0), (1, 0.0), (1, 1.0)):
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
            axis = replace(axis, path=holding(axis.path, other.path, other.value(t)))
            branches = BranchSet(FixedPointProblem(model, [axis]))
            try:
                if self.has_kinks:
                    findings = followed_branches(model, axis, False, None, lambda done, total: None)
                else:
                    findings = Findings().add(Exploration(branches).run(closed_branches=False))
            except NotIsolatedError:
                # Edges can be degenerate, as two equal peaks are with no crossover at all.
                if other.at(2 * LOOSEST) < t < other.at(1 - 2 * LOOSEST):
                    raise
                return self.slice(along, other.at(3 * LOOSEST if t < other.at(0.5) else 1 - 3 * LOOSEST))
            families = followed_families(model, axis, findings.branches, self._refinements)
            self.diagrams[along, t] = diagram_of(model, axis, findings, families=families)
            for found in branches.curves:
                stable = stable_flags(found.points)[0]
                for index, point in enumerate(found.points[1:-1], start=1):
                    sides = [found.points[i] for i in (index - 1, index + 1) if stable[i]]
                    matters = point.event == FOLD or (point.event is not None and len(sides) == 1)
                    if matters and len(self._curves) < _MOST_CURVES:
                        self._follow(
                            found, along, t, str(point.event), sides[0] if point.event == BRANCH_POINT else point
                        )
        return self.diagrams[along, t]

    def _follow(self, found: ChartedCurve, along: int, t: float, kind: str, source: Point) -> None:
        position = np.insert(source.position, len(source.position) - along, t)
        if self._holds(kind, position):
            return
        normal = np.eye(1, len(position), len(position) - 1 - along)[0]
        start = bifurcation_curve(BifurcationCurve(self.surface, found.problem.chart, kind), position, normal)
        if start is None:
            self.stalled = True
        elif not self._holds(kind, start[1].position):
            curve = whole_curve(*start)
            self._curves.append((start[0], curve))
            self.stalled |= len(self._curves) == _MOST_CURVES or not all(map(self._is_at_zero, curve.failures()))

    def _is_at_zero(self, point: Point) -> bool:
        return any(axis.from_zero and t < axis.at(0) for axis, t in zip(self.axes, point.position[-2:], strict=True))

    def _values(self, position: Array) -> tuple[float, float]:
        return self.axes[0].shown(float(position[-2])), self.axes[1].shown(float(position[-1]))

    def points(self) -> list[Array]:
        return [
            np.array([self._values(problem.on_the_bifurcation(point)) for point in curve.points])
            for problem, curve in self._curves
        ]

    def kinds(self) -> list[str]:
        return [problem.kind for problem, _ in self._curves]

    def cusps(self) -> list[tuple[float, float]]:
        """Mirror images of a cusp count once."""
        found = sorted(self._values(p.position) for _, curve in self._curves for p in curve.points if p.event == CUSP)
        return [cusp for i, cusp in enumerate(found) if not i or not np.allclose(cusp, found[i - 1], DIFFERENCE, 0)]

    def _lines(self) -> list[Array]:
        """Each curve's course through the parameter coordinates, finely."""
        return [
            np.vstack(
                [*(_SAMPLES @ cubic(a, b)[:, -2:] for a, b in pairwise(curve.points)), curve.points[-1].position[-2:]]
            )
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
        lines, low, high = self._lines(), float(self.surface.lows[1]), float(self.surface.highs[1])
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
                apart = np.flatnonzero(np.abs(course - other) > LOOSEST)
                levels += rows[apart[1:][np.diff(np.sign(course - other)[apart]) != 0]].tolist()
        thin = LOOSEST * (high - rows[0])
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
        counts = np.full((len(across), len(heights)), -2, dtype=np.int16)
        for low, high in self._bands():
            row, inset = self._row_within(low, high), self.surface.options.resolution * (high - low)
            assert row is not None
            edges = self._crossings(lines, float(np.clip(row, low + inset, high - inset)))
            middles = [(a + b) / 2 for a, b in pairwise([axis.at(0), *edges, self.surface.highs[0]])]
            between = self.diagrams[0, row].counts_or_unknown(np.array([axis.value(t) for t in middles]))
            for j in np.flatnonzero((low <= heights) & (heights <= high)):
                here = self._crossings(lines, float(np.clip(heights[j], low + inset, high - inset)))
                if len(here) == len(edges):
                    counts[:, j] = between[np.searchsorted(here, across)]
        filled = np.flatnonzero(counts[0] >= -1)
        nearest: Array = counts[:, filled[np.abs(np.arange(len(heights))[:, None] - filled).argmin(axis=1)]]
        return nearest

    def _holds(self, kind: str, position: Array) -> bool:
        """Whether a known curve goes through a position, judging by the parameters and the common entries."""
        is_common = np.append(self.surface.chart.stretch(self.surface.state(position)) > LAST_STEP, [True, True])
        weights = np.sqrt(self.surface.weights(position) * is_common)
        for problem, curve in self._curves:
            for a, b in pairwise(curve.points) if problem.kind == kind else ():
                offsets = (np.vstack([_SAMPLES @ cubic(a, b), b.position]) - position) * weights
                chords = np.diff(offsets, axis=0)
                lengths = np.maximum((chords**2).sum(axis=1), TINY)
                along = np.clip(-(offsets[:-1] * chords).sum(axis=1) / lengths, 0, 1)
                miss = np.linalg.norm(offsets[:-1] + along[:, None] * chords, axis=1).min()
                if miss < NUDGE * np.sqrt(lengths).sum() + problem.options.resolution:
                    return True
        return False
