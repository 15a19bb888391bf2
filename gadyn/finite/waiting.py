"""Experiments that measure how long the GA takes."""

from dataclasses import replace
from typing import Unpack

from gacore.engine import require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.validation import NATURAL
from gadyn.finite.conditions import OPTIMUM, ConditionLike, as_condition
from gadyn.finite.methods import crosses
from gadyn.finite.runs import Unit, require_unit
from gadyn.finite.simulation import RunOptions, read_seed, simulate
from gadyn.finite.waiting_summaries import Acceleration, WaitingTime

_OTHER_SEEDS = 1 << 52


def waiting_time(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 100,
    *,
    until: ConditionLike = OPTIMUM,
    unit: Unit = "generations",
    seed: int | None = None,
    **options: Unpack[RunOptions],
) -> WaitingTime:
    """The time until a condition is met, in runs that stop then, or are censored at `generations`.

    Nothing else is recorded, so a high limit costs no memory.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    population_size : int
        N, or the μ of a (μ+λ) or (μ,λ) algorithm.
    generations : int
        The limit on each run.
    runs : int, default 100
        How many independent runs to make.
    until : condition, default "optimum"
        The domination time is `Share("optimum", 0.5)`, and an escape time is `Share(peak, below=0.5)` with a `start`
        at the peak.
    unit : {"generations", "evaluations"}
        Evaluations count generation 0 and every child, up to the end of the generation that meets the condition.
    seed : int, optional
        Run i depends on the seed and on i alone. Without one, the result carries the seed that was drawn.
    **options
        `start`, `children`, `sampling`, `method`, `executor` and `workers`, as in `simulate`.

    Returns
    -------
    WaitingTime

    Examples
    --------
    The (1+1) EA needs 1069.5 generations on average for OneMax at length 100:

    >>> import gadyn as gd
    >>> ea = gd.GA(gd.OneMax(100), mutation=0.01, replacement=gd.Plus(1))
    >>> low, high = gd.waiting_time(ea, 1, generations=10**6, runs=1000, seed=1).interval
    >>> low < 1069.5 < high
    True
    """
    if "stop_at" in options:
        raise InputError("waiting_time stops each run at its goal; pass that as until=, not as stop_at=")
    require_unit(unit)
    until, every = as_condition(until), NATURAL.check("generations", generations) + 1
    ensemble = simulate(
        ga, population_size, generations, runs, seed=seed, stop_at=until, **{"record_every": every, **options}
    )
    return ensemble.waiting_time(until, unit=unit)


def acceleration(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 100,
    *,
    until: ConditionLike = OPTIMUM,
    unit: Unit = "generations",
    seed: int | None = None,
    **options: Unpack[RunOptions],
) -> Acceleration:
    """How many times longer the GA waits without its crossover.

    Parameters
    ----------
    ga : GA
        The genetic algorithm, with its crossover.
    population_size, generations, runs, until, unit, seed, **options
        As in `waiting_time`. So many runs are made on each side.

    Returns
    -------
    Acceleration

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.OneMax(30), gd.Tournament(2), mutation=0.01)
    >>> gd.acceleration(ga, population_size=50, generations=1000, seed=1).interval[0] > 2
    True
    """
    require_ga("acceleration", ga)
    if not crosses(ga):
        raise InputError("this GA has no crossover to measure; pass the one that has, and it is run without too")
    seed, sizes = read_seed(seed), (population_size, generations, runs)
    # Another seed, because the interval takes the two sides to be independent.
    without = waiting_time(
        replace(ga, crossover=None), *sizes, until=until, unit=unit, seed=seed ^ _OTHER_SEEDS, **options
    )
    return Acceleration.of(without, waiting_time(ga, *sizes, until=until, unit=unit, seed=seed, **options))
