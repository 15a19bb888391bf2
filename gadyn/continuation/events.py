"""Solving for what happens between the points of a curve."""

from collections.abc import Callable, Iterable

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import correct, point_between
from gadyn.continuation.curve import Point, cubic, interpolate
from gadyn.continuation.problem import ContinuationProblem
from gadyn.numerics.tolerances import ACCURACY, LAST_STEP, ROUGH, SAFETY

type Signal = Callable[[Point], float]
"""A continuous function along a curve. Exactly 0 means that its error hides its sign."""

_MOST_STEPS = 60
_SAMPLES = np.linspace(0, 1, 65)
_POWERS = np.vander(_SAMPLES, 4, increasing=True)


def locate(problem: ContinuationProblem, a: Point, b: Point, signal: Signal, examined: bool = True) -> Point:
    """The root of a signal that differs in sign at two points, by Anderson and Björck's method of false position.

    The signal may read a point's `findings` only if `examined`. The root is interpolated between solved points,
    since the equations may be singular at it.
    """
    at_a, at_b = signal(a), signal(b)
    weights, kept = [at_a, at_b], None
    for _ in range(_MOST_STEPS):
        width, fraction = a.length(b.position - a.position), at_a / (at_a - at_b)
        if (move := width * min(fraction, 1 - fraction)) * min(width, 1) < ROUGH * ACCURACY:
            break
        trial = weights[0] / (weights[0] - weights[1])
        point = point_between(problem, a, b, trial, exact=move < LAST_STEP**0.5)
        if (point := point or point_between(problem, a, b, (1 + 2 * trial) / 4, exact=True)) is None:
            break
        point = problem.examine(point) if examined else point
        if (value := signal(point)) == 0 and point.lag > ACCURACY:
            point = correct(problem, point.position, point.weights * point.tangent, exact=True) or point
            value = signal(problem.examine(point) if examined else point)
        if value == 0:
            return Point(point.position, point.tangent, point.weights, point.error)
        side = int((value > 0) == (at_b > 0))
        if kept == 1 - side:
            shrink = 1 - value / weights[side]
            weights[kept] *= shrink if shrink > 0 else 0.5
        weights[side], kept = value, 1 - side
        a, at_a, b, at_b = (a, at_a, point, value) if side else (point, value, b, at_b)
    width, fraction = a.length(b.position - a.position), at_a / (at_a - at_b)
    position, direction = interpolate(a, b, fraction)
    nearer = a if fraction < 0.5 else b
    error = nearer.error + np.abs(nearer.tangent) * min(fraction, 1 - fraction) * width * width
    return Point(problem.within_range(position), direction / (a.length(direction) or 1), nearer.weights, error)


def resolve_dips(
    problem: ContinuationProblem, points: list[Point], signals: Callable[[Point], Iterable[Signal]]
) -> list[Point]:
    """Add points where a signal comes close to zero and turns away, since it may cross twice in one step."""
    suspects = set(points)
    while suspects:
        split = set()
        for i, point in enumerate(points):
            around = [j for j in (i - 1, i + 1) if 0 <= j < len(points) and points[j].event is None]
            if point in suspects and point.event is None and _dips(point, [points[j] for j in around], signals):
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
        guess, fraction = crossing_guess(a, b, value)
        point = correct(problem, guess, normal)
        allowed = problem.options.predictor_error * a.length(b.position - a.position)
        if point is not None and a.length(point.position - guess) <= allowed + SAFETY * a.length(point.error):
            return point
        if (middle := point_between(problem, a, b, (1 + 3 * fraction) / 5)) is None:
            point = correct(problem, guess, normal, far=True)
            step = problem.distance(a.position, b.position)
            return point if point is not None and problem.distance(point.position, guess) <= step else None
        a, b = (middle, b) if (middle.position[-1] - value) * (a.position[-1] - value) > 0 else (a, middle)
    return None


def crossing_guess(a: Point, b: Point, value: float) -> tuple[Array, float]:
    """Where the cubic between two points has this value of the last parameter, and how far along that is."""
    heights = _POWERS @ cubic(a, b)[:, -1] - value
    heights[-1] = b.position[-1] - value
    cell = int(np.argmax(np.sign(heights[1:]) != np.sign(heights[0])))
    fraction = float(_SAMPLES[cell] + _SAMPLES[1] * heights[cell] / (heights[cell] - heights[cell + 1]))
    guess = interpolate(a, b, fraction)[0]
    guess[-1] = value
    return guess, fraction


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
    point = correct(problem, guess, normal / a.length(direction))
    if point is None:
        return None
    blur = SAFETY * (point.length(point.error) + ACCURACY)
    return point if point.length(point.position - position) <= blur else None
