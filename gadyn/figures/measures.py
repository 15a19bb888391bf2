"""Figures of the measures of landscapes and populations."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gadyn.figures import style
from gadyn.measures.correlation import CorrelationLength
from gadyn.measures.optima import LocalOptima
from gadyn.measures.populations import LocusStatistics
from gadyn.measures.walks import AdaptiveWalks
from gadyn.measures.walsh import WalshCoefficients


def counting_axes(ax: Axes | None, xlabel: str, ylabel: str, **figure: Any) -> Axes:
    """Axes with whole numbers along the bottom."""
    ax = style.axes(ax, xlabel, ylabel, **figure)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return ax


def plot_autocorrelation(result: CorrelationLength, ax: Axes | None) -> Axes:
    ax = counting_axes(ax, "steps apart", "correlation of fitness")
    lags, errors = np.arange(len(result.autocorrelation)), 2 * result.autocorrelation_errors
    label = f"{type(result.operator).__name__ if result.operator else 'single bit flips'}, length {result.length:.3g}"
    (line,) = ax.plot(lags, result.autocorrelation, "o-", markersize=3.5, linewidth=1.2, label=label)
    if result.walks:
        low, high = result.autocorrelation - errors, result.autocorrelation + errors
        ax.fill_between(lags, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.5, zorder=0)
    style.legend(ax)
    return ax


def plot_walk_lengths(result: AdaptiveWalks, ax: Axes | None) -> Axes:
    ax = counting_axes(ax, "steps to a local optimum", "share of walks")
    lengths, counts = np.unique(result.lengths, return_counts=True)
    label = f"{result.rule} ascent, mean {result.mean_length:.3g}"
    ax.bar(lengths, counts / counts.sum(), width=0.85, alpha=0.8, label=label)
    style.legend(ax)
    return ax


def plot_walsh_spectrum(result: WalshCoefficients, ax: Axes | None) -> Axes:
    ax = counting_axes(ax, "order (number of interacting loci)", "share of the variance in fitness")
    variance = result.variance_by_order[1:].astype(float)
    ax.bar(np.arange(1, len(variance) + 1), variance / (variance.sum() or 1), width=0.7)
    return ax


def plot_local_optima(result: LocalOptima, ax: Axes | None) -> Axes:
    ax = counting_axes(ax, "Hamming distance from the best optimum", "fitness")
    distance = np.bitwise_count(result.indices ^ result.indices[:1])
    for strict, label, face in ((True, "strict optimum", style.BLUE), (False, "on a plateau", "none")):
        points = np.unique(np.column_stack([distance, result.fitness])[result.strict == strict], axis=0)
        if len(points):
            ax.plot(*points.T, "o", markersize=4.5, color=style.BLUE, markerfacecolor=face, label=label)
    style.legend(ax)
    return ax


def plot_disequilibrium(result: LocusStatistics, ax: Axes | None) -> Axes:
    ax = style.axes(ax, "locus", "locus", figsize=(4.8, 3.8))
    pairs = np.ma.masked_array(result.disequilibrium.astype(float), np.eye(len(result.loci), dtype=bool))
    top = float(np.nan_to_num(np.abs(pairs.filled(0))).max()) or 1.0
    signed = result.measure != "r2"
    image = ax.imshow(pairs, cmap="RdBu_r" if signed else "Blues", vmin=-top * signed, vmax=top)
    image.set_cmap(image.get_cmap().with_extremes(bad="0.8"))
    ax.figure.colorbar(image, ax=ax, label=f"linkage disequilibrium {result.measure.replace('2', '²')}")
    names = [style.plain(name) for name in result.loci]
    ax.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 2 else 0)
    ax.set_yticks(range(len(names)), names)
    ax.spines[:].set_visible(False)
    return ax
