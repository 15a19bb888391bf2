"""One step along a curve, of a length that chooses itself."""

from dataclasses import replace

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.corrector import correct, correct_beside_kink, improved, point_between, steadied
from gadyn.continuation.curve import KINK, Point, interpolate
from gadyn.continuation.problem import ContinuationProblem
from gadyn.numerics.newton import OUTSIDE_THE_MAP, Linearised
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, LOOSEST, NUDGE, RESOLVED, ROUGH, SAFETY, TINY

_MOST_KINKS = 300
"""With more kinks than this, each is slight, and only those that stop a step are solved for."""


class Stepper:
    """Predicts by a cubic and corrects by Newton's method. It lands on the ends of ranges, and stops at kinks."""

    def __init__(self, problem: ContinuationProblem, start: Point) -> None:
        self.problem, self.options, self.here = problem, problem.options, start
        self.size = self.options.longest_step / 4
        self._behind: Point | None = None
        """The point before `here`, if no kink lies between them."""
        self._near: Linearised | None = None
        """The equations at `here`, where steps with them are worth while."""
        self._kinks: tuple[Point | None, Array] = None, np.empty(0)

    def advance(self) -> list[Point]:
        """The next point, after any that mark a kink or a crossing on the way. There are none if no step succeeds."""
        growth = 2.0
        while (size := min(self.size, self._longest())) > self.options.shortest_step:
            try:
                points, strain = self._attempt(size)
            except OUTSIDE_THE_MAP:
                points = []
            if points:
                if size == self.size:
                    self.size *= min(growth, max(1 / max(strain, TINY), 0.5))
                is_smooth = not any(point.event for point in points)
                self._behind, self._near = (self.here, self._near) if is_smooth else (None, None)
                self.here = points[-1]
                return points
            self.size, growth = size / 2.5, 1.0
        return []

    def _longest(self) -> float:
        problem = self.problem
        slopes = np.abs(self.here.tangent[-len(problem.lows) :]) * problem.steps_across
        across = 1 / max(float((slopes / (problem.highs - problem.lows)).max()), TINY)
        # The edge of the state space may be singular, so it is approached ever faster and never reached.
        room = problem.room(self.here)
        return min(self.options.longest_step, across, room * (1 - min(1 / SAFETY, 4 * room)))

    def _predict(self, size: float) -> tuple[Array, Array]:
        here, behind = self.here, self._behind
        guess, direction = here.position + size * here.tangent, here.tangent
        if behind is not None and (last := here.length(here.position - behind.position)) > size / 3:
            curved, direction = interpolate(behind, here, 1 + size / last)
            guess = np.where(self.problem.is_clipped(np.minimum(behind.position, guess)), guess, curved)
        return self.problem.limited(guess), direction

    def _attempt(self, size: float) -> tuple[list[Point], float]:
        """The new points, and how hard the step was against what is aimed for."""
        problem, here = self.problem, self.here
        guess, normal, size, lands = self._aim(size)
        watches_kinks = 0 < problem.kink_count <= _MOST_KINKS or (problem.kink_count and size < LOOSEST)
        if watches_kinks and (index := self._first_kink(guess)) is not None:
            return self._cross_kink(index, guess, size), 1.0
        start = improved(problem, guess, self._near) if self._near and not lands else guess
        point = correct(problem, start, normal, far=lands and problem.distance(here.position, guess) < NUDGE)
        if point is None:
            return [], np.inf
        if watches_kinks and (index := self._first_kink(point.position)) is not None:
            return self._cross_kink(index, guess, size), 1.0
        strain = self._strain(steadied(point, point.position - here.position), guess, size)
        if not (strain <= 2 or (lands and self._looks_close(point, guess))):
            return [], np.inf
        if size > self.options.resolution and self._turns_outside(point):
            return [], np.inf
        self._near = point.near if problem.chord_steps else None
        points = self._through_crossing(point) if point.orientation * here.orientation < 0 else [point]
        return [problem.examine(point) for point in points], strain

    def _aim(self, size: float) -> tuple[Array, Array, float, bool]:
        """A guess, its plane's normal, the step's length, and whether it was cut to land on the end of a range."""
        problem, here, count = self.problem, self.here, len(self.problem.lows)
        guess, direction = self._predict(size)
        start, moves = here.position[-count:], guess[-count:] - here.position[-count:]
        edges = np.where(moves > 0, problem.highs, problem.lows)
        reaches = np.abs(moves) / np.maximum(np.abs(edges - start), TINY)
        index = int(reaches.argmax())
        if reaches[index] < 1 - LOOSEST or abs(moves[index]) < SAFETY * here.error[index - count]:
            return guess, here.weights * direction / here.length(direction), size, False
        size /= reaches[index]
        guess, normal = self._predict(size)[0], np.zeros(len(guess))
        guess[index - count], normal[index - count] = edges[index], np.sign(moves[index])
        return guess, normal, size, True

    def _strain(self, point: Point, guess: Array, size: float) -> float:
        """The turn and the predictor's miss, over those aimed for. Above 2, the point may be on another curve."""
        here, blur = self.here, SAFETY * self.here.length(point.error + self.here.error)
        turn = here.length(point.tangent / here.length(point.tangent) - here.tangent)
        miss = max(here.length(point.position - guess) - blur - ACCURACY, 0) / max(size, TINY)
        strain = float(max(turn / self.options.turn, (miss / self.options.predictor_error) ** 0.5))
        # Where only the orders of magnitude of rare entries change, there is nothing to resolve or to draw.
        is_upright = abs(point.position[-1] - here.position[-1]) < RESOLVED * size
        return strain / 2 if is_upright and self.problem.distance(here.position, point.position) < LOOSEST else strain

    def _looks_close(self, point: Point, guess: Array) -> bool:
        """At a kink or the end of a range, rare entries can drop by any number of decades. Only the rest must fit."""
        visible = self.problem.distance(self.here.position, guess)
        allowed = self.options.predictor_error * visible + SAFETY * self.options.clearance
        return visible < NUDGE and self.problem.distance(point.position, guess) < 4 * allowed

    def _turns_outside(self, point: Point) -> bool:
        """Whether the curve may leave the range and come back within this step."""
        slopes = self.here.tangent[-1], point.tangent[-1]
        if slopes[0] * slopes[1] >= 0:
            return False
        reach = self.here.position[-1] + slopes[0] * self.here.length(point.position - self.here.position)
        return not self.problem.lows[-1] - ACCURACY <= reach <= self.problem.highs[-1] + ACCURACY

    def _through_crossing(self, end: Point) -> list[Point]:
        """A new orientation means a crossing or a jump to a nearby curve. Only a crossing can be closed in on."""
        a, b = self.here, end
        while a.length(b.position - a.position) > self.options.resolution:
            middle = point_between(self.problem, a, b, 0.5)
            if middle is None or a.length(2 * middle.tangent - a.tangent - b.tangent) > 2 * self.options.turn:
                return []
            a, b = (middle, b) if middle.orientation == a.orientation else (a, middle)
        return [point for point in dict.fromkeys((a, b, end)) if point is not self.here]

    def _first_kink(self, position: Array) -> int | None:
        """The kink function that changes sign soonest on the way to a position.

        Points are solved clear of the kinks that a curve crosses. One that is 0 here is one that it runs along.
        """
        if self._kinks[0] is not self.here:
            self._kinks = self.here, self.problem.kinks(self.here.position)
        before, after = self._kinks[1], self.problem.kinks(position)
        is_clear = np.abs(before) > ROUGH * ACCURACY * np.abs(before).max()
        crossed = np.flatnonzero(((before > 0) != (after > 0)) & is_clear)
        return int(crossed[np.argmin(np.abs(before[crossed] / (before - after)[crossed]))]) if len(crossed) else None

    def _slope(self, point: Point, index: int) -> float:
        """That of a kink function along the tangent."""
        step = DIFFERENCE / max(float(np.abs(point.tangent / self.problem.scale(point.position)).max()), 1.0)
        ahead, behind = (self.problem.kinks(point.position + s * point.tangent)[index] for s in (step, -step))
        return float(ahead - behind) / (2 * step)

    def _past_kink(self, before: Point, index: int, level: float) -> Point | None:
        """A point on the far side, heading away. Among several kinks, a new orientation may mean the way back."""
        problem = self.problem
        for reach in (1, SAFETY):
            after = correct_beside_kink(problem, before, before.position, index, -reach * level)
            if after is not None and problem.distance(after.position, before.position) < self.options.clearance**0.5:
                after = after.turned() if self._slope(after, index) * level > 0 else after
                if after.orientation * before.orientation >= 0:
                    return after
        return None

    def _cross_kink(self, index: int, guess: Array, size: float) -> list[Point]:
        """Solve for the curve just short of a kink and just past it, and put the corner between them."""
        problem, here = self.problem, self.here
        value = float(problem.kinks(here.position)[index])
        side = 1 if value > 0 else -1
        rate = max(abs(self._slope(here, index)), abs(problem.kinks(guess)[index] - value) / size)
        level = side * self.options.clearance * rate
        before: Point | None = here
        if abs(value) > 2 * abs(level):
            guess = self._predict(min(abs(value) / rate, size))[0]
            before = correct_beside_kink(problem, here, guess, index, level)
            if before is None or self._first_kink(before.position) is not None:
                return []
            reach = here.length(before.position - here.position)
            guess = self._predict(reach)[0]
            is_ahead = here.weights @ (here.tangent * (before.position - here.position)) > 0 and reach < 2 * size
            fits = is_ahead and self._strain(before, guess, reach) <= 2
            if not (fits or self._looks_close(before, guess)) or before.orientation * here.orientation < 0:
                return []
        assert before is not None
        if (after := self._past_kink(before, index, level)) is None:
            return []
        to_corner = -problem.kinks(before.position)[index] / (self._slope(before, index) or np.inf)
        position = problem.within_range(before.position + min(max(to_corner, 0), NUDGE) * before.tangent)
        corner = replace(before, position=position, near=None, findings=None, event=KINK)
        return [*([] if before is here else [problem.examine(before)]), corner, problem.examine(after)]
