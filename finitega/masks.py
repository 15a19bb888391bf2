"""Random masks, many at a time. Crossover, mutation and the first generation all come down to them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from finitega.linking import stage
from finitega.native import LANES, fill, scale
from finitega.packing import BLOCK, pack, word_count
from finitega.randomness import PRIZE, TICKET, below, binomial, draw, new_lottery, set_odds
from finitega.words import count_ones
from gacore.arithmetic import FLOAT64
from gacore.scalars import Array
from gacore.strings import as_bits

NONE, COINS, FIELD, CLASSES, TABLE = range(5)

_DIGITS = 12
_HIT_COST = 5.0
"""The time to set one scattered bit, in units of the time for one more digit of one word."""
_ALWAYS = _DIGITS
_DEPTH, _HITS, _EVEN = range(3)


class MaskLaw(NamedTuple):
    """A distribution of masks, with the space that drawing from it takes. Call `prepare` before `draw_masks`.

    COINS: every bit is fair, the unused ones too. FIELD: locus j is set with probability `chances[j]`.
    CLASSES: u random loci are set, with probability `chances[u]`.
    TABLE: the mask is `table[:, k]` with probability `chances[k]`.
    """

    kind: int
    length: int
    cuts: int
    """Unless 0, a field is mended until just so many loci are set, locus 0 apart."""
    chances: Array
    table: Array
    """For a field, column d holds binary digit d of every locus's chance."""
    lottery: Array
    work: Array


def _law(kind: int, length: int, chances: Any = (), table: Any = None, cuts: int = 0) -> MaskLaw:
    chances = FLOAT64.array(chances)
    table = np.zeros((word_count(length), _DIGITS + 1), dtype=np.uint64) if table is None else table
    work = np.zeros(max(len(chances), 3))
    return MaskLaw(kind, length, cuts, chances.copy(), table, new_lottery(len(chances)), work)


def no_masks(length: int) -> MaskLaw:
    return _law(NONE, length)


def fair_coins(length: int) -> MaskLaw:
    return _law(COINS, length)


def field(chances: Sequence[Any] | Array) -> MaskLaw:
    return _law(FIELD, len(chances), chances)


def gaps(length: int, cuts: int) -> MaskLaw:
    """Uniformly chosen sets of `cuts` loci after the first. Any field that treats those alike would do to start."""
    fewer = min(cuts, length - 1 - cuts)
    # It aims a little low, since a bit to set is found sooner than one to clear, and at a chance of few digits.
    aim = fewer - 0.5 * math.sqrt(fewer) * (1 - 2 * fewer / (length - 1))
    steps = 2 ** math.ceil(math.log2(length / math.sqrt(fewer + 1)))
    chance = round(aim / (length - 1) * steps) / steps if fewer > 8 else 0
    return _law(FIELD, length, [0] + [chance if fewer == cuts else 1 - chance] * (length - 1), cuts=cuts)


def classes(chances: Array) -> MaskLaw:
    length = len(chances) - 1
    return _law(CLASSES, length, chances, pack(np.ones((1, length), dtype=np.uint8)))


def listed(bits: Array, chances: Sequence[Any] | Array) -> MaskLaw:
    return _law(TABLE, bits.shape[1], chances, pack(bits))


def from_mapping(law: Mapping[str, Any], length: int) -> MaskLaw:
    return listed(np.array([as_bits(mask, length) for mask in law]), list(law.values()))


def scratch_masks(length: int) -> Array:
    """Room for a block of masks and two spare rows. `fill` writes a little more than it is asked for."""
    return np.zeros((word_count(length) + 2, BLOCK + LANES), dtype=np.uint64)


@stage
def prepare(law: MaskLaw) -> None:
    """Work out the tables from the chances."""
    chances, work = law.chances, law.work
    for k in range(len(chances)):
        law.lottery[TICKET * k + PRIZE], work[k] = k, chances[k]
    if law.kind == FIELD:
        _prepare_field(law)
    elif len(chances):
        set_odds(law.lottery, work, len(chances))


@stage
def _prepare_field(law: MaskLaw) -> None:
    """Split a field in two, so that nothing is approximated and no chance is slow.

    The chances of the first part have few binary digits, each of which costs a random word for 64 loci. The thin
    rest is a Poisson number of scattered bits. Chances above 1/2 are drawn as their complements.
    """
    chances, work, table, length = law.chances, law.work, law.table, law.length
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
        coarse, flags = whole / (1 << depth), whole | ((chances[j] > 0.5) << _ALWAYS)
        for d in range(_DIGITS + 1):
            earlier = table[j >> 6, d] if j & 63 else np.uint64(0)
            table[j >> 6, d] = earlier | (np.uint64((flags >> d) & 1) << (63 - (j & 63)))
        work[j] = -math.log1p((coarse - work[j]) / (1 - coarse))
        hits += work[j]
        even &= work[j] == work[0]
    if not even:
        set_odds(law.lottery, work, length)
    work[_DEPTH], work[_HITS], work[_EVEN] = depth, hits, even


@stage
def draw_masks(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    """Fill the first `count` columns of `masks`, which comes from `scratch_masks`."""
    if law.kind == COINS:
        for w in range(len(masks) - 2):
            fill(stream, masks[w], count)
    elif law.kind == FIELD:
        _draw_field(law, stream, masks, count)
        if law.cuts:
            _mend(stream, masks, count, 1, law.length, law.cuts)
    elif law.kind == CLASSES:
        _draw_classes(law, stream, masks, count)
    else:
        _draw_listed(law, stream, masks, count)


@stage
def _draw_listed(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    picks = masks[-1]
    _draw_outcomes(law.lottery, len(law.chances), stream, picks, count)
    for w in range(len(masks) - 2):
        for i in range(count):
            masks[w, i] = law.table[w, picks[i]]


@stage
def _draw_outcomes(lottery: Array, outcomes: int, stream: Array, picks: Array, count: int) -> None:
    fill(stream, picks, count)
    for i in range(count):
        picks[i] = draw(lottery, outcomes, picks[i])


@stage
def _draw_field(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    words, length, lottery = len(masks) - 2, law.length, law.lottery
    randoms = masks[words]
    for w in range(words):
        row = masks[w]
        for i in range(count):
            row[i] = 0
        for d in range(int(law.work[_DEPTH])):
            # From the lowest digit up: a digit of 1 makes the chance (1 + p)/2, and a 0 makes it p/2.
            digit = law.table[w, d]
            fill(stream, randoms, count)
            for i in range(count):
                row[i] = (row[i] & randoms[i]) | (digit & (row[i] | randoms[i]))
    # A Poisson count, as a binomial one of so many trials that float64 cannot tell the two apart.
    hits, even = binomial(stream, 1 << 62, law.work[_HITS] * count, 2.0**62), law.work[_EVEN] != 0
    while hits > 0:
        batch = min(hits, BLOCK)
        fill(stream, randoms, batch)
        for k in range(batch):
            word = randoms[k]
            locus = scale(word, length)[0] if even else draw(lottery, length, word)
            masks[locus >> 6, below(word, count)] |= np.uint64(1 << 63) >> (locus & np.uint64(63))
        hits -= batch
    for w in range(words):
        row, always = masks[w], law.table[w, _ALWAYS]
        if always:
            for i in range(count):
                row[i] ^= always


@stage
def _draw_classes(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    sizes = masks[-1]
    _draw_outcomes(law.lottery, len(law.chances), stream, sizes, count)
    for w in range(len(law.table)):
        for i in range(count):
            masks[w, i] = law.table[w, 0] if 2 * sizes[i] > law.length else np.uint64(0)
    _mend(stream, masks, count, 0, law.length, 0)


@stage
def _mend(stream: Array, masks: Array, count: int, first: int, length: int, wanted: int) -> None:
    """Set or clear random loci from `first` on until each mask has `wanted` ones, or if 0, as many as its last row says.

    No locus is favoured, so masks that treated the loci alike end up uniform among those with that many ones.
    """
    randoms, jobs, left = masks[-2], masks[-1].view(np.int64), 0
    count_ones(masks[:-2], 0, count, randoms)
    for i in range(count):
        missing = (wanted if wanted else jobs[i]) - np.int64(randoms[i])
        jobs[np.uint64(left)] = missing * BLOCK + i
        left += missing != 0
    while left:
        fill(stream, randoms, left)
        busy, left = left, 0
        for k in range(busy):
            job, locus = jobs[k], np.uint64(first) + scale(randoms[k], length - first)[0]
            w, i, shift = locus >> 6, np.uint64(job & (BLOCK - 1)), ~locus & np.uint64(63)
            word, sign = masks[w, i], job >> 63
            helps = (~(word >> shift) ^ np.uint64(sign)) & np.uint64(1)
            masks[w, i] = word ^ (helps << shift)
            jobs[np.uint64(left)] = job = job - (sign | 1) * BLOCK * np.int64(helps)
            left += np.uint64(job) >= np.uint64(BLOCK)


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
