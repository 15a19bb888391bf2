"""Landscapes in which fitness depends only on the number of ones, u."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from gacore.description import number
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import CountTerm, Terms
from gacore.scalars import Number, exact
from gacore.validation import COUNT, NATURAL


class UnitationLandscape(Landscape):
    """A landscape given by its exact fitness for each number of ones."""

    def fitness(self, ones: int) -> Number:
        raise NotImplementedError

    @cached_property
    def _values(self) -> tuple[Number, ...]:
        return tuple(exact(self.fitness(ones)) for ones in range(self.length + 1))

    def unitation_values(self) -> tuple[Number, ...]:
        return self._values

    def exact_terms(self) -> Terms:
        return Terms(self.length, counts=(CountTerm(tuple(range(self.length)), self._values),))

    def _highest_fitness(self) -> float:
        return max(map(float, self._values))

    def _require_within_length(self, name: str) -> None:
        if getattr(self, name) > self.length:
            raise InputError(
                f"{type(self).__name__} {name} is {getattr(self, name)}, but must be at most the length, {self.length}"
            )


@dataclass(frozen=True)
class SlopingPlateau(UnitationLandscape):
    """a + b + 1 for u < k, and b + (ℓ − u)/ℓ elsewhere (Wright & Richter 2006, section 4)."""

    length: int = number(COUNT)
    a: Number = number()
    b: Number = number()
    k: int = number(NATURAL)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_within_length("k")

    def fitness(self, ones: int) -> Number:
        if ones < self.k:
            return exact(self.a) + exact(self.b) + 1
        return exact(self.b) + Fraction(self.length - ones, self.length)


@dataclass(frozen=True)
class Needle(UnitationLandscape):
    """`height` at all zeros, and 1 elsewhere."""

    length: int = number(COUNT)
    height: Number = number()

    def fitness(self, ones: int) -> Number:
        return self.height if ones == 0 else 1


@dataclass(frozen=True)
class TwoPeaks(UnitationLandscape):
    """`height` at all zeros, `second_height` (by default the same) at all ones, and 1 elsewhere."""

    length: int = number(COUNT)
    height: Number = number(default=2)
    second_height: Number | None = number(default=None)

    def fitness(self, ones: int) -> Number:
        if ones == self.length and self.second_height is not None:
            return self.second_height
        return self.height if ones in (0, self.length) else 1


@dataclass(frozen=True)
class OneMax(UnitationLandscape):
    """The number of ones."""

    length: int = number(COUNT)

    def fitness(self, ones: int) -> Number:
        return ones


@dataclass(frozen=True)
class Trap(UnitationLandscape):
    """The deceptive trap: ℓ − 1 − u, which leads to all zeros, but `height` (by default ℓ) at all ones."""

    length: int = number(COUNT)
    height: Number | None = number(default=None)

    def fitness(self, ones: int) -> Number:
        if ones < self.length:
            return self.length - 1 - ones
        return self.length if self.height is None else self.height


@dataclass(frozen=True)
class Jump(UnitationLandscape):
    """gap + u, except for a valley of ℓ − u where ℓ − gap < u < ℓ."""

    length: int = number(COUNT)
    gap: int = number(COUNT, default=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_within_length("gap")

    def fitness(self, ones: int) -> Number:
        in_valley = self.length - self.gap < ones < self.length
        return self.length - ones if in_valley else self.gap + ones


@dataclass(frozen=True)
class UnitationTable(UnitationLandscape):
    """`values[u]` for a string with u ones, so ℓ + 1 values."""

    values: tuple[Number, ...] = number(many=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.values) < 2:
            raise InputError(f"UnitationTable has {len(self.values)} values; give one for each of 0 … ℓ ones")
        self._set_length(len(self.values) - 1)

    def fitness(self, ones: int) -> Number:
        return self.values[ones]
