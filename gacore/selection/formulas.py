"""Each selection rule as a factor per fitness level, with its derivative.

A string of fitness `levels[k]` is multiplied by `factor[k]`, given the levels' frequencies, which sum to 1.
Factors are finite at frequency zero. Rank-based rules need distinct levels in rising order; the others
take any list. Rules are told apart by an integer, because passing functions defeats Numba's cache.
"""

from gacore.compilation import formula
from gacore.scalars import Array, Number, exp, index_of_largest, less, sqrt

CUSTOM, PROPORTIONAL, TOURNAMENT, LINEAR_RANKING, TRUNCATION, SIGMA_SCALING, BOLTZMANN = range(-1, 6)


@formula
def level_factors(rule: int, setting: Number, size: int, levels: Array, shares: Array, factor: Array) -> None:
    """Fill `factor`. `setting` is the rule's real argument, and `size` a tournament's."""
    count = len(levels)
    zero = shares[0] * 0
    if rule == TOURNAMENT:
        below = zero
        for k in range(count):
            through = below + shares[k]
            # (F^t − F₋^t) / (F − F₋) as a sum, so that a rare level does not cancel to nothing.
            total, power = zero + 1, zero + 1
            for _ in range(size - 1):
                power = power * below
                total = total * through + power
            factor[k] = total
            below = through
    elif rule == LINEAR_RANKING:
        below = zero
        for k in range(count):
            factor[k] = (2 - setting) + (setting - 1) * (2 * below + shares[k])
            below = below + shares[k]
    elif rule == TRUNCATION:
        cut, above = truncation_cut(setting, shares)
        for k in range(count):
            factor[k] = 1 / setting if k > cut else zero
        if cut >= 0:
            factor[cut] = (setting - above) / (setting * shares[cut])
    else:
        _weights(rule, setting, levels, shares, factor)
        mean = _dot(factor, shares)
        for k in range(count):
            factor[k] = factor[k] / mean


@formula
def level_factor_changes(
    rule: int,
    setting: Number,
    size: int,
    levels: Array,
    shares: Array,
    factor: Array,
    moves: Array,
    out: Array,
) -> None:
    """Fill `out[i]` with the derivative of `factor` as the frequencies move along `moves[i]` (sum 0)."""
    count = len(levels)
    zero = shares[0] * 0
    for i in range(len(moves)):
        move, change = moves[i], out[i]
        if rule == TOURNAMENT or rule == LINEAR_RANKING:  # noqa: SIM109
            _rank_changes(rule, setting, size, shares, move, change)
        elif rule == TRUNCATION:
            cut, _ = truncation_cut(setting, shares)
            gained = zero
            for k in range(count):
                change[k] = zero
                if k > cut:
                    gained = gained + move[k]
            if cut >= 0:
                change[cut] = -(gained / setting + factor[cut] * move[cut]) / shares[cut]
        else:
            if rule == SIGMA_SCALING:
                _sigma_changes(setting, levels, shares, move, change)
                growth = _dot(factor, move) + _dot(change, shares)
                for k in range(count):
                    change[k] = change[k] - factor[k] * growth
            else:
                growth = _dot(factor, move)
                for k in range(count):
                    change[k] = -factor[k] * growth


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
def _origin(beta: Number, levels: Array, shares: Array) -> Number:
    """Where Boltzmann weights are measured from. Only float64 can overflow."""
    return _highest_present(beta, levels, shares) if isinstance(beta, float) else beta * 0


def _float_capped_exp(x: float) -> float:
    return exp(min(x, 700.0))  # type: ignore[no-any-return]


@formula(native=_float_capped_exp)
def _capped_exp(x: Number) -> Number:
    """exp, but finite in float64: only absent levels lie above the origin, and they must stay absent."""
    return _float_capped_exp(x) if isinstance(x, float) else exp(x)


@formula
def _weights(rule: int, setting: Number, levels: Array, shares: Array, weight: Array) -> None:
    if rule == PROPORTIONAL:
        for k in range(len(levels)):
            weight[k] = levels[k]
    elif rule == BOLTZMANN:
        origin = _origin(setting, levels, shares)
        for k in range(len(levels)):
            weight[k] = _capped_exp(setting * (levels[k] - origin))
    else:
        anchor, offset, spread = moments(levels, shares)
        for k in range(len(levels)):
            weight[k] = _sigma_weight(setting, (levels[k] - anchor) - offset, spread)[0]


@formula(inline=True)
def _sigma_weight(cap: Number, deviation: Number, spread: Number) -> tuple[Number, bool]:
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
def _sigma_changes(cap: Number, levels: Array, shares: Array, move: Array, change: Array) -> None:
    """The derivative of the weights, over their mean."""
    anchor, offset, spread = moments(levels, shares)
    zero = shares[0] * 0
    mean_change = variance_change = mean_weight = zero
    for k in range(len(levels)):
        deviation = (levels[k] - anchor) - offset
        mean_change = mean_change + move[k] * deviation
        variance_change = variance_change + move[k] * deviation * deviation
        mean_weight = mean_weight + shares[k] * _sigma_weight(cap, deviation, spread)[0]
    for k in range(len(levels)):
        deviation = (levels[k] - anchor) - offset
        change[k] = zero
        if _sigma_weight(cap, deviation, spread)[1]:
            stretch = (deviation / spread) * (variance_change / spread) / 2
            change[k] = -(mean_change + stretch) / (2 * spread * mean_weight)


@formula
def _rank_changes(rule: int, pressure: Number, size: int, shares: Array, move: Array, change: Array) -> None:
    zero = shares[0] * 0
    below = moved_below = zero
    for k in range(len(shares)):
        through, moved_through = below + shares[k], moved_below + move[k]
        if rule == LINEAR_RANKING:
            change[k] = (pressure - 1) * (moved_below + moved_through)
        else:
            total, power, total_change, power_change = zero + 1, zero + 1, zero, zero
            for _ in range(size - 1):
                power_change = power_change * below + power * moved_below
                power = power * below
                total_change = total_change * through + total * moved_through + power_change
                total = total * through + power
            change[k] = total_change
        below, moved_below = through, moved_through


@formula
def _dot(a: Array, b: Array) -> Number:
    """Two running sums, in a fixed order: one that the compiler chose would give a seed other runs on another CPU."""
    even = odd = b[0] * 0
    for k in range(len(a) // 2):
        even, odd = even + a[2 * k] * b[2 * k], odd + a[2 * k + 1] * b[2 * k + 1]
    if len(a) % 2:
        even = even + a[len(a) - 1] * b[len(a) - 1]
    return even + odd
