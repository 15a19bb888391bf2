"""Where to search for the fixed points from which curves are started."""

from contextlib import suppress
from itertools import islice

import numpy as np

from gacore.charts import LogChart
from gacore.errors import InputError, NotIsolatedError
from gadyn.dynamics.continuation.atlas import Atlas
from gadyn.dynamics.continuation.axis import Axis
from gadyn.dynamics.continuation.sheet import Sheet
from gadyn.dynamics.numerics.linear import CHEAP_SOLVE, LARGEST_DENSE_SOLVE
from gadyn.dynamics.numerics.search import Search

_PROBES = (1.0, 0.0, 0.4731, 0.7649, 0.2273, 0.8912, 0.1094, 0.6180, 0.3517)
"""Where along the range to search. Inner ones avoid round values, at which bifurcations like to sit."""
_SKIMS = ((np.arange(24) + 0.4731) / 24).tolist()
_UNVISITED = 0.6
"""The L1 distance from every node past which an estimate cannot stand for a known curve."""


def explore(atlas: Atlas, probes: int = 3) -> None:
    """Search at several values of the parameter: at more, and harder, the more there is to find."""
    sheet, axis, rich = atlas.sheet, atlas.sheet.axes[0], False
    tiny, small = sheet.size <= CHEAP_SOLVE, sheet.size <= LARGEST_DENSE_SOLVE
    searched = []
    for count, fraction in enumerate(_PROBES if tiny else _PROBES[:5]):
        if count >= probes and not (rich and small):
            break
        t = axis.at(fraction)
        if axis.value(t) in (0, 1):  # rates are degenerate there
            t = axis.at(abs(fraction - 1e-4))
        search = _search_at(atlas, t)
        estimates = list(search.model.starts.estimates())
        searched.append(t)
        # Two seeds mean one peak. It takes more than one plain S to suggest that anything is hidden.
        rich = rich or len(list(islice(search.model.starts.seeds(), 3))) != 2
        if not rich:
            search.quick(generations=200 if small else 1)  # far cheaper than the Newton steps that they save
            _adopt(atlas, search, t)
            if len(estimates) > len(search.points):
                search.refine(estimates)
                estimates.clear()
                _adopt(atlas, search, t)
            folds = sum(node.kind == "fold" for curve in atlas.curves for node in curve.nodes)
            rich = len(search.points) not in (1, 3) or len(atlas.curves) > 3 or folds > 2
        if rich:
            search.refine(estimates)
            search.quick()
            _adopt(atlas, search, t)
            search.settle(60 if small else 6, generations=60)
            search.between(4 if tiny else 2 if small else 1)
            search.at_random(12 if small else 2, per_point=4 if tiny else 1 if small else 0, neighbours=4)
            _adopt(atlas, search, t)
    _visit_estimates(atlas)
    if rich and tiny and sheet.has_kinks:
        _skim(atlas)
    _pass_stalls(atlas)
    _mend_even_counts(atlas, searched)


def _search_at(atlas: Atlas, t: float) -> Search:
    return Search(atlas.sheet.model_at([t]), atlas.sheet.chart, atlas.states_at(t))


def _adopt(atlas: Atlas, search: Search, t: float) -> None:
    for state in list(search.points):
        atlas.add_through(state, t)
    for state in atlas.states_at(t):
        search.add(state)


def _visit_estimates(atlas: Atlas) -> None:
    """A closed curve can lie between the probes, so at many more values try the estimates that no curve comes near."""
    sheet = atlas.sheet
    visited, counted = np.empty((0, sheet.size)), 0
    stride = 3 if sheet.highs[0] - sheet.lows[0] < 1 else 1  # estimates change little over a narrow range
    for t in map(sheet.axes[0].at, _SKIMS[::stride]):
        for guess in sheet.model_at([t]).starts.estimates():
            if counted < len(atlas.curves):
                nodes, counted = (node for curve in atlas.curves for node in curve.nodes), len(atlas.curves)
                visited = sheet.chart.state(np.array([node.y[:-1] for node in nodes]))
            if np.abs(visited - guess).sum(axis=1).min(initial=np.inf) > _UNVISITED:
                search = _search_at(atlas, t)
                with suppress(NotIsolatedError):
                    search.refine([guess])
                    _adopt(atlas, search, t)


def _skim(atlas: Atlas) -> None:
    """Kinks pinch off short closed curves, so search lightly at many more values."""
    for t in map(atlas.sheet.axes[0].at, _SKIMS):
        search = _search_at(atlas, t)
        search.settle(6, generations=1)
        search.at_random(4, per_point=0, neighbours=1)
        _adopt(atlas, search, t)


def _pass_stalls(atlas: Atlas) -> None:
    """The map may jump where a curve stalls, as rank selection does where two fitness values swap."""
    sheet = atlas.sheet
    for stall in [stall for curve in atlas.curves for stall in curve.stalls][:8]:
        for t in np.clip(stall[-1] + np.array([-1e-3, 1e-3]), sheet.lows[0], sheet.highs[0]).tolist():
            search = _search_at(atlas, t)
            search.start_from(sheet.state(stall), generations=20)
            with suppress(NotIsolatedError):
                _adopt(atlas, search, t)


def _mend_even_counts(atlas: Atlas, searched: list[float]) -> None:
    """A map of the simplex into its interior has an odd number of fixed points, except at a bifurcation."""
    if not isinstance(atlas.sheet.chart, LogChart) or atlas.full:
        return
    for t in searched:
        if len(atlas.states_at(t)) % 2 == 0 and not atlas.bifurcates_at(t):
            search = _search_at(atlas, t)
            follow_branches(search, from_afar=True)
            _adopt(atlas, search, t)
            if len(atlas.states_at(t)) % 2 == 0:
                atlas.short.append(t)
                return


def follow_branches(search: Search, *, from_afar: bool = False) -> None:
    """Follow a search's points along the model's homotopy, to the others on their branches.

    `from_afar` adds the branch from the homotopy's far end, where a fixed point is easily found.
    """
    homotopy = search.model.starts.homotopy()
    if homotopy is None or not isinstance(search.chart, LogChart):
        return
    path, *span = homotopy
    with suppress(NotIsolatedError, InputError):
        axis = Axis.of(search.model, path, span)
        atlas = Atlas(Sheet(search.model, [axis], judged=False))
        if from_afar:
            far = _search_at(atlas, axis.at(1.0))
            far.settle(1, generations=3)
            _adopt(atlas, far, axis.at(1.0))
        t = axis.coordinate(float(search.model.parameter(path).value))
        for _ in range(3):
            for state in list(search.points):
                atlas.add_through(state, t)
            if not sum(search.start_from(state) for state in atlas.states_at(t)):
                break
            search.between(8)
