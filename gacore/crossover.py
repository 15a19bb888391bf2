"""Crossover operators, as data.

With probability 1 − rate the child copies a parent. Otherwise a mask says which parent gives each locus,
and a mask and its complement are equally likely.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from gacore.description import Description, number
from gacore.errors import InputError
from gacore.masks import mask_law, require_mask_length
from gacore.scalars import Number
from gacore.validation import COUNT, PROBABILITY, Bounds

_RATE = Bounds(0, 1, hint="for 70%, pass 0.7")


class Crossover(Description):
    """How two parents make a child."""

    default_kind = "uniform"
    rate: Number

    def check_length(self, length: int) -> None:
        """Raise if the operator cannot act on strings of this length."""


@dataclass(frozen=True)
class UniformCrossover(Crossover):
    """Each locus comes from one parent with probability `bias`: a recombination fraction of rate/2 at 0.5."""

    rate: Number = number(_RATE, default=1)
    bias: Number = number(_RATE, default=0.5)


@dataclass(frozen=True)
class GenePool(Crossover):
    """Each locus comes from its own selected parent, which puts the child in linkage equilibrium."""

    rate: Number = number(_RATE, default=1)


class CutCrossover(Crossover):
    """The parents alternate at `points` distinct gaps, chosen uniformly among the ℓ − 1."""

    points: int

    def check_length(self, length: int) -> None:
        if length <= self.points:
            raise InputError(
                f"{type(self).__name__} cuts {self.points} of the gaps between loci, but length {length} "
                f"has {length - 1}; use a longer string, fewer cuts or UniformCrossover"
            )


@dataclass(frozen=True)
class OnePointCrossover(CutCrossover):
    """One cut, uniform on the ℓ − 1 gaps."""

    rate: Number = number(_RATE, default=1)
    points: ClassVar[int] = 1  # type: ignore[misc]


@dataclass(frozen=True)
class TwoPointCrossover(CutCrossover):
    """Cuts at two distinct gaps."""

    rate: Number = number(_RATE, default=1)
    points: ClassVar[int] = 2  # type: ignore[misc]


@dataclass(frozen=True)
class NPointCrossover(CutCrossover):
    """Cuts at `points` distinct gaps."""

    points: int = number(COUNT)
    rate: Number = number(_RATE, default=1)


@dataclass(frozen=True)
class GeneticMap(Crossover):
    """The parents alternate at gap i with probability `fractions[i]`, independently (no interference)."""

    fractions: tuple[Number, ...] = number(PROBABILITY, many=True)
    rate: Number = number(_RATE, default=1)

    def check_length(self, length: int) -> None:
        if len(self.fractions) != length - 1:
            raise InputError(
                f"GeneticMap has {len(self.fractions)} fractions, but length {length} has {length - 1} "
                "gaps between loci; give one for each"
            )


@dataclass(frozen=True)
class MaskCrossover(Crossover):
    """Any law of masks: {"0011": 0.5, ...}, or a list of all 2^ℓ probabilities by mask index.

    Either parent is equally likely to play either part, so a mask acts as its complement does.
    """

    probabilities: Any = number(PROBABILITY, many=True)
    rate: Number = number(_RATE, default=1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "probabilities", mask_law("MaskCrossover", self.probabilities))
        object.__setattr__(self, "rate", _RATE.check("MaskCrossover rate", self.rate))

    def check_length(self, length: int) -> None:
        require_mask_length("MaskCrossover", self.probabilities, length)
