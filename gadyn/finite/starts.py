"""The ways to give a first generation."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from finitega import Start
from gacore.errors import InputError
from gacore.model import Model
from gacore.partitions import Partition, UnitationClasses, partition_of_array
from gacore.scalars import Array
from gacore.spaces import StateLike
from gacore.strings import as_bits, index_bits
from gacore.validation import NATURAL, is_sequence


@runtime_checkable
class Point(Protocol):
    """A fixed point, or any other result that holds one population of a model."""

    @property
    def model(self) -> Model: ...
    @property
    def population(self) -> Array: ...


type StartLike = str | Sequence[str] | Sequence[Sequence[int]] | Mapping[str, int] | StateLike | Point | None


def read_start(start: Any, length: int, size: int) -> Start:
    """None is random. A string, strings or {string: copies} are taken as they are. A model's population is sampled."""
    if isinstance(start, Point):
        space = start.model.space
        if not isinstance(space, Partition) or space.length != length:
            raise InputError(f"start is a point of {start.model!r}, and not a population of strings of length {length}")
        return _sampled(start.population, space)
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
        try:
            space = partition_of_array(start, length, "start")
        except InputError as error:
            raise InputError(error.cause, 'write a string as text, such as "0110"') from None
        return _sampled(start, space)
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


def _sampled(population: Any, space: Partition) -> Start:
    if isinstance(space, UnitationClasses):
        classes = space.validate(population)
        return Start(distribution=classes / classes.sum())
    strings = space.lift(population)
    present = np.flatnonzero(strings)
    return Start(index_bits(present, space.length), distribution=strings[present] / strings.sum())
