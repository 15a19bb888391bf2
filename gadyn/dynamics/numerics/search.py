"""A search for the fixed points of one model. It cannot promise to find them all."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np

from gacore.charts import Chart, FaceChart
from gacore.errors import NotIsolatedError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.numerics.equations import Equations
from gadyn.dynamics.numerics.linear import LARGEST_DENSE_SOLVE
from gadyn.dynamics.numerics.newton import OUTSIDE_THE_MAP, newton
from gadyn.dynamics.numerics.stability import Modes, directions, is_singular, modes

MOST_POINTS = 2000
SAME = 1e-7


class Search:
    """Newton's method from many starts, with an effort that grows with what it finds."""

    def __init__(self, model: Model, chart: Chart, known: Iterable[Array] = ()) -> None:
        self.model, self.chart = model, chart
        self.points: list[Array] = []
        self._stack = np.empty((0, model.space.size))
        self._symmetries = model.symmetry.permutations()
        self._rng = np.random.default_rng(0)
        self._paired = 0
        self._unique: list[Array] = []
        """One point of each orbit of the symmetries."""
        for point in known:
            self.add(point)

    @property
    def full(self) -> bool:
        return len(self.points) >= MOST_POINTS

    def nearby(self, state: Array, within: float) -> Array | None:
        if not self.points:
            return None
        distances = np.abs(self._stack[: len(self.points)] - state).max(axis=1)
        nearest = int(distances.argmin())
        return self.points[nearest] if distances[nearest] <= within * self.model.space.magnitude(state) else None

    def add(self, point: Array) -> bool:
        """Keep a fixed point and its images under the symmetries. False if it was known."""
        if self.nearby(point, SAME) is not None:
            return False
        self._unique.append(point)
        pending = [point]
        while pending and not self.full:
            image = pending.pop()
            if self.nearby(image, SAME) is None:
                if len(self.points) == len(self._stack):
                    self._stack = np.resize(self._stack, (2 * len(self.points) + 1, len(point)))
                self._stack[len(self.points)] = image
                self.points.append(image)
                pending += [image[order] for order in self._symmetries]
        return True

    def start_from(self, guess: Array, generations: int = 0) -> bool:
        """Run the map for a while and then Newton's method. True if that finds a new point."""
        known = len(self._unique)
        self._attempt(guess, generations)
        return len(self._unique) > known

    def pursue(self, guesses: Iterable[Array], generations: int) -> None:
        """As `start_from`, but run on for longer wherever Newton's method fails, or jumps far from the trajectory."""
        for guess in guesses:
            state: Array | None = guess
            for stretch in (generations, 10 * generations, 2000):
                if state is not None:
                    state = self._attempt(state, stretch)

    def refine(self, estimates: Iterable[Array]) -> None:
        """A few generations make an estimate's rare entries plausible, and more would lose an unstable point."""
        self.pursue(estimates, generations=3)

    def _attempt(self, state: Array, generations: int) -> Array | None:
        """The end of the run, unless a fixed point was found close to it."""
        if self.full:
            return None
        if generations:
            try:
                with np.errstate(all="ignore"):
                    state = self.model.trajectory(state, generations)[-1].copy()
            except OUTSIDE_THE_MAP:
                return None
            if self._heading_for(state) is not None:
                return None
        point = newton(self.model, self.chart, state, iterations=40, shortcut=self._heading_for)
        if point is None:
            return state
        if self.add(point) and len(self._unique) % 8 == 0:  # a continuum would go on yielding points for ever
            require_isolated(Equations(self.model, self.chart, point))
        return None if np.abs(point - state).sum() < 0.2 * self.model.space.magnitude(state) else state

    def _heading_for(self, state: Array) -> Array | None:
        return self.nearby(state, 1e-6)

    def quick(self, generations: int = 1) -> None:
        """Try the model's own seeds, each after some generations."""
        dense = self.model.space.size <= LARGEST_DENSE_SOLVE
        if isinstance(self.chart, FaceChart):
            for corner in islice(self.model.space.corners(), 1024):
                with suppress(*OUTSIDE_THE_MAP), np.errstate(all="ignore"):
                    if np.abs(self.model.advance(corner) - corner).max() < 1e-15:
                        self.add(corner)
                    elif dense:  # one-way mutation keeps a fixed point beside even an unfit corner
                        self.start_from(corner, generations=1)
        self.settle(most_seeds(self.model), generations)

    def settle(self, most: int, generations: int) -> None:
        """Let the first seeds run toward their attractors, which Newton's method alone can jump past."""
        for seed in islice(self.model.starts.seeds(), most):
            self.start_from(seed, generations)

    def between(self, neighbours: int) -> None:
        """Saddles separate attractors, so start between each new point and its nearest others."""
        chart, space = self.chart, self.model.space
        while self._paired < len(self._unique) and not self.full:
            point = self._unique[self._paired]
            self._paired += 1
            distances = np.abs(self._stack[: len(self.points)] - point).sum(axis=1)
            for other in [self.points[i] for i in np.argsort(distances)[1 : neighbours + 1]]:
                self.start_from((point + other) / 2, generations=1)
                middle = (chart.coordinates(point) + chart.coordinates(other)) / 2
                self.start_from(space.normalised(chart.state(middle)))

    def at_random(self, patience: int, per_point: int, neighbours: int) -> None:
        """Go on until `patience` starts in a row, and more for each point found, bring nothing new."""
        misses = 0
        while misses < patience + per_point * min(len(self._unique), 60) and not self.full:
            generations = (0, 1, 1, 3, 30)[misses % 5]
            if self.start_from(self.model.starts.random(self._rng), generations):
                self.between(neighbours)
                misses = 0
            else:
                misses += 1


def most_seeds(model: Model) -> int:
    return 600 if model.space.size <= 4096 else 24


def has_untried_seeds(model: Model) -> bool:
    return next(islice(model.starts.seeds(), most_seeds(model), None), None) is not None


def require_isolated(equations: Equations, found: Modes | None = None, where: str = "") -> None:
    if not is_isolated(equations, found or modes(equations)):
        raise NotIsolatedError(
            f"the fixed points{where} are not isolated: to within float64 they form a continuum, as they do for "
            "equally fit strings without mutation; raise the mutation rate, break the ties, or use iterate to "
            "see where one population goes"
        )


def is_isolated(equations: Equations, found: Modes) -> bool:
    """Whether a fixed point has no others beside it, along any mode with an eigenvalue of 1."""
    if not is_singular(equations, found):
        return True
    model, chart, state = equations.model, equations.chart, equations.state
    reach = 0.02 * model.space.magnitude(state)
    for direction in directions(equations, lambda values: np.abs(values - 1) < 1e-7)[:4]:
        for sign in (1, -1):
            guess = model.space.normalised(chart.state(chart.nudge(state, sign * reach * direction)))
            other = newton(model, chart, guess, iterations=20, singular=True)
            if other is not None and reach / 20 < np.abs(other - state).max() < 3 * reach:
                return False
    return True
