"""Figures of escape barriers."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from gacore.partitions.invariance import grouped
from gadyn.dynamics.barriers.barrier import Barrier
from gadyn.dynamics.barriers.window import BarrierDiagram
from gadyn.figures.style import GREY, PALETTE, SHADE, axes, in_decades, legend, parameter_label
from gadyn.numerics.tolerances import LOOSEST, ROUGH

_MOST_NAMED = 4


def plot_path(barrier: Barrier, ax: Axes | None) -> Axes:
    ax = axes(ax, "generation", "frequency of ones")
    paid = np.cumulative_sum(barrier.costs, include_initial=True) / barrier.costs.sum()
    ones = barrier.model.space.allele_frequencies(barrier.path)[..., 1]
    # The path takes for ever to leave and to arrive, so only the part in which it moves is shown.
    first, last = (
        int(np.argmax(np.abs(rows - rows[0]).max(axis=1) > ROUGH * np.ptp(rows, axis=0).max() / 2))
        for rows in (barrier.path, barrier.path[::-1])
    )
    first, last = max(first - 1, 0), len(ones) - max(last - 1, 0)
    ones, paid = ones[first:last], paid[first:last]
    low, high = np.interp([1 / 20, 19 / 20], paid, np.arange(len(paid)))
    ax.axvspan(low, high, color=SHADE, linewidth=0, label="90% of the cost")
    alike = [int(np.argmax(np.abs(ones.T - column).max(axis=1) < LOOSEST)) for column in ones.T]
    groups = grouped(range(len(alike)), alike)
    for loci, colour in zip(groups, cycle(PALETTE)):
        label = "every locus" if len(groups) == 1 else _named(loci)
        ax.plot(ones[:, loci[0]], color=colour, marker="o" if len(ones) < 60 else "", markersize=3, label=label)
    ax.plot(np.zeros(len(alike)), ones[0], "o", color="black", clip_on=False, label="attractor")
    ends = np.full(len(alike), len(ones) - 1), ones[-1]
    ax.plot(*ends, "o", color="black", markerfacecolor="white", clip_on=False, label="saddle")
    ax.set_title(f"the likeliest escape, with a barrier of {barrier.value:.4g}", fontsize="small", loc="left")
    legend(ax)
    return ax


def _named(loci: tuple[int, ...]) -> str:
    if len(loci) > _MOST_NAMED:
        return f"{len(loci)} loci, from locus {loci[0]}"
    return f"{'locus' if len(loci) == 1 else 'loci'} {', '.join(map(str, loci))}"


def plot_barriers(result: BarrierDiagram, ax: Axes | None) -> Axes:
    ax = axes(ax, parameter_label(result.parameter), "barrier")
    for low, high in result.windows:
        ax.axvspan(low, high, color=SHADE, linewidth=0, label="bistable")
    for heights, fitness, colour in zip(result.barriers, result.mean_fitness, cycle(PALETTE)):
        label = f"from mean fitness {np.nanmin(fitness):.3g} to {np.nanmax(fitness):.3g}"
        for index, (low, high) in enumerate(result.windows):
            inside = (low <= result.values) & (result.values <= high) & ~np.isnan(heights)
            style = {"color": colour, "markersize": 3, "label": None if index else label}
            ax.plot(result.values[inside], heights[inside], "o-", clip_on=False, **style)  # type: ignore[arg-type]
    for value in result.equal_at:
        ax.axvline(value, color=GREY, linestyle="-.", linewidth=0.8, label=f"equal at {value:.5g}")
    if result.logarithmic and result.values[-1] > 3 * result.values[0]:
        in_decades(ax, "x", result.values[0], result.values[-1])
    ax.set_ylim(bottom=0)
    legend(ax)
    return ax
