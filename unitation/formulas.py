"""Crossover and mutation on unitation classes, without the ℓ³ tensor.

Let A_m be the distribution of the number of ones at m positions of a selected parent. If a mask takes m positions
from one parent with probability w_m, the child's distribution is Σ_m w_m (A_m ∗ A_(ℓ−m)), where ∗ is convolution.
Every term is positive, so each entry above underflow is right to a few units in the last place.
"""

import numpy as np

from gacore.arithmetic import convolve
from gacore.compilation import formula
from gacore.scalars import Array, Number, binomial_law, zeros
from gacore.selection.selector import select
from gacore.simd import WIDTH, load, multiply_add, store

NO_CROSSOVER, UNIFORM, GENE_POOL = range(3)

PAD = WIDTH
"""Zeros on either side of a distribution, so that runs need no special cases at its ends."""


@formula(inline=True)
def _partial_sums(length: int, like: Number) -> Array:
    """Room for convolutions to add into: four rows, one after another, for `_collect`."""
    return zeros(4 * (length + 1 + 2 * PAD), like)


@formula(inline=True)
def _collect(sums: Array, out: Array) -> None:
    """Row r of `sums` counts r places further up. Their total goes into the padded `out`."""
    stride, one = len(sums) // 4, sums[0] + 1
    for k in range(0, stride - 2 * PAD, WIDTH):
        total = load(sums, PAD + k)
        for r in range(1, 4):
            total = multiply_add(load(sums, r * stride + PAD + k - r), one, total)
        store(out, k, total)


def _add_float_convolution(sums: Array, weight: float, short: Array, m: int, long: Array, n: int) -> None:
    """Four neighbouring terms of `short` share each run of `long`, which keeps the multipliers busy."""
    nothing, stride = load(long, 0), len(sums) // 4
    for k in range(0, m + n + 1, WIDTH):
        a = b = c = d = nothing
        for i in range(max(0, k - n + 3) & ~3, min(m, k + WIDTH - 1) + 1, 4):
            run, at = load(long, PAD + k - i), np.uint64(PAD + i)  # an unsigned index needs no check for wrapping
            a, b = multiply_add(run, short[at], a), multiply_add(run, short[at + np.uint64(1)], b)
            c, d = multiply_add(run, short[at + np.uint64(2)], c), multiply_add(run, short[at + np.uint64(3)], d)
        store(sums, PAD + k, multiply_add(a, weight, load(sums, PAD + k)))
        store(sums, PAD + k + stride, multiply_add(b, weight, load(sums, PAD + k + stride)))
        store(sums, PAD + k + 2 * stride, multiply_add(c, weight, load(sums, PAD + k + 2 * stride)))
        store(sums, PAD + k + 3 * stride, multiply_add(d, weight, load(sums, PAD + k + 3 * stride)))


@formula(inline=True, native=_add_float_convolution)
def _add_convolution(sums: Array, weight: Number, short: Array, m: int, long: Array, n: int) -> None:
    """Add weight · (short ∗ long), for padded distributions on 0 … m and 0 … n."""
    sums[PAD : PAD + m + n + 1] += convolve(short[PAD : PAD + m + 1] * weight, long[PAD : PAD + n + 1])


@formula
def fill_marginals(s: Array, table: Array) -> None:
    """Row m of `table`, after PAD zeros, becomes A_m: dropping a position is a two-term recurrence."""
    length = len(s) - 1
    rising, falling = zeros(length + 1 + PAD, s[0]), zeros(length + 1 + PAD, s[0])
    nothing = load(rising, 0)
    for j in range(length + 1):
        table[length, PAD + j] = s[j]
        rising[j] += j
        falling[j] += length - j
    for m in range(length, 0, -1):
        row, below, share = table[m], table[m - 1], 1 / rising[m]
        for j in range(0, m, WIDTH):
            same = multiply_add(load(row, PAD + j), load(falling, length - m + j), nothing)
            both = multiply_add(load(row, PAD + j + 1), load(rising, j + 1), same)
            store(below, PAD + j, multiply_add(both, share, nothing))


@formula
def marginal_table(length: int, like: Number) -> Array:
    return zeros((length + 1, length + 1 + 2 * PAD), like)


@formula
def mask_weights(length: int, pairs: int, bias: Number) -> Array:
    """For each m, twice the chance that one parent gives m of `length` loci, and `pairs` further loci."""
    distribution = binomial_law(length, 1 - bias, bias)
    first, second = bias * 0 + 1, bias * 0 + 1
    for _ in range(pairs):
        first, second = first * bias, second * (1 - bias)
    weights = zeros(length + 1, bias)
    for m in range(length + 1):
        weights[m] = first * distribution[m] + second * distribution[length - m]
    return weights


@formula
def uniform_child(table: Array, weights: Array) -> Array:
    """The child's distribution under uniform crossover at rate 1, in about ℓ³/12 multiply-adds."""
    length = len(weights) - 1
    sums, child = _partial_sums(length, weights[0]), zeros(length + WIDTH, weights[0])
    for m in range(length // 2 + 1):
        weight = weights[m] / 2 if 2 * m == length else weights[m]
        _add_convolution(sums, weight, table[m], m, table[length - m], length - m)
    _collect(sums, child)
    return child[: length + 1]


@formula
def uniform_derivative(table: Array, weights: Array) -> Array:
    """Row v is the change in the child's distribution when one parent has v ones, on len(weights) − 1 loci.

    It is Σ_m weights[m] (A_(n−m) ∗ D_m), where D_m drops all but m positions, summed by Horner's rule.
    Columns do not mix, so it goes a strip at a time, which stays in the fastest cache.
    """
    n, zero = len(weights) - 1, weights[0] * 0
    matrix, others = zeros((n + 1, n + WIDTH), zero), zeros((n + 1, n + 1 + 2 * PAD), zero)
    shares = zeros((n + 1, n + 1), zero)
    for m in range(n + 1):
        other, distribution, share, unit = others[m, PAD:], table[n - m, PAD:], shares[m], (zero + 1) / max(m, 1)
        for j in range(n - m + 1):
            other[j] = weights[m] * distribution[j]
        for v in range(m + 1):
            share[v] = unit * v
    for k in range(0, n + 1, WIDTH):
        strip = zeros((n + 1) * WIDTH, zero)
        for m in range(n + 1):
            other, share, lower = others[m], shares[m], load(strip, 0)
            for v in range(m + 1):
                old = load(strip, v * WIDTH)
                moved = multiply_add(lower, share[v], load(other, max(0, PAD + k - v)))
                store(strip, v * WIDTH, multiply_add(old, share[np.uint64(m - v)], moved))
                lower = old
        for v in range(n + 1):
            store(matrix[v], k, load(strip, v * WIDTH))
    return matrix[:, : n + 1]


@formula
def allele_frequencies(s: Array) -> tuple[Number, Number]:
    """The frequencies of 0 and of 1 at a locus, each summed on its own so that a rare one keeps its digits."""
    length = len(s) - 1
    zero = one = s[0] * 0
    for u in range(length + 1):
        zero, one = zero + (length - u) * s[u], one + u * s[u]
    return zero / length, one / length


@formula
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


@formula
def _binomial_table(length: int, failure: Number, success: Number) -> Array:
    table = marginal_table(length, success)
    table[0, PAD] += 1
    for n in range(1, length + 1):
        row, same, fewer = table[n, PAD:], table[n - 1, PAD:], table[n - 1, PAD - 1 :]
        for k in range(n + 1):
            row[k] = same[k] * failure + fewer[k] * success
    return table


@formula
def mutation_rows(length: int, up: Number, down: Number) -> Array:
    """Row u is the distribution of what a string with u ones mutates into."""
    gained, kept = _binomial_table(length, 1 - up, up), _binomial_table(length, down, 1 - down)
    size, one = length + 1, up * 0 + 1
    rows = zeros(size * size + WIDTH, up)
    for u in range(length + 1):
        sums = _partial_sums(length, up)
        _add_convolution(sums, one, kept[u], u, gained[length - u], length - u)
        _collect(sums, rows[u * size :])
    return rows[: size * size].reshape((size, size))


@formula
def run_generations(
    selection: object,
    crossover: tuple[int, Number, Array],
    mutation: Array,
    states: Array,
) -> None:
    """Fill each row of `states` after the first with the next generation. `mutation` is `mutation_rows`."""
    size = states.shape[1]
    table = marginal_table(size - 1, states[0, 0])
    for t in range(1, len(states)):
        selected, _ = select(selection, states[t - 1])
        child, out = cross(crossover[0], crossover[1], crossover[2], selected, table), states[t]
        for u in range(size):
            row, share = mutation[u], child[u]
            for w in range(size):
                out[w] += share * row[w]
