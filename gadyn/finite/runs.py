"""The result of a simulation."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from finitega import Criterion, Experiment, Records, Start
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.stored import stored_as
from gadyn.finite.conditions import OPTIMUM, Condition, Share, as_condition, as_conditions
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


def criteria(conditions: Sequence[Condition], stops: Sequence[Condition], ga: GA, size: int) -> tuple[Criterion, ...]:
    return tuple(one.criterion(ga.landscape, size)._replace(stops=one in stops) for one in conditions)


@stored_as("Runs")
@dataclass(frozen=True, eq=False, repr=False)
class Runs(Result):
    """Runs of a finite GA. After a run has stopped, its floats are NaN, and its counts and bits are 0.

    What was not recorded is None. The order of the strings in a population means nothing, and is not random.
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
    schemas: tuple[Any, ...] = along("schema")
    densities: Array | None = along("run", "generation", "schema")
    unitation_history: Array | None = along("run", "generation", "ones")
    counts: Array | None = along("run", "generation", "string")
    populations: Array | None = along("run", "generation", "individual", "locus")
    final_population: Array | None = along("run", "individual", "locus")

    @property
    def runs(self) -> int:
        return len(self.final_generation)

    @property
    def hitting_time(self) -> Array:
        """Each run's first generation with an optimum, or NaN. It is an error if the optimum is not known."""
        return self.times([OPTIMUM])[:, 0]

    @property
    def first_appearance(self) -> Array:
        """The first generation with an instance of each of `schemas`, or NaN: shape (runs, schemas)."""
        return self.condition_times[:, : len(self.schemas)]

    def times(self, conditions: Any, *, executor: Executor | None = None, workers: int | None = None) -> Array:
        """The generation at which each run met each condition, or NaN: shape (runs, conditions).

        Conditions that were not watched are found by making the same runs again from the seed.
        """
        wanted = as_conditions(conditions)
        new = tuple(one for one in wanted if one not in self.conditions)
        times = self.condition_times
        if new:
            times = np.hstack([times, self._replay(new, executor=executor, workers=workers).times[:, : len(new)]])
        return times[:, [(*self.conditions, *new).index(one) for one in wanted]]

    def waiting_time(
        self, condition: Any = OPTIMUM, *, executor: Executor | None = None, workers: int | None = None
    ) -> WaitingTime:
        """How long the runs took to meet a condition. Those that never did are counted as censored."""
        condition = as_condition(condition)
        times = self.times([condition], executor=executor, workers=workers)[:, 0]
        # A streak that was under way at the end may have been the one, so only earlier starts are ruled out.
        ruled_out = np.maximum(self.final_generation - (condition.lasting - 1), 0)
        return WaitingTime.of(times, ruled_out, condition, "generations", self.ga, self.seed)

    def final_counts(self) -> Array:
        """Each run's last generation, as its count of each of the 2^ℓ strings. The runs are made again for it."""
        counts: Array = self._replay((), frozenset({"last_counts"})).last_counts
        return counts

    def _replay(
        self,
        new: tuple[Condition, ...],
        record: frozenset[str] = frozenset(),
        executor: Executor | None = None,
        workers: int | None = None,
    ) -> Records:
        experiment = Experiment(
            ga=self.ga,
            size=self.population_size,
            generations=self.generations,
            seed=self.seed,
            start=self.start,
            children=self.children,
            universal=self.sampling == "universal",
            criteria=criteria((*new, *self.stop_at), self.stop_at, self.ga, self.population_size),
            every=self.generations + 1,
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
        for condition in dict.fromkeys(self.conditions[len(self.schemas) :]):
            lines.append(self.waiting_time(condition).headline())
        return "\n".join(lines)

    def shown_columns(self) -> Columns:
        """One row for each run."""
        names = "final_generation", "final_mean_fitness", "final_best_fitness"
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

    def plot(self, ax: Axes | None = None, *, y: str = "mean_fitness", label: str | None = None) -> Axes:
        """Each run's "mean_fitness" or "best_fitness" against the generation, and their average."""
        return draw("runs:plot_runs", self, ax, y, label)

    def plot_densities(self, ax: Axes | None = None, *, run: int = 0, labels: Sequence[str] | None = None) -> Axes:
        """The density of each schema in one run, which shows hitchhiking."""
        return draw("runs:plot_densities", self, ax, run, labels)
