"""Escape times against the size of the population."""

import math

import numpy as np
from matplotlib.axes import Axes

from gadyn.figures import style
from gadyn.finite.escape import EscapeCurve

_MARKS = {"exact": ("s", "exact chain"), "runs": ("D", "plain runs"), "splitting": ("o", "splitting")}


def plot_escape_curve(curve: EscapeCurve, ax: Axes | None = None) -> Axes:
    ax = style.axes(ax, "population size N", "mean generations to the goal")
    ax.set_yscale("log")
    known = [time for time in curve if 0 < time.mean < math.inf]
    for colour, (method, (marker, label)) in zip(style.PALETTE[2::-1], _MARKS.items(), strict=True):
        if rows := [(time.population_size, time.mean, *time.interval) for time in known if time.method == method]:
            sizes, means, low, high = np.transpose(rows)
            look = {"fmt": marker, "color": colour, "markersize": 4, "capsize": 2, "label": label}
            ax.errorbar(sizes, means, [means - low, high - means], **look)  # type: ignore[arg-type]
    if bounds := [(time.population_size, time.interval[0]) for time in curve if time.method == "bound"]:
        ax.plot(*np.transpose(bounds), "^", color=style.GREY, markerfacecolor="white", label="lower bound")
    if known and curve.barrier is not None and math.isfinite(curve.barrier):
        # The barrier gives no factor in front, so the line is laid through the largest N, where it holds best.
        last, ends = known[-1], curve.population_sizes[[0, -1]]
        logs = np.clip(math.log(last.mean) + curve.barrier * (ends - last.population_size), -700, 700)
        label = f"slope of the barrier, {curve.barrier:.4g}"
        ax.plot(ends, np.exp(logs), "--", color=style.GREY, linewidth=1, zorder=1, label=label)
    style.legend(ax)
    return ax
