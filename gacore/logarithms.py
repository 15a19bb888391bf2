"""Frequencies between their logarithms and Arb balls, whose range has no limit."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gacore import balls
from gacore.scalars import Array

_BITS = 128
"""Two machine words cost little more than one, and leave float64's digits safe from any rounding."""


@contextmanager
def logarithm_balls(logarithms: Array) -> Iterator[Array]:
    """The frequencies as balls of radius 0, at a precision that lasts through the block."""
    from flint import arb

    with balls.precision(_BITS):
        yield np.array([arb(x).exp().mid() if x > -np.inf else arb(0) for x in logarithms.tolist()])


def logarithms_of(frequencies: Array) -> Array:
    """For balls, fractions, mpmath numbers or any mixture of numbers."""
    with balls.precision(_BITS):
        middles = (balls.enclose(frequency).mid() for frequency in frequencies)
        return np.array([float(middle.log()) if middle > 0 else -np.inf for middle in middles])
