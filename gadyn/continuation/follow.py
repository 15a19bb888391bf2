"""A whole curve from one of its points."""

from collections.abc import Sequence

from gadyn.continuation.curve import Curve, Ending, Point
from gadyn.continuation.problem import ContinuationProblem
from gadyn.continuation.stepper import Stepper
from gadyn.continuation.stops import USUAL, Closes, StopCondition


def follow(
    problem: ContinuationProblem, start: Point, stops: Sequence[StopCondition] = ()
) -> tuple[list[Point], Ending]:
    """The points from `start` on, until one of `stops` or of the usual conditions holds, and why they end."""
    stepper, points, pending = Stepper(problem, start), [], [start]
    while pending:
        points.append(pending.pop(0))
        for stop in (*stops, *USUAL):
            if points[-1].event is None and (ending := stop(problem, points)) is not None:
                return points, ending
        pending = pending or stepper.advance()
    return points, Ending.STALLED


def trace(problem: ContinuationProblem, start: Point, stops: Sequence[StopCondition] = ()) -> Curve:
    """The curve through `start`, followed both ways."""
    ahead, end = follow(problem, start, [*stops, Closes([start.position])])
    if end is Ending.CLOSED:
        return Curve(ahead, (end, end))
    behind, beginning = follow(problem, start.turned(), [*stops, Closes([start.position])])
    if beginning is Ending.CLOSED:  # so the way ahead had strayed
        return Curve(behind, (beginning, beginning))
    return Curve([point.turned() for point in behind[:0:-1]] + ahead, (beginning, end))
