"""Trajectories, fixed points and bifurcations of any model."""

from gadyn.dynamics.bifurcations import bifurcation_diagram
from gadyn.dynamics.diagram import Bifurcation, Branch, Diagram
from gadyn.dynamics.finding import find_fixed_point, fixed_points
from gadyn.dynamics.maps import Map
from gadyn.dynamics.orbits import Trajectory, iterate
from gadyn.dynamics.points import FixedPoint, FixedPoints, Spectrum, full_spectrum

__all__ = [
    "Bifurcation",
    "Branch",
    "Diagram",
    "FixedPoint",
    "FixedPoints",
    "Map",
    "Spectrum",
    "Trajectory",
    "bifurcation_diagram",
    "find_fixed_point",
    "fixed_points",
    "full_spectrum",
    "iterate",
]
