"""Which fixed points lead to which."""

from typing import TYPE_CHECKING

import numpy as np

from gacore.model import Model
from gacore.validation import COUNT
from gadyn.dynamics.attractors import Endings
from gadyn.dynamics.equations import Equations
from gadyn.dynamics.finding import find_fixed_point, fixed_points
from gadyn.dynamics.models import numerical
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.stability import directions

if TYPE_CHECKING:
    from gadyn.dynamics.graph import ConnectionGraph


def connection_graph(model: Model, *, generations: int = 200_000) -> ConnectionGraph:
    """A `networkx.DiGraph` with an edge from each fixed point to where its unstable directions lead.

    Nodes are the `FixedPoint`s, with the attributes `mean_fitness`, `stable` and `population`. A direction
    that leads to a cycle, to infinity or nowhere within `generations` gets a node of text that says so.
    Each unstable eigenvector is followed both ways, so edges between saddles may be missing.
    """
    from gadyn.dynamics.graph import ConnectionGraph

    floats = numerical(model)
    endings = Endings(floats, COUNT.check("generations", generations))
    chart, points = endings.chart, list(fixed_points(floats))

    def node_of(index: int) -> FixedPoint | str:
        if index < 0 or len(endings.found[index].states) > 1:
            return endings.name(index)
        state = endings.found[index].states[0]
        nearest = min(points, key=lambda point: np.abs(point.population - state).max())
        if chart.distance(nearest.population, state) > 1e-6:
            points.append(nearest := find_fixed_point(floats, state))
        return nearest

    graph = ConnectionGraph(model=model)
    for point in points:  # it grows if a trajectory ends at a point that the search missed
        state = point.population.copy()
        graph.add_node(point, mean_fitness=point.mean_fitness, stable=point.stable, population=point.population)
        if point.stable_in_model:
            continue
        reach = 1e-5
        for direction in directions(
            Equations(floats, endings.charts.around(state), chart.coordinates(state)), lambda values: np.abs(values) > 1
        ):
            for change in (reach * direction, -reach * direction):
                start = chart.nudged(state, change)
                if (
                    np.abs(start - state - change).max() < np.abs(change).max() / 2
                    and (end := node_of(endings.of(start))) != point
                ):
                    graph.add_edge(point, end)
    return graph
