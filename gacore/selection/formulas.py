"""The pieces that the selection rules' formulas share."""

from gacore.compilation import formula
from gacore.scalars import Array, Number, exp, index_of_largest, less, sqrt


@formula
def normalise(shares: Array, weights: Array) -> None:
    """Turn weights into factors, whose mean is 1."""
    mean = dot(weights, shares)
    for k in range(len(shares)):
        weights[k] = weights[k] / mean


@formula
def fixed_weight_slopes(setting: Number, levels: Array, shares: Array, factors: Array, slopes: Array) -> None:
    """The derivative of a linear rule's factors, of which only the common scale moves. It takes the last term."""
    count = len(levels)
    for k in range(count):
        slopes[k - 2 * count], slopes[k - count] = -factors[k], factors[k]


@formula
def truncation_cut(fraction: Number, shares: Array) -> tuple[int, Number]:
    """The level that is kept in part (−1 if all are kept whole), and the share above it."""
    above = shares[0] * 0
    if fraction == 1:
        return -1, above
    for k in range(len(shares) - 1, -1, -1):
        if less(fraction, above + shares[k]):
            return k, above
        above = above + shares[k]
    return -1, above


@formula
def moments(levels: Array, shares: Array) -> tuple[Number, Number, Number]:
    """A level near the mean, the mean's offset from it, and the standard deviation.

    Measuring from a level keeps both right when nearly all of the population has one fitness.
    """
    anchor = _anchor(levels, shares)
    offset = variance = shares[0] * 0
    for k in range(len(levels)):
        offset = offset + shares[k] * (levels[k] - anchor)
    for k in range(len(levels)):
        deviation = (levels[k] - anchor) - offset
        variance = variance + shares[k] * deviation * deviation
    return anchor, offset, sqrt(variance)


def _commonest(levels: Array, shares: Array) -> float:
    return levels[index_of_largest(shares)]  # type: ignore[no-any-return]


@formula(native=_commonest)
def _anchor(levels: Array, shares: Array) -> Number:
    try:
        return _commonest(levels, shares)
    except TypeError:  # symbols have no order, and no rounding either
        return levels[0]


def _highest_present(beta: float, levels: Array, shares: Array) -> float:
    top, found = 0.0, False
    for k in range(len(levels)):
        if shares[k] > 0 and (not found or beta * levels[k] > beta * top):
            top, found = levels[k], True
    return top


@formula(native=_highest_present)
def boltzmann_origin(beta: Number, levels: Array, shares: Array) -> Number:
    """Where Boltzmann weights are measured from. Only float64 can overflow."""
    return _highest_present(beta, levels, shares) if isinstance(beta, float) else beta * 0


def _float_capped_exp(x: float) -> float:
    return exp(min(x, 700.0))  # type: ignore[no-any-return]


@formula(native=_float_capped_exp)
def capped_exp(x: Number) -> Number:
    """exp, but finite in float64: only absent levels lie above the origin, and they must stay absent."""
    return _float_capped_exp(x) if isinstance(x, float) else exp(x)


@formula(inline=True)
def sigma_weight(cap: Number, deviation: Number, spread: Number) -> tuple[Number, bool]:
    """The clipped weight, and whether it lies between the clips. A cap of 0 stands for none."""
    if spread == 0:
        return spread + 1, False
    weight = 1 + deviation / (2 * spread)
    if less(weight, 0):
        return spread * 0, False
    if cap != 0 and less(cap, weight):
        return cap, False
    return weight, True


@formula
def dot(a: Array, b: Array) -> Number:
    """Two running sums, in a fixed order: one that the compiler chose would give a seed other runs on another CPU."""
    even = odd = b[0] * 0
    for k in range(len(a) // 2):
        even, odd = even + a[2 * k] * b[2 * k], odd + a[2 * k + 1] * b[2 * k + 1]
    if len(a) % 2:
        even = even + a[len(a) - 1] * b[len(a) - 1]
    return even + odd
