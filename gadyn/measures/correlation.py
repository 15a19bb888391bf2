"""How quickly fitness is forgotten along a random walk (Mitchell, Forrest & Holland 1991, section 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb, inf, lcm, log, sqrt
from typing import TYPE_CHECKING

import numpy as np

import finitega
from finitega import pack
from fullmodel import require_masks
from gacore.crossover import Crossover
from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.mutation import BitFlip, Mutation
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gacore.validation import COUNT, NATURAL, Bounds, require_at_most
from gadyn.measures import moves
from gadyn.measures.walsh import walsh_coefficients
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_EXACT, _LONGEST_EXACT_UNITATION = 20, 5000
_MOST_LAGS, _MOST_STEPS = 10_000, 100_000_000
_WALKS, _BITS_AT_ONCE = 20_000, 1 << 22
_FEWEST_TELLING_WALKS = 20


@stored_as("CorrelationLength")
@dataclass(frozen=True, eq=False, repr=False)
class CorrelationLength(Result):
    """`length` = −1 / ln |ρ(1)| steps, where ρ(s) correlates the fitness of strings s steps apart.

    Attributes
    ----------
    landscape : Landscape
        What was measured.
    operator : Mutation, Crossover or None
        The step of the walks. None flips one random bit.
    length, standard_error : float
        The correlation length in steps, and its standard error.
    walks : int
        How many walks were made. It is 0 where the result is exact, and the standard errors are then 0 too.
    seed : int or None
        The seed of the walks, if any were made.
    autocorrelation, autocorrelation_errors : ndarray
        ρ(0), ρ(1), … and their standard errors.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.correlation_length(gd.OneMax(4), lags=2).autocorrelation.tolist()
    [1.0, 0.5, 0.25]
    """

    landscape: Landscape
    operator: moves.Operator
    length: float
    standard_error: float
    walks: int
    seed: int | None
    autocorrelation: Array = along("lag")
    autocorrelation_errors: Array = along("lag")

    @property
    def correlation(self) -> float:
        """ρ(1), between a parent and its child."""
        return float(self.autocorrelation[1])

    def headline(self) -> str:
        how = f"± {self.standard_error:.2g} steps ({self.walks:,} walks)" if self.walks else "steps (exact)"
        return f"Correlation length under {self.operator or 'single bit flips'}: {self.length:.6g} {how}"

    def columns(self) -> Columns:
        lags = np.arange(len(self.autocorrelation))
        return {"lag": lags, "autocorrelation": self.autocorrelation, "standard_error": self.autocorrelation_errors}

    def plot(self, ax: Axes | None = None) -> Axes:
        """ρ against the lag, with a band of two standard errors."""
        return draw("measures:plot_autocorrelation", self, ax)


def correlation_length(
    landscape: Landscape | GA,
    operator: moves.Operator | float | Fraction | Sequence[float] = None,
    *,
    lags: int = 20,
    walks: int | None = None,
    seed: int = 0,
) -> CorrelationLength:
    """The correlation length of fitness along walks from random strings.

    It is −1 / ln |ρ(1)|, where ρ(1) correlates the fitness before and after a step. The result is exact up to
    length 20, and up to 5,000 for a unitation landscape under an operator that treats all loci alike. Otherwise
    it is estimated.

    Parameters
    ----------
    landscape : Landscape or GA
        The landscape, or a GA that has it.
    operator : Mutation, Crossover or number, optional
        One step: a mutation or its rate, or a crossover with a random mate. By default one random bit flips.
    lags : int
        The greatest number of steps for which the correlation is given.
    walks : int, optional
        Estimate from this many walks, even where the result could be exact. An estimate takes 20,000 by default.
    seed : int
        The seed of the walks.

    Returns
    -------
    CorrelationLength

    Examples
    --------
    >>> import gadyn as gd
    >>> round(gd.correlation_length(gd.OneMax(100)).length, 3)  # −1 / ln(1 − 2/100)
    49.498
    """
    landscape = landscape_of(landscape)
    length, lags = landscape.length, COUNT.check("lags", lags)
    require_at_most("lags", lags, _MOST_LAGS, "the length needs only one")
    if operator is not None:
        operator = operator if isinstance(operator, Mutation | Crossover) else BitFlip(operator)
        operator.check_length(length)
    if isinstance(operator, Crossover):
        require_masks(operator)
    spectrum = _spectrum(landscape, operator) if walks is None else None
    if spectrum is None:
        walks = Bounds(100, integer=True).check("walks", _WALKS if walks is None else walks)
        require_at_most("walks × (lags + 1)", walks * (lags + 1), _MOST_STEPS, "pass fewer")
        seed = NATURAL.check("seed", seed)
        rho, errors = _estimates(_fitness_along_walks(landscape, operator, lags, walks, seed))
    else:
        shares, persistence = spectrum
        rho, errors = np.array([shares @ persistence**lag for lag in range(lags + 1)]), np.zeros(lags + 1)
    size = abs(float(rho[1]))
    steps = 0.0 if size < 1e-15 else inf if size > 1 - 1e-15 else -1 / log(size)
    error = float(errors[1]) * steps**2 / size if 0 < steps < inf else 0.0
    return CorrelationLength(landscape, operator, steps, error, walks or 0, seed if walks else None, rho, errors)


def _spectrum(landscape: Landscape, operator: moves.Operator) -> tuple[Array, Array] | None:
    """The shares of the variance in fitness that have each persistence, where they can be had exactly."""
    if landscape.length > _LONGEST_EXACT_UNITATION:
        return None
    by_order, values = moves.persistence_by_order(operator, landscape.length), landscape.unitation_values()
    if by_order is not None and values is not None and not landscape.terms().is_symbolic:
        variances, persistence = _variance_by_order(values), by_order
    elif landscape.length <= _LONGEST_EXACT:
        variances = walsh_coefficients(landscape).coefficients ** 2
        persistence = moves.persistence(operator, landscape.length)
    else:
        return None
    if not variances[1:].any():
        raise InputError(f"every string has the same fitness in {type(landscape).__name__}, so nothing correlates")
    return (variances[1:] / variances[1:].sum()).astype(float), persistence[1:]


def _variance_by_order(values: tuple[Number, ...]) -> Array:
    """C(ℓ, k) w_k² in whole numbers up to a common factor, where w_k is the Walsh coefficient of any k loci."""
    rational = [value if isinstance(value, Fraction) else Fraction(float(value)) for value in values]
    length, common = len(values) - 1, lcm(*(value.denominator for value in rational))
    differences = np.array([int(value * common) for value in rational], dtype=object)
    binomials = everywhere = np.array([comb(length, k) for k in range(length + 1)], dtype=object)
    variances = np.empty(length + 1, dtype=object)
    for order, rest in enumerate(range(length, -1, -1)):  # differences over `order` loci, summed over the rest
        variances[order] = everywhere[order] * (differences @ binomials) ** 2
        differences, binomials = np.diff(differences), binomials[:-1] * np.arange(rest, 0, -1).astype(object) // rest
    return variances


def _fitness_along_walks(landscape: Landscape, operator: moves.Operator, lags: int, walks: int, seed: int) -> Array:
    rng, fitness_of, fitness = (
        np.random.default_rng(seed),
        finitega.Scorer(landscape.terms()),
        np.empty((lags + 1, walks)),
    )
    batch = max(1, _BITS_AT_ONCE // landscape.length)
    for first in range(0, walks, batch):
        strings = moves.random_strings(rng, min(batch, walks - first), landscape.length)
        for row in fitness:
            row[first : first + batch] = fitness_of(pack(strings))
            strings = moves.moved(strings, operator, rng)
    return fitness


def _estimates(fitness: Array) -> tuple[Array, Array]:
    """ρ(s) = 1 − (mean squared change over s steps) / (2 variance). Walks are independent, which gives the errors."""
    fitness = fitness - fitness[0, 0]
    squares = (fitness - fitness.mean()) ** 2
    spread = squares.mean(axis=0)
    if spread.sum() ** 2 <= _FEWEST_TELLING_WALKS * (spread**2).sum():
        raise InputError(
            f"fitness varies on too few of the {len(spread):,} walks to estimate a correlation; pass more walks, "
            "or measure a shorter landscape of the same kind, for which the result is exact"
        )
    rho, errors = np.ones(len(fitness)), np.zeros(len(fitness))
    for lag in range(1, len(fitness)):
        change = ((fitness[lag:] - fitness[:-lag]) ** 2).mean(axis=0) / 2
        spread = (squares[lag:] + squares[:-lag]).mean(axis=0) / 2
        loss = change.mean() / spread.mean()
        rho[lag], errors[lag] = 1 - loss, (change - loss * spread).std(ddof=1) / (spread.mean() * sqrt(len(spread)))
    return rho, errors
