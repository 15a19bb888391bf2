"""Crossover and mutation on unitation classes, without the ℓ³ tensor.

Let A_m be the law of the number of ones at m positions of a selected parent. If a mask takes m positions
from one parent with probability w_m, the child's law is Σ_m w_m (A_m ∗ A_(ℓ−m)), where ∗ is convolution.
Every term is positive, so each entry above underflow is right to a few units in the last place.
"""

import numpy as np

from gacore.compilation import formula
from gacore.scalars import Array, Number, binomial_law, zeros
from gacore.selection.selector import select

NO_CROSSOVER, UNIFORM, GENE_POOL = range(3)

PAD = 4
"""Zeros on either side of a law, so that `_add_convolution` needs no special cases at its ends."""


@formula(reorder=True, inline=True)
def _add_convolution(out: Array, weight: Number, short: Array, m: int, long: Array, n: int) -> None:
    """out += weight · (short ∗ long), for padded laws on 0 … m and 0 … n. `out` has PAD spare entries.

    Four terms a pass keep the loop in registers. Unsigned indices let it be vectorised.
    """
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for i in range(0, m + 1, 4):
        a, b = weight * short[PAD + i], weight * short[PAD + i + 1]
        c, d = weight * short[PAD + i + 2], weight * short[PAD + i + 3]
        start = np.uint64(i)
        for k in range(np.uint64(n + 4)):
            at = k + np.uint64(PAD)
            out[start + k] += a * long[at] + b * long[at - one] + c * long[at - two] + d * long[at - three]


@formula(reorder=True)
def fill_marginals(s: Array, table: Array) -> None:
    """Row m of `table`, after PAD zeros, becomes A_m: dropping a position is a two-term recurrence."""
    length = len(s) - 1
    counts = zeros(length + 1, s[0])
    for j in range(length + 1):
        table[length, PAD + j] = s[j]
        counts[j] += j
    for m in range(length, 0, -1):
        row, below, rising = table[m, PAD:], table[m - 1, PAD:], counts[1:]
        following, size = row[1:], counts[m]
        share = 1 / size
        for j in range(m):
            below[j] = ((size - counts[j]) * row[j] + rising[j] * following[j]) * share


@formula
def marginal_table(length: int, like: Number) -> Array:
    return zeros((length + 1, length + 1 + 2 * PAD), like)


@formula
def mask_weights(length: int, pairs: int, bias: Number) -> Array:
    """For each m, twice the chance that one parent gives m of `length` loci, and `pairs` further loci."""
    law = binomial_law(length, 1 - bias, bias)
    first, second = bias * 0 + 1, bias * 0 + 1
    for _ in range(pairs):
        first, second = first * bias, second * (1 - bias)
    weights = zeros(length + 1, bias)
    for m in range(length + 1):
        weights[m] = first * law[m] + second * law[length - m]
    return weights


@formula(reorder=True)
def uniform_child(table: Array, weights: Array) -> Array:
    """The child's law under uniform crossover at rate 1, in about ℓ³/12 multiply-adds."""
    length = len(weights) - 1
    child = zeros(length + 1 + PAD, weights[0])
    for m in range(length // 2 + 1):
        weight = weights[m] / 2 if 2 * m == length else weights[m]
        _add_convolution(child, weight, table[m], m, table[length - m], length - m)
    return child[: length + 1]


@formula(reorder=True)
def uniform_derivative(table: Array, weights: Array) -> Array:
    """Row v is the change in the child's law when one parent has v ones, on len(weights) − 1 loci.

    It is Σ_m weights[m] (A_(n−m) ∗ D_m), where D_m drops all but m positions, summed by Horner's rule.
    """
    n = len(weights) - 1
    width = np.uint64((n + 8) // 8 * 8)  # whole vector registers
    old, new = zeros((n + 2) * np.int64(width), weights[0]), zeros((n + 2) * np.int64(width), weights[0])
    other, one = zeros(n + np.int64(width), weights[0]), weights[0] * 0 + 1
    for m in range(n + 1):
        for w in range(n + 1):
            other[n + w] = weights[m] * table[n - m, PAD + w]
        share = one / max(m, 1)
        for v in range(m + 1):
            stay, move = share * (m - v), share * v
            lower, shift = np.uint64(v) * width, np.uint64(n - v)
            row = lower + width
            for k in range(width):
                new[row + k] = stay * old[row + k] + move * old[lower + k] + other[shift + k]
        old, new = new, old
    return old.reshape((n + 2, np.int64(width)))[1:, : n + 1]


@formula
def allele_frequencies(s: Array) -> tuple[Number, Number]:
    """The frequencies of 0 and of 1 at a locus, each summed on its own so that a rare one keeps its digits."""
    length = len(s) - 1
    zero = one = s[0] * 0
    for u in range(length + 1):
        zero, one = zero + (length - u) * s[u], one + u * s[u]
    return zero / length, one / length


@formula(reorder=True)
def cross(kind: int, rate: Number, weights: Array, s: Array, table: Array) -> Array:
    """The population after crossover. Uniform crossover leaves the marginals of `s` in `table`."""
    if kind == NO_CROSSOVER:
        return s
    if kind == UNIFORM:
        fill_marginals(s, table)
        child = uniform_child(table, weights)
    else:
        zero, one = allele_frequencies(s)
        child = binomial_law(len(s) - 1, zero, one)
    for u in range(len(s)):
        child[u] = rate * child[u] + (1 - rate) * s[u]
    return child


@formula
def mutate(c: Array, up: Number, down: Number) -> Array:
    """Mutation in O(ℓ²): the coefficients of Σ_u c[u] (1 − up + up z)^(ℓ−u) (down + (1 − down) z)^u."""
    length = len(c) - 1
    total, power = zeros(length + 1, c[0]), zeros(length + 1, c[0])
    total[0] = c[0]
    power[0] += 1
    keep_zero, keep_one = 1 - up, 1 - down
    for u in range(1, length + 1):
        for k in range(u, 0, -1):
            power[k] = power[k] * down + power[k - 1] * keep_one
            total[k] = total[k] * keep_zero + total[k - 1] * up + c[u] * power[k]
        power[0] = power[0] * down
        total[0] = total[0] * keep_zero + c[u] * power[0]
    return total


@formula(reorder=True)
def _binomial_table(length: int, failure: Number, success: Number) -> Array:
    table = marginal_table(length, success)
    table[0, PAD] += 1
    for n in range(1, length + 1):
        row, same, fewer = table[n, PAD:], table[n - 1, PAD:], table[n - 1, PAD - 1 :]
        for k in range(n + 1):
            row[k] = same[k] * failure + fewer[k] * success
    return table


@formula(reorder=True)
def mutation_rows(length: int, up: Number, down: Number) -> Array:
    """Row u is the law of what a string with u ones mutates into."""
    gained, kept = _binomial_table(length, 1 - up, up), _binomial_table(length, down, 1 - down)
    rows, one = zeros((length + 1, length + 1), up), up * 0 + 1
    for u in range(length + 1):
        law = zeros(length + 1 + PAD, up)
        if 2 * u < length:
            _add_convolution(law, one, kept[u], u, gained[length - u], length - u)
        else:
            _add_convolution(law, one, gained[length - u], length - u, kept[u], u)
        for w in range(length + 1):
            rows[u, w] = law[w]
    return rows


@formula(reorder=True)
def run_generations(
    selection: tuple[int, Number, int, Array, Array],
    crossover: tuple[int, Number, Array],
    mutation: Array,
    states: Array,
) -> None:
    """Fill each row of `states` after the first with the next generation. `mutation` is `mutation_rows`."""
    size = states.shape[1]
    table = marginal_table(size - 1, states[0, 0])
    for t in range(1, len(states)):
        selected, _ = select(selection[0], selection[1], selection[2], selection[3], selection[4], states[t - 1])
        child, out = cross(crossover[0], crossover[1], crossover[2], selected, table), states[t]
        for u in range(size):
            row, share = mutation[u], child[u]
            for w in range(size):
                out[w] += share * row[w]
