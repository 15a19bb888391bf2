"""Hill climbers, the yardstick for a GA."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

import finitega
from finitega import unpack
from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.strings import as_bits, as_text
from gacore.validation import COUNT, REAL, Bounds, unknown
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

_METHODS = ("steepest-ascent", "next-ascent", "random-mutation")
_FEWEST_IN_A_BATCH = 16


@stored_as("Climbs")
@dataclass(frozen=True, eq=False, repr=False)
class Climbs(Result):
    """Runs of a hill climber."""

    landscape: Landscape
    method: str
    budget: int
    seed: int
    stop_at: float | None
    """The fitness at which runs stopped, where it was not the optimum."""
    optimum: float | None
    evaluations: Array = along("run")
    """How many each run used. The first string counts as one."""
    best_fitness: Array = along("run")
    best_string: tuple[str, ...] = along("run")
    checkpoint: Array = along("checkpoint")
    best_so_far: Array = along("run", "checkpoint")
    """The best fitness after each checkpoint's number of evaluations, or when the run stopped."""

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
    method: str,
    evaluations: int,
    runs: int = 1,
    *,
    seed: int | None = None,
    start: Any = None,
    stop_at: Any = None,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Climbs:
    """Climb by single bit flips until the budget of `evaluations` is spent, or a known optimum or `stop_at` is met.

    "steepest-ascent" tries every flip and takes the best gain, ties at random. "next-ascent" tries the loci in
    turn, round and round, and takes each gain at once. Both start again from a random string when no flip gains.
    "random-mutation" flips a random locus, and keeps the change unless it loses (Forrest & Mitchell 1993).
    """
    landscape = landscape_of(landscape)
    if method not in _METHODS:
        raise unknown("hill climber", method, _METHODS)
    budget, runs = Bounds(1, 1e15, integer=True).check("evaluations", evaluations), COUNT.check("runs", runs)
    require_room(f"the records of {runs:,} runs", runs * (1000 + 2 * landscape.length), "make fewer at a time")
    if isinstance(stop_at, str) and stop_at == OPTIMUM:
        known_optimum(landscape)
        stop_at = None
    elif stop_at is not None:
        if not isinstance(stop_at, Real):
            raise InputError(f'stop_at is {stop_at!r}, but a climber has no population; give "optimum" or a fitness')
        stop_at = float(REAL.check("stop_at", stop_at))
    optimum = landscape.optimum
    climb = finitega.Climb(
        landscape,
        _METHODS.index(method),
        min(goal for goal in (stop_at, optimum, math.inf) if goal is not None),
        np.unique(np.append(np.geomspace(1, budget, 100)[:-1].astype(np.int64), budget)),
        None if start is None else as_bits(start, landscape.length),
        read_seed(seed),
    )
    count = worker_count(executor, workers, in_python=bool(landscape.terms().functions))
    parts = batches(runs, 3e-8 * budget * runs, count, executor, _FEWEST_IN_A_BATCH)
    finished: dict[int, Any] = {}
    tasks, sizes = [(climb, *part) for part in parts], [size for _, size in parts]
    perform(finitega.climb_batch, tasks, sizes, "climbing", executor, count, finished.__setitem__)
    spent, best, strings, history = map(np.concatenate, zip(*map(finished.get, range(len(parts))), strict=True))
    texts = tuple(map(as_text, unpack(strings.T, landscape.length)))
    return Climbs(
        landscape, method, budget, climb.seed, stop_at, optimum, spent, best, texts, climb.checkpoints, history
    )
