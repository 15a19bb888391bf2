"""What a condition means. The kernels and the Markov chain both test a population by these formulas."""

import math
from typing import NamedTuple

import numpy as np

from gacore.compilation import formula
from gacore.landscapes.terms import Terms
from gacore.scalars import Array


class Criterion(NamedTuple):
    """A test of a generation: whether a measure is at least `bound`, or else below it.

    The measure is the number of strings whose `members` sum (by default their fitness) is at least `floor`. With
    `mean` it is the mean fitness.
    """

    bound: float
    members: Terms | None = None
    floor: float = 1
    mean: bool = False
    below: bool = False
    lasting: int = 1
    """For how many generations in a row the test must hold."""
    stops: bool = False
    outlasts: bool = False
    """Whether a run that has stopped goes on, unrecorded, until this is decided."""

    def met_by(self, populations: Array, values: Array) -> Array:
        """Whether each row of counts passes, given each kind of string's fitness or `members` sum."""
        measures = [measure(self.mean, self.floor, values[row > 0], row[row > 0], row.sum()) for row in populations]
        return np.array([holds(found, self.bound, self.below) for found in measures])


@formula(inline=True)
def measure(is_mean: bool, floor: float, values: Array, copies: Array, size: int) -> float:
    """The mean of the values, or how many reach `floor`. There are so many `copies` of each, or else one."""
    if is_mean:
        return mean_of(values, copies, size)
    found = 0
    if len(copies):
        for i in range(len(values)):
            found += int(copies[i]) * (values[i] >= floor)
    else:
        for i in range(len(values)):
            found += values[i] >= floor
    return float(found)


@formula(inline=True)
def holds(found: float, bound: float, below: bool) -> bool:
    return (found < bound) == below


@formula
def mean_of(values: Array, copies: Array, size: int) -> float:
    total, lowest, highest = 0.0, values[0], values[0]
    for i in range(len(values)):
        total += values[i] * copies[i]
        lowest, highest = min(lowest, values[i]), max(highest, values[i])
    mean = total / size
    if not math.isfinite(mean):  # the sum alone overflowed
        mean = 0.0
        for i in range(len(values)):
            mean += values[i] * (copies[i] / size)
    return float(min(max(mean, lowest), highest))
