"""The graph of connections. Import this when it is needed, since it loads NetworkX."""

from typing import TYPE_CHECKING

from networkx import DiGraph

from gadyn.results.drawing import draw

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConnectionGraph(DiGraph):  # type: ignore[misc]
    """A directed graph of fixed points that can draw itself."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each point at its mean number of ones and its mean fitness, with an arrow for each connection."""
        return draw("basins:plot_connections", self, ax)
