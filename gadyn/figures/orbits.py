"""Figures of trajectories."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from gacore.scalars import Array
from gadyn.dynamics.hysteresis import Hysteresis
from gadyn.dynamics.orbits import Trajectory
from gadyn.figures.style import GREEN, ORANGE, axes, in_decades, legend, parameter_label, plain


def plot_trajectory(run: Trajectory, ax: Axes | None, y: Callable[[Array], Any] | None, label: str | None) -> Axes:
    ax = axes(ax, "generation", run.model.observable if y is None else "y")
    heights = run.mean_fitness.astype(float) if y is None else [float(y(p)) for p in run.populations]
    ax.plot(heights, label=None if label is None else plain(label))
    ax.margins(x=0)
    legend(ax)
    return ax


def plot_hysteresis(sweep: Hysteresis, ax: Axes | None) -> Axes:
    ax = axes(ax, parameter_label(sweep.parameter), sweep.model.observable)
    for heights, marker, colour, label in ((sweep.up, ">", ORANGE, "going up"), (sweep.down, "<", GREEN, "going down")):
        ax.plot(sweep.values, heights, marker=marker, markersize=4, linewidth=0.8, color=colour, label=label)
    if sweep.logarithmic:
        in_decades(ax, "x", sweep.values[0], sweep.values[-1])
    legend(ax)
    return ax
