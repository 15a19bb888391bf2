"""Trajectories, and what they settle on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import LimitError, SolverError
from gacore.model import Model
from gacore.scalars import Array
from gacore.validation import NATURAL
from gadyn.dynamics.models import as_state, column_name, labels, require_model
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BYTES = 4e9
LONGEST_PERIOD = 64


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Result):
    """The populations of generations 0, 1, 2 and so on.

    `outcome` is "fixed point" or "cycle" if the last populations repeat, with `period` 1 or more, and
    otherwise "neither": the run may be chaotic, quasi-periodic, or just too short.
    """

    model: Model
    populations: Array = along("generation", "state")
    mean_fitness: Array = along("generation")
    outcome: str = "neither"
    period: int | None = None

    @property
    def final(self) -> Array:
        last: Array = self.populations[-1]
        return last

    def headline(self) -> str:
        ending = {"fixed point": "ends at a fixed point", "cycle": f"ends on a cycle of period {self.period}"}
        verdict = ending.get(self.outcome, "has settled on neither a fixed point nor a cycle")
        return f"After {len(self.populations) - 1:,} generations the trajectory {verdict}."

    def shown_columns(self) -> Columns:
        return {"generation": np.arange(len(self.populations)), column_name(self.model): self.mean_fitness}

    def columns(self) -> Columns:
        entries = zip(labels(self.model), self.populations.T, strict=True)
        return {**self.shown_columns(), **{f"p[{label}]": entry for label, entry in entries}}

    def plot(self, ax: Axes | None = None, y: Any = None, label: str | None = None) -> Axes:
        """Mean fitness, or any function `y` of the population, against the generation."""
        return draw("orbits:plot_trajectory", self, ax, y, label)


def iterate(model: Model, start: Any, generations: int) -> Trajectory:
    """Run a model from `start`, and keep every population."""
    model, generations = require_model(model), NATURAL.check("generations", generations)
    state = as_state(model, start)
    needed = 8 * (generations + 1) * len(state)
    if needed > MOST_BYTES:
        raise LimitError(
            f"{generations:,} generations of {len(state):,} entries need {needed / 1e9:.3g} GB, and the limit is "
            f"{MOST_BYTES / 1e9:g} GB; iterate in shorter stretches, each from the last one's .final"
        )
    states = finite_trajectory(model, state, generations)
    period = period_of(model, states)
    outcome = "neither" if period is None else "fixed point" if period == 1 else "cycle"
    return Trajectory(model, states, model.observe(states), outcome, period)


def finite_trajectory(model: Model, state: Array, generations: int) -> Array:
    try:
        with np.errstate(all="ignore"):
            states = model.trajectory(state, generations)
    except OverflowError:
        states = np.full((1, 1), np.inf)
    if model.arithmetic.is_float and not np.isfinite(states[-1]).all():
        raise SolverError("the trajectory ran off to infinity or to NaN; start nearer an attractor")
    return states


def period_of(model: Model, states: Array) -> int | None:
    """The period with which a trajectory's last states repeat, if they do.

    No entry may still be growing, however rare, since a rare entry that grows takes over in the end. A
    slowly damped oscillation is no cycle: its swing must dwarf what changes from one period to the next.
    """
    tail = states[-2 * LONGEST_PERIOD - 1 :]
    if tail.dtype == object:
        try:
            tail = tail.astype(float)
        except TypeError:
            return None
    last = tail[-1]
    size = model.space.magnitude(last)
    for period in range(1, min(LONGEST_PERIOD, len(tail) - 1) + 1):
        earlier = tail[-1 - period]
        change = float(np.abs(last - earlier).max())
        if change > 1e-10 * size or (np.abs(last) > np.abs(earlier) * (1 + 1e-6) + 1e-290)[last * earlier >= 0].any():
            continue
        if period == 1 or change < 1e-6 * np.abs(last - tail[-period:-1]).max(axis=1).min():
            return period
    return None
