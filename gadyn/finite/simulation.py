"""Running the finite GA."""

import secrets
from concurrent.futures import Executor
from typing import Any

import numpy as np

from finitega import Experiment, unpack
from gacore import engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.validation import COUNT, NATURAL, Bounds, is_sequence, require_at_most, unknown
from gadyn.finite.conditions import OPTIMUM, Share, as_conditions
from gadyn.finite.ensembles import run_ensemble
from gadyn.finite.methods import with_method
from gadyn.finite.runs import Runs, criteria
from gadyn.finite.starts import read_start

_LARGEST_COUNT = 10**15
_SAMPLERS = ("roulette", "universal")
_RECORDS = {
    "unitation": "classes",
    "densities": "densities",
    "counts": "counts",
    "populations": "populations",
    "final_population": "last_population",
}


def simulate(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 1,
    *,
    seed: int | None = None,
    start: Any = None,
    stop_at: Any = None,
    children: int = 1,
    sampling: str = "roulette",
    schemas: Any = (),
    record: Any = (),
    record_every: int = 1,
    method: str = "auto",
    executor: Executor | None = None,
    workers: int | None = None,
) -> Runs:
    """Run the GA with a finite population, `runs` times, from generation 0 to at most `generations`.

    By default each generation is N independent draws from G(p), the infinite model's step from the last one.
    Run i depends on the seed and on i, and not on how many runs there are or where they are run.

    start: a string, a list of strings, {string: copies}, or a model's population to sample. By default random.
    stop_at: "optimum", a fitness, a condition such as `Share("optimum", 0.5)`, or a list (the first that is met).
    children: 1 or 2 from each mating.
    sampling: "roulette" for independent draws of parents, or "universal" for stochastic universal sampling.
    schemas: schemas, or other targets of `Share`, whose first appearances are noted.
    record: any of "unitation", "densities" (of the schemas), "counts" (of all 2^ℓ strings), "populations" and
        "final_population". Mean and best fitness are always recorded.
    record_every: keep only every so many generations. Conditions are still tested in all.
    method: "individuals" makes every child. "classes" and "strings" draw counts, at a cost that does not depend
        on N. They all have the same law, and "auto" takes the cheapest that is exact.
    executor, workers: where the runs go. By default, to one thread for each core.
    """
    require_ga(ga)
    size, generations = COUNT.check("population_size", population_size), NATURAL.check("generations", generations)
    runs = COUNT.check("runs", runs)
    for name, count in (("population_size", size), ("generations", generations)):
        require_at_most(name, count, _LARGEST_COUNT, "larger counts are not exact in float64")
    if sampling not in _SAMPLERS:
        raise unknown("sampling", sampling, _SAMPLERS)
    stops = as_conditions(stop_at)
    traced = tuple(map(Share, schemas if is_sequence(schemas) or hasattr(schemas, "keys") else [schemas]))
    reachable = ga.landscape.unitation_values() is not None or ga.landscape.optimum is not None
    conditions = (*traced, *stops, *[Share(OPTIMUM)] * reachable)
    experiment = Experiment(
        ga=ga,
        size=size,
        generations=generations,
        seed=read_seed(seed),
        start=read_start(start, ga.length, size),
        children=Bounds(1, 2, integer=True).check("children", children),
        universal=sampling == "universal",
        criteria=criteria(conditions, stops, ga, size),
        densities=len(traced),
        record=_read_record(record, bool(traced)),
        every=min(COUNT.check("record_every", record_every), generations + 1),
    )
    experiment, method = with_method(experiment, method)
    records = run_ensemble(experiment, method, runs, executor, workers)

    def kept(name: str) -> Any:
        if name not in experiment.record:
            return None
        return unpack(getattr(records, name), ga.length) if "population" in name else getattr(records, name)

    return Runs(
        ga=ga,
        population_size=size,
        generations=generations,
        seed=experiment.seed,
        start=experiment.start,
        stop_at=stops,
        children=experiment.children,
        sampling=sampling,
        method=method,
        generation=np.arange(experiment.recorded) * experiment.every,
        mean_fitness=records.mean,
        best_fitness=records.best,
        final_generation=records.last[:, 0].astype(np.int64),
        final_mean_fitness=records.last[:, 1],
        final_best_fitness=records.last[:, 2],
        unitation=records.last_classes,
        conditions=conditions,
        condition_times=records.times,
        schemas=tuple(share.target for share in traced),
        densities=kept("densities"),
        unitation_history=kept("classes"),
        counts=kept("counts"),
        populations=kept("populations"),
        final_population=kept("last_population"),
    )


def require_ga(ga: object) -> None:
    engine.require_ga("this", ga)


def read_seed(seed: int | None) -> int:
    """The seed, or a fresh one that the result will carry."""
    return secrets.randbits(52) if seed is None else int(NATURAL.check("seed", seed))


def _read_record(record: Any, has_schemas: bool) -> frozenset[str]:
    names = [] if record is None else list(record) if is_sequence(record) or isinstance(record, set) else [record]
    for name in names:
        if not isinstance(name, str) or name not in _RECORDS:
            raise unknown("record", name, _RECORDS)
    if "densities" in names and not has_schemas:
        raise InputError('record has "densities", but there are no schemas; pass schemas=["11**", ...]')
    return frozenset(_RECORDS[name] for name in names)
