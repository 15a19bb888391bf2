"""Numerical derivatives, for code that comes without a formula for them."""

from collections.abc import Callable

from gacore.scalars import Array

_CENTRED = ((-2, 1 / 12), (-1, -2 / 3), (1, 2 / 3), (2, -1 / 12))
_ONE_SIDED = ((0, -25 / 12), (1, 4.0), (2, -3.0), (3, 4 / 3), (4, -1 / 4))


def derivative(function: Callable[[float], Array], x: float, low: float, high: float, scale: float) -> Array:
    """df/dx to about 1e-11 by a fourth-order stencil that stays in [low, high].

    `scale` is the distance over which the function changes appreciably.
    """
    step = min(1e-4 * scale, (high - low) / 8)
    stencil = _CENTRED if low < x - 2 * step and x + 2 * step < high else _ONE_SIDED
    if x + 2 * step >= high:
        step = -step
    step = (x + step) - x
    return sum(weight * function(x + offset * step) for offset, weight in stencil) / step  # type: ignore[return-value]
