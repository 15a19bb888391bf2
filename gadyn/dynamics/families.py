"""The attractors that have less symmetry than a model's own populations, at one setting of its parameters.

The images of an attractor under the model's symmetry are a family, and are solved once, on the finer classes that
one of them keeps. Candidates come from a screen at linkage equilibrium, and from every point that attracts only while
it stays symmetric.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import Solved, solve_fixed_point
from gadyn.dynamics.judging import stability_of
from gadyn.numerics.newton import OUTSIDE_THE_MAP
from gadyn.numerics.tolerances import LOOSEST, NUDGE, RESOLVED, SAFETY
from unitation import BlockModel, Pattern, Screen

MOST_WORK = 10**12
"""In multiplications, which is about half a minute. Work is counted and not timed, so that results repeat."""
_CALL = 10**6
"""What calling a step from Python costs, in multiplications."""
_NEWTON_STEPS, _PRODUCTS = 15, 200
"""About what solving and judging one point takes."""
_STRETCHES = (5, 40, 300, 3000)
"""The generations after each of which Newton's method is tried."""
_FEW_CLASSES = 128
"""Up to this size a candidate costs too little to be worth screening."""
SCALES = (1, 1 / 2, 2, 1 / 5)


class Family(NamedTuple):
    """One fixed point, on the coarsest classes that hold it."""

    pattern: Pattern
    model: Engine
    point: Solved
    stable_in_model: bool
    stable: bool


class Refinements:
    """The models of a GA on finer classes, and the work that is left for them."""

    def __init__(self, work: float = MOST_WORK) -> None:
        self.models: dict[BlockClasses, BlockModel] = {}
        self._work_left = work

    def of(self, model: Engine, classes: BlockClasses) -> BlockModel:
        known = self.models.get(classes)
        if known is None or known.ga is not model.ga:
            self.models[classes] = BlockModel.on(classes, model.ga, model.arithmetic, known)
        return self.models[classes]

    def affords(self, model: Engine, classes: BlockClasses, solves: float, generations: int = 0) -> bool:
        return self._work(model, classes, solves, generations) <= self._work_left

    def spend(self, model: Engine, classes: BlockClasses, solves: float, generations: int = 0) -> bool:
        """Whether there was enough left."""
        if enough := self.affords(model, classes, solves, generations):
            self._work_left -= self._work(model, classes, solves, generations)
        return enough

    @staticmethod
    def _work(model: Engine, classes: BlockClasses, solves: float, generations: int) -> float:
        linearising, product = (work + _CALL for work in BlockModel.work(model.ga, classes))
        return (solves * _NEWTON_STEPS + generations) * (linearising + product) + solves * _PRODUCTS * product


class FamilySearch:
    """The search at one float64 model.

    It skips the candidates that look like `known` attractors, and is cut short by one on whose classes
    `solves_needed` cannot be afforded.
    """

    def __init__(
        self, model: Engine, refinements: Refinements, known: Iterable[Pattern] = (), solves_needed: int = 1
    ) -> None:
        self.model, self.refinements, self.solves_needed = model, refinements, solves_needed
        self._known = list(known)
        self.found: list[Family] = []
        """Every fixed point that was met, symmetric and unstable ones too."""
        self.is_cut_short = False
        self._screen, self._broken = Screen(model), deque[Pattern]()
        self._tried: list[tuple[Pattern, bool]] = []

    def run(self, broken: Iterable[Pattern], scales: tuple[float, ...] = SCALES) -> list[Family]:
        """The asymmetric attractors. `broken` are fixed points that attract only while they stay symmetric."""
        self._broken += broken
        for pattern in self._screen.patterns(scales):
            if self.is_cut_short:
                break
            self._reaches_an_attractor(pattern)
        walked = 0
        while not self.is_cut_short and (self._broken or walked < len(self.found)):
            if self._broken:
                self.is_cut_short |= not self._descend(self._broken.popleft())
            else:
                self._walk_from(self.found[walked])
                walked += 1
        self.is_cut_short |= self._screen.is_cut_short
        return [family for family in self.found if family.stable and family.pattern.multiplicity > 1]

    def _descend(self, pattern: Pattern) -> bool:
        """Break a point's symmetry, in every way if that is cheap. Whether that shows where its neighbours go."""
        splits = list(pattern.splits(fewest=False)) if pattern.multiplicity == 1 else []
        if all(split.classes.size <= _FEW_CLASSES for split in splits) and sum(map(self._reaches_an_attractor, splits)):
            return True
        leaving = self._screen.leaving(pattern.logits)
        if leaving is not None and leaving.runs != pattern.runs:
            is_known = any(family.stable and family.pattern.outline == leaving.outline for family in self.found)
            if is_known or self._reaches_an_attractor(leaving):
                return True
        return any(map(self._reaches_an_attractor, pattern.splits(fewest=True)))

    def _walk_from(self, family: Family) -> None:
        """Attractors come in chains that differ by one locus or block, and linkage can hide some from the screen."""
        if family.stable and family.model.space.size <= _FEW_CLASSES:
            for logits in self._screen.neighbours(family.pattern):
                pattern = Pattern.of(family.pattern.coarse, logits, 0)
                if pattern.multiplicity > 1 and pattern.classes.size <= _FEW_CLASSES and self._is_new(pattern):
                    self._reaches_an_attractor(pattern)

    def _is_new(self, pattern: Pattern) -> bool:
        known = (*(family.pattern for family in self.found if family.stable), *(tried for tried, _ in self._tried))
        return all(other.outline != pattern.outline for other in known)

    def _reaches_an_attractor(self, pattern: Pattern) -> bool:
        """Whether the map carries a population with this pattern to a fixed point that attracts on its classes."""
        if any(pattern.outline == other.outline for other in self._known):
            return True
        for other, outcome in self._tried:
            if pattern.is_near(other, NUDGE):
                return outcome
        outcome = any(self._outcomes(pattern))
        self._tried.append((pattern, outcome))
        return outcome

    def _outcomes(self, pattern: Pattern) -> Iterator[bool]:
        classes = pattern.classes
        if not self.refinements.affords(self.model, classes, self.solves_needed):
            self.is_cut_short = True
            return
        model = self.refinements.of(self.model, classes)
        state, charts = model.starts.independent(pattern.shares()), Charts(model)
        for generations in _STRETCHES:
            if not self.refinements.spend(self.model, classes, 1, generations):
                self.is_cut_short = True
                return
            try:
                state = model.trajectory(state, generations)[-1]
            except OUTSIDE_THE_MAP:
                return
            point = solve_fixed_point(model, charts.around(state), state)
            if point is not None and (family := self.add(classes, point)) is not None:
                is_as_expected, is_near = family.pattern.runs == pattern.runs, _is_near(point, state)
                if family.stable:
                    yield is_as_expected or is_near
                elif family.stable_in_model and (is_as_expected or is_near):
                    yield is_as_expected or stability_of(model, point).attracts_in_model

    def add(self, classes: BlockClasses, point: Solved) -> Family | None:
        """The family of a fixed point on any finer classes, unless it is too ill determined to have one."""
        if point.is_singular:
            return None
        tolerance = max(SAFETY * point.reach, RESOLVED)
        pattern, state = Pattern.of_population(self._screen.space, classes, point.state, tolerance)
        for family in self.found:
            if pattern.is_near(family.pattern, tolerance + SAFETY * family.point.reach):
                return family
        model = self.model if pattern.multiplicity == 1 else self.refinements.of(self.model, pattern.classes)
        chart = Charts(model).around(state)
        is_as_solved = pattern.classes == classes and np.array_equal(state, point.state)
        solved = point if is_as_solved else solve_fixed_point(model, chart, state)
        if solved is None or chart.distance(solved.state, state) > LOOSEST:
            self.is_cut_short = True
            return None
        found = stability_of(model, solved)
        family = Family(
            pattern, model, solved, found.attracts_in_model, found.attracts_in_model and found.overall.clear < 0
        )
        self.found.append(family)
        if family.stable_in_model and found.overall.clear > 0 and pattern.multiplicity > 1:
            self._broken.append(pattern)
        return family


def _is_near(point: Solved, state: Array) -> bool:
    return point.chart.distance(point.state, state) < NUDGE
