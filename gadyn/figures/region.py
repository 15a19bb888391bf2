"""The figure of a two-parameter region."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gadyn.dynamics.region import Region
from gadyn.figures.curves import smooth
from gadyn.figures.style import BLUE, GREEN, GREY, PURPLE, SHADE, VERMILION, axes, in_decades, legend, parameter_label

_SHADES = ("0.88", "white", SHADE, "#E8C77E", "#D1A040", "#A87A1E")
_COLOURS = {"fold": BLUE, "flip": GREEN, "symmetry-breaking": PURPLE, "border-collision": GREY}


def plot_region(region: Region, ax: Axes | None) -> Axes:
    ax = axes(ax, *map(parameter_label, region.parameters))
    for which, grid, logarithmic in zip("xy", (region.first, region.second), region.logarithmic, strict=True):
        if logarithmic:
            in_decades(ax, which, grid[0], grid[-1])
    if region.discrete is None:
        _draw_plane(ax, region)
    else:
        _draw_windows(ax, region, region.discrete)
    if not region.complete or region.uncounted:
        note = "asymmetric attractors are uncounted" if region.complete else "incomplete"
        ax.set_title(note, fontsize="small", loc="left")
    legend(ax)
    return ax


def _draw_plane(ax: Axes, region: Region) -> None:
    top = len(_SHADES) - 1
    counts = np.minimum(region.counts, top)
    ax.contourf(region.first, region.second, counts.T, np.arange(top + 2) - 0.5, colors=_SHADES)
    for count in np.unique(counts[counts >= 0]):
        label = f"{count}{' or more' * int(count == top)} stable"
        ax.fill([], [], facecolor=_SHADES[count], edgecolor="0.6", linewidth=0.5, label=label)
    logarithmic = np.array(region.logarithmic)
    for curve, kind in zip(region.curves, region.kinds, strict=True):
        points = curve.copy()
        points[:, logarithmic] = np.log(points[:, logarithmic])
        steps = np.linalg.norm(np.diff(points, axis=0) / (np.ptp(points, axis=0) + 1e-300), axis=1)
        fine = smooth(np.cumsum([0, *np.sqrt(steps)]), points)
        fine[logarithmic] = np.exp(fine[logarithmic])
        ax.plot(*fine, color=_COLOURS.get(kind, VERMILION), label=kind.replace("-", " "))
    for cusp in region.cusps:
        ax.plot(*cusp, "o", color="black", markersize=5, label="cusp")
    ax.set(xlim=region.first[[0, -1]], ylim=region.second[[0, -1]])


def _draw_windows(ax: Axes, region: Region, discrete: int) -> None:
    for curve in region.curves:
        ax.plot(*curve.T, color=BLUE, linewidth=3, solid_capstyle="butt", label="bistable")
    whole, real = (region.first, region.second)[:: -1 if discrete else 1]
    margin = float(np.diff(whole).min(initial=1)) / 2
    limits = [(whole[0] - margin, whole[-1] + margin), (real[0], real[-1])][:: -1 if discrete else 1]
    ax.set(xlim=limits[0], ylim=limits[1])
    (ax.yaxis if discrete else ax.xaxis).set_major_locator(MaxNLocator(integer=True))
