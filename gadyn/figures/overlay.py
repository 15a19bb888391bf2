"""Finite runs laid over a bifurcation diagram."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gacore.scalars import Array
from gadyn.dynamics.diagram import Diagram
from gadyn.finite.runs import Runs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def overlay(diagram: Diagram, runs: Any, ax: Axes | None = None, *, label: str = "finite runs") -> Axes:
    """Draw a diagram, and on it each run's final mean fitness at its value of the parameter.

    `runs` is a list of `Runs`, {value: Runs}, or the Dataset of `sweep(simulate, ...)` over that parameter.
    """
    from gadyn.figures.style import ORANGE, legend, plain

    if not isinstance(diagram, Diagram):
        raise InputError(f"the first argument is a {type(diagram).__name__}; write overlay(diagram, runs)")
    ends = _ends(diagram, runs)
    x, y = np.concatenate([np.full(len(end), value) for value, end in ends]), np.concatenate([end for _, end in ends])
    ax = diagram.plot(ax)
    # Each run is its own dot: where runs end on different branches, their average lies on none.
    ax.scatter(x, y, s=16, color=ORANGE, edgecolors="black", linewidths=0.3, alpha=0.7, zorder=4, label=plain(label))
    legend(ax)
    return ax


def _ends(diagram: Diagram, runs: Any) -> list[tuple[float, Array]]:
    path = diagram.parameter
    if hasattr(runs, "coords"):
        if path not in runs.coords or (isinstance(runs, Mapping) and "final_mean_fitness" not in runs):
            raise InputError(f"this sweep has no final_mean_fitness along {path}; sweep simulate over that parameter")
        values = runs["final_mean_fitness"] if isinstance(runs, Mapping) else runs
        return [(float(value), values.sel({path: value}).to_numpy().ravel()) for value in values[path].to_numpy()]
    batches = [runs] if isinstance(runs, Runs) else list(runs.values() if isinstance(runs, Mapping) else runs)
    if not batches or not all(isinstance(batch, Runs) for batch in batches):
        raise InputError("runs must be results of simulate: a list, {value: runs}, or a sweep")
    values = runs if isinstance(runs, Mapping) else [batch.ga.parameter(path).value for batch in batches]
    return [(float(value), batch.final_mean_fitness) for value, batch in zip(values, batches, strict=True)]
