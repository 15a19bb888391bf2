"""Random masks, many at a time. Crossover, mutation and the first generation all come down to them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from finitega.linking import stage
from finitega.native import LANES, fill, scale
from finitega.packing import BLOCK, pack, word_count
from finitega.randomness import PRIZE, TICKET, below, binomial, draw, new_lottery, set_odds
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.scalars import Array
from gacore.strings import as_bits

NONE, COINS, FIELD, SUBSET, TABLE = range(5)

_DIGITS = 12
_HIT_COST = 5.0
"""The time to set one scattered bit, in units of the time for one more digit of one word."""
_ALWAYS = _DIGITS
_DEPTH, _HITS, _EVEN = range(3)


class MaskLaw(NamedTuple):
    """A distribution of masks, with the space that drawing from it takes. Call `prepare` before `draw_masks`.

    COINS: every bit is fair, the unused ones too. FIELD: locus j is set with probability `chances[j]`.
    SUBSET: `fewest + k` distinct loci from `first` on are set, with probability `chances[k]`.
    TABLE: the mask is `table[:, k]` with probability `chances[k]`.
    """

    kind: int
    length: int
    first: int
    fewest: int
    chances: Array
    table: Array
    """For a field, column d holds binary digit d of every locus's chance."""
    lottery: Array
    work: Array


def _law(kind: int, length: int, chances: Any = (), table: Any = None, first: int = 0, fewest: int = 0) -> MaskLaw:
    chances = FLOAT64.array(chances)
    table = np.zeros((word_count(length), _DIGITS + 1), dtype=np.uint64) if table is None else table
    work = np.zeros(max(len(chances), 3))
    return MaskLaw(kind, length, first, fewest, chances.copy(), table, new_lottery(len(chances)), work)


def no_masks(length: int) -> MaskLaw:
    return _law(NONE, length)


def fair_coins(length: int) -> MaskLaw:
    return _law(COINS, length)


def field(chances: Sequence[Any] | Array) -> MaskLaw:
    return _law(FIELD, len(chances), chances)


def subsets(length: int, chances: Sequence[float] | Array, first: int = 0, fewest: int = 0) -> MaskLaw:
    return _law(SUBSET, length, chances, first=first, fewest=fewest)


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
    elif law.kind == SUBSET:
        _draw_subsets(law, stream, masks, count)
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
def _draw_subsets(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    """Floyd's method: the last `size` loci each set a random locus up to their own, or their own if that is taken."""
    words = len(masks) - 2
    randoms, picks = masks[words], masks[words + 1]
    if len(law.chances) > 1:
        _draw_outcomes(law.lottery, len(law.chances), stream, picks, count)
    for w in range(words):
        for i in range(count):
            masks[w, i] = 0
    most = law.fewest + len(law.chances) - 1
    for back in range(most, 0, -1):
        own = np.uint64(law.length - back)
        choices, needed = np.int64(own) - law.first + 1, back - law.fewest
        fill(stream, randoms, count)
        for i in range(count):
            # 64 bits of the word in two 32-bit products, which vectorise where one wide product does not.
            randoms[i] = np.uint64(law.first) + ((below(randoms[i], choices) + _whole(randoms[i], choices)) >> 32)
        for w in range(words if back < most else 0):
            row = masks[w]
            for i in range(count):
                randoms[i] = own if row[i] & _bit(randoms[i], w) else randoms[i]
        for w in range(words):
            row = masks[w]
            for i in range(count):
                row[i] |= _bit(randoms[i], w) if needed <= 0 or np.int64(picks[i]) >= needed else np.uint64(0)


@formula(inline=True)
def _whole(word: np.uint64, count: int) -> np.uint64:
    return (word >> 32) * np.uint64(np.uint32(count))


@formula(inline=True)
def _bit(locus: np.uint64, word: int) -> np.uint64:
    """The part of a locus's one-bit mask that lies in the given word."""
    return np.uint64(locus >> 6 == np.uint64(word)) << (~locus & np.uint64(63))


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
