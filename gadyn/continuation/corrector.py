"""From a guess to a point of the curve."""

from math import sqrt

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.curve import Point, interpolate
from gadyn.continuation.problem import ContinuationProblem
from gadyn.numerics.newton import OUTSIDE_THE_MAP, Linearised, System, broyden, newton
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, FARTHEST, ROUGH, SAFETY

_SECANT_STEPS = 8


class _OnAPlane(System):
    """The problem's equations, with every step kept in the plane that has this normal."""

    def __init__(self, problem: ContinuationProblem, normal: Array) -> None:
        self.problem, self.normal, self.chord_steps = problem, normal, problem.chord_steps

    def linearise(self, position: Array) -> Linearised:
        return self.problem.linearise(position, self.normal)

    def residual(self, position: Array, near: Linearised) -> Array:
        return self.problem.residual(position, near)

    def relaxation(self, position: Array, near: Linearised) -> Array | None:
        return self.problem.relaxation(position, near)

    def scale(self, position: Array) -> Array | float:
        return self.problem.scale(position)

    def move(self, position: Array, step: Array) -> Array:
        return self.problem.within_range(self.problem.move(position, step))


class _BesideAKink(_OnAPlane):
    """The same, but each step also slides along the curve until one kink function is near `level`."""

    def __init__(self, problem: ContinuationProblem, normal: Array, index: int, level: float) -> None:
        super().__init__(problem, normal)
        self.index, self.level = index, level

    def step(self, position: Array, near: Linearised, residual: Array, tolerance: float) -> Array:
        step, tangent = super().step(position, near, residual, tolerance), _tangent(near, tolerance)
        weighted = self.problem.weights(position) * tangent
        step -= tangent * ((weighted @ step) / (weighted @ tangent))  # the shortest step onto the curve
        moved = self.move(position, step)
        slid = slide(self.problem, moved, tangent, self.index, self.level)
        return step if slid is moved else slid - position


def slide(problem: ContinuationProblem, position: Array, direction: Array, index: int, level: float) -> Array:
    """Move along a line until a kink function is within a half of `level`. It is NaN if that fails."""
    direction = direction / np.abs(direction / problem.scale(position)).max()
    at, gap = 0.0, problem.kinks(position)[index] - level
    if abs(gap) < abs(level) / 2:
        return position
    following = DIFFERENCE
    for _ in range(_SECANT_STEPS):
        moved: Array = position + following * direction
        next_gap = problem.kinks(moved)[index] - level
        if abs(next_gap) < abs(level) / 4:
            return moved
        at, gap, following = following, next_gap, following - next_gap * (following - at) / (next_gap - gap)
        if not np.isfinite(following):
            break
    return np.full(len(position), np.nan)


def _tangent(near: Linearised, tolerance: float) -> Array:
    last = np.zeros(len(near.residual))
    last[-1] = 1
    return near.solve(last, tolerance)


def correct(
    problem: ContinuationProblem, guess: Array, normal: Array, *, exact: bool = False, far: bool = False
) -> Point | None:
    """The point on the plane through `guess` with this normal, its tangent pointing along the normal.

    `exact` solves to the limit of rounding, and `far` allows for a poor guess.
    """
    return _solve(_OnAPlane(problem, normal), guess, exact, far)


def improved(problem: ContinuationProblem, guess: Array, near: Linearised) -> Array:
    """A guess after cheap steps with the derivative at a nearby point."""
    return broyden(_OnAPlane(problem, guess), problem.within_range(guess.copy()), near)


def correct_beside_kink(
    problem: ContinuationProblem, near: Point, guess: Array, index: int, level: float
) -> Point | None:
    """The point near `guess` at which a kink function is about `level`, even if the curve turns back to get there."""
    with np.errstate(all="ignore"):
        try:
            guess = slide(problem, guess, near.tangent, index, level)
        except OUTSIDE_THE_MAP:
            return None
    # A curve can turn by just a right angle at a kink, so the plane is tilted.
    normal = near.weights * near.tangent + np.sqrt(near.weights / len(guess)) * np.cos(np.arange(len(guess))) / 3
    return _solve(_BesideAKink(problem, normal, index, level), guess, exact=False, far=True)


def _solve(system: _OnAPlane, guess: Array, exact: bool, far: bool) -> Point | None:
    problem = system.problem
    guess = problem.within_range(guess.copy())
    solution = newton(system, guess, iterations=25 if far else 9, patience=4 if far else 1, exact=exact)
    if solution is None:
        return None
    with np.errstate(all="ignore"):
        direction = _tangent(solution.near, max(ROUGH * solution.lag, ACCURACY))
        weights = problem.weights(solution.position)
        squared = weights @ (direction * direction)
    if not 0 < squared < np.inf or not np.abs(solution.error / problem.scale(solution.position)).max() < FARTHEST:
        return None
    return Point(
        solution.position,
        direction / sqrt(squared),
        weights,
        solution.error,
        solution.lag,
        solution.near.solve.orientation,
        solution.near,
    )


def refine(problem: ContinuationProblem, point: Point) -> Point:
    """A point solved again to the limit of rounding, where its lag hides a sign."""
    return correct(problem, point.position, point.weights * point.tangent, exact=True) or point


def point_between(
    problem: ContinuationProblem, a: Point, b: Point, fraction: float, exact: bool = False
) -> Point | None:
    """A new point part of the way from `a` to `b`, or None if the curve is not where their cubic is."""
    guess, direction = interpolate(a, b, fraction)
    direction /= a.length(direction) or np.nan
    point = correct(problem, guess, a.weights * direction, exact=exact)
    if point is None or not is_where_expected(problem, a, b, point, guess):
        return None
    return steadied(point, direction)


def steadied(point: Point, direction: Array) -> Point:
    """Where the equations are so nearly singular that the slope by a parameter is noise, keep the way taken."""
    direction = direction / (point.length(direction) or np.inf)
    if point.length(point.error) * abs(direction[-1]) > DIFFERENCE / SAFETY:
        point.tangent = direction
    return point


def is_where_expected(problem: ContinuationProblem, a: Point, b: Point, point: Point, guess: Array) -> bool:
    """Whether a point is as near to a guess on the cubic from `a` to `b` as one of their own curve would be."""
    allowed = 2 * problem.options.predictor_error * a.length(b.position - a.position)
    return a.length(point.position - guess) <= allowed + SAFETY * (a.length(point.error + a.error) + ACCURACY)
