"""The attractors that have less symmetry than a model's own populations, at one setting of its parameters.

The images of an attractor under the model's symmetry are a family, and are solved once, on the finer classes that
one of them keeps. Candidates come from a screen at linkage equilibrium, and from every point that attracts only while
it stays symmetric.
"""

from collections import deque
from collections.abc import Iterable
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
from unitation import FEW_CLASSES, BlockModel, Pattern, Screen

MOST_WORK = 10**12
"""In multiplications, which is from half a minute to several. Work is counted and not timed, so that results repeat."""
_CALL = 2 * 10**6
"""What calling a step from Python costs, in multiplications."""
_NEWTON_STEPS, _PRODUCTS = 15, 200
"""About what solving and judging one point takes."""
_STRETCHES = (5, 40, 300, 3000)
"""The generations after each of which Newton's method is tried."""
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
        self.is_cut_short = self._lacks_work = False
        self._screen, self._broken = Screen(model), deque[Pattern]()
        self._tried: list[tuple[Pattern, bool]] = []

    def run(self, broken: Iterable[Pattern], scales: tuple[float, ...] = SCALES, *, walks: bool = True) -> list[Family]:
        """The asymmetric attractors. `broken` are fixed points that attract only while they stay symmetric."""
        self._broken += broken
        for pattern in self._screen.patterns(scales):
            if self._lacks_work:
                break
            self._reaches_an_attractor(pattern)
        walked = 0
        while not self.is_cut_short and (self._broken or (walks and walked < len(self.found))):
            if self._broken:
                self.is_cut_short |= not self._descend(self._broken.popleft())
            else:
                self._walk_from(self.found[walked])
                walked += 1
        self.is_cut_short |= self._screen.is_cut_short
        return [family for family in self.found if family.stable and family.pattern.multiplicity > 1]

    def _descend(self, pattern: Pattern) -> bool:
        """Break a point's symmetry, in every way if that is cheap. Whether that shows where its neighbours go."""
        is_cheap = pattern.multiplicity == 1 and all(
            s.classes.size <= FEW_CLASSES for s in pattern.splits(fewest=False)
        )
        if is_cheap and sum(map(self._reaches_an_attractor, pattern.splits(fewest=False))):
            return True
        leaving = self._screen.leaving(pattern.logits)
        if leaving is not None and leaving.runs != pattern.runs:
            is_known = any(family.stable and family.pattern.outline == leaving.outline for family in self.found)
            if is_known or self._reaches_an_attractor(leaving):
                return True
        return any(map(self._reaches_an_attractor, pattern.splits(fewest=True)))

    def _walk_from(self, family: Family) -> None:
        """Attractors come in chains that differ by one locus or block, and linkage can hide some from the screen."""
        if family.stable and family.model.space.size <= FEW_CLASSES:
            for logits in self._screen.neighbours(family.pattern):
                pattern = Pattern.of(family.pattern.coarse, logits, 0)
                if pattern.multiplicity > 1 and pattern.classes.size <= FEW_CLASSES and self._is_new(pattern):
                    self._reaches_an_attractor(pattern)

    def _is_new(self, pattern: Pattern) -> bool:
        known = (*(family.pattern for family in self.found if family.stable), *(tried for tried, _ in self._tried))
        return all(other.outline != pattern.outline for other in known)

    def _reaches_an_attractor(self, pattern: Pattern) -> bool:
        """Whether the map carries a population with this pattern to a fixed point that attracts on its classes."""
        if any(pattern.outline == other.outline for other in self._known):
            return True
        if self.is_cut_short and pattern.multiplicity > 1 and not self._is_new(pattern):
            return False
        for other, outcome in self._tried:
            if pattern.is_near(other, NUDGE):
                return outcome
        self._tried.append((pattern, outcome := self._settles(pattern)))
        return outcome

    def _settles(self, pattern: Pattern) -> bool:
        """Newton's method may leap to a point that the map would not reach, so it must land there twice or nearby."""
        classes = pattern.classes
        if not self.refinements.affords(self.model, classes, self.solves_needed):
            self.is_cut_short = self._lacks_work = True
            return False
        model = self.refinements.of(self.model, classes)
        state, charts = model.starts.independent(pattern.shares()), Charts(model)
        landings: list[Family | None] = []
        for generations in _STRETCHES:
            if not self.refinements.spend(self.model, classes, 1, generations):
                self._lacks_work = True
                break
            try:
                state = model.trajectory(state, generations)[-1]
            except OUTSIDE_THE_MAP:
                return False
            if (point := _solved_from(model, charts, state)) is None:
                continue
            family = self.add(classes, point)
            is_again = any(family is other for other in landings)
            landings.append(family)
            if family is None and is_again:  # a continuum, which cannot be counted
                break
            if family is not None and family.stable_in_model:
                if family.pattern.runs == pattern.runs:
                    return True
                if (is_again or _is_near(point, state)) and (
                    family.stable or stability_of(model, point).attracts_in_model
                ):
                    return True
            if family is not None and generations == _STRETCHES[-1] and _is_near(point, state):
                return False
        self.is_cut_short = True
        return False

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


def _solved_from(model: Engine, charts: Charts, state: Array) -> Solved | None:
    """Types that are dying out have no logarithm to converge to, so the face without them comes first."""
    chart, face = charts.around(state), charts.around(np.where(state > LOOSEST, state, 0))
    point = None if face is chart else solve_fixed_point(model, face, state)
    if point is not None and stability_of(model, point).attracts_in_model:
        return point
    return solve_fixed_point(model, chart, state)


def _is_near(point: Solved, state: Array) -> bool:
    return point.chart.distance(point.state, state) < NUDGE
