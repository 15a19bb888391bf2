"""A `FixedPoint` for a state whose stability theory has given."""

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gadyn.dynamics.points import FixedPoint


def listed_point(
    model: Engine, state: Array, eigenvalues: Array, inner: float, margin: float, error: float
) -> FixedPoint:
    try:
        residual = np.abs(model.advance(state) - state).max()
    except NoParentsError:  # those that there are underflow
        residual = np.nan
    return FixedPoint(
        model,
        state,
        model.observe(state),
        residual,
        eigenvalues,
        float(np.exp(margin)),
        stable=margin < 0,
        stable_in_model=inner < 0,
        margin=margin,
        error=error,
    )
