"""Strings as 64-bit words. Locus 0 is the highest bit of word 0, and unused bits are zero.

A population is a (words, strings) array, so that every loop runs along one word of many strings.
"""

import numpy as np

from gacore.scalars import Array

BLOCK = 1024
"""How many strings the kernels work on at a time: their scratch space then stays in the fastest cache."""


def word_count(length: int) -> int:
    return (length + 63) // 64


def pack(bits: Array) -> Array:
    """The (words, strings) form of a (strings, length) array of bits."""
    count, length = bits.shape
    octets = np.zeros((count, 8 * word_count(length)), dtype=np.uint8)
    octets[:, : (length + 7) // 8] = np.packbits(bits, axis=1)
    return np.ascontiguousarray(octets.view(">u8").T, dtype=np.uint64)


def unpack(words: Array, length: int) -> Array:
    """The (..., strings, length) bits of a (..., words, strings) array."""
    octets = np.ascontiguousarray(words.swapaxes(-1, -2), dtype=">u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length)


def flip(words: Array, strings: Array, loci: Array) -> None:
    """Flip one locus in each of some different strings."""
    words[loci >> 6, strings] ^= np.uint64(1 << 63) >> (loci & 63).astype(np.uint64)
