"""Finite runs held against the infinite model."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from finitega import Start
from gacore.engine import Engine, require_ga
from gacore.errors import LimitError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import COUNT, NATURAL
from gadyn.dynamics.engines import engine_for
from gadyn.dynamics.running import orbit_of
from gadyn.finite.causes import EXPLANATIONS, likely_cause
from gadyn.finite.ensembles import require_room
from gadyn.finite.methods import crosses
from gadyn.finite.simulation import simulate
from gadyn.finite.spread import predicted_spread, resolution
from gadyn.finite.starts import StartLike, read_start
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES = 1 << 16
_SHORTEN = "use a shorter string", "simulate alone"
_FALSE_ALARM = 1e-3
"""The chance that sampling error alone parts runs that follow the model, over all generations."""
_SPREAD_FACTOR = 2


@stored_as("CrossValidation")
@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The mean fitness of finite runs beside the model's, with the spread that the model predicts for them.

    Attributes
    ----------
    agrees : bool
    parts_at : int or None
        The first generation in which they disagree.
    symptom : str or None
        How they disagree there.
    cause : {"rare strings", "symmetry breaking", "drift between basins", "drift", None}
        The likely one.
    model_mean_fitness, predicted_spread : ndarray of shape (generation,)
        The spread is the standard deviation of one run's mean fitness.
    mean_fitness : ndarray of shape (run, generation)
    explanation : str
        The verdict in words.
    model, population_size, runs, seed
        What was run.

    Examples
    --------
    >>> import gadyn as gd
    >>> haystack = gd.GA(gd.Needle(20, 6), crossover=None, mutation=0.01)
    >>> check = gd.cross_validate(haystack, population_size=1000, generations=50, seed=1)
    >>> check.agrees, check.cause
    (False, 'rare strings')
    """

    model: Engine
    population_size: int
    runs: int
    seed: int
    agrees: bool
    parts_at: int | None
    symptom: str | None
    cause: str | None
    explanation: str
    model_mean_fitness: Array = along("generation")
    predicted_spread: Array = along("generation")
    mean_fitness: Array = along("run", "generation")

    @property
    def observed_mean_fitness(self) -> Array:
        """The runs' average in each generation."""
        average: Array = self.mean_fitness.mean(axis=0)
        return average

    @property
    def observed_spread(self) -> Array:
        """The runs' standard deviation in each generation."""
        return _deviation(self.mean_fitness)

    def headline(self) -> str:
        setting = f"{counted(self.runs, 'run')} of population {self.population_size:,} (seed {self.seed})"
        if self.agrees:
            return f"{setting} and the model agree: {self.explanation}"
        return (
            f"{setting} and the model disagree from generation {self.parts_at}: {self.symptom}\n"
            f"likely cause: {self.explanation}"
        )

    def columns(self) -> Columns:
        names = "model_mean_fitness", "observed_mean_fitness", "predicted_spread", "observed_spread"
        return {"generation": np.arange(len(self.predicted_spread)), **{name: getattr(self, name) for name in names}}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The runs over the model's trajectory and its band of two predicted spreads."""
        return draw("runs:plot_validation", self, ax)


def cross_validate(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 100,
    *,
    seed: int | None = None,
    start: StartLike = None,
    model: Literal["unitation", "blocks", "full"] | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
) -> CrossValidation:
    """Say whether the infinite model predicts the mean fitness of a finite population, and if not, why.

    They agree while, beyond sampling error, the runs' average lies within one predicted spread of the model,
    their own spread is within a factor of 2 of the predicted one, and ± that spread is narrower than the range of
    fitness. They disagree once a run has died out.

    Parameters
    ----------
    ga : GA
        The genetic algorithm, without a replacement.
    population_size, generations, runs, seed, start
        As in `simulate`.
    model : {"unitation", "full"}, optional
        By default, the smallest that is exact.
    executor : concurrent.futures.Executor, optional
        Where the runs go. By default, to threads.
    workers : int, optional
        How many workers to split them for. By default, one for each core.

    Returns
    -------
    CrossValidation

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.cross_validate(gd.GA(gd.OneMax(20), mutation=0.02), 1000, generations=20, seed=1).agrees
    True
    """
    require_ga("cross_validate", ga)
    size, generations = COUNT.check("population_size", population_size), NATURAL.check("generations", generations)
    first = read_start(start, ga.length, size)
    engine = _engine(ga, first, model)
    needed = 8 * (generations + 1) * engine.space.size
    require_room(f"the model's populations in {generations:,} generations", needed, "ask for fewer")
    ensemble = simulate(ga, size, generations, runs, seed=seed, start=start, executor=executor, workers=workers)
    path = orbit_of(engine, first.on(engine.space)[1]).run(generations)
    expected, spread = engine.observe(path), predicted_spread(engine, path, size, first.copies is None)
    parts_at, symptom = _first_disagreement(
        ensemble.mean_fitness, expected, spread, resolution(engine.fitness, path, size), engine
    )
    cause, explanation = None, f"the runs keep within the predicted spread for {counted(generations, 'generation')}"
    if parts_at is not None:
        cause = likely_cause(engine, path, spread, parts_at, ensemble)
        explanation = EXPLANATIONS[cause]
    verdict = parts_at is None, parts_at, symptom, cause, explanation
    return CrossValidation(
        engine, size, ensemble.runs, ensemble.seed, *verdict, expected, spread, ensemble.mean_fitness
    )


def _engine(ga: GA, start: Start, choice: str | None) -> Engine:
    # Without crossover it does not matter where the ones are, so any start will do.
    ga, strings = (ga, start.bits) if crosses(ga) else (replace(ga, crossover=None), None)
    try:
        engine = engine_for(ga, engine=choice, strings=strings)
    except LimitError as error:
        raise LimitError(error.cause, *_SHORTEN) from None
    if (classes := engine.partition_for(ga).size) > MOST_CLASSES:
        raise LimitError(
            f"the spread is predicted on up to {MOST_CLASSES:,} classes, but {engine.title} has {classes:,}", *_SHORTEN
        )
    return engine(ga)


def _first_disagreement(
    observed: Array, expected: Array, spread: Array, step: Array, model: Engine
) -> tuple[int | None, str | None]:
    """The first generation that fails a test, and which. `step` is what a single string adds to mean fitness."""
    from scipy.special import chdtri, ndtri

    runs, tail, fitness = len(observed), _FALSE_ALARM / len(expected) / 4, model.fitness
    rounding, deviation = 1e-12 * np.abs(fitness).max(), _deviation(observed)
    allowance = spread + (-ndtri(tail) * spread + 3 * step) / np.sqrt(runs) + rounding
    degrees = max(runs - 1, 1)
    high, low = np.sqrt(chdtri(degrees, [tail, 1 - tail]) / degrees)
    failures = {
        "a run has died out": np.isnan(observed).any(axis=0),
        "the predicted spread is wider than the range of fitness": 2 * spread > np.ptp(fitness) * (1 + 1e-9) + rounding,
        "the runs' average leaves the predicted spread": np.abs(observed.mean(axis=0) - expected) > allowance,
        "the runs spread more than predicted": deviation > _SPREAD_FACTOR * high * spread + 3 * step + rounding,
        "the runs spread less than predicted": deviation < low * spread / _SPREAD_FACTOR - 3 * step - rounding,
    }
    found = [(int(failed.argmax()), symptom) for symptom, failed in failures.items() if failed.any()]
    return min(found, key=lambda failure: failure[0], default=(None, None))


def _deviation(values: Array) -> Array:
    return values.std(axis=0, ddof=1) if len(values) > 1 else np.full(values.shape[1], np.nan)
