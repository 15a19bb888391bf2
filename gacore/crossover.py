"""Crossover operators, as data."""

from collections.abc import Mapping
from typing import ClassVar

from gacore.description import Description, immutable, number
from gacore.errors import InputError
from gacore.masks import mask_distribution, require_mask_length
from gacore.stored import stored_as
from gacore.validation import COUNT, PROBABILITY, Bounds, Scalar, Scalars

_RATE = Bounds(0, 1, hint="for 70%, pass 0.7")


@stored_as("Crossover")
class Crossover(Description):
    """How two parents make a child: the base class of the crossover operators.

    With probability 1 − `rate` the child copies a parent. Otherwise a mask says which parent gives each locus,
    and a mask and its complement are equally likely.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Crossover.from_dict({"kind": "one-point", "rate": 0.7})
    OnePointCrossover(rate=0.7)
    """

    default_kind = "uniform"
    rate: Scalar

    def check_length(self, length: int) -> None:
        """Raise if the operator cannot act on strings of this length."""


@immutable
class UniformCrossover(Crossover):
    """Each locus comes from one of two parents, independently of the other loci.

    Without a bias, that is a recombination fraction of rate/2 between any two loci.

    Parameters
    ----------
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.
    bias : number, default 0.5
        The chance that a locus comes from the first parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 1, 1]), crossover=gd.UniformCrossover(0.5)))
    >>> model.step([0.5, 0, 0, 0.5])
    array([0.4375, 0.0625, 0.0625, 0.4375])
    """

    kind = "uniform"
    rate: Scalar = number(_RATE, default=1)
    bias: Scalar = number(_RATE, default=0.5)


@immutable
class GenePool(Crossover):
    """Each locus comes from its own selected parent, which puts the child in linkage equilibrium.

    Parameters
    ----------
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 1, 1]), crossover=gd.GenePool()))
    >>> model.step([0.5, 0, 0, 0.5])
    array([0.25, 0.25, 0.25, 0.25])
    """

    kind = "gene-pool"
    rate: Scalar = number(_RATE, default=1)


class CutCrossover(Crossover):
    """The parents alternate at `points` distinct gaps, chosen uniformly among the ℓ − 1."""

    points: int

    def check_length(self, length: int) -> None:
        if length <= self.points:
            raise InputError(
                f"{type(self).__name__} cuts {self.points} of the gaps between loci, but length {length} "
                f"has {length - 1}; use a longer string, fewer cuts or UniformCrossover"
            )


@immutable
class OnePointCrossover(CutCrossover):
    """The parents change over at one cut, which is uniform on the ℓ − 1 gaps between loci.

    Parameters
    ----------
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 1, 1]), crossover=gd.OnePointCrossover()))
    >>> model.step([0.5, 0, 0, 0.5])
    array([0.25, 0.25, 0.25, 0.25])
    """

    kind = "one-point"
    rate: Scalar = number(_RATE, default=1)
    points: ClassVar[int] = 1  # type: ignore[misc]


@immutable
class TwoPointCrossover(CutCrossover):
    """The parents change over at two distinct gaps, chosen uniformly.

    Parameters
    ----------
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.GA(gd.RoyalRoad(), crossover=gd.TwoPointCrossover(0.7)).crossover.points
    2
    """

    kind = "two-point"
    rate: Scalar = number(_RATE, default=1)
    points: ClassVar[int] = 2  # type: ignore[misc]


@immutable
class NPointCrossover(CutCrossover):
    """The parents change over at several distinct gaps, chosen uniformly.

    Parameters
    ----------
    points : int
        The number of cuts, at most ℓ − 1.
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.GA(gd.OneMax(10), crossover=gd.NPointCrossover(3)).crossover
    NPointCrossover(points=3, rate=1)
    """

    kind = "n-point"
    points: int = number(COUNT)
    rate: Scalar = number(_RATE, default=1)


@immutable
class GeneticMap(Crossover):
    """The parents change over at each gap independently, so there is no interference.

    Parameters
    ----------
    fractions : sequence of numbers
        The recombination fraction of each of the ℓ − 1 gaps, from the left.
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 1, 1]), crossover=gd.GeneticMap([0.1])))
    >>> model.step([0.5, 0, 0, 0.5])
    array([0.475, 0.025, 0.025, 0.475])
    """

    kind = "genetic-map"
    fractions: Scalars = number(PROBABILITY, many=True)
    rate: Scalar = number(_RATE, default=1)

    def check_length(self, length: int) -> None:
        if len(self.fractions) != length - 1:
            raise InputError(
                f"GeneticMap has {len(self.fractions)} fractions, but length {length} has {length - 1} "
                "gaps between loci; give one for each"
            )


@immutable
class MaskCrossover(Crossover):
    """Crossover by any distribution of masks.

    Either parent is equally likely to play either part, so a mask acts as its complement does.

    Parameters
    ----------
    probabilities : mapping or sequence of numbers
        The chance of each mask, by its text or as a list of all 2^ℓ by index.
    rate : number, default 1
        The chance that crossover happens. Otherwise the child copies one parent.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.MaskCrossover([0, 0.25, 0.75, 0])
    MaskCrossover(probabilities={'01': 0.25, '10': 0.75}, rate=1)
    """

    kind = "mask"
    probabilities: Mapping[str, Scalar] = number(PROBABILITY, many=True)
    rate: Scalar = number(_RATE, default=1)

    def __init__(self, probabilities: Mapping[str, Scalar] | Scalars, rate: Scalar = 1) -> None:
        object.__setattr__(self, "probabilities", mask_distribution("MaskCrossover", probabilities))
        object.__setattr__(self, "rate", _RATE.check("MaskCrossover rate", rate))

    def check_length(self, length: int) -> None:
        require_mask_length("MaskCrossover", self.probabilities, length)
