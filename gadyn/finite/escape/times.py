"""The mean time that a finite GA takes to reach a goal, however long it is."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from finitega import Experiment, Start
from gacore.engine import require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.stored import stored_as
from gacore.validation import COUNT, Bounds, unknown
from gadyn.finite.conditions import OPTIMUM, Condition, ConditionLike, as_condition
from gadyn.finite.escape.exact import by_exact_chain
from gadyn.finite.escape.plain_runs import PILOT_RUNS, by_plain_runs
from gadyn.finite.escape.sampling import Estimate, NoEstimateError, Sampler
from gadyn.finite.markov import MOST_STATES
from gadyn.finite.methods import generation_size, with_method
from gadyn.finite.runs import criteria
from gadyn.finite.simulation import Sampling, simulate
from gadyn.finite.starts import StartLike
from gadyn.results.base import Result
from gadyn.results.progress import progress
from gadyn.results.text import Columns

type EscapeMethod = Literal["auto", "exact", "runs", "splitting"]
_METHODS = get_args(EscapeMethod.__value__)
_PRECISION = Bounds(0, 1, excludes_low=True, hint="for 10%, pass 0.1")
_SMALL_CHAIN = 2000
"""So many states take about a second."""
_DEFAULT_OPERATIONS = 1e12
"""Some minutes on one core."""
_QUICK_RUN = 20_000
"""A few hundred runs of so many generations cost about as much as splitting."""
_SOURCES = {"exact": "the exact chain", "runs": "plain runs", "splitting": "splitting"}


class EscapeOptions(TypedDict, total=False):
    """The options of `escape_time`, apart from the seed."""

    start: StartLike
    until: ConditionLike
    precision: float
    method: EscapeMethod
    budget: int | None
    children: Literal[1, 2]
    sampling: Sampling
    executor: Executor | None
    workers: int | None


@stored_as("EscapeTime")
@dataclass(frozen=True, eq=False, repr=False)
class EscapeTime(Result):
    """The mean number of generations until a condition is met, from `escape_time`.

    Attributes
    ----------
    mean, standard_error : float
        NaN if there is only a bound. The mean is infinite if a run may never arrive.
    interval : tuple of float
        At 95%. A bound has no upper end, and an exact time is both ends.
    method : {"exact", "runs", "splitting", "bound"}
    precise : bool
        Whether the interval is as narrow as `precision` asked.
    reason : str
        Why there is only a bound, or else nothing.
    simulated : int
        How many generations were simulated, in all.
    ga, population_size, start, condition, children, sampling, precision, seed
        What was asked.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
    >>> time = gd.escape_time(ga, 12, start="11", until=gd.Share(0, 0.5))
    >>> round(time.mean, 4), time.method, time.precise
    (239.0385, 'exact', True)
    """

    ga: GA
    population_size: int
    start: Start
    condition: Condition
    children: int
    sampling: str
    precision: float
    seed: int
    mean: float
    standard_error: float
    interval: tuple[float, float]
    method: str
    precise: bool
    reason: str
    simulated: int

    def headline(self) -> str:
        low, high = self.interval
        if self.method == "bound":
            found = f"no estimate, but the mean is over {low:.3g}\nWhy: {self.reason}. A larger budget may help."
        elif self.mean == math.inf:
            found = f"the mean is infinite, since a run may never arrive, by {_SOURCES[self.method]}"
        elif self.method == "exact":
            found = f"mean {self.mean:.10g}, by the exact chain"
        else:
            found = f"mean {self.mean:.3g} (95%: {low:.3g} to {high:.3g}), by {_SOURCES[self.method]}"
            found += "" if self.precise else f"\nThe budget ran out before a precision of {self.precision:g}."
        return f"generations to {self.condition!r} at N = {self.population_size:,}: {found}"

    def columns(self) -> Columns:
        low, high = self.interval
        row = {"population_size": self.population_size, "mean": self.mean, "low": low, "high": high}
        return {name: [value] for name, value in (row | {"method": self.method, "simulated": self.simulated}).items()}

    def shown_columns(self) -> Columns:
        return {}


def escape_time(
    ga: GA,
    population_size: int,
    *,
    start: StartLike = None,
    until: ConditionLike = OPTIMUM,
    precision: float = 0.1,
    seed: int | None = None,
    method: EscapeMethod = "auto",
    budget: int | None = None,
    children: Literal[1, 2] = 1,
    sampling: Sampling = "roulette",
    executor: Executor | None = None,
    workers: int | None = None,
) -> EscapeTime:
    """The mean generations until a condition is met, even where no plain run would ever be seen to meet it.

    It solves the exact chain if that is small, and averages plain runs if they arrive soon. Otherwise it lets runs
    settle in their traps, and splits them: populations that stray towards the goal are copied, with their weight
    shared out. The weight that arrives in each generation is the rate of escape. Where that fails its checks, as
    when the rare event is a single step, and longer plain runs do not arrive either, the result is a lower bound.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    population_size : int
        N, or the μ of a (μ+λ) or (μ,λ) algorithm.
    start : str, sequence, mapping or fixed point, optional
        As in `simulate`. By default, random strings.
    until : condition, default "optimum"
        The goal, as in `waiting_time`.
    precision : float, default 0.1
        The ends of the 95% interval are to be within this share of the mean.
    seed : int, optional
        It decides the result, whatever the workers. Without one, the result carries the seed that was drawn.
    method : {"auto", "exact", "runs", "splitting"}
        The only method to try, or "auto" for each in turn.
    budget : int, optional
        About the most generations to simulate, in all. By default, some minutes' worth for one core.
    children, sampling, executor, workers
        As in `simulate`.

    Returns
    -------
    EscapeTime

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
    >>> time = gd.escape_time(ga, 300, start="11", until=gd.Share(0, 0.7), precision=0.2, seed=1)
    >>> time.method, 3e8 < time.mean < 6e8
    ('splitting', True)
    """
    require_ga("escape_time", ga)
    if method not in _METHODS:
        raise unknown("method", method, _METHODS)
    until, precision = as_condition(until), float(_PRECISION.check("precision", precision))
    # Generation 0 of one run has `simulate` check everything that it takes.
    checked = simulate(ga, population_size, 0, seed=seed, start=start, children=children, sampling=sampling)
    size = checked.population_size
    goal = criteria([until], [until], ga, size)
    given = ga, size, 0, checked.seed, checked.start, checked.children, sampling == "universal", goal, range(1)
    experiment, kernel = with_method(Experiment(*given), "auto")
    if budget is None:
        budget = int(_DEFAULT_OPERATIONS / generation_size(experiment, kernel))
    with progress("generations simulated") as report:
        sampler = Sampler(experiment, kernel, int(COUNT.check("budget", budget)), executor, workers, report)
        used, estimate, reason = _first_answer(sampler, method, start, until, precision)
    if used == "bound" and method == "exact":
        raise InputError(reason, 'leave out method="exact"')
    reach = math.exp(estimate.log_error) if estimate.relative_variance else 1.0
    return EscapeTime(
        *(ga, size, checked.start, until, checked.children, sampling, precision, checked.seed),
        mean=estimate.mean,
        standard_error=estimate.mean * math.sqrt(estimate.relative_variance) if estimate.mean < math.inf else math.nan,
        interval=(sampler.lower_bound, math.inf) if used == "bound" else (estimate.mean / reach, estimate.mean * reach),
        method=used,
        precise=used != "bound" and estimate.shortfall(precision) <= 1,
        reason=reason,
        simulated=sampler.spent,
    )


def _first_answer(
    sampler: Sampler, method: str, start: StartLike, until: Condition, precision: float
) -> tuple[str, Estimate, str]:
    """The first method that has an estimate, and that; or else why none has."""
    from gadyn.finite.escape.rare_traps import with_rare_traps  # these load the kernels
    from gadyn.finite.escape.splitting import by_splitting

    def by_runs(pilot_limit: int) -> Estimate:
        if sampler.rare_trap:
            raise NoEstimateError(sampler.rare_trap)
        estimate = by_plain_runs(sampler, precision, pilot_limit)
        return with_rare_traps(sampler, estimate, precision) if method == "auto" else estimate

    def longest_run() -> int:
        return max(sampler.left, sampler.budget // 8) // PILOT_RUNS**2 + 1

    experiment, reasons = sampler.experiment, dict[str, str]()
    attempts: list[tuple[str, Callable[[], Estimate]]] = [
        ("exact", lambda: by_exact_chain(experiment, start, until, _SMALL_CHAIN)),
        ("runs", lambda: by_runs(min(_QUICK_RUN, sampler.budget // 1000 + 1))),
        ("splitting", lambda: by_splitting(sampler, precision)),
        ("exact", lambda: by_exact_chain(experiment, start, until, MOST_STATES["float64"])),
        ("runs", lambda: by_runs(longest_run())),
    ]
    for name, attempt in attempts:
        if method in ("auto", name):
            try:
                return name, attempt(), ""
            except NoEstimateError as failure:
                reasons[name] = str(failure)
    if method == "auto":
        del reasons["exact"]
    return "bound", Estimate(math.nan), ", and ".join(reasons.values())
