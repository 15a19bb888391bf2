"""Figures of trajectories."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from gacore.scalars import Array
from gadyn.dynamics.orbits import Trajectory
from gadyn.figures.style import axes, legend, plain


def plot_trajectory(run: Trajectory, ax: Axes | None, y: Callable[[Array], Any] | None, label: str | None) -> Axes:
    ax = axes(ax, "generation", run.model.observable if y is None else "y")
    heights = run.mean_fitness.astype(float) if y is None else [float(y(p)) for p in run.populations]
    ax.plot(heights, label=None if label is None else plain(label))
    ax.margins(x=0)
    legend(ax)
    return ax
