"""Landscapes given by tables of numbers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from gacore.description import immutable, number
from gacore.errors import InputError, LimitError
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import TableTerm, Terms
from gacore.scalars import Number
from gacore.strings import as_bits
from gacore.validation import COUNT, NATURAL, Scalar, Scalars, is_sequence, require_at_most, unknown

_NK_BITS = 32
_MOST_NK_VALUES = 1 << 24
_LONGEST_RANDOM_NK = 10_000
"""Each locus shuffles all the others."""


@immutable
class FitnessTable(Landscape):
    """A landscape that lists the fitness of every string.

    Parameters
    ----------
    values : sequence of numbers, or mapping
        The 2^ℓ values by index, which is `int(string, 2)`, or by the strings' text.
    loci : sequence of str, optional
        Names for the loci, from the left, for tables and figures.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.FitnessTable({"00": 1, "01": 0.9, "10": 0.8, "11": 1.2}, loci=["A", "B"])
    FitnessTable(values=(1, 0.9, 0.8, 1.2), loci=('A', 'B'))
    """

    kind = "table"
    values: Scalars | Mapping[str, Scalar] = number(many=True)
    loci: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.values, Mapping):
            object.__setattr__(self, "values", _by_index(self.values))
        super().__post_init__()
        length = len(self.values).bit_length() - 1
        if length < 1 or len(self.values) != 1 << length:
            raise InputError(
                f"FitnessTable has {len(self.values)} values, but needs one for each of the 2^ℓ strings; "
                "for one value for each number of ones, use UnitationTable"
            )
        self._set_length(length)
        if self.loci is not None:
            names = tuple(self.loci) if is_sequence(self.loci) else ()
            if len(names) != length or not all(isinstance(name, str) for name in names) or len(set(names)) < length:
                raise InputError(f"FitnessTable loci is {self.loci!r}, but must be a list of {length} different names")
            object.__setattr__(self, "loci", tuple(map(str, names)))

    def exact_terms(self) -> Terms:
        return Terms(self.length, tables=(TableTerm(tuple(range(self.length)), tuple(self.values)),))

    def _highest_fitness(self) -> float:
        return float(max(self.values))

    @property
    def locus_names(self) -> tuple[str, ...]:
        return tuple(self.loci or super().locus_names)


def _by_index(values: Mapping[Any, Number]) -> list[Number]:
    length = len(str(next(iter(values), "")))
    for string in values:
        as_bits(string if isinstance(string, str) else None, length)
    strings = (format(index, f"0{length}b") for index in range(1 << length))
    try:
        return [values[string] for string in strings]
    except KeyError as error:
        raise InputError(f"FitnessTable has no value for {error}; give one for every string") from None


@immutable
class NK(Landscape):
    """Kauffman's NK landscape: the mean of ℓ contributions, each drawn uniformly from [0, 1).

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    k : int
        How many other loci each locus's contribution depends on.
    seed : int, default 0
        A seed gives the same landscape on every machine.
    neighbours : {"adjacent", "random"}, default "adjacent"
        Whether those loci are the next ones around a ring, or a random choice.

    Examples
    --------
    >>> import gadyn as gd
    >>> len(gd.local_optima(gd.NK(8, 0))), len(gd.local_optima(gd.NK(8, 7))) > 20
    (1, True)
    """

    kind = "nk"
    length: int = number(COUNT)
    k: int = number(NATURAL)
    seed: int = number(NATURAL, default=0)
    neighbours: Literal["adjacent", "random"] = "adjacent"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k >= self.length:
            raise InputError(f"NK k is {self.k}, but must be less than the length, {self.length}")
        if self.neighbours not in ("adjacent", "random"):
            raise unknown("NK neighbours", self.neighbours, ("adjacent", "random"))
        if self.k > 24 or self.length << (self.k + 1) > _MOST_NK_VALUES:
            raise LimitError(
                f"NK({self.length}, {self.k}) has {self.length} × 2^{self.k + 1} contributions, and the limit is "
                f"{_MOST_NK_VALUES:,}; use a smaller k"
            )
        if self.neighbours == "random":
            require_at_most("NK length", self.length, _LONGEST_RANDOM_NK, "use adjacent neighbours")

    def exact_terms(self) -> Terms:
        return self._drawn

    @cached_property
    def _drawn(self) -> Terms:
        # NumPy guarantees a bit generator's raw stream across versions, but not its distributions.
        draw = np.random.PCG64(self.seed).random_raw
        tables = []
        for locus in range(self.length):
            steps = np.arange(self.k) if self.neighbours == "adjacent" else np.argsort(draw(self.length - 1))[: self.k]
            loci = (locus, *((locus + 1 + steps) % self.length).tolist())
            tables.append(TableTerm(loci, tuple((draw(2 << self.k) >> np.uint64(64 - _NK_BITS)).tolist())))
        return Terms(self.length, tables=tuple(tables), denominator=self.length << _NK_BITS)
