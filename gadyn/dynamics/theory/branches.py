"""From fixed points that can be computed at any value to branches that draw well, and to their thresholds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import exp, expm1, log
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.curve import Ending
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.diagram import Branch
from gadyn.numerics.tolerances import ACCURACY, LAST_STEP, NEARLY_ZERO, ROUGH, SAFETY, TINY

BRANCH_POINT = "branch-point"
_STEPS, _LONGEST_CHORD = 28, 1 / 12


class Node(NamedTuple):
    """A point of a branch."""

    value: float
    state: Array
    mean_fitness: float
    inner: float = 0.0
    """The margin on the model's own states."""
    margin: float = 0.0
    kind: str = ""


def grid(axis: Axis) -> list[float]:
    """Values inside the range. They avoid round numbers, where fitness values tie, and two are close to its ends."""
    fractions = [ROUGH**2, *(np.arange(1, _STEPS) + 1 / np.pi - 0.5) / _STEPS, 1 - ROUGH**2]
    return [axis.value(axis.at(fraction)) for fraction in fractions]


def midway(axis: Axis, first: float, second: float) -> float:
    return axis.value((axis.coordinate(first) + axis.coordinate(second)) / 2)


def coarse_steps(axis: Axis, nodes: Sequence[Node], alleles: Callable[[Array], Array], shortest: float) -> list[int]:
    """The nodes from which the state moves too far to the next, over more than a `shortest` share of the range."""
    fitness = np.array([node.mean_fitness for node in nodes])
    moves = np.abs(np.diff(alleles(np.array([node.state for node in nodes])), axis=0)).mean(axis=1)
    moves += np.abs(np.diff(fitness)) / (np.ptp(fitness) + LAST_STEP * np.abs(fitness).max() + TINY)
    widths = np.abs(np.diff([axis.coordinate(node.value) for node in nodes])) / (axis.at(1) - axis.at(0))
    steps: list[int] = np.flatnonzero((moves > _LONGEST_CHORD) & (widths > shortest)).tolist()
    return steps


def dips(nodes: Sequence[Node]) -> Iterator[int]:
    """The stable nodes whose spectral radius is a local maximum, by more than its rounding."""
    gaps = np.array([-expm1(node.margin) if node.margin < 0 and not node.kind else 0.0 for node in nodes])
    for index in range(1, len(nodes) - 1):
        before, gap, after = gaps[index - 1 : index + 2]
        noise = max(LAST_STEP * gap, min(gap, ROUGH * ACCURACY))
        if min(before, after) > gap > TINY and max(before, after) > gap + noise:
            yield index


def slowest(margin_at: Callable[[float], float], coordinates: Sequence[float], margins: Sequence[float]) -> float:
    """The coordinate of the largest margin, given three of which the middle one has the largest.

    Where two eigenvalues avoid crossing, the square of their gap is a parabola, however sharp its own bend is.
    """
    from scipy.optimize import minimize_scalar

    offsets = [coordinate - coordinates[1] for coordinate in coordinates]
    known, unit = dict(zip(offsets, margins, strict=True)), log(-expm1(margins[1]))

    def square(offset: float) -> float:
        margin = known[offset] if offset in known else margin_at(coordinates[1] + offset)
        return exp(2 * min(log(max(-expm1(min(margin, 0)), TINY)) - unit, -log(TINY) / SAFETY))

    return float(coordinates[1] + minimize_scalar(square, offsets, options={"xtol": SAFETY * ACCURACY}).x)


def as_branch(axis: Axis, nodes: Sequence[Node], ends: tuple[Ending, Ending]) -> Branch:
    values, states, fitness, inner, margins = (np.array(column) for column in list(zip(*nodes, strict=True))[:5])
    kinds = tuple(node.kind for node in nodes)
    plain = np.array([not kind for kind in kinds])
    steps = [
        np.hypot(axis.coordinate(b.value) - axis.coordinate(a.value), np.linalg.norm(b.state - a.state))
        for a, b in pairwise(nodes)
    ]
    values[values == NEARLY_ZERO] = 0
    return Branch(
        values,
        states,
        fitness,
        plain & (margins < 0),
        plain & (inner < 0),
        np.cumsum([0, *steps]),
        kinds,
        ends=(ends[0].value, ends[1].value),
    )
