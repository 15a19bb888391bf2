"""Stop conditions. Each looks at the points so far, and may add a last one when it ends the curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gacore.scalars import Array
from gadyn.continuation.curve import Ending, Point
from gadyn.continuation.events import passes_through
from gadyn.continuation.problem import ContinuationProblem
from gadyn.numerics.tolerances import ACCURACY, EPSILON, FARTHEST, LOOSEST, SAFETY

type StopCondition = Callable[[ContinuationProblem, list[Point]], Ending | None]

_CRAWL = 100


def at_end_of_range(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    last, count = points[-1], len(problem.lows)
    for index, low, high in zip(range(-count, 0), problem.lows, problem.highs, strict=True):
        slope, value = last.tangent[index], last.position[index]
        edge = high if slope > 0 else low
        if abs(slope) > SAFETY * EPSILON and abs(edge - value) < ACCURACY:
            last.position[index] = edge
            return Ending.RANGE
    return None


def at_edge_of_space(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    last = points[-1]
    if (room := problem.room(last)) > problem.options.clearance:
        return None
    position = problem.within_range(last.position + room * last.tangent)
    points.append(replace(last, position=position, error=last.error + room * room))
    return Ending.BOUNDARY


def at_infinity(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    growth = np.max(problem.scale(points[-1].position) / problem.scale(points[0].position))
    return Ending.INFINITY if growth > LOOSEST * FARTHEST and np.abs(points[-1].position).max() > 1 else None


def out_of_steps(problem: ContinuationProblem, points: list[Point]) -> Ending | None:
    last = points[-1]
    if len(points) > _CRAWL and last.length(last.position - points[-_CRAWL].position) < problem.options.resolution:
        return Ending.STALLED
    return Ending.TOO_LONG if len(points) >= problem.options.most_points else None


@dataclass
class Closes:
    """Ends a curve that has come back to its start, or to a position that stands for the same solution."""

    targets: Sequence[Array]

    def __call__(self, problem: ContinuationProblem, points: list[Point]) -> Ending | None:
        if len(points) < 4:
            return None
        a, b = points[-2:]
        for target in self.targets:
            found = passes_through(problem, a, b, target)
            # A curve that has turned back through a symmetric point meets its start's image the other way round.
            if found is not None and found.heading * points[0].heading >= 0:
                found.position[-1] = target[-1]
                points[-1] = problem.examine(found)
                return Ending.CLOSED
        return None


USUAL: tuple[StopCondition, ...] = (at_end_of_range, at_edge_of_space, at_infinity, out_of_steps)
