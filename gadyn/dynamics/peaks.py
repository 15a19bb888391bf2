"""The attractors of a model with many peaks, found without its saddles."""

from collections.abc import Callable, Sequence

from gacore.model import Model
from gacore.scalars import Array
from gadyn.dynamics.points import FixedPoint


def attractors(
    model: Model, starts: Sequence[Array], known: Sequence[Array], report: Callable[[int, int], None]
) -> list[FixedPoint] | None:
    """The stable fixed points of a float64 model other than the `known` states, or None if it names no peaks.

    `starts` are tried beside the model's own, and `report(done, total)` is called after each.
    """
    return None
