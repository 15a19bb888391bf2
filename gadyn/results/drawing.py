"""The one way from a result to its figure."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(figure: str, *arguments: object) -> Axes:
    """Call "module:function" of `gadyn.figures`, which lies above the results and loads matplotlib."""
    axes: Axes = resolve_name(f"gadyn.figures.{figure}")(*arguments)
    return axes
