"""Where selection by rank makes a map jump: at the parameter values at which two fitness values swap."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.engine import Engine
from gacore.model import Model
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.cycles import Iterated
from gadyn.numerics.tolerances import ACCURACY, RESOLVED, SAFETY

_SAMPLES = 17


def smooth_pieces(model: Model, axis: Axis) -> tuple[list[Axis], list[float]]:
    """The parts of a range over which the map changes smoothly, and the values between them."""
    engine = model.once if isinstance(model, Iterated) else model
    if not isinstance(engine, Engine) or not engine.ga.selection.ranks:
        return [axis], []
    if (
        engine.with_parameter(axis.path, axis.low).ga.landscape
        == engine.with_parameter(axis.path, axis.high).ga.landscape
    ):
        return [axis], []

    def order(value: float) -> bytes:
        return bytes(engine.with_parameter(axis.path, value).selector.level_of.tobytes())

    # Fitness is linear in most parameters, so that a pair swaps at most once. The samples are for the others.
    swaps: list[tuple[float, float]] = []
    pending = list(pairwise((value, order(value)) for value in axis.grid(_SAMPLES).tolist()))[::-1]
    while pending:
        (low, below), (high, above) = left, right = pending.pop()
        if below == above:
            continue
        if high - low > axis.resolution / SAFETY**2:
            middle = (low + high) / 2, order((low + high) / 2)
            pending += [(middle, right), (left, middle)]
        elif swaps and low - swaps[-1][1] < axis.resolution:
            swaps[-1] = swaps[-1][0], high
        else:
            swaps.append((low, high))
    swaps = [pair for pair in swaps if not acts_alike(engine, axis, *pair)]
    ends = [axis.low, *(end for pair in swaps for end in pair), axis.high]
    pieces = [replace(axis, low=low, high=high) for low, high in zip(ends[::2], ends[1::2], strict=True)]
    inner = [_shortest_between(*pair) for pair in swaps if axis.low < pair[0] and pair[1] < axis.high]
    return [piece for piece in pieces if piece.low < piece.high], inner


def acts_alike(model: Model, axis: Axis, *values: float, tolerance: float = RESOLVED) -> bool:
    """Whether the map is the same at several values of the parameter, judging by a state that holds every type."""
    state = model.space.normalised(1 + np.random.default_rng(0).random(model.space.size))
    first, *others = (model.with_parameter(axis.path, value).advance(state) for value in values)
    return all(np.allclose(first, other, rtol=tolerance, atol=0) for other in others)


def _shortest_between(low: float, high: float) -> float:
    """The number with the fewest digits in an interval, which is the tie itself if a person typed it."""
    if low <= 0 <= high:
        return 0.0
    slack = ACCURACY / SAFETY**4 * abs(low)
    candidates = (float(f"{(low + high) / 2:.{digits}e}") for digits in range(17))
    return next(value for value in candidates if low - slack <= value <= high + slack)
