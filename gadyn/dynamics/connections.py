"""Which fixed points lead to which."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gacore.validation import COUNT
from gadyn.dynamics.attractors import AttractorFinder
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import Equations
from gadyn.dynamics.finding import find_fixed_point, fixed_points
from gadyn.dynamics.models import numerical
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.stability import directions
from gadyn.numerics.tolerances import LAST_STEP

if TYPE_CHECKING:
    from gadyn.dynamics.graph import ConnectionGraph


def connection_graph(model: Model, *, generations: int = 200_000) -> ConnectionGraph:
    """A graph with an edge from each fixed point to where its unstable directions lead.

    Each unstable eigenvector is followed both ways, so edges between saddles may be missing.

    Parameters
    ----------
    model : Model
        The map.
    generations : int
        How long each trajectory may take to settle.

    Returns
    -------
    networkx.DiGraph
        Its nodes are the `FixedPoint`s, with the attributes `mean_fitness`, `stable` and `population`. A direction
        that leads to a cycle, to infinity or nowhere in time gets a node of text that says so. It has a `plot`.

    Examples
    --------
    >>> import gadyn as gd
    >>> graph = gd.connection_graph(gd.UnitationModel(gd.GA(gd.UnitationTable([3, 1, 4]), mutation=0.01)))
    >>> sorted(f"{source.mean_fitness:.1f} to {end.mean_fitness:.1f}" for source, end in graph.edges)
    ['2.6 to 2.9', '2.6 to 3.9']
    """
    from gadyn.dynamics.graph import ConnectionGraph

    floats = numerical(model)
    finder = AttractorFinder(floats, COUNT.check("generations", generations))
    chart, points = finder.charts.whole, list(fixed_points(floats))

    def node_of(index: int) -> FixedPoint | str:
        if index < 0 or len(finder.found[index].states) > 1:
            return finder.name(index)
        state = finder.found[index].states[0]
        nearest = min(points, key=lambda point: chart.distance(point.population, state))
        if chart.distance(nearest.population, state) > LAST_STEP:
            points.append(nearest := find_fixed_point(floats, state))
        return nearest

    graph = ConnectionGraph(model=model)
    for point in points:  # it grows if a trajectory ends at a point that the search missed
        graph.add_node(point, mean_fitness=point.mean_fitness, stable=point.stable, population=point.population)
        if not point.stable_in_model:
            ends = (node_of(finder.follow(start)) for start in _departures(finder.charts, point.population.copy()))
            graph.add_edges_from([(point, end) for end in ends if end != point])
    return graph


def _departures(charts: Charts, state: Array) -> Iterator[Array]:
    """The states just beside a fixed point along its unstable eigenvectors, but for those outside the space."""
    equations = Equations(charts.model, charts.around(state), charts.whole.coordinates(state))
    for direction in directions(equations, lambda values: np.abs(values) > 1):
        for change in (LAST_STEP * direction, -LAST_STEP * direction):
            start = charts.whole.nudged(state, change)
            if np.abs(charts.space.difference(start, state) - change).max() < np.abs(change).max() / 2:
                yield start
