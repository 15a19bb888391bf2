"""Drawing masks, a block at a time."""

import numpy as np

from finitega.intrinsics import LANES, fill, popcount, scale
from finitega.linking import stage
from finitega.mask_distributions import (
    ALWAYS,
    BERNOULLI,
    CLASSES,
    CUTS,
    DEPTH,
    EVEN,
    FAIR_BITS,
    GAPS,
    HALVED_CUTS,
    HITS,
    INVERTED,
    PART,
    MaskDistribution,
)
from finitega.packing import BLOCK, word_count
from finitega.randomness import among, below, draw, poisson
from finitega.words import count_ones, locus_bit
from gacore.scalars import Array


def scratch_masks(length: int) -> Array:
    """Room for a block of masks and two spare rows. `fill` writes a little more than it is asked for."""
    return np.zeros((word_count(length) + 2, BLOCK + LANES), dtype=np.uint64)


@stage
def draw_masks(distribution: MaskDistribution, stream: Array, masks: Array, count: int) -> None:
    """Fill the first `count` columns of `masks`, which comes from `scratch_masks`."""
    if distribution.kind == FAIR_BITS:
        for w in range(len(masks) - 2):
            fill(stream, masks[w], count)
    elif distribution.kind == BERNOULLI:
        _draw_bernoulli(distribution, stream, masks, count)
    elif distribution.kind in (CUTS, HALVED_CUTS):
        if distribution.kind == CUTS:
            _scatter_cuts(stream, masks, count, distribution.length, distribution.cuts)
        else:
            for start in range(0, count, PART):
                _halve_cuts(distribution, stream, masks, start, min(PART, count - start))
        if distribution.cuts > 1:
            _adjust_ones(stream, masks, count, 1, distribution.length, distribution.cuts)
        _invert(masks, count, distribution.table, INVERTED)
    elif distribution.kind == CLASSES:
        _draw_classes(distribution, stream, masks, count)
    else:
        _draw_listed(distribution, stream, masks, count)


@stage
def _draw_listed(distribution: MaskDistribution, stream: Array, masks: Array, count: int) -> None:
    picks = masks[-1]
    _draw_outcomes(distribution.aliases, len(distribution.chances), stream, picks, count)
    for w in range(len(masks) - 2):
        for i in range(count):
            masks[w, i] = distribution.table[w, picks[i]]


@stage
def _draw_outcomes(aliases: Array, outcomes: int, stream: Array, picks: Array, count: int) -> None:
    fill(stream, picks, count)
    for i in range(count):
        picks[i] = draw(aliases, outcomes, picks[i])


@stage
def _draw_bernoulli(distribution: MaskDistribution, stream: Array, masks: Array, count: int) -> None:
    words, length, aliases = len(masks) - 2, distribution.length, distribution.aliases
    randoms = masks[words]
    for w in range(words):
        row = masks[w]
        for i in range(count):
            row[i] = 0
        for d in range(int(distribution.work[DEPTH])):
            # From the lowest digit up: a digit of 1 makes the chance (1 + p)/2, and a 0 makes it p/2.
            digit = distribution.table[w, d]
            fill(stream, randoms, count)
            for i in range(count):
                row[i] = (row[i] & randoms[i]) | (digit & (row[i] | randoms[i]))
    hits, even = poisson(stream, distribution.work[HITS] * count), distribution.work[EVEN] != 0
    while hits > 0:
        batch = min(hits, BLOCK)
        fill(stream, randoms, batch)
        for k in range(batch):
            word = randoms[k]
            locus = scale(word, length)[0] if even else draw(aliases, length, word)
            masks[locus >> 6, below(word, count)] |= locus_bit(locus)
        hits -= batch
    _invert(masks, count, distribution.table, ALWAYS)


@stage
def _invert(masks: Array, count: int, table: Array, column: int) -> None:
    for w in range(len(masks) - 2):
        row, loci = masks[w], table[w, column]
        for i in range(count if loci else 0):
            row[i] ^= loci


@stage
def _scatter_cuts(stream: Array, masks: Array, count: int, length: int, cuts: int) -> None:
    """Set `cuts` random loci, some of which may be the same."""
    loci = masks[-1]
    for cut in range(cuts):
        fill(stream, loci, count)
        for i in range(count):
            loci[i] = among(loci[i], length - 1) + np.uint64(1)
        for w in range(len(masks) - 2):
            row, kept = masks[w], np.uint64(-(cut > 0))
            for i in range(count):
                row[i] = (row[i] & kept) | (locus_bit(loci[i]) if loci[i] >> 6 == np.uint64(w) else np.uint64(0))


@stage
def _halve_cuts(distribution: MaskDistribution, stream: Array, masks: Array, start: int, count: int) -> None:
    """Set nearly `cuts` loci. Take a random half of the open ones: set them if they fit, and else close the rest."""
    words, lacking, sizes = len(masks) - 2, masks[-1].view(np.int64), masks[-2].view(np.int64)
    for w in range(words):
        row, open_loci, every = masks[w][start:], distribution.table[w], distribution.table[w, GAPS]
        for i in range(count):
            row[i], open_loci[i], lacking[i] = 0, every, distribution.cuts
    left = 2 * distribution.length
    while left > 1:
        for i in range(count):
            sizes[i] = 0
        for w in range(words):
            open_loci, half = distribution.table[w], distribution.table[words + w]
            fill(stream, half, count)
            for i in range(count):
                sizes[i] += np.int64(popcount(half[i] & open_loci[i]))
        for i in range(count):  # a size becomes a word of ones where the half fits
            fits = ~((lacking[i] - sizes[i]) >> 63)
            lacking[i], sizes[i] = lacking[i] - (sizes[i] & fits), fits
        for w in range(words):
            row, open_loci, half = masks[w][start:], distribution.table[w], distribution.table[words + w]
            for i in range(count):
                taken = open_loci[i] & np.uint64(sizes[i])
                row[i], open_loci[i] = row[i] | (taken & half[i]), (open_loci[i] & half[i]) ^ taken
        left >>= 1


@stage
def _draw_classes(distribution: MaskDistribution, stream: Array, masks: Array, count: int) -> None:
    sizes = masks[-1]
    _draw_outcomes(distribution.aliases, len(distribution.chances), stream, sizes, count)
    for w in range(len(distribution.table)):
        for i in range(count):
            masks[w, i] = distribution.table[w, 0] if 2 * sizes[i] > distribution.length else np.uint64(0)
    _adjust_ones(stream, masks, count, 0, distribution.length, 0)


@stage
def _adjust_ones(stream: Array, masks: Array, count: int, first: int, length: int, wanted: int) -> None:
    """Set or clear random loci from `first` on until each mask has `wanted` ones (if 0, what the last row says).

    No locus is favoured, so masks that treated the loci alike end up uniform among those with that many ones.
    """
    loci, jobs, left = masks[-2], masks[-1].view(np.int64), count
    count_ones(masks[:-2], 0, count, loci)
    for i in range(count):  # a job is how many ones a mask lacks, and which mask it is
        jobs[i] = ((wanted if wanted else jobs[i]) - np.int64(loci[i])) * BLOCK + i
    while left:
        busy, left = left, 0
        for k in range(busy):
            jobs[np.uint64(left)] = job = jobs[k]
            left += int(np.uint64(job) >= np.uint64(BLOCK))
        fill(stream, loci, left)
        for k in range(left):
            loci[k] = among(loci[k], length - first) + np.uint64(first)
        for k in range(left):
            job, locus = jobs[k], loci[k]
            w, j, shift, sign = locus >> 6, np.uint64(job & (BLOCK - 1)), ~locus & np.uint64(63), job >> 63
            helps = (~(masks[w, j] >> shift) ^ np.uint64(sign)) & np.uint64(1)
            masks[w, j] ^= helps << shift
            jobs[k] = job - (sign | 1) * BLOCK * np.int64(helps)


@stage
def alternate(masks: Array, count: int) -> None:
    """Turn masks of the loci at which the parents change places into masks of one parent's loci."""
    words = len(masks) - 2
    carries = masks[words]
    for w in range(words):
        row = masks[w]
        for i in range(count):
            x = row[i]
            x ^= x >> 1
            x ^= x >> 2
            x ^= x >> 4
            x ^= x >> 8
            x ^= x >> 16
            x ^= x >> 32
            x ^= carries[i] if w else np.uint64(0)
            row[i], carries[i] = x, np.uint64(0) - (x & np.uint64(1))
