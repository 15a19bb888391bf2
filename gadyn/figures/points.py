"""Figures of fixed points and their spectra."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gacore.model import Model
from gacore.partitions import Strings
from gadyn.dynamics.models import summed
from gadyn.dynamics.points import FixedPoint, Spectrum
from gadyn.figures.style import BLUE, GREY, PALETTE, VERMILION, axes, legend, line_style, plain

_MOST_NAMED, _MOST_IN_LEGEND = 32, 8


def plot_distributions(points: Sequence[FixedPoint], ax: Axes | None, model: Model) -> Axes:
    if not points:
        return axes(ax, "state", "frequency")
    space, ga = model.space, model.ga
    size = space.size
    named = size <= _MOST_NAMED and not space.is_numbered
    across = space.axis_label if named or ga is None else space.index_label
    if ga is not None and isinstance(space, Strings) and (loci := getattr(ga.landscape, "loci", None)):
        across = f"genotype ({', '.join(loci)})"
    ax = axes(ax, across, "value" if ga is None else "frequency")
    taken: set[str] = set()
    for (index, point), colour in zip(enumerate(points), cycle(PALETTE)):
        label = plain(f"{point.stability}, {model.observable} {float(point.mean_fitness):.4g}")
        if point.multiplicity > 1:
            label += (
                f", {point.multiplicity:,} images"
                if point.multiplicity < 10**9
                else f", {point.multiplicity:.3g} images"
            )
        if label in taken:  # a legend shows each label once
            label += f" (point {index})"
        taken.add(label)
        ax.plot(
            summed(model, point.model.space, point.population.astype(float)),
            color=colour,
            linestyle=line_style(point.stable, point.stable_in_model),
            marker="o" if size <= 64 else "",
            markersize=3,
            markerfacecolor=colour if point.stable else "white",
            label=label if len(points) <= _MOST_IN_LEGEND else point.stability,
        )
    if named:
        ax.set_xticks(range(size), list(map(plain, space.labels())), rotation=90 if size > 8 else 0)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax)
    return ax


def plot_spectrum(spectrum: Spectrum, ax: Axes | None) -> Axes:
    ax = axes(ax, "real part", "imaginary part", figsize=(4.6, 4.2))
    angles = np.linspace(0, 2 * np.pi, 361)
    ax.plot(np.cos(angles), np.sin(angles), color=GREY, linewidth=0.8)
    values, own = spectrum.eigenvalues, spectrum.blocks == 0
    if not own.all():
        hollow = {"facecolors": "none", "edgecolors": VERMILION, "linewidths": 0.8}
        ax.scatter(values[~own].real, values[~own].imag, 46, label="symmetry-breaking modes", **hollow)  # type: ignore[arg-type]
    label = None if own.all() else "symmetric modes"
    ax.scatter(values[own].real, values[own].imag, 12, color=BLUE, label=label)
    ax.set_aspect("equal")
    legend(ax, loc="upper center", bbox_to_anchor=(0.5, 0.85))
    return ax
