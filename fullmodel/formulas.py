"""Loops over the 2^ℓ strings, for any kind of number. Given frequencies, none of them subtracts.

Large arrays are allocated outside the loops, because NumPy's come on huge pages and Numba's do not.
"""

from typing import Any

import numpy as np

from fullmodel.transforms import rotate_through
from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.compilation import formula
from gacore.scalars import Array, Number, zeros
from gacore.selection.selector import select


@formula
def end_marginals(p: Array, prefixes: Array, suffixes: Array) -> None:
    """Fill in the distributions of the first k loci and of the last k, for k < ℓ, at entries 2^k … 2^(k+1) − 1."""
    _prefixes(p, prefixes)
    _suffixes(p, suffixes)


@formula
def _prefixes(finer: Array, heap: Array) -> Array:
    size = len(finer) // 2
    while size:
        coarser = heap[size:]
        for i in range(size):
            coarser[i] = finer[2 * i] + finer[2 * i + 1]
        size, finer = size // 2, coarser
    return heap


@formula
def _suffixes(finer: Array, heap: Array) -> Array:
    size = len(finer) // 2
    while size:
        coarser, high = heap[size:], finer[size:]
        for i in range(size):
            coarser[i] = finer[i] + high[i]
        size, finer = size // 2, coarser
    return heap


def allele_sums(p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
    """[i, a] is the total of `p` over strings with allele a at locus i. Each is summed on its own, in pairs."""
    sums = arithmetic.zeros((len(p).bit_length() - 1, 2))
    arithmetic.run(_allele_sums)(p, np.empty_like(p), np.empty_like(p), sums)
    return sums


@formula
def _allele_sums(p: Array, suffixes: Array, prefixes: Array, sums: Array) -> None:
    _suffixes(p, suffixes)
    for locus in range(len(sums)):
        size = len(p) >> locus
        rest = suffixes[size : 2 * size] if locus else p
        first = _prefixes(rest, prefixes)[2:] if size > 2 else rest
        sums[locus, 0], sums[locus, 1] = first[0], first[1]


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
def add_one_point(child: Array, prefixes: Array, suffixes: Array, weight: Number) -> None:
    """Add weight × Σ over cuts of (distribution left of the cut) ⊗ (distribution right of it)."""
    size, block = len(child), min(len(child), 1024)  # a block stays in the fastest cache through all the cuts
    for first in range(0, size, block):
        to, right = child[first:], 2
        while right < size:
            left, tail = prefixes[(size + first) // right :], suffixes[right + first % right :]
            # Short rows get a constant length, so that the compiler unrolls them.
            if right == 2:
                _add_rows(to, left, tail, weight, block, 2)
            elif right == 4:
                _add_rows(to, left, tail, weight, block, 4)
            elif right == 8:
                _add_rows(to, left, tail, weight, block, 8)
            else:
                _add_rows(to, left, tail, weight, block, min(right, block))
            right *= 2


@formula(reorder=True, inline=True)
def _add_rows(to: Array, left: Array, right: Array, weight: Number, size: int, columns: int) -> None:
    for i in range(size // columns):
        factor, row = weight * left[i], to[i * columns :]
        for j in range(columns):
            row[j] += factor * right[j]


@formula
def _marginals(p: Array) -> Array:
    """[m, x] is the total of `p` over the strings that equal x outside the mask m."""
    table = zeros((len(p), len(p)), p[0])
    for x in range(len(p)):
        table[0, x] = p[x]
    for mask in range(1, len(p)):
        bit = mask & -mask
        finer = table[mask ^ bit]
        for x in range(len(p)):
            table[mask, x] = finer[x] + finer[x ^ bit]
    return table


@formula
def cross_by_marginals(a: Array, b: Array, distribution: Array) -> Array:
    """The children when `a` gives the loci of a mask and `b` the others, in 4^ℓ time and memory."""
    first, child = _marginals(a), zeros(len(a), a[0])
    second = first if a is b else _marginals(b)
    for mask in range(len(a)):
        weight, given, rest = distribution[mask], first[len(a) - 1 - mask], second[mask]
        if not weight == 0:  # noqa: SIM201 (a ball may be neither == nor != 0)
            for x in range(len(a)):
                child[x] += weight * given[x] * rest[x]
    return child


@formula
def crossover_derivative(p: Array, distribution: Array) -> Array:
    """[y, x] is ∂child[x]/∂p[y] under a distribution in which a mask is as likely as its complement, in O(ℓ 4^ℓ).

    It is 2 Σ distribution[m] × (the share of p that equals x outside m), over masks m on which y equals x.
    """
    size, table = len(p), _marginals(p)
    for mask in range(size):
        weight = 2 * distribution[mask]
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
def run_generations(selection: Any, distribution: Array, flips: Array, states: Array) -> None:
    """Fill each row of `states` from the one before, for short strings. The masks include not crossing at all."""
    for generation in range(1, len(states)):
        selected, _ = select(selection, states[generation - 1])
        crossed = cross_by_marginals(selected, selected, distribution)
        child = rotate_through(flips, crossed, selected, crossed)
        for i in range(len(child)):
            states[generation, i] = child[i]
