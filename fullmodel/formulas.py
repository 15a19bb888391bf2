"""Loops over the 2^ℓ strings, for any kind of number. Given frequencies, none of them subtracts."""

from fullmodel.contraction import contract_narrow
from gacore.compilation import formula
from gacore.scalars import Array, zeros
from gacore.selection.selector import select


@formula
def per_locus(matrices: Array, values: Array) -> Array:
    """Apply the 2 × 2 matrix `matrices[i]` at each locus i of the last index, which becomes the first.

    So a vector is multiplied by the matrices' Kronecker product K, and a flattened matrix A becomes K Aᵀ.
    Each pass takes the last loci and puts them first, which keeps every loop long and contiguous.
    """
    source, target = values, zeros(len(values), values[0])
    spare = target if len(matrices) <= 2 else zeros(len(values), values[0])
    locus = len(matrices) - 1
    while locus >= 0:
        if locus == 0:
            _one_locus(matrices[0], source, target)
        else:
            _two_loci(matrices[locus - 1], matrices[locus], source, target)
        source, target, spare = target, spare, target
        locus -= 2
    return source


@formula(reorder=True, inline=True)
def _one_locus(m: Array, source: Array, target: Array) -> None:
    half = len(source) // 2
    m00, m01, m10, m11, high = m[0, 0], m[0, 1], m[1, 0], m[1, 1], target[half:]
    for i in range(half):
        a, b = source[2 * i], source[2 * i + 1]
        target[i], high[i] = m00 * a + m01 * b, m10 * a + m11 * b


@formula(reorder=True, inline=True)
def _two_loci(m: Array, k: Array, source: Array, target: Array) -> None:
    quarter = len(source) // 4
    m00, m01, m10, m11 = m[0, 0], m[0, 1], m[1, 0], m[1, 1]
    k00, k01, k10, k11 = k[0, 0], k[0, 1], k[1, 0], k[1, 1]
    second, third, fourth = target[quarter:], target[2 * quarter :], target[3 * quarter :]
    for i in range(quarter):
        a, b, c, d = source[4 * i], source[4 * i + 1], source[4 * i + 2], source[4 * i + 3]
        a, b, c, d = k00 * a + k01 * b, k10 * a + k11 * b, k00 * c + k01 * d, k10 * c + k11 * d
        target[i], second[i] = m00 * a + m01 * c, m00 * b + m01 * d
        third[i], fourth[i] = m10 * a + m11 * c, m10 * b + m11 * d


@formula
def prefix_marginals(p: Array) -> Array:
    """Entries 2^k … 2^(k+1) − 1 hold the distribution of the first k loci, for k < ℓ."""
    heap = zeros(len(p), p[0])
    size, finer = len(p) // 2, p
    while size:
        coarser = heap[size:]
        for i in range(size):
            coarser[i] = finer[2 * i] + finer[2 * i + 1]
        size, finer = size // 2, coarser
    return heap


@formula
def suffix_marginals(p: Array) -> Array:
    """Entries 2^k … 2^(k+1) − 1 hold the distribution of the last k loci, for k < ℓ."""
    heap = zeros(len(p), p[0])
    size, finer = len(p) // 2, p
    while size:
        coarser, high = heap[size:], finer[size:]
        for i in range(size):
            coarser[i] = finer[i] + high[i]
        size, finer = size // 2, coarser
    return heap


def allele_sums(p: Array) -> Array:
    """[i, a] is the total of `p` over strings with allele a at locus i. Each is summed on its own."""
    sums = zeros((len(p).bit_length() - 1, 2), p[0])
    for row in sums:
        halves = p.reshape(2, -1)
        row[:], p = halves.sum(axis=1), halves[0] + halves[1]
    return sums


@formula
def independent_loci(weights: Array) -> Array:
    """Π weights[i, x_i] for each string x."""
    result = zeros(1 << len(weights), weights[0, 0])
    result[0] += 1
    for done in range(len(weights)):
        zero, one, high = weights[-1 - done, 0], weights[-1 - done, 1], result[1 << done :]
        for i in range(1 << done):
            high[i] = one * result[i]
        for i in range(1 << done):
            result[i] = zero * result[i]
    return result


@formula
def independent_loci_change(weights: Array, changes: Array) -> Array:
    """The derivative of `independent_loci` as the weights move along `changes`."""
    value, change = zeros(1 << len(weights), weights[0, 0]), zeros(1 << len(weights), weights[0, 0])
    value[0] += 1
    for done in range(len(weights)):
        for allele in (1, 0):
            weight, move, to = weights[-1 - done, allele], changes[-1 - done, allele], allele << done
            for i in range(1 << done):
                value[to + i], change[to + i] = weight * value[i], weight * change[i] + move * value[i]
    return change


@formula(reorder=True)
def add_one_point(child: Array, prefixes: Array, suffixes: Array, weight: object) -> None:
    """Add weight × Σ over cuts of (distribution left of the cut) ⊗ (distribution right of it)."""
    block = min(len(child), 2048)  # stays in the first cache through all the cuts
    for first in range(0, len(child), block):
        to, right = child[first:], 2
        while right < len(child):
            left = prefixes[(len(child) + first) // right :]
            tail, run = suffixes[right + first % right :], min(right, block)
            if right == 2:
                _add_outer(to, left, tail, weight, block // 2, 2)
            elif right == 4:
                _add_outer(to, left, tail, weight, block // 4, 4)
            elif right == 8:
                _add_outer(to, left, tail, weight, block // 8, 8)
            else:
                _add_outer(to, left, tail, weight, block // run, run)
            right *= 2


@formula(reorder=True, inline=True)
def _add_outer(to: Array, left: Array, right: Array, weight: object, rows: int, columns: int) -> None:
    """Inlined, so that the compiler unrolls short rows of constant length."""
    for i in range(rows):
        factor, row = weight * left[i], to[i * columns :]
        for j in range(columns):
            row[j] += factor * right[j]


@formula
def crossover_derivative(p: Array, law: Array) -> Array:
    """[y, x] is ∂child[x]/∂p[y] under a law in which a mask is as likely as its complement, in O(ℓ 4^ℓ).

    It is 2 Σ law[m] × (the share of p that equals x outside m), over masks m on which y equals x.
    """
    size = len(p)
    table = zeros((size, size), p[0])
    for v in range(size):
        for x in range(size):
            table[v, x] = p[x ^ v]
    _sum_over_subsets(table)
    for mask in range(size):
        weight = 2 * law[mask]
        for x in range(size):
            table[mask, x] = weight * table[mask, x]
    _sum_over_subsets(table)
    derivative = zeros((size, size), p[0])
    for y in range(size):
        for x in range(size):
            derivative[y, x] = table[(size - 1) ^ x ^ y, x]
    return derivative


@formula
def _sum_over_subsets(table: Array) -> None:
    bit = 1
    while bit < len(table):
        for index in range(len(table)):
            if index & bit:
                to, subset = table[index], table[index ^ bit]
                for x in range(len(to)):
                    to[x] += subset[x]
        bit *= 2


@formula
def run_generations(selection: tuple, rows: Array, law: Array, flips: Array, states: Array) -> None:  # type: ignore[type-arg]
    """Fill each row of `states` from the one before, for short strings. The law includes not crossing at all."""
    for generation in range(1, len(states)):
        selected, _ = select(*selection, states[generation - 1])  # type: ignore[call-arg]
        child = per_locus(flips, contract_narrow(rows, selected, selected, law))
        for i in range(len(child)):
            states[generation, i] = child[i]
