"""Selection rules, as data. Each multiplies a string's frequency by a factor for its fitness level."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gacore.description import Description, number
from gacore.errors import InputError
from gacore.scalars import Array, Number, is_symbolic
from gacore.selection import formulas
from gacore.validation import COUNT, Bounds, require_at_most

LARGEST_TOURNAMENT = 10_000


class Selection(Description):
    """A selection rule. To add one, subclass this as a frozen dataclass and write `factors`."""

    default_kind = "proportional"
    rule: ClassVar[int] = formulas.CUSTOM
    ranks: ClassVar[bool] = True
    """Whether the rule needs distinct levels in rising order."""
    is_linear: ClassVar[bool] = False
    """Whether each level has a fixed weight, so that selection is a linear map followed by a change of scale."""

    def factors(self, fitness: Array, frequencies: Array) -> Array:
        """The expected offspring of one string at each level, up to a common multiple.

        `fitness` holds the distinct levels in rising order, and `frequencies` their shares of the
        population, some of which may be zero. A factor must not depend on levels that are absent.
        """
        raise NotImplementedError(f"{type(self).__name__} must define factors(fitness, frequencies)")

    def settings(self) -> tuple[Number, int]:
        """The real and the whole argument that the formulas take."""
        return 0, 0

    def check_fitness(self, fitness: Array) -> None:
        """Raise if the rule cannot select on these values."""

    def kinks(self, levels: Array, shares: Array) -> Array:
        """Functions of the population that change sign where the rule is not smooth."""
        return np.empty(0)


@dataclass(frozen=True)
class Proportional(Selection):
    """Roulette: the factor is fitness over mean fitness."""

    rule = formulas.PROPORTIONAL
    is_linear = True
    ranks = False

    def check_fitness(self, fitness: Array) -> None:
        if fitness.dtype == object:
            known = [value for value in fitness if not is_symbolic(value) or value.is_number]
            lowest, empty = min(known, default=0), all(value == 0 for value in fitness)
        else:
            lowest, empty = fitness.min(), not fitness.any()
        if lowest < 0:
            raise InputError(
                f"proportional selection cannot use the negative fitness {lowest}; shift the landscape "
                f"(landscape + {-lowest}) or select with Tournament, LinearRanking or Boltzmann"
            )
        if empty:
            raise InputError(
                "proportional selection cannot use a fitness of 0 for every string; "
                "shift the landscape (landscape + 1) or select with Tournament"
            )


@dataclass(frozen=True)
class Tournament(Selection):
    """The best of `size` strings drawn with replacement, ties at random."""

    size: int = number(COUNT, default=2)
    rule = formulas.TOURNAMENT

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_most("Tournament size", self.size, LARGEST_TOURNAMENT, "Truncation selects as hard as you like")

    def settings(self) -> tuple[Number, int]:
        return 0, self.size


@dataclass(frozen=True)
class LinearRanking(Selection):
    """The factor rises linearly with rank, from 2 − `pressure` to `pressure`. Ties share their ranks."""

    pressure: Number = number(Bounds(1, 2, hint="it is the best string's expected offspring"), default=2)
    rule = formulas.LINEAR_RANKING

    def settings(self) -> tuple[Number, int]:
        return self.pressure, 0


@dataclass(frozen=True)
class Truncation(Selection):
    """Breed only from the fittest `fraction` of the population, cutting the last level pro rata."""

    fraction: Number = number(Bounds(0, 1, excludes_low=True, hint="for the best 30%, pass 0.3"), default=0.5)
    rule = formulas.TRUNCATION

    def settings(self) -> tuple[Number, int]:
        return self.fraction, 0

    def kinks(self, levels: Array, shares: Array) -> Array:
        if self.fraction == 1:
            return np.empty(0)
        gaps: Array = np.cumsum(shares[:0:-1]) - float(self.fraction)
        return gaps


@dataclass(frozen=True)
class SigmaScaling(Selection):
    """Roulette on 1 + (f − mean)/(2σ), clipped to [0, `cap`], or on 1 where σ = 0. None means no cap."""

    cap: Number | None = number(Bounds(0, excludes_low=True, hint="1.5 is usual"), default=None)
    rule = formulas.SIGMA_SCALING
    ranks = False

    def settings(self) -> tuple[Number, int]:
        return 0 if self.cap is None else self.cap, 0

    def kinks(self, levels: Array, shares: Array) -> Array:
        anchor, offset, spread = formulas.moments(levels, shares)
        scaled: Array = 2 * spread + ((levels - anchor) - offset)
        return scaled if self.cap is None else np.concatenate([scaled, scaled - 2 * spread * float(self.cap)])


@dataclass(frozen=True)
class Boltzmann(Selection):
    """Roulette on exp(`beta` f)."""

    beta: Number = number(Bounds(0, hint="to minimise, negate the landscape"), default=1)
    rule = formulas.BOLTZMANN
    is_linear = True
    ranks = False

    def settings(self) -> tuple[Number, int]:
        return self.beta, 0
