"""Random masks, many at a time. Crossover, mutation and the first generation all come down to them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from finitega.native import LANES, fill, scale
from finitega.packing import BLOCK, pack, word_count
from finitega.randomness import PRIZE, TICKET, below, draw, new_lottery, poisson, set_odds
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


@formula
def prepare(law: MaskLaw) -> None:
    """Work out the tables from the chances.

    A field is the union of two: one whose chances have few binary digits, each of which costs a random word
    for 64 loci, and a thin one for the rest, which is a Poisson number of scattered bits. Chances above 1/2
    are drawn as their complements. Nothing is approximated, and no chance is slow.
    """
    chances, work, table = law.chances, law.work, law.table
    count, depth, hits, even = len(chances), 0, 0.0, True
    if law.kind == FIELD:
        least = math.inf
        for digits in range(_DIGITS + 1):
            steps, cost = float(1 << digits), float(digits * len(table))
            if cost < least:
                for j in range(count):
                    fine = min(chances[j], 1 - chances[j]) * steps
                    cost += _HIT_COST / steps * (fine - np.floor(fine))
                if cost < least:
                    least, depth = cost, digits
        for w in range(len(table)):
            for d in range(_DIGITS + 1):
                table[w, d] = 0
        for j in range(count):
            chance, shift = min(chances[j], 1 - chances[j]), 63 - (j & 63)
            whole = int(chance * (1 << depth))
            table[j >> 6, _ALWAYS] |= np.uint64(chances[j] > 0.5) << shift
            for d in range(depth):
                table[j >> 6, d] |= np.uint64((whole >> d) & 1) << shift
            coarse = whole / (1 << depth)
            work[j] = -math.log1p((coarse - chance) / (1 - coarse))
            hits += work[j]
            even = even and work[j] == work[0]
    for k in range(count):
        law.lottery[TICKET * k + PRIZE] = k
        if law.kind != FIELD:
            work[k] = chances[k]
    if count and not (law.kind == FIELD and even):
        set_odds(law.lottery, work, count)
    work[_DEPTH], work[_HITS], work[_EVEN] = depth, hits, even


@formula
def draw_masks(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    """Fill the first `count` columns of `masks`, which comes from `scratch_masks`."""
    words, outcomes = len(masks) - 2, len(law.chances)
    randoms, picks = masks[words], masks[words + 1]
    for w in range(words):
        row = masks[w]
        if law.kind == COINS:
            fill(stream, row, count)
        else:
            for i in range(count):
                row[i] = 0
    if law.kind == FIELD:
        _draw_field(law, stream, masks, count)
    elif law.kind != COINS:
        if outcomes > 1:
            fill(stream, randoms, count)
        for i in range(count):
            picks[i] = draw(law.lottery, outcomes, randoms[i]) if outcomes > 1 else np.uint64(0)
        if law.kind == SUBSET:
            _draw_subsets(law, stream, masks, count)
        else:
            for w in range(words):
                for i in range(count):
                    masks[w, i] = law.table[w, picks[i]]


@formula(inline=True)
def _draw_field(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    words, length, lottery = len(masks) - 2, law.length, law.lottery
    randoms = masks[words]
    for w in range(words):
        row = masks[w]
        for d in range(int(law.work[_DEPTH])):
            # From the lowest digit up: a digit of 1 makes the chance (1 + p)/2, and a 0 makes it p/2.
            digit = law.table[w, d]
            fill(stream, randoms, count)
            for i in range(count):
                row[i] = (row[i] & randoms[i]) | (digit & (row[i] | randoms[i]))
    hits, even = poisson(stream, law.work[_HITS] * count), law.work[_EVEN] != 0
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


@formula(inline=True)
def _draw_subsets(law: MaskLaw, stream: Array, masks: Array, count: int) -> None:
    """Floyd's method: the last `size` loci each set a random locus up to their own, or their own if that is taken."""
    words = len(masks) - 2
    randoms, picks = masks[words], masks[words + 1]
    for back in range(law.fewest + len(law.chances) - 1, 0, -1):
        own = np.uint64(law.length - back)
        choices, needed = np.int64(own) - law.first + 1, back - law.fewest
        fill(stream, randoms, count)
        for i in range(count):
            # 64 bits of the word in two 32-bit products, which vectorise where one wide product does not.
            randoms[i] = np.uint64(law.first) + ((below(randoms[i], choices) + _whole(randoms[i], choices)) >> 32)
        for w in range(words):
            row = masks[w]
            for i in range(count):
                randoms[i] = own if row[i] & _bit(randoms[i], w) else randoms[i]
        for w in range(words):
            row = masks[w]
            for i in range(count):
                row[i] |= _bit(randoms[i], w) if np.int64(picks[i]) >= needed else np.uint64(0)


@formula(inline=True)
def _whole(word: np.uint64, count: int) -> np.uint64:
    return (word >> 32) * np.uint64(np.uint32(count))


@formula(inline=True)
def _bit(locus: np.uint64, word: int) -> np.uint64:
    """The part of a locus's one-bit mask that lies in the given word."""
    return np.uint64(locus >> 6 == np.uint64(word)) << (~locus & np.uint64(63))


@formula(inline=True)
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
