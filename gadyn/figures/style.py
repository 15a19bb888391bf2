"""The look that all figures share. Import this inside `plot` methods, since it loads matplotlib."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
GREY, SHADE = "#555555", "#F6E8C3"


def axes(ax: Axes | None, xlabel: str = "", ylabel: str = "", **figure: Any) -> Axes:
    """`ax`, or new axes of a journal column's size, with labels that are shown as typed."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(**{"figsize": (5.6, 3.8), "dpi": 130, "layout": "constrained", **figure})
        assert isinstance(ax, Axes)
        ax.set_prop_cycle(color=PALETTE)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(plain(xlabel))
    ax.set_ylabel(plain(ylabel))
    return ax


def plain(text: str) -> str:
    """A user's text, kept from being read as mathematics."""
    return text.replace("$", r"\$")


def legend(ax: Axes, **options: Any) -> None:
    """A legend with each label once."""
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    defaults = {"loc": "best", "fontsize": "small", "edgecolor": "none", "framealpha": 0.85}
    if entries:
        ax.legend(entries.values(), entries.keys(), **{**defaults, **options})


def line_style(stable: bool, stable_in_model: bool) -> str:
    """Solid if stable, dotted if stable only among symmetric populations, and else dashed."""
    return "-" if stable else ":" if stable_in_model else "--"


def parameter_label(path: str) -> str:
    known = {
        "mutation.rate": "mutation rate μ",
        "mutation.flips": "flips per string μℓ",
        "mutation.beta": "exponent β",
        "crossover.rate": "crossover rate χ",
        "landscape.length": "length ℓ",
        "replacement.offspring": "offspring λ",
    }
    return known.get(path, path)


def in_decades(ax: Axes, which: str, low: float, high: float) -> None:
    """Make axis "x" or "y" logarithmic, with ticks that stay readable over a short range."""
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_minor_formatter(NullFormatter())
    if high < 1000 * low and low >= 1e-4:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 150 * low else (1,)))
        axis.set_major_formatter("{x:g}")
