"""What continuation needs to know of a set of equations."""

from abc import ABC, abstractmethod

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.curve import Point
from gadyn.continuation.options import ContinuationOptions
from gadyn.numerics.newton import Linearised


class ContinuationProblem(ABC):
    """One equation fewer than unknowns. A position ends with the parameters, which stay in `lows` … `highs`."""

    lows: Array
    highs: Array
    options = ContinuationOptions()
    steps_across = 6
    """The fewest steps in which a curve may cross a parameter's range."""
    chord_steps = 0
    """As `System.chord_steps`."""
    kink_count = 0

    @abstractmethod
    def linearise(self, position: Array, normal: Array) -> Linearised:
        """The equations, closed by the row `normal`, for which the residual and the noise end in a 0."""

    def residual(self, position: Array, near: Linearised) -> Array:
        """As `System.residual`."""
        raise NotImplementedError

    def weights(self, position: Array) -> Array:
        """The metric: a step dx has the length √Σ weights dx², and 1 is far."""
        return np.ones(len(position))

    def distance(self, first: Array, second: Array) -> float:
        """How far apart two positions look. The metric may also count what cannot be seen."""
        return float(np.abs(first - second).max())

    def nearest_copy(self, position: Array, to: Array) -> Array:
        """Of all the coordinates that a position has, as an angle has many, those nearest to another position."""
        return position

    def scale(self, position: Array) -> Array | float:
        return 1.0

    def move(self, position: Array, step: Array) -> Array:
        moved: Array = position + step
        return moved

    def limited(self, position: Array) -> Array:
        """`position`, with no coordinate under its floor."""
        return position

    def is_clipped(self, position: Array) -> Array | bool:
        """Which coordinates sit at a floor. A curve has a corner where one leaves it, which spoils a cubic."""
        return False

    def relaxation(self, position: Array, near: Linearised) -> Array | None:
        """A step to take in place of Newton's, where the residual shows that no linear model can hold."""
        return None

    def kinks(self, position: Array) -> Array:
        """`kink_count` functions that change sign where the equations are not smooth."""
        return np.empty(0)

    def room(self, point: Point) -> float:
        """How far along its tangent a point is from the edge of the state space."""
        return np.inf

    def examine(self, point: Point) -> Point:
        """A point that is to be kept, with its `findings`."""
        point.near = None
        return point

    def within_range(self, position: Array) -> Array:
        """`position`, with its parameters put back in range."""
        count = len(self.lows)
        position[-count:] = np.minimum(np.maximum(position[-count:], self.lows), self.highs)
        return position
