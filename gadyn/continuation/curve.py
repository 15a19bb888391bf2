"""Solved points, and the curves through them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from math import sqrt
from typing import Any

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.newton import Linearised
from gadyn.numerics.tolerances import SAFETY

KINK = "border-collision"
"""The event at which a curve has a corner."""


class Ending(StrEnum):
    """Why a curve ends."""

    RANGE = "end of the range"
    CLOSED = "closed"
    BOUNDARY = "edge of the state space"
    INFINITY = "infinity"
    JUNCTION = "joins another branch"
    JUMP = "the map jumps"
    CONTINUUM = "meets a continuum"
    UNSTABLE = "loses stability"
    STALLED = "stalled"
    TOO_LONG = "too many points"

    @property
    def is_failure(self) -> bool:
        return self in (Ending.STALLED, Ending.TOO_LONG)


@dataclass(eq=False, slots=True)
class Point:
    """A point of a curve, with a tangent of length 1 in the metric `weights`. The parameters come last."""

    position: Array
    tangent: Array
    weights: Array
    error: Array
    """That of each coordinate."""
    lag: float = 0.0
    """How far away the derivative was taken that gave the tangent."""
    orientation: int = 0
    """A determinant's sign, which changes only where curves cross. It is 0 if unknown."""
    near: Linearised | None = None
    """The equations here, until the problem has examined the point."""
    findings: Any = None
    """What the problem found when it did."""
    event: str | None = None

    def length(self, step: Array) -> float:
        return sqrt(self.weights @ (step * step))

    @property
    def heading(self) -> float:
        """The rate at which the last parameter changes, which vanishes at a fold. It is 0 if the error hides it."""
        slope = float(self.tangent[-1])
        error = SAFETY * (self.error[-1] + self.lag)
        # Coordinates that the metric hardly counts can move far faster than 1, and their errors with them.
        return slope if abs(slope) > error * SAFETY or abs(slope) > error * np.abs(self.tangent).max() else 0.0

    def turned(self) -> Point:
        return replace(self, tangent=-self.tangent, orientation=-self.orientation)


@dataclass(eq=False)
class Curve:
    points: list[Point]
    ends: tuple[Ending, Ending]
    """Why it stops at its first point and at its last."""

    @property
    def closed(self) -> bool:
        return self.ends[1] is Ending.CLOSED

    def turned(self) -> Curve:
        return Curve([point.turned() for point in reversed(self.points)], (self.ends[1], self.ends[0]))

    def failures(self) -> list[Point]:
        """The ends past which it could not be followed."""
        return [self.points[index] for index, end in zip((0, -1), self.ends, strict=True) if end.is_failure]


def cubic(a: Point, b: Point) -> Array:
    """The coefficients of 1, s, s² and s³, by rows, of Hermite's cubic from `a` at s = 0 to `b` at s = 1."""
    chord = b.position - a.position
    if KINK in (a.event, b.event):
        return np.array([a.position, chord, 0 * chord, 0 * chord])
    ends: Array = np.array([a.position, chord, a.tangent * a.length(chord), b.tangent * b.length(chord)])
    return np.dot(_HERMITE, ends)  # type: ignore[no-any-return]


_HERMITE = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, 3, -2, -1], [0, -2, 1, 1]])


def interpolate(a: Point, b: Point, s: float) -> tuple[Array, Array]:
    """The position and direction on the cubic through two points. Past s = 1 it extrapolates."""
    position, direction = np.array([[1, s, s * s, s**3], [0, 1, 2 * s, 3 * s * s]]) @ cubic(a, b)
    return position, direction
