"""Figures of basins and of the connections between fixed points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyArrowPatch, Polygon

from gacore.model import Model
from gacore.scalars import Array
from gacore.spaces import Simplex
from gadyn.dynamics.basins import BasinMap
from gadyn.dynamics.graph import ConnectionGraph
from gadyn.figures.style import BLUE, GREY, PALETTE, PURPLE, VERMILION, axes, legend, plain

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def plot_basins(basins: BasinMap, ax: Axes | None) -> Axes:
    triangle = isinstance(basins.model.space, Simplex)
    in_own_plane = not triangle and basins.corners.shape[1] == 2
    ax = axes(ax, *(("x0", "x1") if in_own_plane else ("s", "t")))
    frame = _TRIANGLE if triangle else basins.corners if in_own_plane else np.array([[0, 0], [1, 0], [0, 1]])

    def place(coordinates: Array) -> Array:
        position: Array = frame[0] + coordinates @ (frame[1:] - frame[0])
        return position

    step = np.unique(basins.coordinates)[1]
    hexagon = np.array([[1, 1], [-1, 2], [-2, 1], [-1, -1], [1, -2], [2, -1]]) / 3
    cell = step * (hexagon if triangle else np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2)
    border = place(np.array([[0, 0], [1, 0], [0, 1]] if triangle else [[0, 0], [1, 0], [1, 1], [0, 1]]))
    outline = ax.add_patch(Polygon(border, fill=False, edgecolor=GREY, linewidth=0.8, zorder=2))
    hues = iter(PALETTE * len(basins.names))
    for index, (name, states) in enumerate(zip(basins.names, basins.attractors, strict=True)):
        hue = next(hues) if len(states) and not name.startswith("unstable") else GREY
        colour = tuple(1 - 0.45 * (1 - np.array(to_rgba(hue)[:3])))
        cells = PolyCollection(list(place(basins.coordinates[basins.basins == index, None] + cell)), color=colour)
        cells.set(linewidth=0.3, rasterized=True)
        ax.add_collection(cells).set_clip_path(outline)
        ax.fill([], [], color=colour, label=plain(name))
        edges = (basins.corners[1:] - basins.corners[0]).T
        for offset in states - basins.corners[0]:
            coordinates = np.linalg.lstsq(edges, offset)[0]
            if np.abs(edges @ coordinates - offset).max() < 1e-6:
                ax.plot(*place(coordinates), "o", color=hue, markeredgecolor="black", clip_on=False, zorder=3)
    ax.set(xlim=(border[:, 0].min(), border[:, 0].max()), ylim=(border[:, 1].min(), border[:, 1].max()))
    if triangle:
        ax.set_aspect("equal")
        ax.set_axis_off()
        for corner, name, shift in zip(frame, basins.corner_names, (-13, -13, 7), strict=True):
            ax.annotate(plain(name), corner, (0, shift), textcoords="offset points", ha="center")
    legend(ax, loc="upper left", bbox_to_anchor=(0.7 if triangle else 1, 1))
    return ax


def plot_connections(graph: ConnectionGraph, ax: Axes | None) -> Axes:
    model = graph.graph["model"]
    across, name = _spread(model)
    ax = axes(ax, name, model.observable)
    points = [node for node in graph if not isinstance(node, str)]
    places: dict[Any, Array] = {point: np.array([across @ point.population, point.mean_fitness]) for point in points}
    for point, place in places.items():
        colour = BLUE if point.stable else PURPLE if point.stable_in_model else VERMILION
        face = colour if point.stable else "white"
        ax.plot(*place, "o", color=colour, markerfacecolor=face, markersize=8, zorder=3, label=point.stability)
    ax.margins(0.2)
    ax.autoscale_view()
    others = [node for node in graph if isinstance(node, str)]
    for index, text in enumerate(others):
        places[text] = (ax.transAxes + ax.transData.inverted()).transform(((index + 0.5) / len(others), 0.04))
        ax.text(places[text][0], places[text][1], plain(text), ha="center", va="center", fontsize="small")
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 11, "shrinkA": 6, "shrinkB": 6, "color": GREY}
    for source, target in graph.edges:
        ax.add_artist(FancyArrowPatch(tuple(places[source]), tuple(places[target]), linewidth=0.9, **style))
    legend(ax)
    return ax


def _spread(model: Model) -> tuple[Array, str]:
    """A linear function of the state that tends to keep fixed points apart, and its name."""
    size = model.space.size
    if model.ga is None:
        return np.eye(1, size, min(1, size - 1))[0], f"x{min(1, size - 1)}"
    return np.arange(size), f"mean {model.space.index_label}"
