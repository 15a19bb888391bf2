"""Test functions of runtime analysis in which the places of the ones matter."""

from collections import defaultdict
from functools import cached_property

from gacore.description import immutable, number
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import CountTerm, PrefixTerm, SchemaTerm, Terms
from gacore.scalars import exact
from gacore.validation import COUNT, Scalars


@immutable
class LeadingOnes(Landscape):
    """The number of ones before the first zero.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.LeadingOnes(5)("11011")
    2.0
    """

    kind = "leading-ones"
    length: int = number(COUNT)

    def exact_terms(self) -> Terms:
        return Terms(self.length, prefixes=(PrefixTerm(tuple(range(self.length)), tuple(range(self.length + 1))),))

    def _highest_fitness(self) -> float:
        return float(self.length)


@immutable
class Linear(Landscape):
    """Σ weights[i] × x[i]: each locus adds its weight if it holds a one.

    Parameters
    ----------
    weights : sequence of numbers
        One for each locus, from the left. They may be negative.

    Examples
    --------
    >>> import gadyn as gd
    >>> binary_value = gd.Linear([8, 4, 2, 1])
    >>> binary_value("1010"), binary_value.optimum
    (10.0, 15.0)
    """

    kind = "linear"
    weights: Scalars = number(many=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not len(self.weights):
            raise InputError("Linear has no weights; give one for each locus")
        self._set_length(len(self.weights))

    def exact_terms(self) -> Terms:
        return self._grouped

    @cached_property
    def _grouped(self) -> Terms:
        """Loci of equal weight share a term, which shows that they can be swapped."""
        groups = defaultdict(list)
        for locus, weight in enumerate(self.weights):
            groups[exact(weight)].append(locus)
        counts = (CountTerm(tuple(loci), tuple(w * u for u in range(len(loci) + 1))) for w, loci in groups.items())
        return Terms(self.length, counts=tuple(counts))

    def _highest_fitness(self) -> float:
        return float(self([int(exact(weight) > 0) for weight in self.weights]))


@immutable
class FlatRoyalRoad(Landscape):
    """`block_size` for each block of consecutive loci that is all ones. Eight blocks of eight are the function R1.

    Parameters
    ----------
    blocks : int, default 8
        The number of blocks.
    block_size : int, default 8
        The number of loci in each.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.FlatRoyalRoad(3, 2)("11" "01" "11")
    4.0
    """

    kind = "flat-royal-road"
    blocks: int = number(COUNT, default=8)
    block_size: int = number(COUNT, default=8)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_length(self.blocks * self.block_size)

    def exact_terms(self) -> Terms:
        size = self.block_size
        blocks = (tuple(range(start, start + size)) for start in range(0, self.length, size))
        return Terms(self.length, schemas=tuple(SchemaTerm(loci, (1,) * size, size) for loci in blocks))

    def _highest_fitness(self) -> float:
        return float(self.length)
