"""Bit strings and their indices. A string's index is `int(string, 2)`, and locus 0 is leftmost."""

from typing import Any

import numpy as np

from gacore.errors import InputError
from gacore.scalars import Array
from gacore.validation import is_sequence


def as_bits(string: Any, length: int) -> Array:
    """The 0/1 array of a string such as "0110", or of a sequence of bits."""
    symbols = list(string) if isinstance(string, str) or is_sequence(string) else []
    if len(symbols) != length or any(symbol not in ("0", "1", 0, 1) for symbol in symbols):
        raise InputError(f'{string!r} is not a string of {length} bits; write it as text, such as "0110"')
    return np.array([int(symbol) for symbol in symbols], dtype=np.uint8)


def as_text(bits: Array) -> str:
    return "".join(map(str, bits.astype(int).tolist()))


def index_bits(indices: Array, length: int) -> Array:
    """One row of bits for each string index."""
    bits: Array = ((indices[:, None] >> np.arange(length - 1, -1, -1)) & 1).astype(np.uint8)
    return bits


def unitations(length: int) -> Array:
    """The number of ones in each of the 2^length strings."""
    counts: Array = np.bitwise_count(np.arange(1 << length, dtype=np.uint32))
    return counts
