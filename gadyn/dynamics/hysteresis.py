"""Sweeping a parameter up and down, as an experiment would."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gacore.model import Model, Path
from gacore.scalars import Array
from gacore.spaces import Space, StateLike
from gacore.stored import stored_as
from gacore.validation import COUNT, Bounds, require_at_most
from gadyn.dynamics.axis import Axis, Span
from gadyn.dynamics.diagram import Interval
from gadyn.dynamics.models import numerical
from gadyn.dynamics.orbits import Trajectory, orbit_from
from gadyn.dynamics.settling import settle
from gadyn.numerics.tolerances import LAST_STEP
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STEPS = 10_000


@stored_as("Hysteresis")
@dataclass(frozen=True, eq=False, repr=False)
class Hysteresis(Result):
    """Where a population settles as a parameter rises and falls again, as `hysteresis` returns it.

    Attributes
    ----------
    model : Model
        The map.
    parameter : str
        What was varied.
    logarithmic : bool
        Whether the values are evenly spaced in their logarithms.
    values : ndarray
        The parameter's values, in rising order.
    up, down : ndarray
        Mean fitness at each value on the way up and back, averaged over a cycle where there is one.
    settled : ndarray of bool
        Whether both passes reached a fixed point or a cycle.
    intervals : list of (float, float)
        The first and last values of each run at which the passes settled in different places.

    Examples
    --------
    >>> import gadyn as gd
    >>> sweep = gd.hysteresis(gd.Map(lambda x, a: a + x / 2, {"a": 0}, 0.0), "a", (1, 3), steps=3)
    >>> sweep.up.round(6).tolist(), sweep.intervals
    ([2.0, 4.0, 6.0], [])
    """

    model: Model
    parameter: str
    logarithmic: bool
    values: Array = along("value")
    up: Array = along("value")
    down: Array = along("value")
    settled: Array = along("value")
    intervals: list[Interval] | None = None

    def varied_parameters(self) -> tuple[str, ...]:
        return (self.parameter,)

    def headline(self) -> str:
        lines = [f"The passes differ for {a:.6g} ≤ {self.parameter} ≤ {b:.6g}" for a, b in self.intervals or ()]
        lines = lines or ["The passes agree wherever both settled"]
        unsettled = int((~self.settled).sum())
        return "\n".join(lines + [f"At {unsettled} of the values a pass did not settle"] * bool(unsettled))

    def columns(self) -> Columns:
        return {self.parameter: self.values, "up": self.up, "down": self.down, "settled": self.settled}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Both passes against the parameter. It can be laid over a diagram's axes."""
        return draw("orbits:plot_hysteresis", self, ax)


def hysteresis(
    model: Model,
    parameter: Path = "mutation.rate",
    span: Span | None = None,
    start: StateLike | Trajectory | None = None,
    *,
    steps: int = 60,
    generations: int = 20_000,
) -> Hysteresis:
    """Raise a parameter in steps and lower it again, letting the population settle from where it was.

    The jumps bracket the folds, which `bifurcation_diagram` gives exactly.

    Parameters
    ----------
    model : Model
        The map.
    parameter : str or callable
        A path such as "mutation.rate", or a function from a value to a GA.
    span : (low, high), optional
        The range. By default it is the parameter's usual one.
    start : array_like, str or Trajectory, optional
        By default the model's typical state: for a GA, the random population.
    steps : int
        The number of values, from 2 to 10,000.
    generations : int
        The most that each value gets to settle.

    Returns
    -------
    Hysteresis

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.Map(lambda x, a: x + (a + x - x**3) / 4, {"a": 0}, -1.0)  # its folds are at ±0.385
    >>> gd.hysteresis(model, "a", (-1, 1), steps=9).intervals
    [(-0.25, 0.25)]
    """
    floats = numerical(model)
    axis = Axis.of(floats, parameter, span)
    steps, generations = Bounds(2, integer=True).check("steps", steps), COUNT.check("generations", generations)
    require_at_most("steps", steps, MOST_STEPS, "bifurcation_diagram gives the jumps exactly")
    values = axis.grid(steps)
    orbit = orbit_from(floats, floats.starts.typical() if start is None else start)
    rng, ends = np.random.default_rng(0), []
    for value in [*values, *values[::-1]]:
        orbit = orbit.under(floats.with_parameter(parameter, float(value)))
        # Without a little noise, a state that has just lost its stability would be kept for ever.
        orbit.shake(LAST_STEP * rng.random(floats.space.size))
        last = settle(orbit, generations)
        states = last.ending
        height = float(np.mean(orbit.model.observe(states)))
        ends.append(_End(height, None if last.period is None else states))
    passes = list(zip(ends[:steps], ends[: steps - 1 : -1], strict=True))
    edges = np.flatnonzero(np.diff([_differ(floats.space, *pair) for pair in passes], prepend=False, append=False))
    return Hysteresis(
        model,
        axis.name,
        axis.in_decades,
        values,
        np.array([up.height for up, _ in passes]),
        np.array([down.height for _, down in passes]),
        np.array([up.states is not None and down.states is not None for up, down in passes]),
        [(float(values[first]), float(values[end - 1])) for first, end in list(pairwise(edges))[::2]],
    )


class _End(NamedTuple):
    """The mean of the observable at one value, and one period of states if they settled."""

    height: float
    states: Array | None


def _differ(space: Space, up: _End, down: _End) -> bool:
    if up.states is None or down.states is None:
        return False
    gap = np.abs(space.difference(up.states, down.states[-1])).max(axis=1).min()
    return bool(gap > LAST_STEP * space.magnitude(down.states))
