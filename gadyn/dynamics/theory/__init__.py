"""The GAs whose fixed points theory lists, so that they need no search."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from gacore.engine import Engine
from gacore.model import Model
from gadyn.dynamics.diagram import Branch
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.theory.linear import LinearTheory, is_linear
from gadyn.numerics.nonnegative import UnresolvedError
from gadyn.numerics.tolerances import ACCURACY

if TYPE_CHECKING:
    from gadyn.dynamics.axis import Axis


def listed_fixed_points(model: Model, stable_only: bool) -> list[FixedPoint] | None:
    """Every fixed point of a float64 model, or None where theory does not apply. `stable_only` may skip the rest."""
    if not isinstance(model, Engine):
        return None
    with np.errstate(all="ignore"), suppress(UnresolvedError):
        if is_linear(model) and (theory := LinearTheory(model, ACCURACY, all_eigenvalues=True)).describes_the_step:
            return theory.fixed_points(stable_only)
    return None


def listed_branches(model: Model, axis: Axis, stable_only: bool) -> tuple[list[Branch], list[float]] | None:
    """Every branch over an axis, and the error thresholds, or None where theory does not apply throughout."""
    return None
