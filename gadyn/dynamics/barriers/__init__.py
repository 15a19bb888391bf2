"""Escape barriers: how the time that a finite population stays at an attractor grows with its size."""

from gadyn.dynamics.barriers.barrier import Barrier, NoEscapeError, escape_barrier

__all__ = ["Barrier", "NoEscapeError", "escape_barrier"]
