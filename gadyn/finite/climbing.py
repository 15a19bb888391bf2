"""Hill climbers, the yardstick for a GA."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

import finitega
from finitega import unpack
from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.strings import as_bits, as_text
from gacore.validation import COUNT, REAL, Bounds, Scalar, unknown
from gadyn.finite.conditions import OPTIMUM, as_condition, known_optimum
from gadyn.finite.ensembles import require_room
from gadyn.finite.execution import batches, perform, worker_count
from gadyn.finite.simulation import read_seed
from gadyn.finite.waiting_summaries import WaitingTime
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Climber = Literal["steepest-ascent", "next-ascent", "random-mutation"]
_METHODS = get_args(Climber.__value__)
_FEWEST_IN_A_BATCH = 16


@stored_as("Climbs")
@dataclass(frozen=True, eq=False, repr=False)
class Climbs(Result):
    """Runs of a hill climber, from `hill_climb`.

    Attributes
    ----------
    evaluations : ndarray of shape (run,)
        How many each run used. The first string counts as one.
    best_fitness : ndarray of shape (run,)
    best_string : tuple of str
    best_so_far : ndarray of shape (run, checkpoint)
        The best fitness after each `checkpoint`'s number of evaluations, or when the run stopped.
    checkpoint : ndarray
    optimum : float or None
        The landscape's highest fitness, where it is known.
    landscape, method, budget, seed, stop_at
        What was run.

    Examples
    --------
    >>> import gadyn as gd
    >>> climbs = gd.hill_climb(gd.OneMax(4), "next-ascent", 100, start="0000")
    >>> climbs.best_string, climbs.hitting_time
    (('1111',), array([5.]))
    """

    landscape: Landscape
    method: str
    budget: int
    seed: int
    stop_at: float | None
    """The fitness at which runs stopped, where it was not the optimum."""
    optimum: float | None
    evaluations: Array = along("run")
    best_fitness: Array = along("run")
    best_string: tuple[str, ...] = along("run")
    checkpoint: Array = along("checkpoint")
    best_so_far: Array = along("run", "checkpoint")

    @property
    def hitting_time(self) -> Array:
        """The evaluations until each run found an optimum, or NaN. It is an error if the optimum is not known."""
        return self._times(known_optimum(self.landscape) if self.optimum is None else self.optimum)

    def waiting_time(self) -> WaitingTime:
        """The evaluations until `stop_at`, or else the optimum. Runs that used up the budget are censored."""
        times = self.hitting_time if self.stop_at is None else self._times(self.stop_at)
        condition = as_condition(OPTIMUM if self.stop_at is None else self.stop_at)
        return WaitingTime.of(times, self.evaluations, condition, "evaluations", None, self.seed)

    def _times(self, goal: float) -> Array:
        return np.where(self.best_fitness >= goal, self.evaluations, np.nan)

    def headline(self) -> str:
        best = self.best_fitness
        lines = [
            f"{counted(len(best), 'run')} of {self.method} hill climbing, up to "
            f"{counted(self.budget, 'evaluation')}, seed {self.seed}",
            f"best fitness {best.min():.6g} to {best.max():.6g}, on average {best.mean():.6g}",
        ]
        if self.stop_at is not None or self.optimum is not None:
            lines.append(self.waiting_time().headline())
        return "\n".join(lines)

    def columns(self) -> Columns:
        names = "evaluations", "best_fitness", "best_string"
        return {"run": np.arange(len(self.evaluations)), **{name: getattr(self, name) for name in names}}

    def plot(self, ax: Axes | None = None, *, label: str | None = None) -> Axes:
        """The best fitness so far against evaluations: the average, and the middle 80% of runs."""
        return draw("runs:plot_climbs", self, ax, label)


def hill_climb(
    landscape: Landscape | GA,
    method: Climber,
    evaluations: int,
    runs: int = 1,
    *,
    seed: int | None = None,
    start: str | Sequence[int] | Array | None = None,
    stop_at: Literal["optimum"] | Scalar | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Climbs:
    """Climb by single bit flips until the budget of `evaluations` is spent, or a known optimum or `stop_at` is met.

    Parameters
    ----------
    landscape : Landscape or GA
        What to climb. Of a GA, only the landscape is used.
    method : {"steepest-ascent", "next-ascent", "random-mutation"}
        The first tries every flip and takes the best gain, ties at random. The second tries the loci in turn, round
        and round, and takes each gain at once. Both start again from a random string when no flip gains. The third
        flips a random locus, and keeps the change unless it loses (Forrest & Mitchell 1993): random local search.
    evaluations : int
        The budget of each run.
    runs : int, default 1
        How many independent runs to make.
    seed : int, optional
        Run i depends on the seed and on i alone. Without one, the result carries the seed that was drawn.
    start : str or sequence of bits, optional
        The first string. By default it is random.
    stop_at : "optimum" or number, optional
        A fitness at which to stop.
    executor : concurrent.futures.Executor, optional
        Where the runs go. By default, to threads.
    workers : int, optional
        How many workers to split them for. By default, one for each core.

    Returns
    -------
    Climbs

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.hill_climb(gd.RoyalRoad(), "random-mutation", evaluations=256_000, runs=3, seed=1).best_fitness
    array([256., 256., 256.])
    """
    landscape = landscape_of(landscape)
    if method not in _METHODS:
        raise unknown("hill climber", method, _METHODS)
    budget, runs = Bounds(1, 1e15, integer=True).check("evaluations", evaluations), COUNT.check("runs", runs)
    require_room(f"the records of {runs:,} runs", runs * (1000 + 10 * landscape.length), "make fewer at a time")
    goal = None
    if isinstance(stop_at, str) and stop_at == OPTIMUM:
        known_optimum(landscape)
    elif stop_at is not None:
        if not isinstance(stop_at, Real):
            raise InputError(f'stop_at is {stop_at!r}, but a climber has no population; give "optimum" or a fitness')
        goal = float(REAL.check("stop_at", stop_at))
    optimum = None if landscape.optimum is None else known_optimum(landscape)
    climb = finitega.Climb(
        landscape,
        _METHODS.index(method),
        min(end for end in (goal, optimum, math.inf) if end is not None),
        np.unique(np.append(np.geomspace(1, budget, 100)[:-1].astype(np.int64), budget)),
        None if start is None else as_bits(start, landscape.length),
        read_seed(seed),
    )
    count = worker_count(executor, workers, in_python=bool(landscape.terms().functions))
    parts = batches(runs, 30 * budget * runs, count, executor, _FEWEST_IN_A_BATCH)
    finished: dict[int, Any] = {}
    tasks, sizes = [(climb, *part) for part in parts], [size for _, size in parts]
    perform(finitega.climb_batch, tasks, sizes, "climbing", executor, count, finished.__setitem__)
    spent, best, strings, history = map(np.concatenate, zip(*map(finished.get, range(len(parts))), strict=True))
    texts = tuple(map(as_text, unpack(strings.T, landscape.length)))
    return Climbs(landscape, method, budget, climb.seed, goal, optimum, spent, best, texts, climb.checkpoints, history)
