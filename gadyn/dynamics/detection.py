"""Finding, naming and solving for the bifurcations along a curve of fixed points."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import point_between
from gadyn.continuation.curve import KINK, Curve, Ending, Point
from gadyn.continuation.events import Signal, locate, locate_singular, maximise, resolve_dips
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.dynamics.stability import FAR_INSIDE, Margin, Stability, outer_margin
from gadyn.numerics.tolerances import ACCURACY, LOOSEST, NUDGE, ROUGH, SAFETY

FOLD, BRANCH_POINT, FLIP = "fold", "branch-point", "flip"
NEIMARK_SACKER, SYMMETRY_BREAKING = "neimark-sacker", "symmetry-breaking"

_OFF_CENTRE = 8 / 17
"""Where to split a step. Symmetry likes to put a singular point at the very middle."""


class Signature(NamedTuple):
    """What stays the same along a curve between bifurcations. A sign of 0 is one that the error hides."""

    heading: int
    above_one: int
    """How many real eigenvalues are above 1."""
    below_minus_one: int
    unstable: int
    marginal: bool
    outer: int

    @classmethod
    def of(cls, point: Point) -> Signature:
        found: Stability | None = point.findings
        heading = int(np.sign(point.heading))
        if found is None:
            return cls(heading, 0, 0, 0, False, 0)
        sides = [margin.side for margin in found.margins if margin.clear > 0]
        outer = 0 if found.outer is None else int(np.sign(found.outer.clear))
        return cls(heading, sides.count(1), sides.count(-1), len(sides), bool(found.marginal), outer)


def _hidden(point: Point) -> list[Margin]:
    found: Stability | None = point.findings
    if found is None:
        return []
    return [*found.marginal, *([found.outer._replace(eigenvalue=1j)] if found.outer and not found.outer.clear else [])]


def _anchors(points: list[Point]) -> list[int]:
    """The points whose signature can be trusted. A complex pair that stays on the circle does not spoil it."""
    hidden = [_hidden(point) for point in points]
    lasting = [bool(hidden[max(i - 1, 0)] and i) or any(hidden[i + 1 : i + 2]) for i in range(len(points))]
    return [
        i
        for i, point in enumerate(points)
        if point.event is None and point.heading and all(lasting[i] and not margin.side for margin in hidden[i])
    ]


def _heading(point: Point) -> float:
    return float(point.tangent[-1])


def _margin(index: int, clear: bool = False) -> Signal:
    """The margin of one eigenvalue, counted from the largest. All that are far inside count as equal."""

    def signal(point: Point) -> float:
        margins = point.findings.margins
        return (
            max(margins[index].clear if clear else margins[index].value, FAR_INSIDE)
            if index < len(margins)
            else FAR_INSIDE
        )

    return signal


def _determinant(root: int) -> Signal:
    """det(I − J/root), less the factors that are far from 0. It is smooth even where eigenvalues collide."""

    def signal(point: Point) -> float:
        factors = (1 - np.array([margin.eigenvalue for margin in point.findings.margins]) / root) / -FAR_INSIDE
        return float((factors / np.maximum(np.abs(factors), 1)).prod().real)

    return signal


def _outer(point: Point) -> float:
    return 0.0 if point.findings.outer is None else float(point.findings.outer.value)


class _Change(NamedTuple):
    kind: str
    signal: Signal
    is_simple: bool
    """Whether one ordinary bifurcation explains it, so that there is no need to look closer."""


def _change(a: Point, b: Point) -> _Change | None:
    """The one place that decides what kind of bifurcation lies between two points."""
    before, after = Signature.of(a), Signature.of(b)
    passes_one, flips = (before.above_one - after.above_one) % 2, (before.below_minus_one - after.below_minus_one) % 2
    count, on_circle = abs(before.unstable - after.unstable), before.marginal or after.marginal
    if before.heading != after.heading:
        # The arms of a pitchfork turn too, but no eigenvalue passes 1 there.
        is_fold = a.findings is None or (passes_one and a.orientation == b.orientation)
        return _Change(FOLD if is_fold else BRANCH_POINT, _heading, bool(is_fold and count <= 1 and not flips))
    if (passes_one or flips) and (count <= 1 or on_circle):
        signal = _determinant(1 if passes_one else -1)
        return _Change(BRANCH_POINT if passes_one else FLIP, signal, not passes_one)
    if count and not on_circle:
        index = min(before.unstable, after.unstable)
        side = (a if before.unstable > index else b).findings.margins[index].side
        return _Change({1: BRANCH_POINT, -1: FLIP, 0: NEIMARK_SACKER}[side], _margin(index), False)
    return _Change(SYMMETRY_BREAKING, _outer, True) if before.outer * after.outer < 0 else None


def _watched(point: Point) -> Iterator[Signal]:
    yield lambda other: other.heading
    if point.findings is not None:
        count = point.findings.unstable
        yield from (_margin(index, clear=True) for index in range(max(count - 1, 0), count + 1))
        yield lambda other: other.findings.outer.clear if other.findings.outer else 0.0


def mark_bifurcations(problem: FixedPointProblem, curve: Curve) -> None:
    """Add a point with an `event` at each bifurcation."""
    points = resolve_dips(problem, curve.points, _watched)
    anchors, added = _anchors(points), {}
    for i, j in pairwise(anchors):
        between = points[i + 1 : j]
        if not between:
            added[i] = _solve_between(problem.on(problem.chart, exact=True), points[i], points[j])
        elif not any(point.event for point in between) and (change := _change(points[i], points[j])):
            # Each point between is at the bifurcation to within its error.
            turning = max(between, key=lambda point: point.position[-1] * points[i].heading)
            (turning if change.signal is _heading else between[len(between) // 2]).event = change.kind
    for end, anchor, ending in zip((0, -1), anchors[:1] + anchors[-1:], curve.ends, strict=False):
        if ending in (Ending.RANGE, Ending.BOUNDARY) and points[end].event is None:
            points[end].event = _event_at_end(problem, points[anchor], points[end], ending)
    curve.points = [new for i, point in enumerate(points) for new in (point, *added.get(i, ()))]


def _solve_between(problem: FixedPointProblem, a: Point, b: Point) -> list[Point]:
    if (change := _change(a, b)) is None:
        return []
    if not change.is_simple and (points := _solve_in_two_parts(problem, a, b)):
        return points
    if change.kind == BRANCH_POINT and a.length(b.position - a.position) <= problem.options.resolution:
        root = locate_singular(problem, a, b, change.signal)
    else:
        root = locate(problem, a, b, change.signal, examined=change.signal is not _heading)
    hides_another = change.kind != SYMMETRY_BREAKING and _breaks_symmetry_on_the_way(problem, a, b, root)
    if hides_another and (points := _solve_in_two_parts(problem, a, b)):
        return points
    root.event = change.kind
    return [root]


def _solve_in_two_parts(problem: FixedPointProblem, a: Point, b: Point) -> list[Point]:
    """Nothing, if the step cannot be split."""
    if a.length(b.position - a.position) > problem.options.resolution:
        middle = point_between(problem, a, b, _OFF_CENTRE)
        if middle is not None and _anchors([middle := problem.examine(middle)]):
            return [*_solve_between(problem, a, middle), middle, *_solve_between(problem, middle, b)]
    return []


def _breaks_symmetry_on_the_way(problem: FixedPointProblem, a: Point, b: Point, root: Point) -> bool:
    """Unstable points are not asked about asymmetric perturbations, so one step can hide that change behind another."""
    if not (sign := Signature.of(a).outer or Signature.of(b).outer):
        return False
    model, state = problem.model_at(root.position[problem.size :]), problem.state(root.position)
    return outer_margin(model, state, 1 - LOOSEST, LOOSEST / SAFETY**2, exact=False).clear * sign < 0


def _event_at_end(problem: FixedPointProblem, anchor: Point, end: Point, ending: Ending) -> str | None:
    """A range may end at a bifurcation. The margin then falls to 0 at a visible rate, and does not just fade."""
    if end.findings is None:
        return None
    gap = abs(end.position[-1] - anchor.position[-1])
    nearest = min(end.findings.margins, key=lambda margin: abs(margin.value))
    if ending is Ending.BOUNDARY:
        return BRANCH_POINT if nearest.side == 1 and abs(nearest.value) < LOOSEST else None
    falls = min(abs(margin.value) for margin in anchor.findings.margins) > LOOSEST * gap
    if nearest.clear or anchor is end or not falls or problem.axes[0].from_zero:
        return None
    real = FOLD if abs(end.tangent[-1]) < LOOSEST else BRANCH_POINT
    return {1: real, -1: FLIP, 0: NEIMARK_SACKER}[nearest.side]


def stable_flags(points: list[Point]) -> tuple[Array, Array]:
    """Whether each point is stable among all states, and among the model's own.

    Where the error hides that, it is as at the nearest point that shows it, short of a bifurcation.
    """
    anchors, overall, own = set(_anchors(points)), [], []
    for is_event, group in groupby(enumerate(points), key=lambda pair: pair[1].event is not None):
        indices = [index for index, _ in group]
        trusted = [index for index in indices if index in anchors] or indices
        outers = [index for index in trusted if not is_event and Signature.of(points[index]).outer] or trusted
        for index in indices:
            nearest, outer = (
                index if index in among else min(among, key=lambda other: abs(other - index))
                for among in (trusted, outers)
            )
            own.append(not is_event and points[nearest].findings.attracts_in_model)
            overall.append(own[-1] and Signature.of(points[outer]).outer <= 0)
    return np.array(overall), np.array(own)


def slowest_points(problem: FixedPointProblem, points: list[Point], stable: Array) -> list[Point]:
    """The local maxima of the spectral radius within the stable stretches of a curve."""

    def radius(point: Point) -> float:
        return float(point.findings.overall.value)

    found = []
    for is_stable, group in groupby(zip(points, stable, strict=True), key=lambda pair: pair[1]):
        if not is_stable:
            continue
        # Where the error hides the margin, the radius is 1 along a stretch that stands for one value.
        levels = [list(run) for _, run in groupby((point for point, _ in group), lambda p: p.findings.overall.clear)]
        heights = [radius(level[0]) for level in levels]
        for index in range(1, len(levels) - 1):
            a, b, c = levels[index - 1][-1], levels[index][len(levels[index]) // 2], levels[index + 1][0]
            # Along a curve margins are only rough, and those of a map that forgets at once are mere rounding.
            prominence = heights[index] - max(min(heights[:index]), min(heights[index + 1 :]))
            is_clear = prominence > -2 * ROUGH * heights[index] + SAFETY * b.findings.overall.error
            if not is_clear or heights[index] < FAR_INSIDE * (4 if b.findings.is_whole else 1):
                continue
            if not b.findings.overall.clear:
                found.append(b)
            elif radius(b) > max(radius(a), radius(c)):
                exact = problem.on(problem.chart, exact=True)
                best = maximise(exact, a, b, c, radius)
                found += [best] * (best is not a and best is not c)
    return found


def upright_values(problem: FixedPointProblem, points: list[Point]) -> list[float]:
    """The coordinates at which the state moves visibly and the parameter not at all."""
    runs = (list(run) for still, run in groupby(points, lambda p: not p.heading or p.event == KINK) if still)
    solved = ([point for point in run if point.event != KINK] for run in runs)
    return [
        float(run[len(run) // 2].position[-1])
        for run in solved
        if run and problem.distance(run[0].position, run[-1].position) > NUDGE
        if abs(run[0].position[-1] - run[-1].position[-1]) < SAFETY * ACCURACY
    ]
