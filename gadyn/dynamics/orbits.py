"""Trajectories, and what they settle on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import numpy as np

from gacore.engine import Engine
from gacore.errors import LimitError
from gacore.logarithms import logarithms_of
from gacore.model import Model
from gacore.scalars import Array
from gacore.spaces import StateLike
from gacore.stored import stored_as
from gacore.validation import NATURAL
from gadyn.dynamics.models import as_state, column_name, require_model
from gadyn.dynamics.running import Orbit, orbit_of
from gadyn.dynamics.settling import period_of
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BYTES = 4e9

type Outcome = Literal["fixed point", "cycle", "neither"]

_ends: WeakKeyDictionary[Trajectory, Orbit] = WeakKeyDictionary()
"""Where each trajectory stopped. It is no field, because working out the hidden entries can wait until they matter."""


@stored_as("Trajectory")
@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(Result):
    """The populations of generations 0, 1, 2 and so on, as `iterate` returns them.

    Attributes
    ----------
    model : Model
        What was iterated.
    populations : ndarray of shape (generations + 1, model.space.size)
        One state to a row.
    mean_fitness : ndarray
        The model's observable in each generation.
    outcome : {"fixed point", "cycle", "neither"}
        Whether the last populations repeat, with no type still spreading however rare it is. If not, the run may be
        chaotic, quasi-periodic, or just too short.
    period : int or None
        That with which they repeat, up to 64.

    Examples
    --------
    >>> import gadyn as gd
    >>> trajectory = gd.iterate(gd.Map(lambda x: 3.2 * x * (1 - x), {}, 0.3), [0.3], 200)
    >>> trajectory.outcome, trajectory.period, trajectory.final.round(4).tolist()
    ('cycle', 2, [0.7995])
    """

    model: Model
    populations: Array = along("generation", "state")
    mean_fitness: Array = along("generation")
    outcome: Outcome = "neither"
    period: int | None = None

    @property
    def final(self) -> Array:
        """The last population."""
        last: Array = self.populations[-1]
        return last

    def headline(self) -> str:
        ending = {"fixed point": "ends at a fixed point", "cycle": f"ends on a cycle of period {self.period}"}
        verdict = ending.get(self.outcome, "has settled on neither a fixed point nor a cycle")
        return f"After {len(self.populations) - 1:,} generations the trajectory {verdict}."

    def shown_columns(self) -> Columns:
        return {"generation": np.arange(len(self.populations)), column_name(self.model): self.mean_fitness}

    def columns(self) -> Columns:
        entries = zip(self.model.space.labels(), self.populations.T, strict=True)
        return {**self.shown_columns(), **{f"p[{label}]": entry for label, entry in entries}}

    def plot(self, ax: Axes | None = None, y: Callable[[Array], float] | None = None, label: str | None = None) -> Axes:
        """Mean fitness, or any function `y` of the population, against the generation."""
        return draw("orbits:plot_trajectory", self, ax, y, label)


def iterate(model: Model, start: StateLike | Trajectory, generations: int) -> Trajectory:
    """Run a model from `start`, and keep every population.

    A GA's frequencies have no floor. One below float64's range shows as 0, but still takes over in the right
    generation if it grows.

    Parameters
    ----------
    model : Model
        The map to iterate, in any arithmetic.
    start : array_like, str or Trajectory
        A state, or a string such as "0110" for a population of just that. A trajectory is continued from its end,
        with the frequencies that are too small for its `final` to show.
    generations : int
        How many steps to take.

    Returns
    -------
    Trajectory

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 3]), crossover=None))
    >>> first = gd.iterate(model, [0.75, 0.25], 2)
    >>> first.populations.round(9).tolist()
    [[0.75, 0.25], [0.5, 0.5], [0.25, 0.75]]
    >>> gd.iterate(model, first, 50).outcome
    'fixed point'
    """
    model, generations = require_model(model), NATURAL.check("generations", generations)
    needed = 8 * (generations + 1) * model.space.size
    if needed > MOST_BYTES:
        raise LimitError(
            f"{generations:,} generations of {model.space.size:,} entries need {needed / 1e9:.3g} GB, and the limit "
            f"is {MOST_BYTES / 1e9:g} GB",
            "iterate in shorter stretches, each with the last one as its start",
        )
    orbit = orbit_from(model, start)
    states = orbit.run(generations)
    period = period_of(orbit, states)
    outcome: Outcome = "neither" if period is None else "fixed point" if period == 1 else "cycle"
    trajectory = Trajectory(model, states, model.observe(states), outcome, period)
    _ends[trajectory] = orbit
    return trajectory


def orbit_from(model: Model, start: StateLike | Trajectory) -> Orbit:
    """The orbit from a start as a user gives it, with what float64 would round away."""
    if isinstance(start, Trajectory):
        if not (isinstance(start.model, Engine) and start.model.arithmetic.is_float and isinstance(model, Engine)):
            return orbit_from(model, start.final)
        state = as_state(model, start.final)
        if start not in _ends:  # it comes from a file
            _ends[start] = orbit_of(start.model, start.populations[0].copy())
            _ends[start].run(len(start.populations) - 1)
        return _ends[start].under(model) if model.arithmetic.is_float else orbit_of(model, state)
    state, given = as_state(model, start), np.asarray(start)
    is_rounded = model.ga is not None and state.dtype == float and given.dtype == object and not state.all()
    return orbit_of(model, state, logarithms_of(given) if is_rounded else None)
