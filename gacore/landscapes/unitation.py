"""Landscapes in which fitness depends only on the number of ones, u."""

from fractions import Fraction
from functools import cached_property

from gacore.description import immutable, number
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import CountTerm, Terms
from gacore.scalars import Number, exact
from gacore.validation import COUNT, NATURAL, Scalar, Scalars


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


@immutable
class SlopingPlateau(UnitationLandscape):
    """a + b + 1 for u < k ones, and b + (ℓ − u)/ℓ elsewhere (Wright & Richter 2006, section 4).

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    a : number
        How far the plateau rises above the top of the slope.
    b : number
        The fitness at the foot of the slope, where all bits are ones.
    k : int
        The width of the plateau.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.SlopingPlateau(4, a=5, b=5, k=2).unitation_values())
    11 11 11/2 21/4 5
    """

    kind = "sloping-plateau"
    length: int = number(COUNT)
    a: Scalar = number()
    b: Scalar = number()
    k: int = number(NATURAL)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_within_length("k")

    def fitness(self, ones: int) -> Number:
        if ones < self.k:
            return exact(self.a) + exact(self.b) + 1
        return exact(self.b) + Fraction(self.length - ones, self.length)


@immutable
class Needle(UnitationLandscape):
    """One peak at all zeros, and a fitness of 1 elsewhere.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    height : number
        The fitness of the peak.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.Needle(4, 6).unitation_values())
    6 1 1 1 1
    """

    kind = "needle"
    length: int = number(COUNT)
    height: Scalar = number()

    def fitness(self, ones: int) -> Number:
        return self.height if ones == 0 else 1


@immutable
class TwoPeaks(UnitationLandscape):
    """Peaks at all zeros and at all ones, and a fitness of 1 elsewhere.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    height : number, default 2
        The fitness of all zeros.
    second_height : number, optional
        The fitness of all ones, by default the same.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.TwoPeaks(4, 3, 2).unitation_values())
    3 1 1 1 2
    """

    kind = "two-peaks"
    length: int = number(COUNT)
    height: Scalar = number(default=2)
    second_height: Scalar | None = number(default=None)

    def fitness(self, ones: int) -> Number:
        if ones == self.length and self.second_height is not None:
            return self.second_height
        return self.height if ones in (0, self.length) else 1


@immutable
class OneMax(UnitationLandscape):
    """The number of ones.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.OneMax(4).unitation_values())
    0 1 2 3 4
    """

    kind = "one-max"
    length: int = number(COUNT)

    def fitness(self, ones: int) -> Number:
        return ones


@immutable
class Trap(UnitationLandscape):
    """The deceptive trap: ℓ − 1 − u for u ones, which leads away from the peak at all ones.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    height : number, optional
        The fitness of all ones, by default ℓ.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.Trap(4).unitation_values())
    3 2 1 0 4
    """

    kind = "trap"
    length: int = number(COUNT)
    height: Scalar | None = number(default=None)

    def fitness(self, ones: int) -> Number:
        if ones < self.length:
            return self.length - 1 - ones
        return self.length if self.height is None else self.height


@immutable
class Jump(UnitationLandscape):
    """gap + u for u ones, except for a valley of ℓ − u where ℓ − gap < u < ℓ.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    gap : int, default 2
        How many bits must flip at once to cross the valley.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.Jump(5, 3).unitation_values())
    3 4 5 2 1 8
    """

    kind = "jump"
    length: int = number(COUNT)
    gap: int = number(COUNT, default=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_within_length("gap")

    def fitness(self, ones: int) -> Number:
        in_valley = self.length - self.gap < ones < self.length
        return self.length - ones if in_valley else self.gap + ones


@immutable
class Cliff(UnitationLandscape):
    """u for up to ℓ − gap ones, and u − gap + 1/2 past that cliff, from where it rises again to the optimum.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.
    gap : int
        The distance from the edge of the cliff to all ones.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.Cliff(6, 2).unitation_values())
    0 1 2 3 4 7/2 9/2
    """

    kind = "cliff"
    length: int = number(COUNT)
    gap: int = number(COUNT)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_within_length("gap")

    def fitness(self, ones: int) -> Number:
        return ones if ones <= self.length - self.gap else ones - self.gap + Fraction(1, 2)


@immutable
class TwoMax(UnitationLandscape):
    """The number of ones or of zeros, whichever is greater. All zeros and all ones are equal optima.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.TwoMax(4).unitation_values())
    4 3 2 3 4
    """

    kind = "two-max"
    length: int = number(COUNT)

    def fitness(self, ones: int) -> Number:
        return max(ones, self.length - ones)


@immutable
class UnitationTable(UnitationLandscape):
    """A landscape that lists the fitness of each number of ones.

    Parameters
    ----------
    values : sequence of numbers
        The fitness of a string with 0, 1, … ℓ ones.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.UnitationTable([2, 1, 1.8])("11")
    1.8
    """

    kind = "unitation-table"
    values: Scalars = number(many=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.values) < 2:
            raise InputError(f"UnitationTable has {len(self.values)} values; give one for each of 0 … ℓ ones")
        self._set_length(len(self.values) - 1)

    def fitness(self, ones: int) -> Number:
        return self.values[ones]
