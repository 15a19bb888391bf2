"""Where along a range to search for the fixed points from which branches are started."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice

import numpy as np

from gacore.errors import NotIsolatedError
from gacore.model import Model
from gacore.scalars import Array
from gadyn.continuation.curve import Ending
from gadyn.continuation.events import level_guess
from gadyn.dynamics import peaks
from gadyn.dynamics.branch_set import BranchSet, ChartedCurve
from gadyn.dynamics.cycles import Iterated
from gadyn.dynamics.detection import FOLD
from gadyn.dynamics.equations import CHEAP_SOLVE, LARGEST_DENSE_SOLVE
from gadyn.dynamics.homotopy import climb, complete_along_homotopy, far_ends
from gadyn.dynamics.judging import not_isolated, stability_of
from gadyn.dynamics.search import Budget, Search, Start
from gadyn.dynamics.theory import listed_fixed_points
from gadyn.numerics.tolerances import DIFFERENCE, LOOSEST, NUDGE
from gadyn.results.progress import Report

_PROBES = tuple(part / 4096 for part in (4095.5, 0.5, 1938, 3133, 931, 3650, 448, 2531, 1441))
"""Where along the range to search, in order. None is at a round value, where bifurcations like to sit."""
_SCAN, _FINE_SCAN = (tuple((np.arange(count) + 8 / 17) / count) for count in (16, 48))
_RESTS = 3
"""How many values of the scan a large model skips after one that brought nothing."""
_MOST_FOLLOW_UPS = 16
_UNVISITED = 0.3
"""The share of a population that must differ from every point of a branch for an estimate to stand for another."""


class Exploration:
    """Searches at more values, and harder, the more there is to find, and follows what it finds."""

    def __init__(self, branches: BranchSet, report: Report = lambda done, total: None) -> None:
        self.branches, self.problem, self.axis, self.report = (
            branches,
            branches.problem,
            branches.problem.axes[0],
            report,
        )
        self.probes: dict[float, bool] = {}
        """For each coordinate that was searched, whether nothing showed a point to be missing there."""
        self.continua: list[float] = []
        self._followed_up: set[ChartedCurve] = set()
        self._stalls: list[float] = []
        # Two seeds mean one peak. It takes more than that, or than one plain S, to suggest that anything is hidden.
        middle = self.problem.model_at([self.axis.at(0.5)])
        is_ordinary = not isinstance(middle, Iterated) and not self.problem.charts.has_faces
        self._has_one_peak = is_ordinary and len(list(islice(middle.starts.seeds(), 3))) == 2
        self._follows_peaks = branches.stable_only and middle.starts.peaks() is not None
        """Whether a search costs less than a climb from each of its attractors would, so that scans replace climbs."""

    @property
    def _is_plain(self) -> bool:
        curves = self.branches.curves
        folds = sum(point.event == FOLD for curve in curves for point in curve.points)
        return self._has_one_peak and len(curves) <= 3 and folds <= 2 and all(self.probes.values())

    def run(self, *, closed_branches: bool = True, is_constant: bool = False) -> Exploration:
        """`is_constant` says that the parameter changes nothing in this range, so that one search is enough."""
        size = self.problem.size
        probes = (
            _PROBES[2:3]
            if is_constant
            else _PROBES[: 9 if size <= CHEAP_SOLVE else 5 if size <= LARGEST_DENSE_SOLVE or self._follows_peaks else 3]
        )
        for count, part in enumerate(probes):
            if count >= 3 and self._is_plain:
                break
            self.report(count, len(probes))
            self._probe(self.axis.at(part), thorough=is_constant)
        if not is_constant:
            unexplained = self._scan_estimates()
            if self._follows_peaks:
                self._scan_off_peaks()
            elif closed_branches:
                self._climb_from(unexplained)
        if len(self.continua) == len(self.probes):
            raise not_isolated(f" at {self.axis.name} = {self.axis.value(self.continua[0]):g}")
        return self

    def _probe(
        self, t: float, starts: list[Start] | None = None, thorough: bool = False, also_own: bool = False
    ) -> None:
        """Search at one value, from the given starts or else from the model's own."""
        model = self.problem.model_at([t])
        if starts is None and self._is_plain and 0 < self.branches.count_at(t) == len(list(model.starts.estimates())):
            self.probes[t] = True
            return
        search = Search(model, self.problem.charts, self.branches.points_at(t))
        try:
            for start in starts or ():
                search.attempt(start)
            if starts is None or also_own:
                self._search(search, t, thorough)
            self._adopt(search, t)
            if search.misses_a_point and not self.branches.stable_only:
                search.run(Budget.of(model, thorough=False)._replace(neighbours=2, trusts_looks=False))
                if search.misses_a_point:
                    complete_along_homotopy(search)
                self._adopt(search, t)
            missed = search.misses_a_point and not self.branches.stable_only
            missed |= len(search.points) > self.branches.count_at(t) and not self.branches.stable_only
            missed |= any(point.is_singular for point in search.families)
            self.probes[t] = not missed and self.branches.is_sound_at(t)
        except NotIsolatedError:
            self.probes[t] = False
            self.continua.append(t)
        self._follow_up()

    def _search(self, search: Search, t: float, thorough: bool) -> None:
        model, stable_only = search.model, self.branches.stable_only
        listed = listed_fixed_points(model, stable_only)
        if listed is None and stable_only:
            listed = peaks.attractors(model, (), [point.state for point in search.points], lambda done, total: None)
        if listed is not None:
            for point in listed:
                search.attempt(Start(point.population.copy()))
        elif self._is_plain and not thorough:
            expected = len(list(model.starts.estimates())) or np.inf
            for seed in model.starts.seeds():
                if len(search.points) < expected:
                    search.attempt(Start(seed, (30, 300)), trusts_looks=True)
        else:
            search.run(Budget.of(model, thorough))

    def _adopt(self, search: Search, t: float) -> None:
        """Follow a search's points, and give it those that their branches lead to."""
        for point in list(search.families):
            if not point.is_singular:
                self.branches.add_through(point, t)
        for point in self.branches.points_at(t):
            search.add(point)

    def _follow_up(self) -> None:
        """Where a branch is lost, or its attractor is, see what is just beyond and where the population goes."""
        while found := next((curve for curve in self.branches.curves if curve not in self._followed_up), None):
            self._followed_up.add(found)
            for end, ending in zip((found.points[0], found.points[-1]), found.curve.ends, strict=True):
                is_new = ending.is_failure and all(abs(end.position[-1] - t) > DIFFERENCE for t in self._stalls)
                self._stalls += [end.position[-1]] * int(is_new)
                if ending is Ending.UNSTABLE or (is_new and len(self._stalls) <= _MOST_FOLLOW_UPS):
                    inner = found.points[len(found.points) // 2].position[-1]
                    away = 1 if end.position[-1] > inner else -1
                    for shift in (away * NUDGE,) if ending is Ending.UNSTABLE else (-LOOSEST, LOOSEST):
                        t = float(end.position[-1] + shift)
                        if self.problem.lows[0] < t < self.problem.highs[0] and not (
                            ending is Ending.UNSTABLE and self._falls_to_a_branch(found.problem.state(end.position), t)
                        ):
                            stretches = (30, 300, 2000) if ending is Ending.UNSTABLE else (0, 30, 300)
                            self._probe(
                                t, [Start(found.problem.state(end.position), stretches)], also_own=ending.is_failure
                            )

    def _falls_to_a_branch(self, state: Array, t: float) -> bool:
        """A quick look, which spares solving for every branch at the end of every other."""
        return self._follows_peaks and peaks.falls_to_one_of(self.problem.model_at([t]), state, self._rough_states(t))

    def _rough_states(self, t: float) -> list[Array]:
        along = np.eye(1, self.problem.size + 1, self.problem.size)[0]
        return [
            curve.problem.state(level_guess(a, b, along, t)[0])
            for curve in self.branches.curves
            for a, b in curve.steps_across(t)
        ]

    def _scan_off_peaks(self) -> None:
        """An attractor at no peak is born and dies in folds, which may both lie between two probes."""
        for t in map(self.axis.at, _FINE_SCAN):
            model = self.problem.model_at([t])
            known = self._rough_states(t) if (states := model.starts.off_peaks()) else []
            if new := [state for state in states if not peaks.falls_to_one_of(model, state, known)]:
                self._probe(t, [Start(peaks.carried_along(model, state, 300), (0, 300)) for state in new])

    def _is_unvisited(self, state: Array, visited: Array) -> bool:
        return bool(np.abs(visited - state).sum(axis=1).min(initial=np.inf) / 2 > _UNVISITED)

    def _visited(self) -> Array:
        positions = [point.position[:-1] for curve in self.branches.curves for point in curve.points]
        return self.problem.chart.state(np.array(positions).reshape(-1, self.problem.size))

    def _scan_estimates(self) -> list[float]:
        """Try, at many more values, the estimates that no branch accounts for. Returns where some remain so."""
        unexplained, visited, rest = [], self._visited(), 0
        for t in map(self.axis.at, scan := _SCAN[1::2] if self._is_plain else _SCAN):
            estimates = list(self.problem.model_at([t]).starts.estimates())
            is_short = len(estimates) > self.branches.count_at(t) or not self._is_plain
            new = [Start(state, (3, 30)) for state in estimates if is_short and self._is_unvisited(state, visited)]
            rest -= 1
            if new and rest < 0 and len(estimates) > (count := self.branches.count_at(t)):
                self._probe(t, new)
                rest = 0 if self.branches.count_at(t) > count or self.problem.size <= CHEAP_SOLVE else _RESTS
                visited = self._visited()
            unexplained.append(bool(new) and any(self._is_unvisited(state, visited) for state in estimates))
        runs = (list(run) for flag, run in groupby(zip(scan, unexplained, strict=True), lambda pair: pair[1]) if flag)
        return [self.axis.at(run[part * (len(run) - 1) // 2][0]) for run in runs for part in (1, 2)]

    def _climb_from(self, unexplained: list[float]) -> None:
        """Closed branches: climb from the attractors that exist at the far ends of a second parameter."""
        middle = self.problem.model_at([self.axis.at(0.5)])
        if not self.problem.charts.whole.is_interior or isinstance(middle, Iterated):
            return
        is_over_mutation = isinstance(self.axis.path, str) and self.axis.path.startswith("mutation.")
        is_screened = is_over_mutation and next(middle.starts.estimates(), None) is not None
        for t in dict.fromkeys(unexplained if is_screened else map(self.axis.at, _PROBES[2:5])):
            for second, value, state in self._far_attractors(self.problem.model_at([t])):
                is_known = is_screened and not self._is_unvisited(state, self._visited())
                if not is_known and (arrival := climb(self.problem, t, second, value, state)) is not None:
                    self._probe(arrival[0], [Start(arrival[1])])

    def _far_attractors(self, model: Model) -> Iterator[tuple[str, float, Array]]:
        for second, value in far_ends(model, self.axis.path):
            search = Search(model.with_parameter(second, value), self.problem.charts)
            with suppress(NotIsolatedError):
                search.run(Budget.of(model, thorough=False)._replace(neighbours=0, patience=0))
            for point in search.families:
                if not point.is_singular and stability_of(search.model, point).attracts_in_model:
                    yield second, value, point.state

    def unknown(self) -> list[tuple[float, float]]:
        """Around each thing that went wrong, the coordinates out to the nearest searches that showed nothing amiss."""
        low, high = float(self.problem.lows[0]), float(self.problem.highs[0])
        if self.branches.full:
            return [(low, high)]
        trusted = [t for t, is_whole in self.probes.items() if is_whole]
        if self.branches.strays():
            return [(low, high)]
        return [
            (max((s for s in trusted if s < t), default=low), min((s for s in trusted if s > t), default=high))
            for t, _ in self.troubles()
        ]

    def troubles(self) -> Iterator[tuple[float, str]]:
        """Each thing that went wrong, at its coordinate, in words with a place for the parameter's value."""
        yield from ((t, "a branch could not be followed past {}") for t in self.branches.failures())
        yield from ((t, "two branches end at one point at {}, so one may count twice") for t in self.branches.strays())
        yield from ((t, "at {} the fixed points are not isolated") for t in self.continua)
        missing = (t for t, is_whole in self.probes.items() if not is_whole and t not in self.continua)
        yield from ((t, "at {} at least one fixed point is missing or doubtful") for t in missing)
