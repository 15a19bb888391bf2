"""The balance of mutation and selection among independent loci, which says cheaply where attractors may lie.

`weights` are each string's under selection, `rates[i, a]` is the chance that allele a at locus i flips, and a
population is given by its `allele_sums`.
"""

from functools import reduce

import numpy as np

from gacore.compilation import compiled, formula
from gacore.scalars import Array
from gacore.strings import index_bits

_WIDEST_CLOUD = 0.05
"""Past this share of mutants at a locus they meet often, and one locus no longer tells where they settle."""
_AT_A_PEAK = 0.3
"""A balance with fewer mutants of a peak than this at every locus is left to the start at that peak."""
_SWEEPS, _HELD_SWEEPS, _SETTLED, _ALIKE = 60, 3, 1e-3, 0.1


def mutant_clouds(strings: Array, weights: Array | None, rates: Array) -> Array:
    """For each string, its mutants after a few generations: no more than selection on `weights`, if given, allows."""
    length = len(rates)
    bits = index_bits(strings, length).astype(np.intp)
    mutants = rates[np.arange(length), bits]
    if weights is not None:
        own, neighbours = weights[strings, None], weights[strings[:, None] ^ (1 << np.arange(length)[::-1])]
        costs = 1 - np.divide(np.minimum(neighbours, own), own, out=np.zeros(bits.shape), where=own > 0)
        mutants = np.maximum(mutants, mutants / np.maximum(costs + mutants / _WIDEST_CLOUD, np.finfo(float).tiny))
    return np.where(bits[..., None] == (0, 1), 1 - mutants[..., None], mutants[..., None])


def balances_off_peaks(weights: Array, rates: Array, is_peak: Array, count: int) -> list[Array]:
    """The distinct stable balances, less those close to a peak, from `count` random populations and as many strings.

    The strings are those that are nearest to being peaks. Their own mutants can make a fitter neighbour the worse one.
    """
    length, found = len(rates), np.empty((0, len(rates)))
    ones = np.random.default_rng(0).random((count, length))
    near = np.flatnonzero(~is_peak & (weights > 0))
    best = reduce(np.maximum, (weights[near ^ 1 << locus] for locus in range(length)))
    near = near[np.argsort(best / weights[near])[:count]]
    alleles = np.concatenate([np.stack([1 - ones, ones], axis=2), mutant_clouds(near, weights, rates)])
    for index, population in enumerate(alleles):
        compiled(_climb)(weights, rates, population, _HELD_SWEEPS * (index >= count))
    commonest = alleles.argmax(axis=2) @ (1 << np.arange(length)[::-1])
    kept = []
    for population in alleles[~is_peak[commonest] | (alleles.min(axis=2).max(axis=1) > _AT_A_PEAK)]:
        if not (np.abs(found - population[:, 1]).max(axis=1) < _ALIKE).any():
            found = np.vstack([found, population[:, 1]])
            kept.append(population)
    return kept


@formula(reorder=True)
def _climb(weights: Array, rates: Array, alleles: Array, held: int) -> None:
    """Give each locus in turn its balance on the background of the others, in O(2^ℓ) for all of them.

    For the first `held` sweeps no locus changes its commoner allele.
    """
    length = len(rates)
    backgrounds, averaged = np.empty(len(weights)), np.empty(len(weights) // 2)
    for sweep in range(_SWEEPS):
        backgrounds[1] = 1  # the distribution of the last k loci is at entries 2^k … 2^(k+1) − 1
        for k in range(length - 1):
            shorter, low, high = backgrounds[1 << k :], backgrounds[2 << k :], backgrounds[3 << k :]
            zero, one = alleles[length - 1 - k, 0], alleles[length - 1 - k, 1]
            for i in range(1 << k):
                low[i], high[i] = zero * shorter[i], one * shorter[i]
        table, moved = weights, 0.0
        for locus in range(length):
            half = len(weights) >> locus + 1
            background, high, with_zero, with_one = backgrounds[half:], table[half:], 0.0, 0.0
            for i in range(half):
                with_zero += background[i] * table[i]
                with_one += background[i] * high[i]
            zero, one = _balance(with_zero, with_one, rates[locus, 0], rates[locus, 1])
            if zero + one > 0 and (sweep >= held or (one > zero) == (alleles[locus, 1] > alleles[locus, 0])):
                moved = max(moved, abs(one / (zero + one) - alleles[locus, 1]))
                alleles[locus, 0], alleles[locus, 1] = zero / (zero + one), one / (zero + one)
            zero, one = alleles[locus, 0], alleles[locus, 1]
            for i in range(half):
                averaged[i] = zero * table[i] + one * high[i]
            table = averaged
        if moved < _SETTLED and sweep >= held:
            return


@formula
def _balance(with_zero: float, with_one: float, up: float, down: float) -> tuple[float, float]:
    """The Perron vector of selection and then mutation at one locus, without subtracting near equals."""
    lead, to_one, to_zero = (with_zero * (1 - up) - with_one * (1 - down)) / 2, with_zero * up, with_one * down
    ahead = abs(lead) + np.sqrt(lead * lead + to_one * to_zero)
    return (ahead, to_one) if lead > 0 else (to_zero, ahead)
