"""Things that a population may come to satisfy: runs stop at them, and waiting times are measured to them."""

import math
from collections.abc import Sequence, Set
from dataclasses import KW_ONLY, fields
from numbers import Integral, Real
from typing import Any, cast

from finitega import Criterion
from gacore.arithmetic import FLOAT64
from gacore.description import Description, immutable, number, part
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.landscapes.structure import read_schema
from gacore.landscapes.terms import CountTerm, SchemaTerm, Terms
from gacore.scalars import Number, exact
from gacore.stored import stored_as
from gacore.validation import COUNT, NATURAL, Bounds, Scalar, is_sequence

OPTIMUM = "optimum"
_ROUNDING = 1e-14
"""A mean this close to a bound meets it: in float64, the mean of 0.7 and 0.9 falls short of 0.8."""
_SHARE = Bounds(0, 1, excludes_low=True, hint="for half, pass 0.5")


@stored_as("Fitness")
@immutable
class Fitness(Description):
    """The strings that reach a fitness, as the target of a `Share`.

    Parameters
    ----------
    at_least : number
        The lowest fitness that counts.

    Examples
    --------
    >>> import gadyn as gd
    >>> half_are_fit = gd.Share(gd.Fitness(3), 0.5)
    >>> gd.simulate(gd.GA(gd.OneMax(4)), 2, 0, start=["1110", "1000"]).times(half_are_fit)
    array([[0.]])
    """

    kind = "fitness"
    at_least: Scalar = number()


@stored_as("Condition")
class Condition(Description):
    """A test of one generation, which must hold for `lasting` generations in a row and is dated from the first.

    It is the base class of `Share` and `MeanFitness`. Where a condition is asked for, "optimum" or a schema stands
    for its presence, and a number for a string of at least that fitness.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.simulate(gd.GA(gd.OneMax(4)), 10, 5, stop_at=3).stop_at
    (Share(Fitness(at_least=3)),)
    """

    at_least: Scalar | None
    below: Scalar | None
    lasting: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at_least is not None and self.below is not None:
            raise InputError(f"{type(self).__name__} has at_least={self.at_least} and below={self.below}; give one")

    def criterion(self, landscape: Landscape, size: int) -> Criterion:
        """The test as the kernels take it, for a population of `size` strings."""
        raise NotImplementedError

    def __repr__(self) -> str:
        values = ((item, getattr(self, item.name)) for item in fields(self))
        shown = (f"{item.name}={value!r}" for item, value in values if value != item.default)
        return f"{type(self).__name__}({', '.join(shown).removeprefix('target=')})"


@immutable
class Share(Condition):
    """The target makes up at least some share of the population, or less than it. With neither, it is present.

    Parameters
    ----------
    target : str, int, sequence or Fitness
        "optimum", a string or schema such as "11**", a number of ones, a list or range of schemas or of numbers of
        ones (any of them), or `Fitness(at_least)`.
    at_least, below : number in (0, 1], optional
        The bound on its share. Give one at most.
    lasting : int, default 1
        For how many generations in a row it must hold. It is dated from the first.

    Examples
    --------
    >>> import gadyn as gd
    >>> runs = gd.simulate(gd.GA(gd.OneMax(4)), 4, 0, start=["1100", "1101", "0001", "0111"])
    >>> runs.times([gd.Share("11**", 0.5), gd.Share([3, 4], 0.75), gd.Share(1, below=0.5)])
    array([[ 0., nan,  0.]])
    """

    kind = "share"
    target: Target = part(Fitness)
    at_least: Scalar | None = number(_SHARE, default=None)
    _: KW_ONLY
    below: Scalar | None = number(_SHARE, default=None)
    lasting: int = number(COUNT, default=1)
    __repr__ = Condition.__repr__

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.target, str | Fitness):
            return
        several = is_sequence(self.target) or isinstance(self.target, set)
        parts: list[Any] = list(self.target) if several else [self.target]  # type: ignore[arg-type]
        if parts and all(isinstance(one, Integral) for one in parts):
            parts = [NATURAL.check("the target's number of ones", one) for one in parts]
        elif not parts or not all(isinstance(one, str) for one in parts):
            raise InputError(
                f'the target is {self.target!r}, but must be "optimum", a schema such as "11**", a whole number '
                "of ones, a list of schemas or of such numbers, or Fitness(at_least=...)"
            )
        object.__setattr__(self, "target", tuple(sorted(set(parts))) if several else parts[0])

    def criterion(self, landscape: Landscape, size: int) -> Criterion:
        share = self.at_least or self.below
        bound = 1 if share is None else math.ceil(_fraction(share) * size)
        criterion = Criterion(bound, below=self.below is not None, lasting=self.lasting)
        if isinstance(self.target, Fitness):
            return criterion._replace(floor=FLOAT64.number(self.target.at_least))
        if self.target == OPTIMUM:
            return criterion._replace(floor=known_optimum(landscape))
        parts = self.target if isinstance(self.target, tuple) else (self.target,)
        return criterion._replace(members=_members(parts, landscape.length))


@immutable
class MeanFitness(Condition):
    """The population's mean fitness is at least some value, or is below it.

    Parameters
    ----------
    at_least, below : number
        The bound. Give one of the two.
    lasting : int, default 1
        For how many generations in a row it must hold. It is dated from the first.

    Examples
    --------
    >>> import gadyn as gd
    >>> runs = gd.simulate(gd.GA(gd.OneMax(4)), 2, 0, start=["1110", "1000"])
    >>> runs.times([gd.MeanFitness(2), gd.MeanFitness(below=2)])
    array([[ 0., nan]])
    """

    kind = "mean-fitness"
    at_least: Scalar | None = number(default=None)
    _: KW_ONLY
    below: Scalar | None = number(default=None)
    lasting: int = number(COUNT, default=1)
    __repr__ = Condition.__repr__

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.at_least is None and self.below is None:
            raise InputError("MeanFitness has no bound; write MeanFitness(9) or MeanFitness(below=9)")

    def criterion(self, landscape: Landscape, size: int) -> Criterion:
        bound = FLOAT64.number(self.at_least if self.below is None else self.below)
        bound -= _ROUNDING * abs(bound)
        return Criterion(bound, mean=True, below=self.below is not None, lasting=self.lasting)


type Target = str | int | Sequence[str] | Sequence[int] | Set[str] | Set[int] | Fitness
type ConditionLike = Condition | Fitness | str | Scalar | range
type Conditions = ConditionLike | Sequence[ConditionLike] | None


def as_condition(given: Any) -> Condition:
    """A number stands for a string of at least that fitness, and any other target for its presence."""
    if isinstance(given, Condition):
        return given
    if isinstance(given, Real):
        return Share(Fitness(cast(Scalar, given)))
    if isinstance(given, Fitness | range) or (isinstance(given, str) and (given == OPTIMUM or not given.strip("01*"))):
        return Share(given)
    raise InputError(
        f'{given!r} is not a condition; give "optimum", a fitness, a schema, Share(target, 0.5) or MeanFitness(9)'
    )


def as_conditions(given: Any) -> tuple[Condition, ...]:
    """None, one condition or a list of them."""
    several = is_sequence(given) and not isinstance(given, range)
    return () if given is None else tuple(map(as_condition, given if several else [given]))


def known_optimum(landscape: Landscape) -> float:
    optimum = landscape.optimum
    if (values := landscape.unitation_values()) is not None:
        # The engines read fitness from the terms or from these, which may round differently.
        optimum = min(float(FLOAT64.array(values).max()), math.inf if optimum is None else optimum)
    if optimum is None:
        raise InputError(
            f"the optimum of this {type(landscape).__name__} is not known, so there is no time to it; wait for a "
            "fitness instead, as in stop_at=40.5, or give a FitnessFunction its maximum"
        )
    return optimum


def _fraction(share: Number) -> Number:
    """The fraction that was meant, also by a float such as 5/6, which lies a little above it."""
    simple = exact(share).limit_denominator(10**7)
    return simple if float(simple) == share else exact(share)


def _members(parts: tuple[Any, ...], length: int) -> Terms:
    """A sum that is at least 1 on the target. It is one of counts wherever the number of ones decides."""
    if isinstance(parts[0], str):
        if not set(parts) <= {"0" * length, "1" * length}:
            defined = [read_schema(schema, length) for schema in parts]
            return Terms(length, schemas=tuple(SchemaTerm(tuple(d), tuple(d.values()), 1) for d in defined))
        parts = tuple(string.count("1") for string in parts)
    if max(parts) > length:
        raise InputError(
            f"the target has {max(parts)} ones, but strings have length {length}; "
            f"for a fitness, write Fitness({max(parts)})"
        )
    wanted = set(parts)
    return Terms(length, counts=(CountTerm(tuple(range(length)), tuple(int(u in wanted) for u in range(length + 1))),))
