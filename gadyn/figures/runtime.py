"""Exact runtime against a parameter."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gadyn.figures import style
from gadyn.finite.runtime import RuntimeCurve

_MOST_DECADES = 6
"""How far above the best a curve over a real parameter is shown, so that its dip stays visible."""


def plot_runtime_curve(curve: RuntimeCurve, ax: Axes | None = None) -> Axes:
    is_new, is_whole = ax is None, curve.values.dtype.kind == "i"
    ax = style.axes(ax, style.parameter_label(curve.parameter), "expected evaluations")
    least, finite = curve.best.evaluations, curve.evaluations[np.isfinite(curve.evaluations)]
    (line,) = ax.plot(curve.values, curve.evaluations, marker="o" * is_whole, markersize=3)
    if curve.is_logarithmic:
        style.in_decades(ax, "x", curve.values[0], curve.values[-1])
    elif is_whole:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if not len(finite):
        return ax
    if finite.max() > 30 * least:
        ax.set_yscale("log")
    if curve.best_value in (curve.values[0], curve.values[-1]):
        return ax
    if is_new and finite.max() > least * 10**_MOST_DECADES:
        ax.set_ylim(least / 2, least * 10**_MOST_DECADES)
    label = f"fewest: {least:,.6g} at {curve.best_value:.4g}"
    ax.plot(curve.best_value, least, "o", color=line.get_color(), markerfacecolor="white", label=label)
    style.legend(ax, edgecolor="0.8")
    return ax
