"""Solving for what happens between the points of a curve."""

from collections.abc import Callable, Iterable

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import correct, is_where_expected, point_between, refine
from gadyn.continuation.curve import Point, cubic, interpolate
from gadyn.continuation.problem import ContinuationProblem
from gadyn.numerics.tolerances import ACCURACY, LAST_STEP, RESOLVED, ROUGH, SAFETY

type Signal = Callable[[Point], float]
"""A continuous function along a curve."""

_MOST_STEPS = 60


def locate(problem: ContinuationProblem, a: Point, b: Point, signal: Signal, examined: bool = True) -> Point:
    """The root of a signal that differs in sign at two points, by Dekker's blend of secants and bisection.

    The signal may read a point's `findings` only if `examined`. The root is interpolated between solved points,
    since the equations may be singular at it.
    """
    chord = b.position - a.position
    normal = a.weights * chord / a.length(chord)
    low, high = older, newer = [(float(normal @ point.position), signal(point)) for point in (a, b)]
    moves = [np.inf, np.inf]
    for _ in range(_MOST_STEPS):
        last = abs(newer[0] - older[0])
        trial = newer[0] - newer[1] * (newer[0] - older[0]) / (newer[1] - older[1] or np.nan)
        move = abs(trial - newer[0])
        if not (low[0] <= trial <= high[0] and move < moves[-2] / 2):
            trial, move, last = (low[0] + high[0]) / 2, (high[0] - low[0]) / 2, 1.0
        if move * last < ROUGH * ACCURACY:
            break
        moves.append(move)
        guess = level_guess(a, b, normal, trial)[0]
        point = correct(problem, guess, normal, exact=move < LAST_STEP**0.5)
        if point is None or not is_where_expected(problem, a, b, point, guess):
            break
        point = problem.examine(point) if examined else point
        if abs(value := signal(point)) < SAFETY * point.lag and point.lag > ACCURACY:
            value = signal(point := problem.examine(refine(problem, point)) if examined else refine(problem, point))
        older, newer = newer, (trial, value)
        if (value > 0) == (high[1] > 0):
            b, high = point, newer
        else:
            a, low = point, newer
    position, fraction = level_guess(a, b, normal, trial)
    nearer = a if fraction < 0.5 else b
    error = nearer.error + np.abs(nearer.tangent) * move * last
    return Point(problem.within_range(position), nearer.tangent, nearer.weights, error)


def locate_singular(problem: ContinuationProblem, a: Point, b: Point, signal: Signal) -> Point:
    """As `locate`, for close points around a root at which the equations are singular.

    Rounding would spoil any point solved near it, so a parabola goes through the two and one more that is well clear.
    """
    a, b = (problem.examine(refine(problem, point)) if point.lag > ACCURACY else point for point in (a, b))
    chord = b.position - a.position
    normal = a.weights * chord / a.length(chord)
    third = point_between(problem, a, b, 0.25 if abs(signal(a)) > abs(signal(b)) else 0.75, exact=True)
    points = [a, b] if third is None else [a, b, problem.examine(third)]
    values = np.array([signal(point) for point in points])
    levels = np.array([normal @ (point.position - a.position) for point in points])
    if not 0 < (largest := np.abs(values).max()) < np.inf:  # LAPACK would never return
        values, largest = levels - levels.mean(), np.abs(levels).max() or 1
    level = np.linalg.lstsq(np.vander(values / largest), levels)[0][-1]
    position = level_guess(a, b, normal, normal @ a.position + level)[0]
    return Point(problem.within_range(position), a.tangent, a.weights, np.minimum(a.error, b.error))


def resolve_dips(
    problem: ContinuationProblem, points: list[Point], signals: Callable[[Point], Iterable[Signal]]
) -> list[Point]:
    """Add points where a signal comes close to zero and turns away, since it may cross twice in one step.

    Here a signal is exactly 0 where its error hides its sign.
    """
    suspects = set(points)
    while suspects:
        split = set()
        for i, point in enumerate(points):
            around = [j for j in (i - 1, i + 1) if 0 <= j < len(points) and points[j].event is None]
            is_beside_kink = len(around) < 2 and 0 < i < len(points) - 1
            if (
                point in suspects
                and not (point.event or is_beside_kink)
                and _dips(point, [points[j] for j in around], signals)
            ):
                steps = {min(i, j): point.length(points[j].position - point.position) for j in around}
                split |= {index for index, step in steps.items() if step > problem.options.resolution}
        middles = {i: point_between(problem, points[i], points[i + 1], 0.5) for i in split}
        added = {i: problem.examine(point) for i, point in middles.items() if point is not None}
        suspects = {point for i, middle in added.items() for point in (points[i], middle, points[i + 1])}
        points = [new for i, point in enumerate(points) for new in (point, added.get(i)) if new is not None]
    return points


def _dips(point: Point, neighbours: list[Point], signals: Callable[[Point], Iterable[Signal]]) -> bool:
    for signal in signals(point) if neighbours else ():
        value = signal(point)
        # A parabola that reaches zero between the points would make the larger ratio at least 9.
        if value and min(ratios := [signal(other) / value for other in neighbours]) >= 1 and max(ratios) > 4:
            return True
    return False


def maximise(problem: ContinuationProblem, a: Point, b: Point, c: Point, signal: Signal) -> Point:
    """The point at which a signal is greatest, given that it is greater at `b` than at its neighbours."""
    from scipy.optimize import minimize_scalar

    before, after = b.length(b.position - a.position), b.length(c.position - b.position)
    solved = {-before: a, 0.0: b, after: c}

    def negated(s: float) -> float:
        if s not in solved:
            low, high = max(x for x in solved if x < s), min(x for x in solved if x > s)
            point = point_between(problem, solved[low], solved[high], (s - low) / (high - low), exact=True)
            if point is None:
                return np.inf
            solved[s] = problem.examine(point)
        return -signal(solved[s])

    with np.errstate(all="ignore"):
        minimize_scalar(negated, bounds=(-before, after), options={"xatol": ROUGH * LAST_STEP})
    return max(solved.values(), key=signal)


def crossing(problem: ContinuationProblem, a: Point, b: Point, value: float) -> Point | None:
    """The point between two at which the last parameter has this value, or None if it cannot be solved for."""
    normal = np.zeros(len(a.position))
    normal[-1] = np.sign(b.position[-1] - a.position[-1])
    for _ in range(_MOST_STEPS):
        guess, fraction = level_guess(a, b, normal, normal[-1] * value)
        guess[-1] = value
        point = correct(problem, guess, normal, exact=True)
        if point is not None and is_where_expected(problem, a, b, point, guess):
            return point
        if (middle := point_between(problem, a, b, (1 + 3 * fraction) / 5)) is None:
            point = correct(problem, guess, normal, exact=True, far=True)
            step = problem.distance(a.position, b.position)
            return point if point is not None and problem.distance(point.position, guess) <= step else None
        a, b = (middle, b) if (middle.position[-1] - value) * (a.position[-1] - value) > 0 else (a, middle)
    return None


def level_guess(a: Point, b: Point, normal: Array, level: float) -> tuple[Array, float]:
    """Where the cubic between two points meets the plane normal · position = level, and how far along that is."""
    coefficients = cubic(a, b)
    c0, c1, c2, c3 = (coefficients @ normal).tolist()
    low, high, starts_above = 0.0, 1.0, c0 > level
    for _ in range(_MOST_STEPS):
        s = (low + high) / 2
        low, high = (s, high) if (c0 + s * (c1 + s * (c2 + s * c3)) > level) == starts_above else (low, s)
    return np.array([1, s, s * s, s**3]) @ coefficients, s


def passes_through(problem: ContinuationProblem, a: Point, b: Point, position: Array) -> Point | None:
    """The curve's own point at `position`, if it has one between `a` and `b`."""
    position = problem.nearest_copy(position, a.position)
    chord, offset = b.position - a.position, position - a.position
    squared, along = a.weights @ (chord * chord), a.weights @ (chord * offset)
    if not 0 < along <= squared * (1 + LAST_STEP) or a.weights @ (offset * offset) > 2 * squared:
        return None
    guess, direction = interpolate(a, b, along / squared)
    normal = a.weights * direction
    guess += direction * (normal @ (position - guess)) / (normal @ direction)
    if a.length(guess - position) > 4 * problem.options.predictor_error * squared**0.5:
        return None
    point = correct(problem, guess, normal / a.length(direction), exact=True)
    if point is None:
        return None
    blur = SAFETY * (point.length(point.error) + RESOLVED)
    return point if point.length(point.position - position) <= blur else None
