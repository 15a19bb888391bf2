"""Partitions of the 2^ℓ strings into classes. A partition says what the state of a model of a GA is."""

from collections.abc import Mapping, Sized
from typing import Any

from gacore.errors import InputError
from gacore.partitions.base import LabelledSimplex, Partition
from gacore.partitions.blocks import BlockClasses, BlocksLike
from gacore.partitions.strings import Strings
from gacore.partitions.unitation import UnitationClasses
from gacore.spaces import Euclidean, Simplex, Space

__all__ = [
    "BlockClasses",
    "BlocksLike",
    "Partition",
    "Strings",
    "UnitationClasses",
    "partition_of_array",
    "space_from_dict",
]

_STORED: dict[str, type[Space]] = {
    space.kind: space for space in (Euclidean, Simplex, LabelledSimplex, Strings, UnitationClasses, BlockClasses)
}


def space_from_dict(data: Mapping[str, Any]) -> Space:
    """The space that `to_dict` described. A user's own partition comes back as its labels alone."""
    arguments = dict(data)
    if (kind := arguments.pop("kind")) not in _STORED:
        raise InputError(f"a state space of the kind {kind!r} is not known here; upgrade gadyn")
    return _STORED[kind](**arguments)


def partition_of_array(population: Sized, length: int, name: str = "the population") -> Partition:
    """What a bare list of frequencies is about, where a user gives one without a model.

    It has ℓ + 1 entries for unitation classes, or 2^ℓ for strings. The two sizes agree only at length 1, where the
    partitions do too. This is the only place where a size decides: everywhere else, ask `model.space`.
    """
    for partition in (UnitationClasses(length), Strings(length)):
        if len(population) == partition.size:
            return partition
    raise InputError(f"{name} has {len(population)} frequencies, not {length + 1} (classes) or 2^{length} (strings)")
