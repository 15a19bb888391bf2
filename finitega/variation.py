"""Making children: the table from operators to masks, and the kernels that mate and mutate."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from finitega.intrinsics import fill, scale
from finitega.linking import stage
from finitega.mask_distributions import (
    NONE,
    MaskDistribution,
    bernoulli,
    classes,
    fair_bits,
    flip_chances,
    from_mapping,
    gaps,
    no_masks,
    prepare,
)
from finitega.masks import alternate, draw_masks, scratch_masks
from finitega.packing import BLOCK
from finitega.parents import INDEPENDENTLY, Wheel, draw_parents, draw_quotas
from finitega.randomness import below, binomial, poisson
from finitega.words import copy, gather, locus_bit
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.crossover import CutCrossover, GenePool, GeneticMap, MaskCrossover, UniformCrossover
from gacore.errors import InputError
from gacore.ga import GA
from gacore.mutation import BitFlip, CountMutation, MaskMutation
from gacore.scalars import Array

_THIN = 0.04
_STRINGS_IN_CACHE = 2 * BLOCK
_PICKS, _SWITCHES, WHOLE_CHILD = range(3)
"""What a crossover mask holds: one parent's loci; the loci at which the parents change places; the child itself."""


class Variation(NamedTuple):
    rate: float
    meaning: int
    crossover: MaskDistribution
    sparse_flips: float
    """How many flips fall on a string on average, where mutation is thin and even, and so needs no masks."""
    flips: MaskDistribution
    back_flips: MaskDistribution
    """The flips of ones, where they differ from those of zeros."""
    masks: Array
    other_masks: Array
    mates: Array
    byte_sums: Array


def _uniform(crossover: UniformCrossover, length: int) -> tuple[int, MaskDistribution]:
    bias = FLOAT64.number(crossover.bias)
    return _PICKS, fair_bits(length) if bias == 0.5 else bernoulli([bias] * length)


def _bit_flips(mutation: BitFlip, length: int) -> tuple[float, MaskDistribution, MaskDistribution]:
    (up, down), none = map(FLOAT64.array, mutation.locus_rates(length)), no_masks(length)
    if not np.array_equal(up, down):
        return 0.0, bernoulli(up), bernoulli(down)
    if up.min() == up.max() < _THIN:
        # A Poisson number of flips with mean λ changes a bit with probability (1 − exp(−2λ))/2.
        return -length * math.log1p(-2 * up[0]) / 2, none, none
    return 0.0, bernoulli(up), none


_KERNELS: dict[type, Callable[[Any, int], Any]] = {
    type(None): lambda _, length: (_PICKS, no_masks(length)),
    UniformCrossover: _uniform,
    GenePool: lambda _, length: (WHOLE_CHILD, bernoulli(np.zeros(length))),
    CutCrossover: lambda crossover, length: (_SWITCHES, gaps(length, crossover.points)),
    GeneticMap: lambda crossover, _: (_SWITCHES, bernoulli((0, *crossover.fractions))),
    MaskCrossover: lambda crossover, length: (_PICKS, from_mapping(crossover.probabilities, length)),
    BitFlip: _bit_flips,
    MaskMutation: lambda mutation, length: (0.0, from_mapping(mutation.probabilities, length), no_masks(length)),
    CountMutation: lambda mutation, length: (0.0, classes(flip_chances(mutation, length)), no_masks(length)),
}


def _masks_of(operator: object, length: int) -> Any:
    for family, build in _KERNELS.items():
        if isinstance(operator, family):
            return build(operator, length)
    raise InputError(
        f"simulate has no kernel for {type(operator).__name__}; give it as a MaskCrossover or a MaskMutation"
    )


def new_variation(ga: GA) -> Variation:
    rate = 0.0 if ga.crossover is None else FLOAT64.number(ga.crossover.rate)
    parts = (*_masks_of(ga.crossover, ga.length), *_masks_of(ga.mutation, ga.length))
    scratch = scratch_masks(ga.length), scratch_masks(ga.length), np.zeros((2, BLOCK), dtype=np.uint32)
    return Variation(rate, *parts, *scratch, np.zeros((8, 256)))  # type: ignore[call-arg]


@stage
def pool_alleles(distribution: MaskDistribution, parents: Array, weights: Array, sums: Array) -> None:
    """Set a gene pool's chances to the parents' weighted allele frequencies, by way of a histogram of each byte."""
    for w in range(len(parents)):
        row = parents[w]
        for i in range(len(row)):
            word, weight = row[i], weights[i]
            for octet in range(8):
                sums[octet, np.uint8(word >> (56 - 8 * octet))] += weight
        for octet in range(8):
            table, half = sums[octet], 128
            for locus in range(64 * w + 8 * octet, 64 * w + 8 * octet + 8):
                zeros, ones = _fold(table[:half], table[half : 2 * half])
                if locus < distribution.length:
                    distribution.chances[locus] = ones / (zeros + ones)
                half >>= 1
            table[0] = 0
    prepare(distribution)


@formula
def _fold(low: Array, high: Array) -> tuple[float, float]:
    """The sums of both halves of a table. The high half is then moved onto the low one."""
    zeros = ones = 0.0
    for k in range(len(low)):
        zeros, ones = zeros + low[k], ones + high[k]
        low[k], high[k] = low[k] + high[k], 0.0
    return zeros, ones


@stage
def breed(
    variation: Variation, wheel: Wheel, levels: int, stream: Array, brood: int, parents: Array, children: Array
) -> None:
    """Replace `children` by broods of one or two, before mutation.

    Matings are alike, so it is enough to know how many cross. Their children come first: whole broods, then the
    lone child that ends an odd population. The rest are copies.
    """
    size, born, chosen, mates, pools = children.shape[1], 0, variation.masks, variation.mates, wheel.pools
    for part in range(3):
        copied, each = part == 2, brood if part == 0 else 1
        left = size - born if copied else size % brood if part else size // brood
        if left and not copied:
            left = binomial(stream, left, variation.rate, 1 - variation.rate)
        pooled = variation.meaning == WHOLE_CHILD and not copied
        if pooled:
            left, each = left * each, 1
        level = draw_quotas(wheel, levels, stream, left) if left and not pooled else INDEPENDENTLY
        while left:
            count = min(left, BLOCK)
            first, second = mates[0][:count], mates[1][:count]
            if len(pools):  # two children share one pool, and a lone child takes a parent from each of two
                first, second = pools[0][born : born + count], pools[2 - each][born + (each - 1) * count :]
            elif not pooled:
                level = draw_parents(wheel, levels, stream, level, first)
                if not copied:
                    draw_parents(wheel, levels, stream, INDEPENDENTLY, second)
            if copied:
                gather(parents, first, children, born)
            else:
                draw_masks(variation.crossover, stream, chosen, count)
                if variation.meaning == _SWITCHES:
                    alternate(chosen, count)
                for w in range(len(children) if pooled else 0):
                    copy(chosen[w], children[w][born : born + count])
                if not pooled:
                    _cross(chosen, parents, first, second, each, children, born)
            born, left = born + each * count, left - count


@stage
def _cross(masks: Array, parents: Array, first: Array, second: Array, each: int, children: Array, at: int) -> None:
    for w in range(len(children)):
        parent, mask, child, sibling = parents[w], masks[w], children[w][at:], children[w][at + len(first) :]
        if each == 1:
            for i in range(len(first)):
                a = parent[first[i]]
                child[i] = a ^ ((a ^ parent[second[i]]) & mask[i])
        else:
            for i in range(len(first)):
                a, b = parent[first[i]], parent[second[i]]
                child[i], sibling[i] = a ^ ((a ^ b) & mask[i]), b ^ ((a ^ b) & mask[i])


@stage
def mutate(variation: Variation, stream: Array, strings: Array) -> None:
    uneven = variation.back_flips.kind != NONE
    flips, back_flips = variation.masks, variation.other_masks if uneven else variation.masks
    for start in range(0, strings.shape[1], BLOCK):
        count = min(BLOCK, strings.shape[1] - start)
        draw_masks(variation.flips, stream, flips, count)
        if uneven:
            draw_masks(variation.back_flips, stream, back_flips, count)
        for w in range(len(strings)):
            row, up, down = strings[w][start:], flips[w], back_flips[w]
            for i in range(count):
                row[i] ^= (up[i] & ~row[i]) | (down[i] & row[i])


@stage
def flip_sparsely(stream: Array, mean: float, length: int, randoms: Array, strings: Array) -> None:
    """Flip a Poisson number of random bits, `mean` for each string."""
    for start in range(0, strings.shape[1], _STRINGS_IN_CACHE):
        count = min(_STRINGS_IN_CACHE, strings.shape[1] - start)
        left = poisson(stream, mean * count)
        while left:
            batch = min(left, BLOCK)
            fill(stream, randoms, batch)
            for k in range(batch):
                word = randoms[k]
                locus = scale(word, length)[0]
                strings[locus >> 6, np.uint64(start) + below(word, count)] ^= locus_bit(locus)
            left -= batch
