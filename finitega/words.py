"""Small compiled loops over packed strings."""

import numpy as np

from finitega.intrinsics import popcount
from finitega.linking import stage
from gacore.compilation import formula
from gacore.scalars import Array


@stage
def count_ones(strings: Array, start: int, count: int, ones: Array) -> None:
    for w in range(len(strings)):
        row = strings[w][start:]
        for i in range(count):
            ones[i] = popcount(row[i]) + (ones[i] if w else np.uint64(0))


@stage
def copy_strings(source: Array, target: Array) -> None:
    for w in range(len(source)):
        for i in range(source.shape[1]):
            target[w, i] = source[w, i]


@stage
def gather(source: Array, picks: Array, target: Array, at: int) -> None:
    """Copy the picked strings to the places from `at` on."""
    for w in range(len(target)):
        row, copies = source[w], target[w][at:]
        for i in range(len(picks)):
            copies[i] = row[picks[i]]


@stage
def copy(source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@formula(inline=True)
def locus_bit(locus: np.uint64) -> np.uint64:
    """A locus's bit within its word."""
    return np.uint64(1 << 63) >> (locus & np.uint64(63))


@formula(inline=True)
def used_bits(word: int, length: int) -> np.uint64:
    """The bits of a word that are loci."""
    return ~np.uint64(0) << max(64 * (word + 1) - length, 0)
