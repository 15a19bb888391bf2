"""Summaries of waiting times, in which a run that never arrived is known only to take longer than it was watched."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from gacore.ga import GA
from gacore.scalars import Array
from gacore.stored import stored_as
from gadyn.finite.conditions import Condition
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TAIL = 0.025
"""The chance that is left beyond each end of an interval."""


@stored_as("WaitingTime")
@dataclass(frozen=True, eq=False, repr=False)
class WaitingTime(Result):
    """The time until a condition is met. Intervals are at 95%.

    A run is censored if it ended before it arrived. The runs then do not tell the mean: `mean` is NaN and `interval`
    has no upper end, and `escape_time` is the way to find it. The median is a number as long as it is the same whenever
    the censored runs would have arrived. A run that died out, or can no longer change, never arrives: its time is
    infinite, and so is the mean.

    Attributes
    ----------
    times : ndarray of shape (run,)
        NaN for a censored run.
    censored, never, arrived : int
        How many runs are of each kind.
    mean, standard_error, median : float
    interval, median_interval : tuple of float
        Student's interval for the mean, and one from order statistics for the median.
    lower_bound : float
        What the mean of these runs is at least.
    limits : ndarray of shape (run,)
        A censored run is known to take longer than this.
    condition, unit, ga, seed
        What was waited for, whether times are in generations or evaluations, and what was run.

    Examples
    --------
    >>> import gadyn as gd
    >>> drift = gd.GA(gd.OneMax(1), gd.RandomSelection())
    >>> wait = gd.waiting_time(drift, 10, 10**9, runs=1000, until=gd.Share("1", 1), start={"0": 7, "1": 3}, seed=1)
    >>> round(wait.arrived / wait.runs, 1), wait.censored, wait.mean
    (0.3, 0, inf)
    """

    condition: Condition
    unit: str
    ga: GA | None
    seed: int
    times: Array = along("run")
    limits: Array = along("run")
    """A censored run is known to take longer than this."""
    censored: int = 0
    mean: float = math.nan
    standard_error: float = math.nan
    interval: tuple[float, float] = (0, math.inf)
    lower_bound: float = 0
    median: float = math.nan
    median_interval: tuple[float, float] = (0, math.inf)

    @classmethod
    def of(cls, times: Array, limits: Array, condition: Condition, unit: str, ga: GA | None, seed: int) -> Self:
        """The summary of some times, which are NaN for the runs that were censored at their `limits`."""
        from scipy.special import bdtr

        runs, missing = len(times), np.isnan(times)
        earliest, latest = np.sort(np.where(missing, limits, times)), np.sort(np.where(missing, np.inf, times))
        least, error = float(earliest.mean()), _standard_error(earliest)
        reach = 0 if least == math.inf else _student(runs - 1) * error if runs > 1 else math.inf
        middle = [(runs - 1) // 2, runs // 2]
        # The median lies between two order statistics, however the times are distributed.
        outside = int(np.count_nonzero(bdtr(np.arange(runs // 2 + 1), runs, 0.5) <= _TAIL))
        whole = least == math.inf or not missing.any()
        return cls(
            *(condition, unit, ga, seed, times, limits),
            censored=int(missing.sum()),
            mean=least if whole else math.nan,
            standard_error=error if whole else math.nan,
            interval=(max(least - reach, 0.0), least + reach if whole else math.inf),
            lower_bound=least,
            median=float(latest[middle].mean()) if (latest[middle] == earliest[middle]).all() else math.nan,
            median_interval=(float(earliest[outside - 1]), float(latest[-outside])) if outside else (0.0, math.inf),
        )

    @property
    def runs(self) -> int:
        return len(self.times)

    @property
    def arrived(self) -> int:
        return self.runs - self.censored - self.never

    @property
    def never(self) -> int:
        return int(np.isinf(self.times).sum())

    def headline(self) -> str:
        if self.never:
            mean = f"never in {self.never:,} of {self.runs:,} runs, which died out or can no longer change"
        elif self.censored:
            mean = f"mean over {self.lower_bound:.5g}"
        else:
            mean = f"mean {self.mean:.5g}" + " (95%: {:.5g} to {:.5g})".format(*self.interval) * (self.runs > 1)
        median = f", median {self.median:g}" if math.isfinite(self.median) else ""
        count = f"{self.censored:,} of {self.runs:,} censored"
        advice = "\nFor the mean, however long it is, use escape_time." * bool(self.censored and not self.never)
        return f"{self.unit} to {self.condition!r}: {mean}{median}; {count}{advice}"

    def columns(self) -> Columns:
        return {"run": np.arange(self.runs), "time": self.times, "censored": np.isnan(self.times), "limit": self.limits}

    def shown_columns(self) -> Columns:
        return {}

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """The share of runs that have arrived, against time."""
        return draw("runs:plot_arrivals", self, ax, label)


@stored_as("Acceleration")
@dataclass(frozen=True, eq=False, repr=False)
class Acceleration(Result):
    """The mean waiting time without crossover over that with it (Suzuki & Iwasa 1999), with a 95% interval.

    Censored runs make `ratio` NaN. If they are all on one side, the interval still bounds it on one side.

    Attributes
    ----------
    without_crossover, with_crossover : WaitingTime
    ratio, standard_error : float
    interval : tuple of float
    ga : GA or None
    seed : int

    Examples
    --------
    >>> import gadyn as gd
    >>> found = gd.acceleration(gd.GA(gd.OneMax(30), gd.Tournament(2), mutation=0.01), 50, 1000, seed=1)
    >>> found.ratio == found.without_crossover.mean / found.with_crossover.mean
    True
    """

    without_crossover: WaitingTime
    with_crossover: WaitingTime
    ga: GA | None
    seed: int
    ratio: float
    standard_error: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, without_crossover: WaitingTime, with_crossover: WaitingTime) -> Self:
        """Fieller's interval, for independent runs on the two sides."""
        sides = without_crossover, with_crossover
        a, b = (side.lower_bound for side in sides)
        if math.inf in (a, b):
            ratio = without_crossover.mean / with_crossover.mean if b else math.nan
            interval = (0.0, math.inf) if math.isnan(ratio) else (ratio, ratio)
            return cls(*sides, with_crossover.ga, with_crossover.seed, ratio, math.nan, interval)
        error_a, error_b = (_standard_error(np.where(np.isnan(s.times), s.limits, s.times)) for s in sides)
        t = _student(min(side.runs for side in sides) - 1)
        top, bottom = a * a - (t * error_a) ** 2, b * b - (t * error_b) ** 2
        far = a * b + math.sqrt(max((a * b) ** 2 - top * bottom, 0))
        low = top / far if top > 0 and far > 0 and not with_crossover.censored else 0.0
        high = far / bottom if bottom > 0 and not without_crossover.censored else math.inf
        ratio = without_crossover.mean / with_crossover.mean if b else math.nan
        error = math.hypot(error_a, ratio * error_b) / b if b else math.nan
        return cls(*sides, with_crossover.ga, with_crossover.seed, ratio, error, (low, high))

    def headline(self) -> str:
        low, high = self.interval
        if not math.isnan(self.ratio):
            found = f"{self.ratio:.4g} (95%: {low:.4g} to {high:.4g})"
        elif low > 0 or high < math.inf:
            found = f"at least {low:.4g}" if low > 0 else f"at most {high:.4g}"
        else:
            found = "not determined by these runs"
        return f"acceleration by crossover to {self.with_crossover.condition!r}: {found}"

    def columns(self) -> Columns:
        sides = self.without_crossover, self.with_crossover
        names = "runs", "censored", "never", "mean", "standard_error", "lower_bound", "median"
        return {"crossover": [False, True], **{name: [getattr(side, name) for side in sides] for name in names}}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The share of runs that have arrived, without crossover and with it."""
        ax = self.with_crossover.plot(ax, label="with crossover")
        return self.without_crossover.plot(ax, label="without crossover")


def _standard_error(values: Array) -> float:
    return (
        float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 and values.max() < math.inf else math.nan
    )


def _student(degrees: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - _TAIL)) if degrees else math.nan
