"""The leading Lyapunov exponent of a trajectory."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from gacore.errors import SolverError
from gacore.model import Model
from gacore.validation import NATURAL, Bounds, require_at_most
from gadyn.dynamics.models import as_state, numerical
from gadyn.results.base import Result
from gadyn.results.text import Columns

MOST_GENERATIONS = 10**8
_BATCHES = 20


@dataclass(frozen=True, eq=False, repr=False)
class LyapunovExponent(Result):
    """The mean rate at which nearby trajectories part, per generation. It is positive in chaos."""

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
    model: Model, start: Any, generations: int = 20_000, *, transient: int = 1000
) -> LyapunovExponent:
    """The mean of log |J v| / |v| along a trajectory, as v is carried by the derivative.

    The first `transient` generations do not count. The standard error comes from 20 consecutive batches.
    At a stable fixed point the exponent is the logarithm of the model's own spectral radius.
    """
    floats = numerical(model)
    generations = Bounds(_BATCHES, integer=True).check("generations", generations)
    transient, state = NATURAL.check("transient", transient), as_state(floats, start)
    require_at_most("generations + transient", generations + transient, MOST_GENERATIONS, "average several runs")
    direction = np.random.default_rng(0).normal(size=len(state))
    growth = np.empty(transient + generations)
    with np.errstate(all="ignore"):
        for generation in range(len(growth)):
            linear = floats.linearise(state)
            direction = linear.apply(floats.space.tangent(direction, state))
            state, size = linear.image, float(np.linalg.norm(direction))
            if not size < np.inf:
                raise SolverError("the trajectory ran off to infinity or to NaN; start nearer an attractor")
            growth[generation] = log(size) if size else -np.inf
            direction = direction / size if size else np.random.default_rng(generation).normal(size=len(state))
        means = [batch.mean() for batch in np.array_split(growth[transient:], _BATCHES)]
        value = float(growth[transient:].mean())
        error = float(np.std(means, ddof=1)) / _BATCHES**0.5 if value > -np.inf else 0.0
    return LyapunovExponent(model, value, error, generations)
