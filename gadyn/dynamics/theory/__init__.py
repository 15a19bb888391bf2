"""The GAs whose fixed points theory lists, so that they need no search."""

from typing import TYPE_CHECKING

from gacore.model import Model
from gadyn.dynamics.diagram import Branch
from gadyn.dynamics.points import FixedPoint

if TYPE_CHECKING:
    from gadyn.dynamics.continuation.axis import Axis


def listed_fixed_points(model: Model, stable_only: bool) -> list[FixedPoint] | None:
    """Every fixed point of a float64 model, or None where theory does not apply. `stable_only` may skip the rest."""
    return None


def listed_branches(model: Model, axis: Axis, stable_only: bool) -> tuple[list[Branch], list[float]] | None:
    """Every branch over an axis, and the error thresholds, or None where theory does not apply throughout."""
    return None
