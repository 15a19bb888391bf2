"""The asymmetric attractors of a diagram. Each family is followed on its own classes while it attracts there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.model import Model
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gadyn.continuation.curve import KINK, Curve, Ending, Point
from gadyn.continuation.follow import follow
from gadyn.continuation.options import ContinuationOptions
from gadyn.continuation.problem import ContinuationProblem
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.branch_set import ChartedCurve, with_limit_at_zero
from gadyn.dynamics.branches import as_branch, ended_at
from gadyn.dynamics.detection import SYMMETRY_BREAKING, mark_bifurcations
from gadyn.dynamics.diagram import Branch, Interval
from gadyn.dynamics.families import Family, FamilySearch, Refinements
from gadyn.dynamics.jumps import smooth_pieces
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.numerics.tolerances import DIFFERENCE, RESOLVED
from gadyn.results.progress import Report
from unitation import Pattern, blocks_of, may_break_symmetry

_PROBES = (1 / 4096, *((part + 1 / 17) / 8 for part in range(1, 8)), 4095 / 4096)
"""Where along the range to search first. Then come the stretches between bifurcations that hold none of these."""
_MOST_PROBES = 80
_SCALES = (1, 1 / 2, 2)
_SOLVES_IN_A_BRANCH = 30


@dataclass
class Families:
    branches: list[Branch] = field(default_factory=list)
    uncounted: list[Interval] = field(default_factory=list)
    unchecked: list[str | None] = field(default_factory=list)
    searched: list[BlockClasses] = field(default_factory=list)


def followed_families(
    model: Model,
    axis: Axis,
    own: list[Branch],
    refinements: Refinements,
    options: ContinuationOptions | None = None,
    report: Report = lambda done, total: None,
) -> Families | None:
    """The families over a range, given a float64 model's `own` branches, or None if it is not on blocks."""
    if not isinstance(model, Engine) or blocks_of(model) is None:
        return None
    families = Families()
    if not _may_break_symmetry(model, axis):
        return families
    pieces, jumps = smooth_pieces(model, axis)
    for piece in pieces:
        exploration = _Exploration(model, piece, own, options, refinements)
        exploration.run(report)
        families.branches += (ended_at(found.branch, piece, jumps) for found in exploration.followed)
        families.unchecked += (found.curve.problem.model.symmetry.unchecked for found in exploration.followed)
        families.uncounted += exploration.uncounted()
    families.searched += refinements.models
    return families


def _may_break_symmetry(model: Engine, axis: Axis) -> bool:
    """An operator's parameter is at its worst at an end of its range, but a landscape's need not be."""
    is_an_operators = isinstance(axis.path, str) and not axis.path.startswith("landscape.")
    values = (axis.low, axis.high) if is_an_operators else axis.grid(len(_PROBES)).tolist()
    return any(may_break_symmetry(model.with_parameter(axis.path, value)) for value in values)


class _Followed(NamedTuple):
    curve: ChartedCurve
    branch: Branch


class _Exploration:
    def __init__(
        self,
        model: Engine,
        axis: Axis,
        own: list[Branch],
        options: ContinuationOptions | None,
        refinements: Refinements,
    ) -> None:
        space = blocks_of(model)
        assert space is not None
        self.model, self.axis, self.own, self.options, self.refinements = model, axis, own, options, refinements
        self.space, self.followed = space, list[_Followed]()
        self._trusted: list[float] = []
        self._doubted: list[float] = []

    def run(self, report: Report) -> None:
        pending = [self.axis.at(part) for part in _PROBES]
        while pending:
            for t in pending:
                report(count := len(self._trusted) + len(self._doubted), None)
                (self._trusted if count < _MOST_PROBES and self._probe(t) else self._doubted).append(t)
            pending = list(self._unprobed())

    def _branches(self) -> list[Branch]:
        return [*self.own, *(found.branch for found in self.followed)]

    def _unprobed(self) -> Iterator[float]:
        marks = {float(b.values[index]) for b in self._branches() for index, kind in enumerate(b.kinds) if kind}
        ends = sorted(
            value for value in {*marks, self.axis.low, self.axis.high} if self.axis.low <= value <= self.axis.high
        )
        for low, high in pairwise(map(self.axis.coordinate, ends)):
            if high - low > DIFFERENCE and not any(low < t < high for t in (*self._trusted, *self._doubted)):
                yield (low + high) / 2

    def _patterns(self, value: float, branch: Branch, flags: Array) -> Iterator[Pattern]:
        """Roughly the pattern of each stretch of `flags` that covers a value."""
        for first, last in branch.stretches(flags):
            inner = first + np.flatnonzero(flags[first : last + 1])
            if branch.values[first : last + 1].min() < value < branch.values[first : last + 1].max():
                state = branch.populations[inner[np.abs(branch.values[inner] - value).argmin()]]
                yield Pattern.of_population(self.space, branch.classes or self.space, state, 0)[0]

    def _probe(self, t: float) -> bool:
        """Search at one value and follow what is new. Whether nothing was cut short."""
        value = self.axis.value(t)
        model = self.model.with_parameter(self.axis.path, value)
        if not may_break_symmetry(model):
            return True
        known = [pattern for _, branch in self.followed for pattern in self._patterns(value, branch, branch.stable)]
        broken = [p for b in self._branches() for p in self._patterns(value, b, b.stable_in_model & ~b.stable)]
        search = FamilySearch(model, self.refinements, known, _SOLVES_IN_A_BRANCH)
        is_whole = True
        for family in search.run(broken, _SCALES, walks=False):  # the other probes see what linkage hides here
            if not self._holds(search, family, t):
                is_whole &= self._follow(family, t)
        return is_whole and not search.is_cut_short

    def _holds(self, search: FamilySearch, family: Family, t: float) -> bool:
        alike = (found for found in self.followed if found.branch.multiplicity == family.pattern.multiplicity)
        return any(
            point is None or search.add(branch.classes, point) is family
            for curve, branch in alike
            if branch.classes is not None
            for point in curve.at(t)
        )

    def _follow(self, family: Family, t: float) -> bool:
        classes = family.pattern.classes
        if not self.refinements.spend(family.model, classes, _SOLVES_IN_A_BRANCH):
            return False
        problem = FixedPointProblem(family.model, [self.axis], self.options).on(family.point.chart)
        if (start := problem.start_at(family.point.chart.state(family.point.x), t)) is None:
            return False

        def has_merged(point: Point) -> bool:
            """A curve can run on along a branch of more symmetry, which is not this family."""
            state = problem.state(point.position)
            return (
                Pattern.of_population(self.space, classes, state, RESOLVED)[0].multiplicity
                < family.pattern.multiplicity
            )

        curve = _attracting_curve(problem, problem.examine(start), has_merged)
        self._doubted += (float(point.position[-1]) for point in curve.failures())
        found = ChartedCurve(problem, curve)
        if len(curve.points) > 1:
            branch = replace(as_branch(found), classes=classes, multiplicity=family.pattern.multiplicity)
            self.followed.append(_Followed(found, branch))
        return len(curve.points) > 1

    def uncounted(self) -> Iterator[Interval]:
        """Around each search that was cut short, out to the nearest that were not."""
        for t in self._doubted:
            low = max((self.axis.shown(s) for s in self._trusted if s < t), default=self.axis.low)
            yield low, min((self.axis.shown(s) for s in self._trusted if s > t), default=self.axis.high)


def _has_left(point: Point, direction: float) -> bool:
    """At a pitchfork a curve stays stable, but turns back along one of its own images."""
    return bool(point.findings.unstable) or (point.heading * direction < 0 and not point.findings.marginal)


def _stop(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    return Ending.UNSTABLE if _has_left(points[-1], points[0].tangent[-1]) else None


def _attracting_curve(problem: FixedPointProblem, start: Point, has_merged: Callable[[Point], bool]) -> Curve:
    """The curve through a point that heads up the range, as far as the bifurcations at which it stops attracting."""
    (ahead, end), (behind, beginning) = (follow(problem, point, [_stop]) for point in (start, start.turned()))
    curve = Curve([point.turned() for point in behind[:0:-1]] + ahead, (beginning, end))
    curve = with_limit_at_zero(problem, curve.turned()).turned()
    mark_bifurcations(problem, curve)
    middle = next(index for index, point in enumerate(curve.points) if point.position is ahead[0].position)
    (behind, beginning), (ahead, end) = (
        _until_it_leaves(points, ending, has_merged)
        for points, ending in zip((curve.points[middle::-1], curve.points[middle:]), curve.ends, strict=True)
    )
    return Curve(behind[:0:-1] + ahead, (beginning, end))


def _until_it_leaves(
    points: list[Point], ending: Ending, has_merged: Callable[[Point], bool]
) -> tuple[list[Point], Ending]:
    for index, point in enumerate(points[1:], start=1):
        if point.event not in (None, SYMMETRY_BREAKING, KINK):
            return points[: index + 1], Ending.UNSTABLE
        if point.event is None and (_has_left(point, 1) or has_merged(point)):
            return points[:index], Ending.UNSTABLE if points[index - 1].event else Ending.STALLED
    return points, ending
