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
    engine = _ranking_engine(model, axis)
    if engine is None:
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
    swaps = [pair for pair in swaps if _jumps(*(engine.with_parameter(axis.path, end) for end in pair))]
    ends = [axis.low, *(end for pair in swaps for end in pair), axis.high]
    pieces = [replace(axis, low=low, high=high) for low, high in zip(ends[::2], ends[1::2], strict=True)]
    inner = [_shortest_between(*pair) for pair in swaps if axis.low < pair[0] and pair[1] < axis.high]
    return [piece for piece in pieces if piece.low < piece.high], inner


def is_constant(model: Model, piece: Axis) -> bool:
    """Whether the map is the same throughout a smooth piece, because only fitness changes and only its order counts."""
    if (engine := _ranking_engine(model, piece)) is None or engine.selector.is_custom:
        return False
    low, high = (engine.with_parameter(piece.path, end).ga for end in (piece.low, piece.high))
    return replace(low, landscape=high.landscape) == high


def _ranking_engine(model: Model, axis: Axis) -> Engine | None:
    """The engine, if it selects by rank and the parameter changes its landscape."""
    engine = model.once if isinstance(model, Iterated) else model
    if not isinstance(engine, Engine) or not engine.ga.selection.ranks:
        return None
    first, *others = (engine.with_parameter(axis.path, value).ga.landscape for value in axis.grid(3).tolist())
    return None if all(other == first for other in others) else engine


def _jumps(below: Engine, above: Engine) -> bool:
    """Whether selection differs between the types that swapped. A user's rule may well be continuous."""
    swapped = below.selector.level_of != above.selector.level_of
    state = below.space.normalised(swapped * (1 + np.random.default_rng(0).random(len(swapped))))
    return not below.selector.is_custom or not np.allclose(below.advance(state), above.advance(state), RESOLVED, 0)


def _shortest_between(low: float, high: float) -> float:
    """The number with the fewest digits in an interval, which is the tie itself if a person typed it."""
    if low <= 0 <= high:
        return 0.0
    slack = ACCURACY / SAFETY**4 * abs(low)
    candidates = (float(f"{(low + high) / 2:.{digits}e}") for digits in range(17))
    return next(value for value in candidates if low - slack <= value <= high + slack)
