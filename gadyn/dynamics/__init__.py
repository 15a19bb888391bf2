"""Trajectories, fixed points and bifurcations of any model."""

from gadyn.continuation.options import ContinuationOptions
from gadyn.dynamics.barriers import Barrier, BarrierDiagram, barrier_diagram, escape_barrier
from gadyn.dynamics.basins import BasinMap, basin_boundary, basin_map
from gadyn.dynamics.bifurcations import bifurcation_diagram
from gadyn.dynamics.connections import connection_graph
from gadyn.dynamics.diagram import Bifurcation, Branch, Diagram
from gadyn.dynamics.finding import find_fixed_point, fixed_points
from gadyn.dynamics.hysteresis import Hysteresis, hysteresis
from gadyn.dynamics.lyapunov import LyapunovExponent, lyapunov_exponent
from gadyn.dynamics.maps import Map
from gadyn.dynamics.orbits import Trajectory, iterate
from gadyn.dynamics.points import FixedPoint, FixedPoints, Spectrum, full_spectrum
from gadyn.dynamics.region import Region
from gadyn.dynamics.regions import bistability_region

__all__ = [
    "Barrier",
    "BarrierDiagram",
    "BasinMap",
    "Bifurcation",
    "Branch",
    "ContinuationOptions",
    "Diagram",
    "FixedPoint",
    "FixedPoints",
    "Hysteresis",
    "LyapunovExponent",
    "Map",
    "Region",
    "Spectrum",
    "Trajectory",
    "barrier_diagram",
    "basin_boundary",
    "basin_map",
    "bifurcation_diagram",
    "bistability_region",
    "connection_graph",
    "escape_barrier",
    "find_fixed_point",
    "fixed_points",
    "full_spectrum",
    "hysteresis",
    "iterate",
    "lyapunov_exponent",
]
