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
from gacore.wide import from_logarithms, to_logarithms, wide

NO_CROSSOVER, UNIFORM, GENE_POOL = range(3)

PAD = WIDTH
"""Zeros on either side of a distribution, so that runs need no special cases at its ends."""


_CONVOLUTIONS_AT_ONCE = 16
"""Their rows stay in a fast cache, and their sums in registers."""


def _add_float_convolutions(sums: Array, table: Array, weighted: Array, first: int, last: int) -> None:
    """Four neighbouring terms of the shorter row share each run of the longer, which keeps the multipliers busy."""
    length, stride = len(table) - 1, len(sums) // 4
    for k in range(0, length + 1, WIDTH):
        a, b = load(sums, PAD + k), load(sums, PAD + k + stride)
        c, d = load(sums, PAD + k + 2 * stride), load(sums, PAD + k + 3 * stride)
        for m in range(first, last):
            short, long = weighted[m - first], table[length - m]
            for i in range(max(0, k - (length - m) + 3) & ~3, min(m, k + WIDTH - 1) + 1, 4):
                run, at = load(long, PAD + k - i), np.uint64(i)  # an unsigned index needs no check for wrapping
                a, b = multiply_add(run, short[at], a), multiply_add(run, short[at + np.uint64(1)], b)
                c, d = multiply_add(run, short[at + np.uint64(2)], c), multiply_add(run, short[at + np.uint64(3)], d)
        store(sums, PAD + k, a)
        store(sums, PAD + k + stride, b)
        store(sums, PAD + k + 2 * stride, c)
        store(sums, PAD + k + 3 * stride, d)


@formula(inline=True, native=_add_float_convolutions)
def _add_convolutions(sums: Array, table: Array, weighted: Array, first: int, last: int) -> None:
    """Add weighted[m − first] ∗ A_(ℓ−m) for first ≤ m < last. Row r of the four in `sums` counts r places up."""
    length = len(table) - 1
    for m in range(first, last):
        long = table[length - m, PAD : PAD + length - m + 1]
        sums[PAD : PAD + length + 1] += convolve(weighted[m - first, : m + 1], long)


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
    length, one = len(weights) - 1, weights[0] * 0 + 1
    stride, half = length + 1 + 2 * PAD, length // 2 + 1
    sums, child = zeros(4 * stride, one), zeros(length + WIDTH, one)
    weighted, nothing = zeros((_CONVOLUTIONS_AT_ONCE, half + WIDTH), one), load(child, 0)
    for first in range(0, half, _CONVOLUTIONS_AT_ONCE):
        last = min(first + _CONVOLUTIONS_AT_ONCE, half)
        for m in range(first, last):
            weight = weights[m] / 2 if 2 * m == length else weights[m]
            for j in range(0, m + 1, WIDTH):
                store(weighted[m - first], j, multiply_add(load(table[m], PAD + j), weight, nothing))
        _add_convolutions(sums, table, weighted, first, last)
    for k in range(0, length + 1, WIDTH):
        total = nothing
        for r in range(4):
            total = multiply_add(load(sums, r * stride + PAD + k - r), one, total)
        store(child, k, total)
    return child[: length + 1]


@formula
def uniform_derivative(table: Array, weights: Array, copied: Number) -> Array:
    """Row v is the change in the child's distribution when one parent has v ones, on len(weights) − 1 loci.

    It is Σ_m weights[m] (A_(n−m) ∗ D_m), where D_m drops all but m positions, plus `copied` at v. With row v
    scaled by C(n, v), Horner's rule for that sum is Pascal's. Columns do not mix, so it goes a strip at a time,
    and four values of m in each pass over the strip.
    """
    n, one = len(weights) - 1, weights[0] * 0 + 1
    idle = -(n + 1) % 4
    matrix, scaled, ways = zeros((n + 1, n + WIDTH), one), zeros((idle + n + 1, n + 1), one), zeros(n + 2, one)
    ways[1] = one
    for m in range(n + 1):
        row, fewer = scaled[idle + m], ways[0]
        for v in range(m + 1):
            ways[v + 1], fewer = ways[v + 1] + fewer, ways[v + 1]
            row[v] = weights[m] * ways[v + 1]
    for k in range(0, n + 1, WIDTH):
        strip = zeros((n + 1) * WIDTH, one)
        nothing = load(strip, 0)
        for m in range(3, idle + n + 1, 4):
            left = idle + n - m
            rows = scaled[m - 3], scaled[m - 2], scaled[m - 1], scaled[m]
            others = table[min(left + 3, n)], table[min(left + 2, n)], table[min(left + 1, n)], table[left]
            a = b = c = d = nothing
            for v in range(m - idle + 1):
                at, new = max(0, PAD + k - v), load(strip, v * WIDTH)
                a, new = new, multiply_add(new, one, multiply_add(load(others[0], at), rows[0][v], a))
                b, new = new, multiply_add(new, one, multiply_add(load(others[1], at), rows[1][v], b))
                c, new = new, multiply_add(new, one, multiply_add(load(others[2], at), rows[2][v], c))
                d, new = new, multiply_add(new, one, multiply_add(load(others[3], at), rows[3][v], d))
                store(strip, v * WIDTH, new)
        for v in range(n + 1):
            store(matrix[v], k, multiply_add(load(strip, v * WIDTH), 1 / ways[v + 1], nothing))
    for v in range(n + 1):
        matrix[v, v] += copied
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
    size = len(c)
    total, power = zeros(size + 2 * PAD, c[0]), zeros(size + 2 * PAD, c[0])
    nothing, keep_zero, keep_one = load(total, 0), 1 - up, 1 - down
    total[PAD], power[PAD] = c[0], c[0] * 0 + 1
    for u in range(1, size):
        for k in range(PAD + u - u % WIDTH, 0, -WIDTH):
            raised = multiply_add(load(power, k), down, multiply_add(load(power, k - 1), keep_one, nothing))
            moved = multiply_add(load(total, k - 1), up, multiply_add(raised, c[u], nothing))
            store(total, k, multiply_add(load(total, k), keep_zero, moved))
            store(power, k, raised)
    return total[PAD : PAD + size]


def _add_float_loci(source: Array, n: int, count: int, failure: float, success: float, out: Array) -> None:
    nothing = load(source, 0)
    for top in range(n + 1, n + count + 1):
        for k in range(PAD + top - top % WIDTH, 0, -WIDTH):
            store(out, k, multiply_add(load(source, k), failure, multiply_add(load(source, k - 1), success, nothing)))
        source = out


@formula(inline=True, native=_add_float_loci)
def _add_loci(source: Array, n: int, count: int, failure: Number, success: Number, out: Array) -> None:
    """Convolve a padded distribution on 0 … n with a binomial one of `count` > 0 trials. `out` may be `source`."""
    out[PAD : PAD + n + count + 1] = convolve(source[PAD : PAD + n + 1], binomial_law(count, failure, success))


@formula
def mutation_table(length: int, up: Number, down: Number) -> Array:
    """Row u, after PAD zeros, is the distribution of what a string with u ones mutates into.

    A run of rows shares the loci that are 0 in all of them or 1 in all. Halving the runs takes O(ℓ² log ℓ).
    """
    table, half = marginal_table(length, up), 1
    table[0, PAD] += 1
    while 2 * half <= length:
        half *= 2
    while half:
        for first in range(0, length + 1 - half, 2 * half):
            last = min(first + 2 * half - 1, length)
            shared = length - (last - first)
            _add_loci(table[first], shared, half, down, 1 - down, table[first + half])
            _add_loci(table[first], shared, last + 1 - first - half, 1 - up, up, table[first])
        half //= 2
    return table


@formula
def vary_logarithms(logarithms: Array, kind: int, rate: float, bias: float, up: float, down: float) -> Array:
    """`cross` and then `mutate`, in wide numbers."""
    selected, one = from_logarithms(logarithms), wide(1.0, 0.0)
    length = len(selected) - 1 if kind == UNIFORM else 0
    weights, table = mask_weights(length, 0, one * bias), marginal_table(length, one)
    return to_logarithms(mutate(cross(kind, one * rate, weights, selected, table), one * up, one * down))


@formula
def run_generations(
    selection: object,
    crossover: tuple[int, Number, Array],
    mutation: Array,
    states: Array,
) -> None:
    """Fill each row of `states` after the first with the next generation. `mutation` is `mutation_table`."""
    size = states.shape[1]
    table, out = marginal_table(size - 1, states[0, 0]), zeros(size + 2 * PAD, states[0, 0])
    nothing = load(out, 0)
    for t in range(1, len(states)):
        selected, _ = select(selection, states[t - 1])
        child = cross(crossover[0], crossover[1], crossover[2], selected, table)
        for k in range(PAD, PAD + size, 2 * WIDTH):  # two runs, since each sum waits for its last addition
            low, high, next_run = nothing, nothing, min(k + WIDTH, PAD + size)
            for u in range(size):
                row, share = mutation[u], child[u]
                low, high = multiply_add(load(row, k), share, low), multiply_add(load(row, next_run), share, high)
            store(out, k, low)
            store(out, next_run, high)
        for u in range(size):
            states[t, u] = out[PAD + u]
