"""The ways to give a first generation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from finitega.experiment import Start
from gacore.errors import InputError
from gacore.scalars import Array
from gacore.spaces import Simplex
from gacore.strings import as_bits, index_bits
from gacore.validation import NATURAL, is_sequence


def read_start(start: Any, length: int, size: int) -> Start:
    """None is random. A string, strings or {string: copies} are taken as they are. A model's population is sampled."""
    start = getattr(start, "population", start)  # a fixed point
    if start is None:
        return Start()
    if isinstance(start, Mapping):
        copies = np.array(NATURAL.check_all("the copies in start", list(start.values())), dtype=np.int64)
        if copies.sum() != size:
            raise InputError(f"the copies in start add up to {copies.sum()}, but population_size is {size}")
        return Start(read_strings(list(start), length), copies)
    if isinstance(start, str):
        start = [start]
    elif is_sequence(start) and not isinstance(start, np.ndarray):
        start = list(start)
    if not is_sequence(start) or not getattr(start, "ndim", 1) or not len(start):
        raise InputError(f"start is {start!r}, but must be a string, a list of strings or a model's population")
    if not isinstance(start[0], str) and not is_sequence(start[0]):
        return _sampled(start, length)
    if size % len(start):
        raise InputError(
            f"start has {len(start)} strings, which do not fill a population of {size} evenly; "
            "give that many, a number that divides it, or {string: copies}"
        )
    return Start(read_strings(start, length), np.full(len(start), size // len(start)))


def read_strings(strings: Any, length: int) -> Array:
    """One row of bits for each string."""
    if isinstance(strings, np.ndarray) and strings.shape[1:] == (length,) and ((strings == 0) | (strings == 1)).all():
        return strings.astype(np.uint8)
    if all(isinstance(string, str) and len(string) == length and not string.strip("01") for string in strings):
        return (np.frombuffer("".join(strings).encode(), dtype=np.uint8) & 1).reshape(-1, length)
    return np.array([as_bits(string, length) for string in strings])


def _sampled(population: Any, length: int) -> Start:
    if len(population) not in (length + 1, 1 << length):
        raise InputError(
            f"start has {len(population)} numbers, but a model's population has {length + 1} (classes) or "
            f'2^{length} (strings); write a string as text, such as "0110"'
        )
    law = Simplex(len(population)).validate(population)
    if len(law) == length + 1:
        return Start(law=law / law.sum())
    present = np.flatnonzero(law)
    return Start(index_bits(present, length), law=law[present] / law.sum())
