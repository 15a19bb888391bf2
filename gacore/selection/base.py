"""What every selection rule is: a factor for each fitness level, and what the engines may assume about it."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from gacore.arithmetic import FLOAT64
from gacore.compilation import compiled
from gacore.description import Description
from gacore.errors import InputError
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.stored import stored_as

_CLAIMS = (
    *("ranks", "is_linear", "is_smooth", "polynomial_degree", "irrational", "lowest_fitness"),
    *("check_fitness", "fixed_weights", "log_weights", "parent_count"),
)
"""The attributes that describe `factors`, and so are not inherited past an override of it."""


class NoParentsError(InputError):
    """No string in a population can breed."""


@stored_as("Selection")
class Selection(Description):
    """A selection rule: the factor by which it multiplies the frequency of a string at each fitness level.

    To add one, subclass this, or a built-in rule, as a frozen dataclass and write `factors`. Every engine then uses
    it. A class that overrides `factors` starts again from the defaults below, whatever its parent claims.

    Attributes
    ----------
    ranks : bool
        Whether `factors` needs distinct levels in rising order. By default it gets them.
    is_linear : bool
        Whether each level has a fixed weight, so that selection is a linear map followed by a change of scale.
    is_smooth : bool
        Whether one formula holds for all populations.
    polynomial_degree : int
        The degree of the selected population, as a quotient of polynomials in the frequencies.
    irrational : {"weights", "deviation", None}
        Where irrational numbers enter: in each level's weight, or in the standard deviation of fitness.
    lowest_fitness : float
        Fitness below this makes `check_fitness` raise.

    Examples
    --------
    >>> import gadyn as gd
    >>> class Squared(gd.Selection):
    ...     def factors(self, fitness, frequencies):
    ...         return fitness**2
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 2]), Squared(), crossover=None))
    >>> model.step([0.5, 0.5])
    array([0.2, 0.8])
    """

    default_kind = "proportional"
    ranks: ClassVar[bool] = True
    is_linear: ClassVar[bool] = False
    is_smooth: ClassVar[bool] = False
    irrational: ClassVar[Literal["weights", "deviation"] | None] = None
    lowest_fitness: ClassVar[float] = -np.inf

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        depth = {name: [name in vars(base) for base in cls.__mro__].index(True) for name in ("factors", *_CLAIMS)}
        for name in _CLAIMS:
            if depth["factors"] < depth[name] < cls.__mro__.index(Selection):
                setattr(cls, name, vars(Selection)[name])

    @property
    def polynomial_degree(self) -> int:
        return 1

    def factors(self, fitness: Array, frequencies: Array) -> Array:
        """The expected offspring of one string at each level, up to a common multiple.

        Parameters
        ----------
        fitness : ndarray
            The distinct levels, in rising order.
        frequencies : ndarray
            Their shares of the population, which sum to 1. Some may be zero.

        Returns
        -------
        ndarray
            A finite factor of at least 0 for each level. None may depend on the levels that are absent.
        """
        raise NotImplementedError(f"{type(self).__name__} must define factors(fitness, frequencies)")

    def check_fitness(self, fitness: Array) -> None:
        """Raise `InputError` if the rule cannot select on these values."""

    def kinks(self, levels: Array, shares: Array) -> Array:
        """Functions of the population that change sign where the rule is not smooth."""
        return np.empty(0)

    def fixed_weights(self, fitness: Array) -> Array:
        """The fixed weight of each level, in float64 and up to a common multiple, if the rule `is_linear`."""
        return FLOAT64.array(self.factors(fitness.copy(), np.full(len(fitness), 1 / len(fitness))))

    def log_weights(self, fitness: Array) -> Array:
        """The logarithms of the `fixed_weights`, which stay in range where those do not."""
        with np.errstate(divide="ignore"):
            logarithms: Array = np.log(self.fixed_weights(fitness))
        return logarithms

    def parent_count(self, population_size: int) -> int | None:
        """If a finite population breeds evenly from so many of its fittest strings, and not by `factors`: how many."""
        return None


class CompiledSelection(Selection):
    """A rule whose `factors` and their derivative are formulas, for every kind of number and for machine code."""

    slope_terms: ClassVar[int] = 1
    """How many products `fill_slopes` writes."""

    @staticmethod
    def fill_factors(setting: Number, levels: Array, shares: Array, factors: Array, /) -> None:
        """Fill in the factors, scaled so that their mean is 1."""
        raise NotImplementedError

    @staticmethod
    def fill_slopes(setting: Number, levels: Array, shares: Array, factors: Array, slopes: Array, /) -> None:
        """Fill their derivative into zeros, as `gacore.selection.slopes` lays it out."""
        raise NotImplementedError

    def setting(self, number: Callable[[Number], Number]) -> Number:
        """The first argument of the formulas. `number` converts to the kind of number in use."""
        return number(0)

    def factors(self, fitness: Array, frequencies: Array) -> Array:
        fitness, frequencies, fill = np.asarray(fitness), np.asarray(frequencies), type(self).fill_factors
        if object not in (fitness.dtype, frequencies.dtype):
            fitness, frequencies, fill = FLOAT64.array(fitness), FLOAT64.array(frequencies), compiled(fill)
        factors = frequencies * 0
        fill(self.setting(partial(_of_kind, factors[0])), fitness, frequencies, factors)
        return factors


def is_compiled(rule: Selection) -> bool:
    """Whether the formulas of a `CompiledSelection` stand for its factors, which no subclass has overridden."""
    return type(rule).factors is CompiledSelection.factors


def _of_kind(zero: Number, value: Number) -> Number:
    if isinstance(zero, float):
        return FLOAT64.number(value)
    value = exact(value)
    return zero + value if is_symbolic(value) or type(zero) is int else (zero + value.numerator) / value.denominator
