"""Distributions of masks. Crossover, mutation and the first generation all come down to them."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from finitega.linking import stage
from finitega.packing import BLOCK, pack, word_count
from finitega.randomness import COLUMN, OUTCOME, build_alias_table, new_alias_table
from gacore.arithmetic import FLOAT64
from gacore.mutation import CountMutation
from gacore.scalars import Array
from gacore.strings import as_bits

NONE, FAIR_BITS, BERNOULLI, CUTS, HALVED_CUTS, CLASSES, TABLE = range(7)

_FEW_CUTS = 5
_DIGITS = 12
_HIT_COST = 4.0
"""The time to set one scattered bit, in units of the time for one more digit of one word."""
ALWAYS = _DIGITS
"""The column of a BERNOULLI table with the loci that are drawn as their complements."""
DEPTH, HITS, EVEN = range(3)
"""`work` for BERNOULLI: its digits, its scattered bits for each mask, and whether loci share those evenly."""
PART = BLOCK // 4
GAPS, INVERTED = PART, PART + 1
"""For cuts, the table has scratch space for a part of a block, then every gap, then the loci to invert at the end."""


class MaskDistribution(NamedTuple):
    """A distribution of masks, with the space that drawing from it takes. Call `prepare` before `draw_masks`.

    FAIR_BITS: every bit is fair, the unused ones too. BERNOULLI: locus j is set with probability `chances[j]`.
    CUTS: `cuts` random loci after the first are set. HALVED_CUTS: the same, by a method for many.
    CLASSES: u random loci are, with probability `chances[u]`.
    TABLE: the mask is `table[:, k]` with probability `chances[k]`.
    """

    kind: int
    length: int
    cuts: int
    chances: Array
    table: Array
    """For BERNOULLI, column d holds binary digit d of every locus's chance."""
    aliases: Array
    work: Array


def _distribution(kind: int, length: int, chances: Any = (), table: Any = None, cuts: int = 0) -> MaskDistribution:
    chances = FLOAT64.array(chances)
    table = np.zeros((word_count(length), _DIGITS + 1), dtype=np.uint64) if table is None else table
    work = np.zeros(max(len(chances), 3))
    return MaskDistribution(kind, length, cuts, chances.copy(), table, new_alias_table(len(chances)), work)


def no_masks(length: int) -> MaskDistribution:
    return _distribution(NONE, length)


def fair_bits(length: int) -> MaskDistribution:
    return _distribution(FAIR_BITS, length)


def bernoulli(chances: Sequence[Any] | Array) -> MaskDistribution:
    return _distribution(BERNOULLI, len(chances), chances)


def gaps(length: int, cuts: int) -> MaskDistribution:
    """Uniformly chosen sets of `cuts` loci after the first."""
    words, fewer = word_count(length), min(cuts, length - 1 - cuts)
    if fewer == 0:
        return bernoulli([0] + [1] * cuts)
    gap_loci, table = pack(np.arange(length)[None] > 0)[:, 0], np.zeros((2 * words, PART + 2), dtype=np.uint64)
    table[:words, GAPS], table[:words, INVERTED] = gap_loci, gap_loci * (fewer < cuts)
    return _distribution(CUTS if fewer <= _FEW_CUTS * (words + 1) else HALVED_CUTS, length, table=table, cuts=fewer)


def classes(chances: Sequence[Any] | Array) -> MaskDistribution:
    length = len(chances) - 1
    return _distribution(CLASSES, length, chances, pack(np.ones((1, length), dtype=np.uint8)))


@lru_cache(maxsize=8)
def flip_chances(mutation: CountMutation, length: int) -> Array:
    """The chance of each number of flips. It is kept, because every batch asks, and a heavy tail takes a while."""
    return mutation.count_probabilities(length)


def listed(bits: Array, chances: Sequence[Any] | Array) -> MaskDistribution:
    return _distribution(TABLE, bits.shape[1], chances, pack(bits))


def from_mapping(distribution: Mapping[str, Any], length: int) -> MaskDistribution:
    return listed(np.array([as_bits(mask, length) for mask in distribution]), list(distribution.values()))


@stage
def prepare(distribution: MaskDistribution) -> None:
    """Work out the tables from the chances."""
    chances, work = distribution.chances, distribution.work
    for k in range(len(chances)):
        distribution.aliases[COLUMN * k + OUTCOME], work[k] = k, chances[k]
    if distribution.kind == BERNOULLI:
        _prepare_bernoulli(distribution)
    elif len(chances):
        build_alias_table(distribution.aliases, work, len(chances))


@stage
def _prepare_bernoulli(distribution: MaskDistribution) -> None:
    """Split each chance in two, so that nothing is approximated and no chance is slow.

    The chances of the first part have few binary digits, each of which costs a random word for 64 loci. The thin
    rest is a Poisson number of scattered bits. Chances above 1/2 are drawn as their complements.
    """
    chances, work, table, length = distribution.chances, distribution.work, distribution.table, distribution.length
    for j in range(length):
        work[j] = chances[j] if chances[j] <= 0.5 else 1 - chances[j]
    least, depth = math.inf, 0
    for digits in range(_DIGITS + 1):
        steps, cost = float(1 << digits), float(digits * len(table))
        for j in range(length if cost < least else 0):
            cost += _HIT_COST / steps * (work[j] * steps - int(work[j] * steps))
        if cost < least:
            least, depth = cost, digits
    hits, even = 0.0, True
    for j in range(length):
        whole = int(work[j] * (1 << depth))
        coarse, flags = whole / (1 << depth), whole | ((chances[j] > 0.5) << ALWAYS)
        for d in range(_DIGITS + 1):
            earlier = table[j >> 6, d] if j & 63 else np.uint64(0)
            table[j >> 6, d] = earlier | (np.uint64((flags >> d) & 1) << (63 - (j & 63)))
        work[j] = -math.log1p((coarse - work[j]) / (1 - coarse))
        hits += work[j]
        even &= work[j] == work[0]
    if not even:
        build_alias_table(distribution.aliases, work, length)
    work[DEPTH], work[HITS], work[EVEN] = depth, hits, even
