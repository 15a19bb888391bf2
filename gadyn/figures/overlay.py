"""Finite runs laid over a bifurcation diagram."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gacore.ga import GA
from gacore.partitions import Partition, UnitationClasses
from gacore.scalars import Array
from gadyn.dynamics.diagram import Diagram
from gadyn.finite.runs import Runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from xarray import DataArray, Dataset

type _Quantity = Callable[[Array], Any] | None


def overlay(
    diagram: Diagram,
    runs: Runs | Iterable[Runs] | Mapping[float, Runs] | Dataset | DataArray,
    ax: Axes | None = None,
    *,
    label: str = "finite runs",
) -> Axes:
    """Draw a diagram, and on it where each run ended, at its value of the parameter.

    Parameters
    ----------
    diagram : Diagram
        A bifurcation diagram.
    runs : Runs, list of Runs, {value: Runs}, Dataset or DataArray
        Runs on the diagram's landscape, or the result of `sweep(simulate, ...)` over its parameter. The numbers in a
        DataArray are drawn as they are.
    ax : Axes, optional
        If these came from `diagram.plot(y=...)`, the runs' last populations are drawn by the same `y`. Otherwise
        the diagram is drawn too, by mean fitness.
    label : str
        The runs' name in the legend.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.Needle(6, 6), mutation=0.05)
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(ga), "mutation.rate", (0.01, 0.2))
    >>> ax = diagram.plot(y=lambda p: p[0], ylabel="share of the needle")
    >>> gd.overlay(diagram, gd.simulate(ga, 1000, 50, runs=5, seed=1), ax).get_ylabel()
    'share of the needle'
    """
    from gadyn.figures.diagram import DRAWN
    from gadyn.figures.style import ORANGE, legend, plain

    if not isinstance(diagram, Diagram):
        raise InputError(f"the first argument is a {type(diagram).__name__}; write overlay(diagram, runs)")
    drawn, y = DRAWN.get(ax, (None, None)) if ax is not None and ax.has_data() else (None, None)
    ends = (_ends_of_sweep if hasattr(runs, "coords") else _ends_of_runs)(diagram, runs, y)
    if ax is None or drawn is not diagram:
        ax = diagram.plot(ax, y, "" if ax is None or drawn is None else ax.get_ylabel())
    across = np.concatenate([np.full(len(heights), value) for value, heights in ends])
    # Each run is its own dot: where runs end on different branches, their average lies on none.
    style: dict[str, Any] = {"s": 16, "color": ORANGE, "edgecolors": "black", "linewidths": 0.3, "alpha": 0.7}
    ax.scatter(across, np.concatenate([heights for _, heights in ends]), zorder=4, label=plain(label), **style)
    legend(ax)
    return ax


def _ends_of_runs(diagram: Diagram, runs: Any, y: _Quantity) -> list[tuple[float, Array]]:
    batches = [runs] if isinstance(runs, Runs) else list(runs.values() if isinstance(runs, Mapping) else runs)
    if not batches or not all(isinstance(batch, Runs) for batch in batches):
        raise InputError("runs must be results of simulate: a list, {value: runs}, or a sweep")
    for batch in batches:
        _require_same_landscape(diagram, batch.ga)
    values = runs if isinstance(runs, Mapping) else [batch.ga.parameter(diagram.parameter).value for batch in batches]
    space = diagram.model.space
    if y is None:
        heights = [batch.final_mean_fitness for batch in batches]
    elif isinstance(space, Partition):
        heights = [np.array([float(y(p)) for p in batch.final_frequencies(space)]) for batch in batches]
    else:
        raise InputError(f"the axes show a function of the states of {diagram.model!r}, and runs have no such states")
    return list(zip(map(float, values), heights, strict=True))


def _ends_of_sweep(diagram: Diagram, data: Any, y: _Quantity) -> list[tuple[float, Array]]:
    path, name = diagram.parameter, "final_mean_fitness" if y is None else "unitation"
    if path not in data.coords or (isinstance(data, Mapping) and name not in data):
        raise InputError(f"this sweep has no {name} along {path}; sweep simulate over that parameter")
    heights = data
    if isinstance(data, Mapping):
        heights, attributes = data[name], getattr(data, "attrs", {})
        if "ga" in attributes:
            _require_same_landscape(diagram, GA.from_dict(json.loads(attributes["ga"])))
        if y is not None and not isinstance(diagram.model.space, UnitationClasses):
            raise InputError("a sweep keeps unitation classes, but the axes show another quantity; pass a list of Runs")
    ends = [(float(value), heights.sel({path: value})) for value in heights[path].to_numpy()]
    if y is None or heights is data:
        return [(value, end.to_numpy().ravel()) for value, end in ends]
    rows = [(value, end.transpose(..., "ones").to_numpy().reshape(-1, end.sizes["ones"])) for value, end in ends]
    return [(value, np.array([float(y(row / row.sum())) for row in counts])) for value, counts in rows]


def _require_same_landscape(diagram: Diagram, ga: GA) -> None:
    own, path = diagram.model.ga, diagram.parameter
    if own is None:
        return
    if path not in own.parameters and not path.startswith("landscape."):  # a function, which may change anything
        is_same = own.length == ga.length
    else:
        if path.startswith("landscape.") and type(ga.landscape) is type(own.landscape):
            own = own.with_parameter(path, ga.parameter(path).value)
        values = own.landscape.unitation_values()
        is_same = own.landscape == ga.landscape or (values is not None and values == ga.landscape.unitation_values())
    if not is_same:
        raise InputError(
            f"the runs are on {ga.landscape!r}, but the diagram is of {own.landscape!r}; use one landscape"
        )
