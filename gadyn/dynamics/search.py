"""The search for the fixed points of one model. It cannot promise to find them all."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.cycles import Iterated, has_least_period, later_phases
from gadyn.dynamics.equations import CHEAP_SOLVE, LARGEST_DENSE_SOLVE, Solved, solve_fixed_point
from gadyn.dynamics.judging import is_isolated, not_isolated
from gadyn.numerics.newton import OUTSIDE_THE_MAP
from gadyn.numerics.tolerances import LOOSEST, NUDGE, SAFETY

MOST_POINTS = 2000


class Start(NamedTuple):
    """A state, and the stretches of generations after each of which Newton's method is tried until it ends nearby.

    A few generations make a guess's rare entries plausible. Many lose a saddle, but are sure to near an attractor.
    """

    state: Array
    stretches: tuple[int, ...] = (0,)


class Budget(NamedTuple):
    """How hard to search."""

    seeds: int
    neighbours: int
    """How many other points each is paired with, to start between them."""
    patience: int
    """The random starts in a row that must bring nothing new, for each point found and two more."""
    longest_run: int
    trusts_looks: bool = False
    """Whether a start that looks like a known point is taken to lead there, which saves Newton's method."""

    @classmethod
    def of(cls, model: Model, thorough: bool) -> Budget:
        """A diagram searches at several values and follows what it finds, so each of its searches can do less."""
        size, cycles = model.space.size, model.period if isinstance(model, Iterated) else 1
        if size <= CHEAP_SOLVE:
            return cls(600, 8, 25 * cycles, 2000) if thorough else cls(600, 3, 3 * cycles**2, 300)
        if size <= LARGEST_DENSE_SOLVE:
            return cls(600, 4, 1, 2000) if thorough else cls(600, 0, 0, 300, trusts_looks=True)
        seeds = 600 if size <= 4096 else 24
        return cls(seeds, 1, 0, 2000) if thorough else cls(seeds, 0, 0, 300, trusts_looks=True)

    def leaves_seeds(self, model: Model) -> bool:
        return next(islice(model.starts.seeds(), self.seeds, None), None) is not None


class Search:
    """Newton's method from the model's starts, from between what it finds, and at random."""

    def __init__(self, model: Model, charts: Charts, known: Iterable[Solved] = ()) -> None:
        self.model, self.charts = model, charts
        self.points: list[Solved] = []
        """Every point, with its images under the symmetries, and one phase of each cycle."""
        self.families: list[Solved] = []
        """One point of each set of images."""
        self._seen: list[Solved] = []
        self._positions, self._reaches = np.empty((0, model.space.size)), np.empty(0)
        self._permutations, self._rng = model.symmetry.permutations(), np.random.default_rng(0)
        self._paired = 0
        for point in known:
            self.add(point)

    @property
    def full(self) -> bool:
        return len(self.points) >= MOST_POINTS

    @property
    def misses_a_point(self) -> bool:
        """For a map of the simplex into its interior, the signs of det(I − J) at the fixed points sum to 1."""
        if not self.charts.whole.is_interior or isinstance(self.model, Iterated):
            return False
        if any(point.is_singular for point in self.points):
            return False
        indices = [point.index for point in self.points]
        return sum(indices) != 1 if all(indices) else len(indices) % 2 == 0

    def run(self, budget: Budget, report: Callable[[], None] = lambda: None) -> None:
        for start in self._starts(budget):
            if self.full:
                return
            self.attempt(start, budget.trusts_looks)
            report()

    def _starts(self, budget: Budget) -> Iterator[Start]:
        starts, space = self.model.starts, self.model.space
        runs = tuple(stretch for stretch in (30, 300, 2000) if stretch <= budget.longest_run)
        yield from (Start(estimate, (3, 30)) for estimate in starts.estimates())
        if self.charts.has_faces:
            faces = {self.charts.around(corner): corner for corner in islice(space.corners(), 2 * budget.seeds)}
            yield from (Start(corner, (1, 30)) for corner in faces.values())
        for seed in islice(starts.seeds(), budget.seeds):
            yield Start(seed, runs)
            if budget.neighbours:
                yield Start(seed, (int(self.model.ga is not None),))
        stretches = (0, 1, 1, 3, 30) if self.model.ga else (0, 0, 1, 0, 30)
        misses, found = 0, len(self.families)
        while True:
            yield from self._between(budget.neighbours)
            if misses >= budget.patience * (min(len(self.families), 60) + 2):
                return
            yield Start(starts.random(self._rng), (stretches[misses % 5],))
            misses, found = (0 if len(self.families) > found else misses + 1), len(self.families)

    def _between(self, neighbours: int) -> Iterator[Start]:
        """Saddles separate attractors, so start between each new point and its nearest others."""
        space, chart = self.model.space, self.charts.whole
        while neighbours and self._paired < len(self.families):
            point, self._paired = self.families[self._paired], self._paired + 1
            state = point.state
            distances = np.abs(chart.state(self._positions[: len(self._seen)]) - state).sum(axis=1)
            for other in [self._seen[i] for i in np.argsort(distances)[1 : neighbours + 1]]:
                yield Start((state + other.state) / 2, (int(self.model.ga is not None),))
                if chart.is_interior:
                    yield Start(space.normalised(chart.state((point.x + other.x) / 2)))

    def attempt(self, start: Start, trusts_looks: bool = False) -> Solved | None:
        """The point that a start leads to, if it is new."""
        state, new = start.state, None
        for generations in start.stretches:
            try:
                with np.errstate(all="ignore"):
                    state = self.model.trajectory(state, generations)[-1].copy() if generations else state
            except OUTSIDE_THE_MAP:
                break
            chart = self.charts.around(start.state + state)
            if not np.isfinite(state).all() or self._is_near_one(chart.coordinates(state)):
                break
            if trusts_looks and self.looks_known(state):
                break
            point = solve_fixed_point(self.model, chart, state, abandon=self._is_near_one)
            if point is not None and (face := self.charts.around(point.state)) is not chart:
                point = solve_fixed_point(self.model, face, point.state)
            if point is not None and self.add(point):
                new = point
                if not is_isolated(self.model, point):  # a continuum would go on yielding points for ever
                    raise not_isolated()
            if self.looks_known(state):
                break
        return new

    def _is_near_one(self, x: Array) -> bool:
        """Whether a position is so near a known point that it can lead to no other that could be told apart."""
        return bool(self._seen) and self._separations(x).min() < LOOSEST / SAFETY

    def looks_known(self, state: Array) -> bool:
        return any(point.chart.distance(point.state, state) < 3 * NUDGE for point in reversed(self._seen))

    def _separations(self, x: Array) -> Array:
        return self.charts.whole.separation(x, self._positions[: len(self._seen)])

    def holds(self, point: Solved) -> bool:
        return bool((self._separations(point.x) <= self._reaches[: len(self._seen)] + point.reach).any())

    def add(self, point: Solved) -> bool:
        """Keep a point and its images under the symmetries. False if it was known, or is of a shorter period."""
        if self.holds(point):
            return False
        if not has_least_period(self.model, point):
            self._remember(point)
            return False
        self.families.append(point)
        pending = [point]
        while pending and not self.full:
            if not self.holds(image := pending.pop()):
                self.points.append(image)
                for phase in (image, *later_phases(self.model, image)):
                    self._remember(phase)
                pending += [permuted(image, order, self.charts) for order in self._permutations]
        return True

    def _remember(self, point: Solved) -> None:
        count = len(self._seen)
        if count == len(self._reaches):
            self._positions = np.resize(self._positions, (2 * count + 1, len(point.x)))
            self._reaches = np.resize(self._reaches, 2 * count + 1)
        self._positions[count], self._reaches[count] = point.x, point.reach
        self._seen.append(point)


def permuted(point: Solved, order: Array, charts: Charts) -> Solved:
    return Solved(charts.around(point.chart.state(point.x)[order]), point.x[order], point.error[order], point.index)
