"""Estimates in figures."""

from collections.abc import Iterable, Mapping
from typing import Any

from matplotlib.axes import Axes

from papers.judging.estimates import Cost, Estimate

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9")
"""Okabe and Ito's, as in the library's own figures."""
BLUE, VERMILION = PALETTE[:2]


def legend(ax: Axes, **options: Any) -> None:
    by_label = {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    defaults: dict[str, Any] = {"fontsize": "small", "edgecolor": "none", "framealpha": 0.85}
    ax.legend(by_label.values(), by_label, **defaults | options)


def error_bars(ax: Axes, x: Iterable[float], y: Iterable[Estimate], label: str, **options: Any) -> Any:
    """Draw estimates with their errors, and return the colour that they got."""
    values, errors = zip(*((estimate.value, estimate.error) for estimate in y), strict=True)
    defaults = {"marker": "o", "markersize": 4, "capsize": 2, "linewidth": 1.3, "elinewidth": 0.8}
    bars = ax.errorbar(list(x), values, errors, label=label, **{**defaults, **options})
    legend(ax)
    return bars.lines[0].get_color()


def cost_curve(ax: Axes, costs: Mapping[int, Cost], label: str, **options: Any) -> None:
    """Draw costs on a logarithmic axis, with an arrow on each lower bound."""
    colour = error_bars(ax, costs, [cost.evaluations for cost in costs.values()], label, **options)
    if bounds := {x: cost.evaluations.value for x, cost in costs.items() if cost.cut}:
        heights = list(bounds.values())
        ax.errorbar(list(bounds), heights, heights, lolims=True, linestyle="", color=colour, linewidth=1)
    ax.set_yscale("log")


def dotted_level(ax: Axes, height: float) -> None:
    ax.axhline(height, color="0.5", linestyle=":", linewidth=0.8)
