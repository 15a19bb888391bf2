"""The search for the cheapest way out of an attractor's basin.

Every saddle on the basin's boundary is a way out, and each is costed roughly. A symmetric path is always stationary,
so the search goes on among finer classes, with their own saddles and with the best path pushed off its symmetry.
"""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.errors import LimitError, NotIsolatedError
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gadyn.dynamics.barriers.action import logarithms, normalised
from gadyn.dynamics.barriers.classes import breaks_symmetry, lifted, outline, splits, symmetrised
from gadyn.dynamics.barriers.exits import distance, way_out
from gadyn.dynamics.barriers.minimising import Path, least_action
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.points import FixedPoints
from gadyn.dynamics.search import Budget, Search, Start
from gadyn.numerics.tolerances import LOOSEST, RESOLVED, TINY
from gadyn.results.progress import Report
from unitation import BlockModel

MOST_CLASSES = 512
"""Past this, no path of a useful length fits in memory."""
_MOST_NEEDED_CLASSES = 256
"""Finer classes up to this size are searched unasked, if there is a sign of a way out among them."""
_PUSH = 1 / 4
"""How far a path is pushed off its symmetry, against its own length."""


class Way(NamedTuple):
    """A path, and the saddle at its end."""

    path: Path
    saddle: Array


class WaySearch:
    """The ways out of one attractor, to a relative `tolerance`."""

    def __init__(self, model: Engine, attractor: Array, tolerance: float, report: Report) -> None:
        self.model, self.attractor, self.tolerance, self._report = model, attractor, tolerance, report
        self.ways: list[Way] = []
        self.searched: list[BlockClasses] = []
        self.unfinished: list[str] = []
        """Where a cheaper way may lie, in words."""
        self.refusal: LimitError | None = None
        self._marks: list[Array] = []
        self._rng = np.random.default_rng(0)

    def run(self, points: FixedPoints, most_classes: int) -> Way | None:
        """The cheapest way. `points` are the model's own."""
        if points.known_incomplete or points.untried_seeds or points.uncounted:
            self.unfinished.append("the list of fixed points is incomplete")
        search = Search(self.model, Charts(self.model))
        self._try_saddles(search, [point.population for point in points if not point.stable_in_model])
        known = [(p.model, p.population) for p in (*points, *points.asymmetric) if isinstance(p.model, Engine)]
        needed = [point.model.space for point in points.asymmetric]
        for classes in needed:
            assert isinstance(classes, BlockClasses)
            if not self._refine(self.model, classes, known, max(most_classes, _MOST_NEEDED_CLASSES)):
                self.unfinished.append(f"the blocks {classes} hold another attractor, and have too many classes")
        done: list[Engine] = []
        while (model := self.model if not done or self.best() is None else self._best_model()) not in done:
            done.append(model)
            for classes in sorted(splits(model), key=lambda classes: classes.size):
                is_needed = self._best_model() is model and self._may_be_bypassed()
                self._refine(model, classes, known, max(most_classes, _MOST_NEEDED_CLASSES * is_needed))
        if self._may_be_bypassed():
            self.unfinished.append("the saddle is unstable among finer classes")
        return self.best()

    def best(self) -> Way | None:
        """Every way that may be the cheapest is solved in full. Of those that tie, the one found first is kept."""
        best = None
        for index in sorted(range(len(self.ways)), key=lambda index: self.ways[index].path.value):
            path = self.ways[index].path
            if path.tolerance > self.tolerance and (best is None or path.value - path.error < best.value):
                path = least_action(path, self.tolerance)
                self.ways[index] = self.ways[index]._replace(path=path)
            best = path if best is None or path.value < best.value else best
        if best is None:
            return None
        solved = (way for way in self.ways if way.path.tolerance <= self.tolerance)
        return next(way for way in solved if way.path.value - way.path.error <= best.value)

    def _best_model(self) -> Engine:
        return self.model if (best := self.best()) is None else best.path.model

    def _may_be_bypassed(self) -> bool:
        """From a saddle with a second unstable direction, the boundary falls away to a cheaper one."""
        return (best := self.best()) is not None and breaks_symmetry(best.path.model, best.saddle)

    def _refine(self, coarse: Engine, classes: BlockClasses, known: list[tuple[Engine, Array]], limit: int) -> bool:
        """Search some finer classes, unless they are too many. Whether they have now been searched."""
        if any(outline(classes, self.model.space) == outline(other, self.model.space) for other in self.searched):
            return True
        if classes.size > min(limit, MOST_CLASSES):
            return False
        model = BlockModel(coarse.ga, classes)
        self.searched.append(classes)
        search = Search(model, Charts(model))
        try:
            for other, state in [*known, *((way.path.model, way.saddle) for way in self.ways)]:
                if classes.refines(other.space):
                    search.attempt(Start(lifted(state, other.space, classes)))
            search.run(Budget.of(model, thorough=False)._replace(neighbours=3))
        except NotIsolatedError:
            self.unfinished.append(f"the fixed points on the blocks {classes} are not isolated")
            return True
        if (best := self.best()) is not None and classes.refines(best.path.model.space):
            self._try_without_symmetry(search, model, best)
        self._try_saddles(search, [point.state for point in search.points])
        return True

    def _try_saddles(self, search: Search, saddles: Iterable[Array]) -> None:
        model, pending = search.model, deque(saddles)
        assert isinstance(model, Engine)
        attractor = lifted(self.attractor, self.model.space, model.space)
        while pending:
            saddle = pending.popleft()
            # Images under the attractor's symmetry, and the same point on other classes, agree in these.
            mark = np.array([model.observe(saddle), distance(saddle, attractor)])
            if mark[1] < RESOLVED or any(np.allclose(mark, other, rtol=RESOLVED, atol=0) for other in self._marks):
                continue
            try:
                path = way_out(model, attractor, saddle)
            except LimitError as error:
                self.refusal, path = error, None
                self.unfinished.append(error.cause)
            if path is not None:
                self._marks.append(mark)
                if model.symmetry.permutations():
                    path = self._pushed(path, model.space.representatives() @ self._rng.normal(size=model.length))
                path = self._costed(path)
                self.ways.append(Way(path, saddle))
                pending += self._saddles_beside(search, path)

    def _try_without_symmetry(self, search: Search, model: BlockModel, way: Way) -> None:
        coarse, fine = way.path.model.space, model.space
        populations = lifted(np.exp(way.path.logarithms), coarse, fine)
        ones = fine.counts @ self._rng.normal(size=len(fine.blocks))
        even = symmetrised(populations * ones, coarse, fine) / symmetrised(populations, coarse, fine)
        start = self._pushed(Path(model, logarithms(populations), way.path.rates), ones - even)
        path = self._costed(start)
        self._saddles_beside(search, path)
        before, after = (
            distance(rows, symmetrised(rows, coarse, fine)).max()
            for rows in (np.exp(start.logarithms), np.exp(path.logarithms))
        )
        if after > before / 4 or path.value + path.error < way.path.value:
            self.ways.append(Way(path, lifted(way.saddle, coarse, fine)))

    def _costed(self, path: Path) -> Path:
        self._report(len(self.ways) + len(self.searched), None)
        return least_action(path, max(LOOSEST, self.tolerance))

    @staticmethod
    def _pushed(path: Path, tilts: Array) -> Path:
        """Tilt each population, the more the further it is from both ends."""
        populations = np.exp(path.logarithms)
        clearance = np.minimum(distance(populations, populations[0]), distance(populations, populations[-1]))
        tilts = tilts - np.vecdot(populations, tilts)[:, None]
        spread = np.sqrt(np.vecdot(populations, tilts**2)).max() + TINY
        return path._replace(logarithms=normalised(path.logarithms + 4 * _PUSH * clearance[:, None] * tilts / spread))

    @staticmethod
    def _saddles_beside(search: Search, path: Path) -> list[Array]:
        """A path that finds a cheaper saddle on its way has paid all by then, and coasts from there to its own."""
        paid = np.cumsum(path.costs) / path.costs.sum()
        found = []
        for generation in np.unique(np.searchsorted(paid, 1 - 1 / 4 ** np.arange(1, 6))):
            with suppress(NotIsolatedError):
                if (point := search.attempt(Start(np.exp(path.logarithms[generation + 1])))) is not None:
                    found.append(point.state)
        return found
