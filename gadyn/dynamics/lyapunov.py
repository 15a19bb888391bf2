"""The leading Lyapunov exponent of a trajectory."""

from dataclasses import dataclass
from itertools import chain
from math import log

import numpy as np

from gacore.model import Model
from gacore.spaces import StateLike
from gacore.stored import stored_as
from gacore.validation import NATURAL, Bounds, require_at_most
from gadyn.dynamics.models import numerical
from gadyn.dynamics.orbits import Trajectory, orbit_from
from gadyn.dynamics.running import ran_off
from gadyn.dynamics.settling import stretches
from gadyn.results.base import Result
from gadyn.results.text import Columns

MOST_GENERATIONS = 10**8
_BATCHES = 20


@stored_as("LyapunovExponent")
@dataclass(frozen=True, eq=False, repr=False)
class LyapunovExponent(Result):
    """The mean rate at which nearby trajectories part, as `lyapunov_exponent` returns it.

    Attributes
    ----------
    model : Model
        The map.
    value : float
        The rate per generation, which `float` gives too. It is positive in chaos.
    standard_error : float
        That of `value`, from 20 consecutive batches.
    generations : int
        How many were averaged.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.lyapunov_exponent(gd.Map(lambda x: 4 * x * (1 - x), {}, 0.3), [0.3], 500).value > 0
    True
    """

    model: Model
    value: float
    standard_error: float
    generations: int

    def __float__(self) -> float:
        return self.value

    def headline(self) -> str:
        return f"Leading Lyapunov exponent {self.value:.6g} ± {self.standard_error:.2g}"

    def columns(self) -> Columns:
        return {"value": [self.value], "standard_error": [self.standard_error], "generations": [self.generations]}


def lyapunov_exponent(
    model: Model, start: StateLike | Trajectory, generations: int = 20_000, *, transient: int = 1000
) -> LyapunovExponent:
    """The mean of log |J v| / |v| along a trajectory, as v is carried by the derivative J.

    At a stable fixed point it is the logarithm of the model's own spectral radius.

    Parameters
    ----------
    model : Model
        The map.
    start : array_like, str or Trajectory
        Where the trajectory starts, as for `iterate`.
    generations : int
        How many to average, at least 20.
    transient : int
        How many to run first, which do not count.

    Returns
    -------
    LyapunovExponent

    Examples
    --------
    >>> import gadyn as gd
    >>> round(gd.lyapunov_exponent(gd.Map(lambda x: 1 + x / 2, {}, 0.0), [0.0], 100).value, 6)
    -0.693147
    """
    floats = numerical(model)
    generations = Bounds(_BATCHES, integer=True).check("generations", generations)
    transient, orbit = NATURAL.check("transient", transient), orbit_from(floats, start)
    require_at_most("generations + transient", generations + transient, MOST_GENERATIONS, "average several runs")
    direction = np.random.default_rng(0).normal(size=floats.space.size)
    growth = np.empty(transient + generations)
    with np.errstate(all="ignore"):
        states = chain.from_iterable(stretch.states[:-1] for stretch in stretches(orbit, len(growth)))
        for generation, state in enumerate(states):
            direction = floats.linearise(state).apply(floats.space.tangent(direction, state))
            if not (size := float(np.linalg.norm(direction))) < np.inf:
                raise ran_off()
            growth[generation] = log(size) if size else -np.inf
            direction = direction / size if size else np.random.default_rng(generation).normal(size=len(state))
        means = [batch.mean() for batch in np.array_split(growth[transient:], _BATCHES)]
        value = float(growth[transient:].mean())
        error = float(np.std(means, ddof=1)) / _BATCHES**0.5 if value > -np.inf else 0.0
    return LyapunovExponent(model, value, error, generations)
