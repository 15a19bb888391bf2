"""Numbers with standard errors."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import gadyn as gd

Array = NDArray[Any]
_REPLICAS = 4000


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error. Arithmetic takes the two sides to be independent."""

    value: float
    error: float = 0.0

    def __post_init__(self) -> None:
        if not (math.isfinite(self.value) and math.isfinite(self.error)):
            raise ValueError(f"{self.value} ± {self.error} is no estimate; were runs censored, or too few?")

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, math.hypot(self.error, other.error))

    def __mul__(self, factor: float) -> Estimate:
        return Estimate(self.value * factor, self.error * abs(factor))

    def __truediv__(self, other: Estimate) -> Estimate:
        ratio = self.value / other.value
        return Estimate(ratio, math.hypot(self.error, ratio * other.error) / abs(other.value))

    def log(self) -> Estimate:
        return Estimate(math.log(self.value), self.error / self.value)

    def __str__(self) -> str:
        """The value, to the error's first two digits."""
        if self.error <= 1e-12 * abs(self.value):
            return f"{self.value:,.6g}".replace("-", "−")
        places = 1 - math.floor(math.log10(self.error))
        value, error = (f"{round(x, places):,.{max(places, 0)}f}" for x in (self.value, self.error))
        return f"{value} ± {error}".replace("-", "−")


@dataclass(frozen=True)
class Cost:
    """Mean evaluations to a goal. It is a lower bound if any runs were `cut` short."""

    evaluations: Estimate
    cut: int

    @classmethod
    def of(cls, wait: gd.WaitingTime, population_size: int | None = None) -> Cost:
        """A GA's generations count in full, from generation 0. A climber, with no population, counts evaluations."""
        times = np.fmin(wait.times, wait.limits)
        return cls(mean(times if population_size is None else (times + 1) * population_size), wait.censored)

    def __str__(self) -> str:
        value, error = self.evaluations.value, self.evaluations.error
        text = f"{value:,.0f}" if value < 1000 else f"{value:.1e}".replace("e+0", "e")
        return f"over {text} ({self.cut} cut)" if self.cut else f"{text} ± {error / value:.0%}"


def mean(values: ArrayLike) -> Estimate:
    """The mean of independent values."""
    sample = np.asarray(values, dtype=float)
    return Estimate(float(sample.mean()), float(sample.std(ddof=1)) / math.sqrt(len(sample)))


def share(flags: ArrayLike) -> Estimate:
    """How often something happened. The error is Agresti and Coull's, which is not 0 for never or always."""
    sample = np.asarray(flags, dtype=bool)
    centre = (int(sample.sum()) + 2) / (len(sample) + 4)
    return Estimate(float(sample.mean()), math.sqrt(centre * (1 - centre) / (len(sample) + 4)))


def pooled(totals: ArrayLike, counts: ArrayLike) -> Estimate:
    """The mean over all cases, from each run's total and number of cases, which may depend on each other."""
    total, count = np.asarray(totals, dtype=float), np.asarray(counts, dtype=float)
    ratio = float(total.sum() / count.sum())
    return Estimate(ratio, mean(total - ratio * count).error / float(count.mean()))


def replicas(statistic: Callable[..., Any], values: Array, size: int, seed: int) -> Array:
    """The outcomes of experiments of `size` runs each, drawn from ours. `statistic` takes `axis=`, as NumPy's do."""
    picks = np.random.default_rng(seed).integers(len(values), size=(_REPLICAS, size))
    return np.asarray(statistic(values[picks], axis=1))
