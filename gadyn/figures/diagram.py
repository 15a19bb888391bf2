"""The figure of a bifurcation diagram."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes

from gacore.partitions.invariance import grouped
from gacore.scalars import Array
from gadyn.dynamics.diagram import Branch, Diagram
from gadyn.dynamics.models import summed
from gadyn.figures.curves import smooth
from gadyn.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SHADE,
    VERMILION,
    axes,
    in_decades,
    legend,
    line_style,
    parameter_label,
)

MARKERS = {
    "fold": "o",
    "branch-point": "s",
    "flip": "^",
    "neimark-sacker": "*",
    "symmetry-breaking": "D",
    "border-collision": "|",
    "jump": "x",
}
DRAWN: WeakKeyDictionary[Axes, tuple[Diagram, Callable[[Array], Any] | None]] = WeakKeyDictionary()
"""The diagram on some axes, and the quantity that they show, for `overlay`."""


def plot_diagram(diagram: Diagram, ax: Axes | None, y: Callable[[Array], Any] | None, ylabel: str) -> Axes:
    name = diagram.model.observable if y is None else getattr(y, "__name__", "<lambda>").replace("_", " ")
    ax = axes(ax, parameter_label(diagram.parameter), ylabel or name.replace("<lambda>", "y"))
    DRAWN[ax] = diagram, y
    for low, high in diagram.bistable_intervals:
        ax.axvspan(float(low), float(high), color=SHADE, linewidth=0, label="bistable")
    for low, high in diagram.uncounted_intervals:
        ax.axvspan(low, high, color="0.93", linewidth=0, zorder=0.5, label="asymmetric attractors may be uncounted")
    for low, high in diagram.unknown_intervals:
        ax.axvspan(low, high, fill=False, hatch="//", edgecolor="0.7", linewidth=0, label="count unknown")
    for value in diagram.thresholds:
        ax.axvline(value, color=GREY, linestyle="-.", linewidth=0.8, zorder=1, label="threshold")
    for branch in (*(diagram.branches if y else _one_of_each(diagram.branches)), *diagram.cycles, *diagram.asymmetric):
        populations = summed(diagram.model, branch.classes or diagram.model.space, branch.populations) if y else ()
        heights = branch.mean_fitness if y is None else np.array([float(y(p)) for p in populations])
        for phase in branch.phases.T if y is None and diagram.period > 1 and branch.phases is not None else [heights]:
            _draw_branch(ax, branch, phase, diagram.logarithmic)
    for point in diagram.bifurcations:
        height = float(point.mean_fitness if y is None else y(point.population))
        label = "Neimark–Sacker" if point.kind == "neimark-sacker" else point.kind.replace("-", " ")
        size = 8 if point.kind == "neimark-sacker" else 5
        ax.plot(float(point.value), height, MARKERS[point.kind], color="black", markersize=size, label=label)
    if diagram.logarithmic:
        in_decades(ax, "x", *diagram.span)
    ax.set_xlim(diagram.span)
    if y is None and diagram.model.ga is None and diagram.branches:
        _leave_out_poles(ax, diagram)
    if not diagram.complete:
        ax.set_title("incomplete: a branch could not be followed to its end", fontsize="small", loc="left")
    legend(ax)
    return ax


def _one_of_each(branches: Sequence[Branch]) -> list[Branch]:
    """The images of a branch lie on top of it."""
    curves = (np.array([branch.values, branch.mean_fitness], dtype=np.float32).tobytes() for branch in branches)
    return [alike[0] for alike in grouped(branches, curves)]


def _leave_out_poles(ax: Axes, diagram: Diagram) -> None:
    """A branch that runs off to infinity must not flatten all the others."""
    branches = (*diagram.branches, *diagram.cycles)
    heights = np.concatenate([branch.mean_fitness for branch in branches])
    widths = np.concatenate([np.abs(np.gradient(branch.values)) for branch in branches])
    low, high = np.quantile(heights, [0.1, 0.9], weights=widths, method="inverted_cdf")
    if np.ptp(heights) > 30 * (high - low) > 0:
        ax.set_ylim(max(heights.min(), 2 * low - high), min(heights.max(), 2 * high - low))


def _draw_branch(ax: Axes, branch: Branch, heights: Array, logarithmic: bool) -> None:
    kinds = (
        (branch.stable, True, True, *((BLUE, "stable") if branch.classes is None else (ORANGE, "stable, asymmetric"))),
        (branch.stable_in_model & ~branch.stable, False, True, PURPLE, "stable only if symmetric"),
        (~branch.stable_in_model & (np.array(branch.kinds) == ""), False, False, VERMILION, "unstable"),
    )
    across = np.log(branch.values) if logarithmic else branch.values
    for flags, stable, stable_in_model, colour, label in kinds:
        for first, last in branch.stretches(flags):
            part = slice(first, last + 1)
            x, y = smooth(branch.arclength[part], np.column_stack([across[part], heights[part]]))
            ax.plot(
                np.exp(x) if logarithmic else x,
                y,
                linestyle=line_style(stable, stable_in_model),
                color=colour if branch.period == 1 else GREEN,
                zorder=1.9 if stable else 1.8,  # mirror images and boundary points can project onto one line
                linewidth=1.7 if branch.period == 1 else 1.2,
                label=label if branch.period == 1 else f"period {branch.period}, {label}",
            )
