"""The built-in selection rules. Factors are finite where a share is zero, and their mean is 1."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from gacore.compilation import compiled, formula
from gacore.description import immutable, number
from gacore.errors import InputError, Remedy
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.selection.base import CompiledSelection, NoParentsError, Selection
from gacore.selection.formulas import (
    boltzmann_origin,
    capped_exp,
    dot,
    fixed_weight_slopes,
    moments,
    normalise,
    sigma_weight,
    truncation_cut,
)
from gacore.validation import COUNT, Bounds, Scalar, require_at_most

__all__ = [
    "Boltzmann",
    "LinearRanking",
    "Proportional",
    "RandomSelection",
    "Selection",
    "SigmaScaling",
    "Tournament",
    "Truncation",
]

LARGEST_TOURNAMENT = 10_000


@immutable
class Proportional(CompiledSelection):
    """Roulette: the factor is fitness over mean fitness. No fitness may be negative.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Proportional().factors([1, 3], [0.5, 0.5])
    array([0.5, 1.5])
    """

    kind = "proportional"
    is_linear = is_smooth = True
    ranks = False
    lowest_fitness = 0.0
    fill_slopes = staticmethod(fixed_weight_slopes)

    @staticmethod
    @formula
    def fill_factors(setting: Number, levels: Array, shares: Array, factors: Array) -> None:
        for k in range(len(levels)):
            factors[k] = levels[k]
        normalise(shares, factors)

    def fixed_weights(self, fitness: Array) -> Array:
        return fitness

    def check_fitness(self, fitness: Array) -> None:
        if fitness.dtype == object:
            known = [value for value in fitness if not is_symbolic(value) or value.is_number]
            lowest, empty = min(known, default=0), all(value == 0 for value in fitness)
        else:
            lowest, empty = fitness.min(), not fitness.any()
        if lowest < 0:
            raise InputError(
                f"proportional selection cannot use the negative fitness {lowest}",
                Remedy(
                    'if a table holds logarithms or selection coefficients, read it with `scale`, as in scale="log"',
                    "if a table holds logarithms or selection coefficients, say so, as in --set landscape.scale=log",
                ),
                Remedy(
                    "else select with Tournament, LinearRanking or Boltzmann",
                    "else use --set selection.kind=tournament",
                ),
                Remedy(
                    f"shift the landscape (landscape + {-lowest}), which weakens selection",
                    "add a constant to every fitness, which weakens selection",
                ),
            )
        if empty:
            raise NoParentsError(
                "proportional selection cannot use a fitness of 0 for every string; "
                "shift the landscape (landscape + 1) or select with Tournament"
            )


@immutable
class RandomSelection(CompiledSelection):
    """Every string is equally likely to be a parent: drift alone, or the parents of a (μ+λ) or (μ,λ) algorithm.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.RandomSelection().factors([1, 3], [0.5, 0.5])
    array([1., 1.])
    """

    kind = "random"
    is_linear = is_smooth = True
    ranks = False
    fill_slopes = staticmethod(fixed_weight_slopes)

    @staticmethod
    @formula
    def fill_factors(setting: Number, levels: Array, shares: Array, factors: Array) -> None:
        for k in range(len(levels)):
            factors[k] = shares[0] * 0 + 1


@immutable
class Tournament(CompiledSelection):
    """The best of `size` strings drawn with replacement, ties at random.

    A level with the share F₋ of the population below it, and F up to it, gets the share F^size − F₋^size.

    Parameters
    ----------
    size : int, default 2
        How many strings compete, at most 10,000.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Tournament(3).factors([1, 3], [0.5, 0.5])
    array([0.25, 1.75])
    """

    kind = "tournament"
    size: int = number(COUNT, default=2)
    is_smooth = True
    slope_terms = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_most("Tournament size", self.size, LARGEST_TOURNAMENT, "Truncation selects as hard as you like")

    @property
    def polynomial_degree(self) -> int:
        return self.size

    def setting(self, number: Callable[[Number], Number]) -> int:
        return self.size

    @staticmethod
    @formula
    def fill_factors(size: Number, levels: Array, shares: Array, factors: Array) -> None:
        below = zero = shares[0] * 0
        for k in range(len(levels)):
            through = below + shares[k]
            # (F^t − F₋^t) / (F − F₋) as a sum, so that a rare level does not cancel to nothing.
            total = power = zero + 1
            for _ in range(int(size) - 1):
                power = power * below
                total = total * through + power
            factors[k], below = total, through

    @staticmethod
    @formula
    def fill_slopes(size: Number, levels: Array, shares: Array, factors: Array, slopes: Array) -> None:
        below = zero = shares[0] * 0
        for k in range(len(levels)):
            through = below + shares[k]
            total, power, by_lower, by_own, power_slope = zero + 1, zero + 1, zero, zero, zero
            for _ in range(int(size) - 1):
                power_slope, power = power_slope * below + power, power * below
                by_lower, by_own = by_lower * through + total + power_slope, by_own * through + total
                total = total * through + power
            slopes[k], slopes[len(levels) + k], below = by_lower, by_own, through


@immutable
class LinearRanking(CompiledSelection):
    """The factor rises linearly with rank, from 2 − `pressure` to `pressure`. Ties share their ranks.

    Parameters
    ----------
    pressure : number in [1, 2], default 2
        The best string's expected offspring. At 2 the rule is `Tournament(2)`.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.LinearRanking(1.5).factors([1, 3], [0.5, 0.5])
    array([0.75, 1.25])
    """

    kind = "linear-ranking"
    pressure: Scalar = number(Bounds(1, 2, hint="it is the best string's expected offspring"), default=2)
    is_smooth = True
    slope_terms = 0

    @property
    def polynomial_degree(self) -> int:
        return 2

    def setting(self, number: Callable[[Number], Number]) -> Number:
        return number(self.pressure)

    @staticmethod
    @formula
    def fill_factors(pressure: Number, levels: Array, shares: Array, factors: Array) -> None:
        below = shares[0] * 0
        for k in range(len(levels)):
            factors[k] = (2 - pressure) + (pressure - 1) * (2 * below + shares[k])
            below = below + shares[k]

    @staticmethod
    @formula
    def fill_slopes(pressure: Number, levels: Array, shares: Array, factors: Array, slopes: Array) -> None:
        for k in range(len(levels)):
            slopes[k], slopes[len(levels) + k] = 2 * (pressure - 1), pressure - 1


@immutable
class Truncation(CompiledSelection):
    """Breed evenly from the fittest `fraction` of the population.

    An infinite population keeps the last level in part. A population of N breeds from exactly `fraction` × N
    strings, rounded to the nearest (a half goes up) and at least one, with ties broken at random.

    Parameters
    ----------
    fraction : number in (0, 1], default 0.5
        The share that breeds.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Truncation(0.5).factors([1, 2, 3], [0.25, 0.5, 0.25])
    array([0., 1., 2.])
    >>> gd.Truncation(0.3).parent_count(10)
    3
    """

    kind = "truncation"
    fraction: Scalar = number(Bounds(0, 1, excludes_low=True, hint="for the best 30%, pass 0.3"), default=0.5)

    def setting(self, number: Callable[[Number], Number]) -> Number:
        return number(self.fraction)

    def parent_count(self, population_size: int) -> int:
        if is_symbolic(fraction := exact(self.fraction)) and not fraction.is_number:
            raise InputError(f"a finite population has a whole number of parents, so give a number for {fraction}")
        # The fraction that was meant: the float 1/6 lies a little below a sixth, and 9 of those would round down.
        return max(math.floor(fraction * population_size + Fraction(1, 2) + Fraction(1, 10**9)), 1)

    def kinks(self, levels: Array, shares: Array) -> Array:
        if self.fraction == 1:
            return np.empty(0)
        gaps: Array = np.cumsum(shares[:0:-1]) - float(self.fraction)
        return gaps

    @staticmethod
    @formula
    def fill_factors(fraction: Number, levels: Array, shares: Array, factors: Array) -> None:
        cut, above = truncation_cut(fraction, shares)
        for k in range(len(levels)):
            factors[k] = 1 / fraction if k > cut else shares[0] * 0
        if cut >= 0:
            factors[cut] = (fraction - above) / (fraction * shares[cut])

    @staticmethod
    @formula
    def fill_slopes(fraction: Number, levels: Array, shares: Array, factors: Array, slopes: Array) -> None:
        cut, count = truncation_cut(fraction, shares)[0], len(levels)
        if cut >= 0:  # that level gives up what it and those above it would gain
            slopes[2 * count + cut] = -1 / shares[cut]
            for k in range(cut, count):
                slopes[3 * count + k] = factors[k]


@immutable
class SigmaScaling(CompiledSelection):
    """Roulette on 1 + (f − mean)/(2σ), clipped to [0, `cap`], or on 1 where σ = 0.

    Parameters
    ----------
    cap : positive number, optional
        The highest weight. By default there is none.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.SigmaScaling().factors([10, 30], [0.5, 0.5])
    array([0.5, 1.5])
    """

    kind = "sigma-scaling"
    cap: Scalar | None = number(Bounds(0, excludes_low=True, hint="1.5 is usual"), default=None)
    ranks = False
    irrational = "deviation"
    slope_terms = 3

    def setting(self, number: Callable[[Number], Number]) -> Number:
        return number(0 if self.cap is None else self.cap)

    def kinks(self, levels: Array, shares: Array) -> Array:
        anchor, offset, spread = (moments if shares.dtype == object else compiled(moments))(levels, shares)
        scaled: Array = 2 * spread + ((levels - anchor) - offset)
        return scaled if self.cap is None else np.concatenate([scaled, scaled - 2 * spread * float(self.cap)])

    @staticmethod
    @formula
    def fill_factors(cap: Number, levels: Array, shares: Array, factors: Array) -> None:
        anchor, offset, spread = moments(levels, shares)
        for k in range(len(levels)):
            factors[k] = sigma_weight(cap, (levels[k] - anchor) - offset, spread)[0]
        normalise(shares, factors)

    @staticmethod
    @formula
    def fill_slopes(cap: Number, levels: Array, shares: Array, factors: Array, slopes: Array) -> None:
        anchor, offset, spread = moments(levels, shares)
        count, mean_weight = len(levels), shares[0] * 0
        for k in range(count):
            mean_weight = mean_weight + shares[k] * sigma_weight(cap, (levels[k] - anchor) - offset, spread)[0]
        for power in range(2):  # the weights move with the mean, and with the variance
            left, right = slopes[(2 + 2 * power) * count :], slopes[(3 + 2 * power) * count :]
            for k in range(0 if spread == 0 else count):
                deviation = (levels[k] - anchor) - offset
                stretch = deviation / spread if power else spread * 0 + 1
                right[k] = deviation * stretch
                if sigma_weight(cap, deviation, spread)[1]:
                    left[k] = -stretch / (2 * (power + 1) * spread * mean_weight)
            growth = dot(shares, left)
            for k in range(count):
                left[k] = left[k] - factors[k] * growth
        fixed_weight_slopes(cap, levels, shares, factors, slopes)


@immutable
class Boltzmann(CompiledSelection):
    """Roulette on exp(`beta` f).

    Parameters
    ----------
    beta : number of at least 0, default 1
        The strength of selection, or inverse temperature.

    Examples
    --------
    >>> import math
    >>> import gadyn as gd
    >>> gd.Boltzmann(math.log(3)).factors([0, 1], [0.5, 0.5])
    array([0.5, 1.5])
    """

    kind = "boltzmann"
    beta: Scalar = number(Bounds(0, hint="to minimise, negate the landscape"), default=1)
    is_linear = is_smooth = True
    ranks = False
    irrational = "weights"
    fill_slopes = staticmethod(fixed_weight_slopes)

    def setting(self, number: Callable[[Number], Number]) -> Number:
        return number(self.beta)

    def fixed_weights(self, fitness: Array) -> Array:
        weights: Array = np.exp(float(self.beta) * (fitness - fitness.max()))
        return weights

    def log_weights(self, fitness: Array) -> Array:
        return float(self.beta) * fitness

    @staticmethod
    @formula
    def fill_factors(beta: Number, levels: Array, shares: Array, factors: Array) -> None:
        origin = boltzmann_origin(beta, levels, shares)
        for k in range(len(levels)):
            factors[k] = capped_exp(beta * (levels[k] - origin))
        normalise(shares, factors)
