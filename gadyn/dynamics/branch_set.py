"""The curves of fixed points over one parameter that pass through given points, or branch from those that do."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import correct
from gadyn.continuation.curve import Curve, Ending, Point
from gadyn.continuation.events import crossing, passes_through
from gadyn.continuation.follow import trace
from gadyn.continuation.problem import ContinuationProblem
from gadyn.continuation.stops import Closes, StopCondition
from gadyn.dynamics.cycles import has_least_period, later_phases
from gadyn.dynamics.detection import BRANCH_POINT, FLIP, mark_bifurcations
from gadyn.dynamics.equations import Solved
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.dynamics.stability import directions
from gadyn.numerics.newton import OUTSIDE_THE_MAP
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, LAST_STEP, LOOSEST, NUDGE, ROUGH, SAFETY

MOST_CURVES = 600
_MOST_MIXTURES = 60


@dataclass(eq=False)
class ChartedCurve:
    """A curve, with the problem in whose chart it lies."""

    problem: FixedPointProblem
    curve: Curve
    _crossings: dict[float, list[Solved | None]] = field(default_factory=dict)

    @property
    def points(self) -> list[Point]:
        return self.curve.points

    def steps_across(self, t: float) -> list[tuple[Point, Point]]:
        return [(self.points[i], self.points[i + 1]) for i in np.flatnonzero(np.diff(self._coordinates > t))]

    @cached_property
    def _coordinates(self) -> Array:
        return np.array([point.position[-1] for point in self.points])

    def at(self, t: float) -> list[Solved | None]:
        """Where the curve crosses one value of the parameter. None stands for a crossing that cannot be solved."""
        if t not in self._crossings:
            found = (crossing(self.problem, a, b, t) for a, b in self.steps_across(t))
            self._crossings[t] = [None if point is None else self.problem.solved(point) for point in found]
        return self._crossings[t]

    def holds(self, position: Array) -> bool:
        return any(passes_through(self.problem, a, b, position) for a, b in pairwise(self.points))


class BranchSet:
    """With `phases_alike`, the curves of the several phases of a cycle are one."""

    def __init__(self, problem: FixedPointProblem, *, stable_only: bool = False, phases_alike: bool = True) -> None:
        self.problem, self.stable_only, self.phases_alike = problem, stable_only, phases_alike
        self.curves: list[ChartedCurve] = []
        self.lost: list[float] = []
        """The coordinates of fixed points from which no curve could be started."""
        self._junctions: list[tuple[FixedPointProblem, Point]] = []
        self._switched = 0
        axis = problem.axes[0]
        first, second = (problem.model_at([axis.at(part)]).symmetry.permutations() for part in (8 / 17, 13 / 17))
        self._permutations = [a for a in first if any(np.array_equal(a, b) for b in second)]

    @property
    def full(self) -> bool:
        return len(self.curves) >= MOST_CURVES

    def strays(self) -> list[float]:
        """The ends of the range that two curves reach at one point. One of them has strayed onto the other."""
        ends = [
            (found, point)
            for found in self.curves
            for point, ending in zip((found.points[0], found.points[-1]), found.curve.ends, strict=True)
            if ending is Ending.RANGE and point.event is None and point.heading and not self.problem.axes[0].from_zero
        ]
        return [
            float(a.position[-1])
            for (first, a), (second, b) in combinations(ends, 2)
            if a.position[-1] == b.position[-1] and first.problem.solved(a).is_same(second.problem.solved(b))
        ]

    def failures(self) -> list[float]:
        """The coordinates at which a curve was lost."""
        stalls = (float(point.position[-1]) for found in self.curves for point in found.curve.failures())
        bridged, near = self.bridged() + self.joined(), DIFFERENCE
        lost = (t for t in stalls if all(abs(t - other) > near for other in bridged))
        return [*self.lost, *lost]

    def bridged(self) -> list[float]:
        """The coordinates at which a curve stalls upright, in a continuum. Those on either side lead up to it."""
        stalls = (point for found in self.curves for point in found.curve.failures())
        return sorted(float(point.position[-1]) for point in stalls if not point.heading and point.error[-1] < ACCURACY)

    def joined(self) -> list[float]:
        """The coordinates at which two curves stall at one place, in a cluster of kinks. They are one curve."""
        stalls = [(found.problem, point) for found in self.curves for point in found.curve.failures()]
        return sorted(
            float(a.position[-1])
            for (problem, a), (_, b) in combinations(stalls if self.problem.kink_count else (), 2)
            if abs(a.position[-1] - b.position[-1]) < DIFFERENCE and problem.distance(a.position, b.position) < LOOSEST
        )

    def points_at(self, t: float) -> list[Solved]:
        return [point for curve in self.curves for point in curve.at(t) if point is not None]

    def is_sound_at(self, t: float) -> bool:
        """Whether every crossing of a value is solved, and none is counted twice."""
        points = self.points_at(t)
        twins = (a.is_same(b) for a, b in combinations(points, 2))
        return len(points) == self.count_at(t) and (len(points) > MOST_CURVES // 6 or not any(twins))

    def count_at(self, t: float) -> int:
        return sum(len(curve.steps_across(t)) for curve in self.curves)

    def add_through(self, point: Solved, t: float) -> None:
        """Add the curve through a fixed point, if it is new, and all that branch from it."""
        copies = [point, *self._phases(point, t)]
        if self.full or any(copy.is_same(known) for known in self.points_at(t) for copy in copies):
            return
        problem = self.problem.on(point.chart)
        start = problem.start_at(problem.chart.state(point.x), t)
        if start is None:
            self.lost.append(t)
            return
        self._add(problem, start)
        self._switch_at_junctions()

    def _phases(self, point: Solved, t: float) -> list[Solved]:
        return later_phases(self.problem.model_at([t]), point) if self.phases_alike else []

    def _copies(self, problem: FixedPointProblem, point: Point) -> list[Array]:
        """The positions that stand for the same solution as a point."""
        t = float(point.position[-1])
        return [point.position, *(np.append(phase.x, t) for phase in self._phases(problem.solved(point), t))]

    def _holds(self, problem: FixedPointProblem, point: Point) -> bool:
        copies = self._copies(problem, point)
        if any(curve.holds(position) for position in copies for curve in self.curves):
            return True
        # Beside a kink the cubic is too poor a guide for that, and the crossing is solved for instead.
        known = self.points_at(float(point.position[-1])) if problem.kink_count else []
        return any(replace(problem.solved(point), x=copy[:-1]).is_same(other) for copy in copies for other in known)

    def _add(self, problem: FixedPointProblem, start: Point) -> None:
        start = problem.examine(start)
        if self.stable_only and start.findings.unstable:
            return
        stops: list[StopCondition] = [_loses_precision, *[_loses_stability] * self.stable_only]
        stops += [_reaches_a_face] * problem.charts.has_faces
        if later := self._copies(problem, start)[1:]:
            stops.append(Closes(later))
        curve = trace(problem, start, stops)
        for _ in range(2):
            curve = with_limit_at_zero(problem, curve).turned()
        mark_bifurcations(problem, curve)
        pieces = _arms(_stable_part(curve) if self.stable_only else curve) if self.phases_alike else [curve]
        is_alone = len(pieces) == 1 and any(found.curve.failures() for found in self.curves)
        for piece in sorted(pieces, key=lambda piece: -np.ptp([point.position[-1] for point in piece.points] or [0])):
            if len(piece.points) > 1 and (
                is_alone or not all(self._holds(problem, point) for point in _samples(piece))
            ):
                self._keep_with_images(ChartedCurve(problem, piece))

    def _keep_with_images(self, found: ChartedCurve) -> None:
        # A curve may get through where it stalled when it was followed from the other side.
        self.curves = [
            c
            for c in self.curves
            if not (c.curve.failures() and all(found.holds(p.position) for p in _samples(c.curve)))
        ]
        self.curves.append(found)
        for point in found.points if self.problem.judged else ():
            is_inside = self.problem.lows[0] < point.position[-1] < self.problem.highs[0]
            if (
                point.event == BRANCH_POINT
                and is_inside
                and not any(meet(found.problem, point, *old) for old in self._junctions)
            ):
                self._junctions.append((found.problem, point))
        pending = [found]
        while pending and not self.full:
            original = pending.pop()
            for order in self._permutations:
                samples = [_permuted(point, order) for point in _samples(original.curve)]
                state = original.problem.chart.state(_samples(original.curve)[0].position[:-1])[order]
                problem = self.problem.on(self.problem.charts.around(state))
                if not all(self._holds(problem, point) for point in samples):
                    image = Curve([_permuted(point, order) for point in original.points], original.curve.ends)
                    pending.append(ChartedCurve(problem, image))
                    self.curves.append(pending[-1])

    def _switch_at_junctions(self) -> None:
        while self._switched < len(self._junctions) and not self.full:
            self._switched += 1
            self.switch(*self._junctions[self._switched - 1], eigenvalue=1)

    def switch(self, source: FixedPointProblem, point: Point, eigenvalue: int) -> None:
        """Add the curves that leave a point of `source` along its modes that have this eigenvalue."""
        t = float(point.position[-1])
        try:
            with np.errstate(all="ignore"):
                departures = list(self._departures(source, point, eigenvalue))
        except OUTSIDE_THE_MAP:
            self.lost.append(t)
            return
        for attempts in departures:
            for problem, guess, normal, reach in attempts:
                start = correct(problem, guess, normal, far=True)
                if start is None or problem.distance(start.position, point.position) > SAFETY * reach:
                    continue
                if point.length(start.position - point.position) < problem.options.resolution:
                    continue
                is_own = has_least_period(problem.model_at(start.position[-1:]), problem.solved(start))
                if is_own and not self.full and not self._holds(problem, start) and _is_admitted(problem, start):
                    self._add(problem, start)
                break

    def _departures(
        self, source: FixedPointProblem, point: Point, eigenvalue: int
    ) -> Iterator[list[tuple[FixedPointProblem, Array, Array, float]]]:
        """For each direction away from a point: guesses ever nearer to it, with the planes to correct them in.

        One mode gives one direction. Symmetry makes several cross at once, and then the curves leave in special
        directions among them, which Newton's method finds from random ones. The stem of a pitchfork that was met
        along its arms leaves along the parameter.
        """
        equations = source.equations(point.position)
        state, chart, along = equations.state, source.chart, np.eye(1, len(point.position), source.size)[0]

        def critical(values: Array) -> Array:
            gaps = np.abs(values - eigenvalue)
            chosen: Array = gaps < source.options.resolution + 3 * gaps.min()
            return chosen

        kernel = directions(equations, critical)
        mixtures = np.random.default_rng(0).normal(
            size=(min(12 * max(len(kernel) - 1, 0), _MOST_MIXTURES), len(kernel))
        )
        for direction in [*kernel, *-kernel, *(mixtures @ kernel)]:
            # Rare entries would change by many decades, so they count only up to a point.
            size = min(point.length(np.append(np.nan_to_num(direction / equations.stretch), 0)), 1 / ROUGH)
            attempts = []
            for reach in (NUDGE, NUDGE / SAFETY):
                nudged = chart.nudged(state, direction * (reach / size))
                problem = self.problem.on(self.problem.charts.around(nudged))
                guess = np.append(problem.chart.coordinates(nudged), point.position[-1])
                weights = problem.weights(guess)
                away = np.append(np.nan_to_num((nudged - state) / problem.chart.stretch(nudged)), 0)
                length = np.sqrt(weights @ away**2)
                away -= point.tangent * (weights @ (point.tangent * away))
                if np.sqrt(weights @ away**2) > ROUGH * length:
                    attempts.append((problem, guess, weights * away / np.sqrt(weights @ away**2), reach))
            yield attempts
        if eigenvalue == 1 and abs(point.tangent[-1]) < ROUGH:
            problem = self.problem.on(chart)
            yield from ([(problem, point.position + shift * along, along, NUDGE)] for shift in (ROUGH, -ROUGH))


def meet(problem: FixedPointProblem, point: Point, other_problem: FixedPointProblem, other: Point) -> bool:
    """Whether two curves' branch points are one, to within what continuation resolves."""
    states = problem.state(point.position), other_problem.state(other.position)
    gap = max(problem.chart.distance(*states), abs(point.position[-1] - other.position[-1]))
    return bool(gap < problem.options.resolution)


def _is_admitted(problem: FixedPointProblem, point: Point) -> bool:
    assert point.near is not None
    return problem.chart.admits(point.position[:-1], point.error[:-1], point.near.source.linear.image)


def _samples(curve: Curve) -> list[Point]:
    """Well solved points along a curve, the middle first. Another curve may cross at one of them, but not at all."""
    inner = [point for point in curve.points[1:-1] if point.event is None] or curve.points
    plain = [point for point in inner if abs(point.heading) > ROUGH and point.error[-1] < ACCURACY] or inner
    return [plain[part * (len(plain) - 1) // 4] for part in (2, 1, 3)]


def _permuted(point: Point, order: Array) -> Point:
    order = np.append(order, len(order))
    position, tangent, weights, error = (v[order] for v in (point.position, point.tangent, point.weights, point.error))
    return replace(point, position=position, tangent=tangent, weights=weights, error=error)


def _loses_precision(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    """One blurred point may sit on a crossing. Several in a row are no longer a curve at all."""
    is_blurred = (point.length(point.error) > ROUGH for point in points[-3:])
    return Ending.STALLED if len(points) > 3 and all(is_blurred) else None


def _loses_stability(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    return Ending.UNSTABLE if points[-1].findings.unstable else None


def _stable_part(curve: Curve) -> Curve:
    """A curve that was followed just past its loss of stability, cut back to the bifurcation."""
    points = curve.points
    stable = [i for i, point in enumerate(points) if point.event is None and not point.findings.unstable]
    return Curve(points[max(stable[0] - 1, 0) : stable[-1] + 2] if stable else [], curve.ends)


def _reaches_a_face(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    """In logarithms a curve takes for ever to reach a face, while the parameter has all but arrived."""
    assert isinstance(problem, FixedPointProblem)
    last = points[-1]
    slopes, heading = last.tangent[:-1], last.tangent[-1]
    state = problem.chart.state(last.position[:-1])
    vanishing = (-slopes * LAST_STEP > abs(heading)) & (slopes < ROUGH * slopes.min()) & (state < LOOSEST)
    if not vanishing.any():
        return None
    state[vanishing] = 0
    face = problem.charts.around(state)
    if not (face.state(last.position[:-1])[vanishing] == 0).any():
        return None
    end = np.append(face.coordinates(state), last.position[-1] - heading / slopes[vanishing].max())
    points.append(replace(last, position=problem.within_range(end), error=last.error + ACCURACY, event=BRANCH_POINT))
    return Ending.BOUNDARY


def with_limit_at_zero(problem: FixedPointProblem, curve: Curve) -> Curve:
    """On the way to a rate of 0, float64 loses the slowest modes. A curve that has come to rest by then has ended."""
    axis, last = problem.axes[0], curve.points[-1]
    earlier = [point for point in curve.points if point.position[-1] > last.position[-1] + 1]
    if not (curve.ends[1].is_failure and axis.from_zero and last.position[-1] < axis.at(0) and earlier):
        return curve
    if problem.chart.distance(problem.state(earlier[-1].position), problem.state(last.position)) > LOOSEST:
        return curve
    end = replace(last, position=np.append(last.position[:-1], problem.lows[0]), tangent=0 * last.tangent)
    return Curve([*curve.points, end], (curve.ends[0], Ending.RANGE))


def _arms(curve: Curve) -> list[Curve]:
    """The arms of a pitchfork are branches of their own."""
    points = curve.points
    moving = [i for i, point in enumerate(points) if point.event is None and point.heading]
    turns = [range(a, b) for a, b in pairwise(moving) if points[a].heading * points[b].heading < 0]
    tips = [i for turn in turns for i in turn if points[i].event == BRANCH_POINT]
    if not tips:
        return [curve]
    ends = [curve.ends[0], *[Ending.JUNCTION] * len(tips), curve.ends[1]]
    spans = zip(pairwise([0, *tips, len(points) - 1]), pairwise(ends), strict=True)
    arms = [Curve(points[first : last + 1], why) for (first, last), why in spans]
    if curve.closed and np.allclose(points[0].position, points[-1].position):
        arms = [Curve(arms[-1].points + arms[0].points[1:], (Ending.JUNCTION,) * 2), *arms[1:-1]]
    return arms


def flips(branches: BranchSet) -> list[tuple[FixedPointProblem, Point]]:
    return [(curve.problem, point) for curve in branches.curves for point in curve.points if point.event == FLIP]
