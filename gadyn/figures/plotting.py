"""One function that draws a landscape or a result."""

from typing import TYPE_CHECKING, Any

from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(subject: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a landscape, a GA's landscape or any result that has a figure, and return the axes.

    For a landscape, `kind` overrides the usual figure: "ones", "graph", "hierarchy" or "numeral".
    """
    subject = subject.landscape if isinstance(subject, GA) else subject
    if isinstance(subject, Landscape):
        from gadyn.figures.landscapes import plot_landscape

        return plot_landscape(subject, ax, **options)
    if not hasattr(subject, "plot"):
        raise InputError(f"{type(subject).__name__} has no figure; give a landscape, a GA or a result that has one")
    drawn: Axes = subject.plot(ax=ax, **options)
    return drawn
