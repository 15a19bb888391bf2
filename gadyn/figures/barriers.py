"""Figures of escape barriers."""

import numpy as np
from matplotlib.axes import Axes

from gacore.partitions.invariance import grouped
from gadyn.dynamics.barriers.barrier import Barrier
from gadyn.figures.style import SHADE, axes, legend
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
    for loci in (groups := grouped(range(len(alike)), alike)):
        label = "every locus" if len(groups) == 1 else _named(loci)
        ax.plot(ones[:, loci[0]], marker="o" if len(ones) < 60 else "", markersize=3, label=label)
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
