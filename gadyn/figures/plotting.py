"""One function that draws a landscape or a result."""

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@runtime_checkable
class _Drawable(Protocol):
    def plot(self, *args: Any, **options: Any) -> Any: ...


def plot(subject: Landscape | GA | _Drawable, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a landscape, a GA's landscape or any result that has a figure.

    Parameters
    ----------
    subject : Landscape, GA or Result
        What to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw it. By default, in a new figure.
    **options
        Those of the result's own `plot`. For a landscape, `kind` overrides the usual figure: "ones", "graph",
        "hierarchy" or "numeral".

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import gadyn as gd
    >>> from matplotlib.figure import Figure
    >>> gd.plot(gd.Needle(10, 6), Figure().subplots()).get_xlabel()
    'number of ones'
    """
    subject = subject.landscape if isinstance(subject, GA) else subject
    if isinstance(subject, Landscape):
        from gadyn.figures.landscapes import plot_landscape

        return plot_landscape(subject, ax, **options)
    if not isinstance(subject, _Drawable):
        raise InputError(f"{type(subject).__name__} has no figure; give a landscape, a GA or a result that has one")
    drawn: Axes = subject.plot(ax=ax, **options)
    return drawn
