"""The exact runtime against one parameter, and the value at which it is least."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.engine import require_ga
from gacore.errors import InputError, SolverError
from gacore.ga import GA
from gacore.model import Path
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import REAL, Bounds, Scalar, is_sequence
from gadyn.finite.runtime.expected import Goal, Runtime, Start, expected_runtime
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = Bounds(3, 10_000, integer=True)


@stored_as("RuntimeCurve")
@dataclass(frozen=True, eq=False, repr=False)
class RuntimeCurve(Result):
    """Exact runtimes over a range of one parameter.

    Attributes
    ----------
    ga : GA
        The algorithm that was given.
    parameter : str
        The path of the parameter.
    best_value : float or int
        Where the search found the fewest evaluations.
    best : Runtime
        The runtime there.
    is_logarithmic : bool
        Whether `values` are evenly spaced in their logarithms.
    values : ndarray
        The values of the parameter, rising.
    generations, evaluations, standard_deviation : ndarray
        As in `Runtime`, at each value. They are NaN where some runs take over 1e280 generations.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.OneMax(30), mutation="1/n", replacement=gd.Comma(1))
    >>> gd.runtime_curve(ga, "replacement.offspring", (1, 20)).best_value
    8
    """

    ga: GA
    parameter: str
    best_value: float
    best: Runtime
    is_logarithmic: bool
    values: Array = along("value")
    generations: Array = along("value")
    evaluations: Array = along("value")
    standard_deviation: Array = along("value")

    def headline(self) -> str:
        if self.best.evaluations == math.inf:
            return f"At each value of {self.parameter} that was tried, some runs never arrive."
        end = ", at an end of the range" * (self.best_value in (self.values[0], self.values[-1]))
        return (
            f"The fewest evaluations that were found are {self.best.evaluations:.10g}, for {self.parameter} = "
            f"{self.best_value:.7g}{end}."
        )

    def columns(self) -> Columns:
        names = ("generations", "standard_deviation", "evaluations")
        return {self.parameter: self.values, **{name: getattr(self, name) for name in names}}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the mean number of evaluations against the parameter, with the best value marked."""
        return draw("runtime:plot_runtime_curve", self, ax)


def runtime_curve(
    ga: GA,
    parameter: Path = "mutation.rate",
    span: tuple[Scalar | None, Scalar | None] | None = None,
    *,
    points: int = 41,
    start: Start = None,
    stop_at: Goal = "optimum",
) -> RuntimeCurve:
    """`expected_runtime` over a range of one parameter, with the value that takes the fewest evaluations.

    Each dip among the points is refined, to about seven digits or to the best whole number. A dip that lies
    wholly between two points is missed.

    Parameters
    ----------
    ga : GA
        Its replacement is `Plus` or `Comma`.
    parameter : str or callable, default "mutation.rate"
        A dotted path such as "mutation.flips", "replacement.offspring" or "landscape.length", or a function
        from a value to a GA.
    span : (low, high), optional
        The range. For a mutation rate, an end that is left out is 0.1/ℓ or 1/2.
    points : int, default 41
        How many values to try. They are spaced by ratios if the range is positive and wider than tenfold.
    start, stop_at
        As for `expected_runtime`.

    Returns
    -------
    RuntimeCurve

    Examples
    --------
    >>> import gadyn as gd
    >>> curve = gd.runtime_curve(gd.GA(gd.Jump(30, 4), replacement=gd.Plus(1)), "mutation.flips")
    >>> round(curve.best_value, 4), round(curve.best.generations, 2)
    (3.9995, 130723.68)
    """
    require_ga("runtime_curve", ga)
    name, bounds = (parameter, ga.parameter(parameter).bounds) if isinstance(parameter, str) else ("parameter", REAL)
    low, high = _ends(name, bounds, span, ga.length)
    is_logarithmic, count = high > 10 * low > 0, _POINTS.check("points", points)
    values = (np.geomspace if is_logarithmic else np.linspace)(low, high, count)
    if bounds.integer:
        values = np.arange(low, high + 1) if high - low < count else np.unique(np.rint(values).astype(int))

    @cache
    def runtime(value: float) -> Runtime | SolverError:
        there = ga.with_parameter(parameter, value) if isinstance(parameter, str) else parameter(value)
        try:
            return expected_runtime(there, start=start, stop_at=stop_at)
        except SolverError as error:
            return error

    def cost(value: float) -> float:
        """The logarithm of the evaluations, kept finite for the search. Too long to resolve is better than never."""
        found = runtime(value if bounds.integer else float(value))
        return min(math.log(found.evaluations), 1000) if isinstance(found, Runtime) else 900

    grid: list[Any] = values.tolist()
    costs = np.array([math.inf, *map(cost, grid), math.inf])
    # Rounding must not make a flat stretch into many dips.
    dips = np.flatnonzero((costs[1:-1] < costs[:-2] - 1e-12) & (costs[1:-1] <= costs[2:] + 1e-12))
    refine = _least_whole if bounds.integer else _least
    found = [refine(cost, grid[max(k - 1, 0)], grid[min(k + 1, len(grid) - 1)]) for k in dips.tolist()]
    best_value = min([*grid, *found], key=lambda value: round(cost(value), 13))
    if isinstance(best := runtime(best_value), SolverError):
        raise SolverError(best.cause, f"choose another range of {name}")
    names = ("generations", "evaluations", "standard_deviation")
    columns = (np.array([getattr(runtime(value), field, math.nan) for value in grid]) for field in names)
    return RuntimeCurve(ga, name, best_value, best, is_logarithmic, values, *columns)


def _ends(name: str, bounds: Bounds, span: tuple[Scalar | None, Scalar | None] | None, length: int) -> list[float]:
    if span is not None and not (is_sequence(span) and len(span) == 2):
        raise InputError(f"span is {span!r}, but must be a pair (low, high)")
    usual = (0.1 * bounds.high / length, bounds.high / 2) if bounds.logarithmic else (None, None)
    ends = [own if end is None else end for end, own in zip(span or usual, usual, strict=True)]
    if None in ends:
        raise InputError(f"{name} has no natural range", "say from where to where it should run")
    low, high = ((int if bounds.integer else float)(bounds.check(name, end)) for end in ends)
    if not low < high:
        raise InputError(f"the range of {name} runs from {low:g} to {high:g}", "give the lower end first")
    return [low, high]


def _least(cost: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import minimize_scalar

    return float(minimize_scalar(cost, bounds=(low, high), options={"xatol": 1e-8 * (high - low)}).x)


def _least_whole(cost: Callable[[float], float], low: int, high: int) -> float:
    """The first value from which the cost rises."""
    return low + bisect_left(range(low, high), True, key=lambda value: cost(value + 1) >= cost(value))
