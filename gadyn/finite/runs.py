"""The result of a simulation."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from finitega import Criterion, Experiment, Records, Start, offspring, unpack
from gacore.errors import InputError
from gacore.ga import GA
from gacore.partitions import Partition, UnitationClasses
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import unknown
from gadyn.finite.conditions import (
    OPTIMUM,
    Condition,
    ConditionLike,
    Conditions,
    Share,
    Target,
    as_condition,
    as_conditions,
)
from gadyn.finite.ensembles import run_ensemble
from gadyn.finite.methods import with_method
from gadyn.finite.waiting_summaries import WaitingTime
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.export import json_text
from gadyn.results.records import stored_values
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from xarray import Dataset


type Unit = Literal["generations", "evaluations"]


def require_unit(unit: Unit) -> None:
    if unit not in (units := get_args(Unit.__value__)):
        raise unknown("unit", unit, units)


def criteria(conditions: Sequence[Condition], stops: Sequence[Condition], ga: GA, size: int) -> tuple[Criterion, ...]:
    return tuple(one.criterion(ga.landscape, size)._replace(stops=one in stops) for one in conditions)


@stored_as("Runs")
@dataclass(frozen=True, eq=False, repr=False)
class Runs(Result):
    """Runs of a finite GA, from `simulate`. After a run has ended, its floats are NaN, and its counts and bits are 0.

    What was not recorded is None. The order of the strings in a population means nothing, and is not random.

    Attributes
    ----------
    generation : ndarray
        The numbers of the recorded generations.
    mean_fitness, best_fitness : ndarray of shape (run, generation)
    final_generation, final_mean_fitness, final_best_fitness : ndarray of shape (run,)
    extinct : ndarray of shape (run,)
        Whether the run ended because no string could breed.
    unitation : ndarray of shape (run, ones)
        The last generation's count in each unitation class.
    densities, unitation_history, counts, populations, final_population : ndarray or None
        What `record` asked for.
    schemas : tuple
        What `densities` counts.
    conditions : tuple of Condition
        What was watched while the runs went.
    condition_times, unreachable : ndarray of shape (run, condition)
        When each was met, and where it never can be.
    ga, population_size, generations, seed, start, stop_at, children, sampling, method
        What was run.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.OneMax(3), crossover=None, mutation=1)
    >>> runs = gd.simulate(ga, population_size=5, generations=10, start="111")
    >>> runs.extinct, runs.final_generation, runs.evaluations, runs.mean_fitness[0, :3]
    (array([ True]), array([1]), array([10]), array([ 3.,  0., nan]))
    """

    ga: GA
    population_size: int
    generations: int
    seed: int
    start: Start
    stop_at: tuple[Condition, ...]
    children: int
    sampling: str
    method: str
    generation: Array = along("generation")
    """The numbers of the recorded generations."""
    mean_fitness: Array = along("run", "generation")
    best_fitness: Array = along("run", "generation")
    final_generation: Array = along("run")
    final_mean_fitness: Array = along("run")
    final_best_fitness: Array = along("run")
    unitation: Array = along("run", "ones")
    """Each run's last generation, as its count in each unitation class."""
    conditions: tuple[Condition, ...] = along("condition")
    """What was watched while the runs went: the schemas, `stop_at`, and the optimum where it is known."""
    condition_times: Array = along("run", "condition")
    schemas: tuple[Target, ...] = along("schema")
    densities: Array | None = along("run", "generation", "schema")
    unitation_history: Array | None = along("run", "generation", "ones")
    counts: Array | None = along("run", "generation", "string")
    populations: Array | None = along("run", "generation", "individual", "locus")
    final_population: Array | None = along("run", "individual", "locus")
    extinct: Array = along("run", default=None)
    unreachable: Array = along("run", "condition", default=None)
    """Where a run can never meet a condition, because it died out or can no longer change."""

    def __post_init__(self) -> None:
        for name, like in (("extinct", self.final_generation), ("unreachable", self.condition_times)):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.zeros(like.shape, dtype=bool))
        super().__post_init__()

    @property
    def runs(self) -> int:
        """How many there are."""
        return len(self.final_generation)

    @property
    def evaluations(self) -> Array:
        """How many strings each run evaluated: generation 0, and every child."""
        return self._in("evaluations", self.final_generation)

    def _in(self, unit: Unit, generations: Array) -> Array:
        size = self.population_size
        if unit == "generations":
            return generations
        # Counts of 10¹⁵ strings overflow int64 in ten thousand generations.
        fits = size + self.generations * offspring(self.ga, size) < 2**63
        evaluations: Array = size + generations * (offspring(self.ga, size) * (1 if fits else 1.0))
        return evaluations

    @property
    def hitting_time(self) -> Array:
        """Each run's first generation with an optimum, or NaN. It is an error if the optimum is not known."""
        return self.times([OPTIMUM])[:, 0]

    @property
    def first_appearance(self) -> Array:
        """The first generation with an instance of each of `schemas`, or NaN: shape (runs, schemas)."""
        return self.condition_times[:, : len(self.schemas)]

    def times(self, conditions: Conditions, *, executor: Executor | None = None, workers: int | None = None) -> Array:
        """The generation at which each run met each condition.

        Conditions that were not watched are found by making the same runs again from the seed. For a `lasting` one,
        the runs go on past `stop_at`, until it is met or the generations are used up.

        Parameters
        ----------
        conditions : condition or list of conditions
        executor, workers : optional
            Where the runs go, as in `simulate`.

        Returns
        -------
        ndarray of shape (run, condition)
            NaN where a run did not meet it.
        """
        times = self._times(as_conditions(conditions), executor, workers)
        return np.where(np.isinf(times), np.nan, times)

    def waiting_time(
        self,
        condition: ConditionLike = OPTIMUM,
        *,
        unit: Unit = "generations",
        executor: Executor | None = None,
        workers: int | None = None,
    ) -> WaitingTime:
        """How long the runs took to meet a condition.

        Parameters
        ----------
        condition : condition, default "optimum"
            It is found as in `times`.
        unit : {"generations", "evaluations"}
            Evaluations count generation 0 and every child, up to the end of the generation that meets it.
        executor, workers : optional
            Where the runs go, as in `simulate`.

        Returns
        -------
        WaitingTime
        """
        require_unit(unit)
        wanted = as_condition(condition)
        ends = self.final_generation if wanted.lasting == 1 else np.full(self.runs, self.generations)
        return self._waiting_time(wanted, self._times((wanted,), executor, workers)[:, 0], ends, unit)

    def _waiting_time(self, condition: Condition, times: Array, ends: Array, unit: Unit = "generations") -> WaitingTime:
        # A streak that was under way at the end may have been the one, so only earlier starts are ruled out.
        ruled_out = np.maximum(ends - (condition.lasting - 1), 0)
        return WaitingTime.of(self._in(unit, times), self._in(unit, ruled_out), condition, unit, self.ga, self.seed)

    def _watched(self) -> dict[Condition, Array]:
        """Each watched condition's times: infinite where a run never can meet it, and else NaN where it did not."""
        return dict(zip(self.conditions, np.where(self.unreachable, np.inf, self.condition_times).T, strict=True))

    def _times(self, wanted: tuple[Condition, ...], executor: Executor | None, workers: int | None) -> Array:
        stopped = self.final_generation < self.generations
        known = {
            one: times
            for one, times in self._watched().items()
            if one.lasting == 1 or not np.isnan(times[stopped]).any()
        }
        if new := tuple(one for one in wanted if one not in known):
            known |= zip(new, self._replay(new, executor=executor, workers=workers).times.T, strict=False)
        return np.array([known[one] for one in wanted]).reshape(len(wanted), self.runs).T

    def final_counts(self) -> Array:
        """Each run's last generation, as its count of each of the 2^ℓ strings. The runs are made again for it.

        Returns
        -------
        ndarray of shape (run, string)
        """
        counts: Array = self._replay((), frozenset({"last_counts"})).last_counts
        return counts

    def final_frequencies(self, space: Partition) -> Array:
        """Each run's last generation, as a population of a model. The runs may be made again for it.

        Parameters
        ----------
        space : Partition
            The model's `space`.

        Returns
        -------
        ndarray of shape (run, space.size)
        """
        size, length = self.population_size, self.ga.length
        if space == UnitationClasses(length):
            return self.unitation / size
        if self.method != "individuals":
            return np.array([space.project(counts / size) for counts in self.final_counts()])
        populations = self._replay((), frozenset({"last_population"})).last_population
        classes = (space.class_of(unpack(words, length)) for words in populations)
        return np.array([np.bincount(members, minlength=space.size) for members in classes]) / size

    def _replay(
        self,
        new: tuple[Condition, ...],
        record: frozenset[str] = frozenset(),
        executor: Executor | None = None,
        workers: int | None = None,
    ) -> Records:
        size = self.population_size
        asked = (one.criterion(self.ga.landscape, size)._replace(outlasts=one.lasting > 1) for one in new)
        experiment = Experiment(
            ga=self.ga,
            size=size,
            generations=self.generations,
            seed=self.seed,
            start=self.start,
            children=self.children,
            universal=self.sampling == "universal",
            criteria=(*asked, *criteria(self.stop_at, self.stop_at, self.ga, size)),
            recorded=range(1),
            record=record,
        )
        records = run_ensemble(*with_method(experiment, self.method), self.runs, executor, workers)
        if not np.array_equal(records.last[:, 1], self.final_mean_fitness):
            raise InputError(
                "this was not recorded, and the runs came out differently when they were made again (random Python "
                "code, or another machine or release); ask simulate for it, with stop_at, schemas or record"
            )
        return records

    def headline(self) -> str:
        lines = [
            f"{counted(self.runs, 'run')} of {'up to ' * bool(self.stop_at)}{counted(self.generations, 'generation')}, "
            f"population {self.population_size:,}, seed {self.seed}",
            f"final mean fitness {self.final_mean_fitness.mean():.6g}",
        ]
        if self.runs > 1:
            lines[1] += f" (standard error {self.final_mean_fitness.std(ddof=1) / self.runs**0.5:.2g})"
        if self.extinct.any():
            lines[1] += f"; {counted(int(self.extinct.sum()), 'run')} died out"
        for condition in dict.fromkeys(self.conditions[len(self.schemas) :]):
            lines.append(self._waiting_time(condition, self._watched()[condition], self.final_generation).headline())
        return "\n".join(lines)

    def shown_columns(self) -> Columns:
        """One row for each run."""
        names = "final_generation", "final_mean_fitness", "final_best_fitness", *["extinct"] * self.extinct.any().item()
        return {"run": np.arange(self.runs), **{name: getattr(self, name) for name in names}, **self._hits()}

    def columns(self) -> Columns:
        """One row for each recorded generation that a run reached."""
        run, row = np.nonzero(self.generation <= self.final_generation[:, None])
        table = {"run": run, "generation": self.generation[row]}
        table |= {"mean_fitness": self.mean_fitness[run, row], "best_fitness": self.best_fitness[run, row]}
        if self.densities is not None:
            table |= {f"density {schema}": self.densities[run, row, s] for s, schema in enumerate(self.schemas)}
        return table

    def to_json(self) -> str:
        return json_text(stored_values(self) | self._hits())

    def to_dataset(self) -> Dataset:
        return super().to_dataset().assign({name: ("run", times) for name, times in self._hits().items()})

    def _hits(self) -> dict[str, Array]:
        return {"hitting_time": self.hitting_time} if Share(OPTIMUM) in self.conditions else {}

    def plot(
        self,
        ax: Axes | None = None,
        *,
        y: Literal["mean_fitness", "best_fitness"] = "mean_fitness",
        label: str | None = None,
    ) -> Axes:
        """Each run's "mean_fitness" or "best_fitness" against the generation, and their average."""
        return draw("runs:plot_runs", self, ax, y, label)

    def plot_densities(self, ax: Axes | None = None, *, run: int = 0, labels: Sequence[str] | None = None) -> Axes:
        """The density of each schema in one run, which shows hitchhiking."""
        return draw("runs:plot_densities", self, ax, run, labels)
