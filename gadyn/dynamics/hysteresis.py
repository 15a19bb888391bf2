"""Sweeping a parameter up and down, as an experiment would."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.model import Model, Path
from gacore.scalars import Array
from gacore.validation import COUNT, Bounds, require_at_most
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.diagram import Interval
from gadyn.dynamics.models import as_state, numerical
from gadyn.dynamics.orbits import LONGEST_PERIOD, finite_trajectory, period_of
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STEPS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Hysteresis(Result):
    """Mean fitness at each value on the way `up` and back `down`, averaged over a cycle where there is one."""

    model: Model
    parameter: str
    logarithmic: bool
    values: Array = along("value")
    up: Array = along("value")
    down: Array = along("value")
    settled: Array = along("value")
    """Whether both passes reached a fixed point or a cycle."""
    intervals: list[Interval] | None = None
    """The first and last values of each run at which the passes settled in different places."""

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
    span: Any = None,
    start: Any = None,
    *,
    steps: int = 60,
    generations: int = 20_000,
) -> Hysteresis:
    """Raise a parameter in steps and lower it again, letting the population settle from where it was.

    `start` is by default the model's typical state: for a GA, the random population. Each value gets at most
    `generations`. The jumps bracket the folds, which `bifurcation_diagram` gives exactly.
    """
    floats = numerical(model)
    axis = Axis.of(floats, parameter, span)
    steps, generations = Bounds(2, integer=True).check("steps", steps), COUNT.check("generations", generations)
    require_at_most("steps", steps, MOST_STEPS, "bifurcation_diagram gives the jumps exactly")
    values = axis.grid(steps)
    state = floats.starts.typical() if start is None else as_state(floats, start)
    rng, unit, ends = np.random.default_rng(0), floats.space.unit, []
    for value in [*values, *values[::-1]]:
        there = floats.with_parameter(parameter, float(value))
        # Without a little noise, a state that has just lost its stability would be kept for ever.
        noise = 1e-6 * (np.abs(state) + unit * (floats.ga is None)) * rng.random(len(state))
        state = floats.space.normalised(state + noise)
        states, settled = _settle(there, state, generations)
        ends.append((states, float(np.mean(there.observe(states))), settled))
        state = states[-1]
    passes = list(zip(ends[:steps], ends[: steps - 1 : -1], strict=True))
    gaps = [np.abs(a[0] - b[0][-1]).max(axis=1).min() / floats.space.magnitude(b[0]) for a, b in passes]
    differ = [a[2] and b[2] and gap > 1e-5 for (a, b), gap in zip(passes, gaps, strict=True)]
    edges = np.flatnonzero(np.diff(differ, prepend=False, append=False))
    return Hysteresis(
        model,
        axis.name,
        axis.in_decades,
        values,
        np.array([a[1] for a, _ in passes]),
        np.array([b[1] for _, b in passes]),
        np.array([a[2] and b[2] for a, b in passes]),
        [(float(values[first]), float(values[end - 1])) for first, end in list(pairwise(edges))[::2]],
    )


def _settle(model: Model, state: Array, generations: int) -> tuple[Array, bool]:
    """One period of where a trajectory settles, or else its last stretch."""
    stretch = min(4 * LONGEST_PERIOD, generations)
    for _ in range(generations // stretch):
        states = finite_trajectory(model, state, stretch)
        if (period := period_of(model, states)) is not None:
            return states[-period:].copy(), True
        state = states[-1].copy()
    return states[1:], False
