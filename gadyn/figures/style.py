"""The look that all figures share. Import this inside `plot` methods, since it loads matplotlib."""

from typing import Any

from matplotlib.axes import Axes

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
    if entries:
        ax.legend(entries.values(), entries.keys(), **{"loc": "best", "frameon": False, "fontsize": "small", **options})


def line_style(stable: bool, stable_in_model: bool) -> str:
    """Solid if stable, dotted if stable only among symmetric populations, and else dashed."""
    return "-" if stable else ":" if stable_in_model else "--"


def parameter_label(path: str) -> str:
    known = {"mutation.rate": "mutation rate μ", "crossover.rate": "crossover rate χ"}
    return known.get(path, path)
