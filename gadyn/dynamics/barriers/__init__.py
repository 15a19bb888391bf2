"""Escape barriers: how the time that a finite population stays at an attractor grows with its size."""

from gadyn.dynamics.barriers.barrier import Barrier, escape_barrier
from gadyn.dynamics.barriers.window import BarrierDiagram, barrier_diagram

__all__ = ["Barrier", "BarrierDiagram", "barrier_diagram", "escape_barrier"]
