"""How fast differences between loci fade under linear selection, on unitation classes with two-way bit flips.

Take (01 − 10) at two loci, and m ones at the others. A generation multiplies such perturbations by the matrix
B = κ K diag(w[m + 1])/λ, where K is mutation at the other loci and κ = 1 − u − d. No other asymmetry fades more slowly.
"""

from math import log

import numpy as np

from gacore.partitions import UnitationClasses
from gacore.scalars import Array
from gadyn.dynamics.theory.mutation import log_bit_flips, log_class_sizes
from gadyn.numerics.nonnegative import Dense, log_sum
from gadyn.numerics.tolerances import ACCURACY, RESOLVED, ROUGH


def asymmetric_margin(log_factors: Array, state: Array, up: float, down: float) -> float:
    """log(spectral radius of B) at the fixed point `state`, where selection multiplies by w/λ = exp(`log_factors`)."""
    length = len(state) - 1
    viable = np.flatnonzero(log_factors[1:-1] > -np.inf)
    if not len(viable) or up + down == 1:
        return -np.inf
    mutation, weights = log_bit_flips(length - 2, up, down), log_factors[1:-1][viable] / 2
    logs = mutation[viable][:, viable]
    matrix = Dense((logs + logs.T) / 2 + (weights + weights[:, None]))
    excess = matrix.largest_excess()
    margin = log(abs(1 - up - down)) + matrix.log_unit + log(matrix.top + excess)
    if margin < -RESOLVED:
        return margin
    # The frequencies x of 01 obey x = |B| x + K source, with a positive source. With the left eigenvector v of B,
    # 1 − radius = v K source / v x, in which nothing is subtracted.
    ones, log_state = np.arange(length + 1), np.log(state)
    parents, zeros = log_state + log_factors, ones[::-1]
    unlike = np.log(ones * zeros)[1:-1]
    swapped = min(log(up) + log(down), np.log1p(-up) + np.log1p(-down))
    sources = [
        log(2) + swapped + parents[1:-1] + unlike,
        log(up * (1 - up)) + (parents + np.log(zeros * (zeros - 1)))[:-2],
        log(down * (1 - down)) + (parents + np.log(ones * (ones - 1)))[2:],
    ]
    sizes = log_class_sizes(UnitationClasses(length))[1:-1] + unlike
    scale = ((sizes + ones[:-2] * (log(up) - log(down))) / 2)[viable] - weights
    frequencies = (log_state[1:-1] + unlike)[viable]
    vector = np.zeros(1)
    if len(viable) > 1:  # inverse iteration, from a vector whose rare entries have the right order already
        modes, vector = matrix.modes(ROUGH * ACCURACY), frequencies - scale
        shift = max(modes.excesses[0], 0) + ROUGH * ACCURACY * modes.scale
        for _ in range(2):
            vector = matrix.completed(vector, np.arange(len(viable)), shift, -np.inf, vector)
    left = vector - scale
    inflow = log_sum(left + log_sum(mutation[viable] + log_sum(np.array(sources), axis=0)))
    return float(np.log1p(-np.exp(inflow - log_sum(left + frequencies))))
