"""Experiments that measure how long the GA takes."""

from dataclasses import replace
from typing import Any

from gacore.engine import require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.validation import NATURAL
from gadyn.finite.conditions import OPTIMUM, as_condition
from gadyn.finite.methods import crosses
from gadyn.finite.simulation import read_seed, simulate
from gadyn.finite.waiting_summaries import Acceleration, WaitingTime

_OTHER_SEEDS = 1 << 52


def waiting_time(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 100,
    *,
    until: Any = OPTIMUM,
    seed: int | None = None,
    **options: Any,
) -> WaitingTime:
    """The generations until a condition is met, in runs that stop then, or are censored at `generations`.

    By default it is the hitting time. The domination time is `until=Share("optimum", 0.5)`, and an escape time
    is `until=Share(peak, below=0.5)` with a `start` at the peak. The other options are those of `simulate`.
    Nothing else is recorded, so a high limit costs no memory.
    """
    if "stop_at" in options:
        raise InputError("waiting_time stops each run at its goal; pass that as until=, not as stop_at=")
    until, every = as_condition(until), NATURAL.check("generations", generations) + 1
    options = {"record_every": every, "seed": seed, **options}
    return simulate(ga, population_size, generations, runs, stop_at=until, **options).waiting_time(until)


def acceleration(
    ga: GA, population_size: int, generations: int, runs: int = 100, *, seed: int | None = None, **options: Any
) -> Acceleration:
    """How many times longer the GA waits without its crossover. The options are those of `waiting_time`."""
    require_ga("acceleration", ga)
    if not crosses(ga):
        raise InputError("this GA has no crossover to measure; pass the one that has, and it is run without too")
    seed, sizes = read_seed(seed), (population_size, generations, runs)
    # Another seed, because the interval takes the two sides to be independent.
    without = waiting_time(replace(ga, crossover=None), *sizes, seed=seed ^ _OTHER_SEEDS, **options)
    return Acceleration.of(without, waiting_time(ga, *sizes, seed=seed, **options))
