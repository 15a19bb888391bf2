"""Escape times against the size of the population."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Unpack, runtime_checkable

import numpy as np

from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import COUNT, REAL, is_sequence
from gadyn.finite.escape.times import EscapeOptions, EscapeTime, escape_time
from gadyn.finite.simulation import read_seed
from gadyn.results.base import Listing, Result
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@runtime_checkable
class Barrier(Protocol):
    @property
    def value(self) -> float: ...


@stored_as("EscapeCurve")
@dataclass(frozen=True, eq=False, repr=False)
class EscapeCurve(Result, Listing[EscapeTime]):
    """An `EscapeTime` for each of several population sizes, in rising order, from `escape_curve`.

    Attributes
    ----------
    times : tuple of EscapeTime
    population_sizes, means : ndarray
    slope, slope_error : float
        Of the time's logarithm against N, between the two largest sizes that have a finite mean, with its standard
        error. It tends to the barrier as N grows.
    ga, seed, barrier
        What was given. The barrier is a float, or None.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
    >>> gd.escape_curve(ga, [8, 12], start="11", until=gd.Share(0, 0.5))[-1].method
    'exact'
    """

    ga: GA
    seed: int
    times: tuple[EscapeTime, ...]
    slope: float
    slope_error: float
    barrier: float | None

    @property
    def _items(self) -> tuple[EscapeTime, ...]:
        return self.times

    @property
    def population_sizes(self) -> Array:
        return np.array([time.population_size for time in self.times])

    @property
    def means(self) -> Array:
        return np.array([time.mean for time in self.times])

    def headline(self) -> str:
        lines = [f"mean generations to {self.times[0].condition!r}, with 95% intervals"]
        if not math.isnan(self.slope):
            against = "" if self.barrier is None else f", and the barrier is {self.barrier:.4g}"
            lines.append(f"At the largest N, log time has slope {self.slope:.4g} ± {self.slope_error:.2g}{against}.")
        lines += [f"Only a bound at N = {one.population_size:,}: {one.reason}." for one in self.times if one.reason]
        return "\n".join(lines)

    def columns(self) -> Columns:
        rows = [time.columns() for time in self.times]
        return {name: [row[name][0] for row in rows] for name in rows[0]}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The time against N on a logarithmic scale, with a line of the barrier's slope."""
        return draw("escape:plot_escape_curve", self, ax)


def escape_curve(
    ga: GA,
    population_sizes: Sequence[int] | Array,
    *,
    barrier: Barrier | float | None = None,
    seed: int | None = None,
    **options: Unpack[EscapeOptions],
) -> EscapeCurve:
    """`escape_time` at several population sizes. In a trap, the time grows as exp(barrier × N).

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    population_sizes : sequence of int
        The values of N.
    barrier : EscapeBarrier or float, optional
        What `escape_barrier` found, to print and draw beside the times. It plays no part in them.
    seed : int, optional
        The time at N has the seed `seed + N`, so that the times are independent.
    **options
        As in `escape_time`. The `budget` is for each size.

    Returns
    -------
    EscapeCurve

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
    >>> curve = gd.escape_curve(ga, [40, 200], start="11", until=gd.Share(0, 0.7), precision=0.25, seed=1)
    >>> round(curve.slope, 2)
    0.05
    """
    if not is_sequence(population_sizes) or not len(population_sizes):
        raise InputError(f"population_sizes is {population_sizes!r}, but must be a list such as [50, 100, 200]")
    sizes, seed = sorted(set(COUNT.check_all("population_sizes", population_sizes))), read_seed(seed)
    if barrier is not None:
        barrier = float(barrier.value if isinstance(barrier, Barrier) else REAL.check("barrier", barrier))
    times = tuple(escape_time(ga, size, seed=seed + size, **options) for size in sizes)
    slope = error = math.nan
    if len(known := [time for time in times if 0 < time.mean < math.inf]) > 1:
        low, high = known[-2:]
        span = high.population_size - low.population_size
        slope = math.log(high.mean / low.mean) / span
        error = math.hypot(low.standard_error / low.mean, high.standard_error / high.mean) / span
    return EscapeCurve(ga, seed, times, slope, error, barrier)
