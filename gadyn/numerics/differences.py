"""Derivatives of functions that may be undefined or broken nearby."""

from collections.abc import Callable

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.newton import OUTSIDE_THE_MAP
from gadyn.numerics.tolerances import DIFFERENCE, EPSILON, LOOSEST, ROUGH, SAFETY

_STEP = DIFFERENCE / ROUGH
DERIVATIVE_ERROR = SAFETY * EPSILON / _STEP / 4
"""What rounding does to a fourth-order difference. Its truncation is far less."""

_STENCILS = (
    ((-2, -1, 1, 2), (1 / 12, -2 / 3, 2 / 3, -1 / 12), (1, -4, -4, 1)),
    ((1, 2, 3, 4), (4, -3, 4 / 3, -1 / 4), (-4, 6, -4, 1)),
    ((-1, -2, -3, -4), (-4, 3, -4 / 3, 1 / 4), (-4, 6, -4, 1)),
)
"""Offsets, and their weights in the derivative and in the fourth difference: centred, and then to either side."""


def differentiate(change: Callable[[float], Array], scale: Array) -> Array:
    """The derivative at 0 of a function that is 0 there, and changes by about `scale` over a distance of 1.

    The first stencil over which the function is defined and smooth is used, or else the smoothest.
    """
    best, least = np.full(len(scale), np.nan), np.inf
    for step in (_STEP, _STEP * ROUGH, _STEP * ROUGH**2):
        for offsets, weights, fourth in _STENCILS:
            values = np.array([_defined(change, offset * step, len(scale)) for offset in offsets])
            slope = np.array(weights) @ values / step
            roughness = float((np.abs(np.array(fourth) @ values) / step / (scale + np.abs(slope))).max())
            if roughness < DIFFERENCE * ROUGH * _STEP / step:
                return slope  # type: ignore[no-any-return]
            if roughness < least:
                best, least = slope, roughness
    return best


def jumps(change: Callable[[float], Array], scale: Array) -> bool:
    """Whether such a function is discontinuous at 0."""
    near, far = (
        np.abs([_defined(change, s * step, len(scale)) for s in (-1, 1)]) for step in (DIFFERENCE * LOOSEST, DIFFERENCE)
    )
    return bool(((near > LOOSEST * scale) & (near > far / 2)).any())


def _defined(change: Callable[[float], Array], t: float, size: int) -> Array:
    try:
        with np.errstate(all="ignore"):
            return change(t)
    except OUTSIDE_THE_MAP:
        return np.full(size, np.nan)
