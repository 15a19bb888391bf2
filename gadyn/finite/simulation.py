"""Running the finite GA."""

import secrets
from collections.abc import Collection
from concurrent.futures import Executor
from typing import Any, Literal, TypedDict, get_args

import numpy as np

from finitega import Experiment, unpack
from gacore.engine import require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.validation import COUNT, NATURAL, Bounds, is_sequence, require_at_most, unknown
from gadyn.finite.conditions import OPTIMUM, Conditions, Share, Target, as_conditions
from gadyn.finite.ensembles import run_ensemble
from gadyn.finite.methods import Method, require_fitting_replacement, with_method
from gadyn.finite.runs import Runs, criteria
from gadyn.finite.starts import StartLike, read_start

_LARGEST_COUNT = 10**15
type Sampling = Literal["roulette", "universal"]
type Recording = Literal["unitation", "densities", "counts", "populations", "final_population"]
_SAMPLERS = get_args(Sampling.__value__)
_RECORDS = {
    "unitation": "classes",
    "densities": "densities",
    "counts": "counts",
    "populations": "populations",
    "final_population": "last_population",
}


class RunOptions(TypedDict, total=False):
    """The options of `simulate` that decide what is run, and where."""

    start: StartLike
    children: Literal[1, 2]
    sampling: Sampling
    method: Method
    executor: Executor | None
    workers: int | None


def simulate(
    ga: GA,
    population_size: int,
    generations: int,
    runs: int = 1,
    *,
    seed: int | None = None,
    start: StartLike = None,
    stop_at: Conditions = None,
    children: Literal[1, 2] = 1,
    sampling: Sampling = "roulette",
    schemas: str | Collection[Target] = (),
    record: Recording | Collection[Recording] | None = (),
    record_every: int = 1,
    method: Method = "auto",
    executor: Executor | None = None,
    workers: int | None = None,
) -> Runs:
    """Run the GA with a finite population, `runs` times, from generation 0 to at most `generations`.

    By default each generation is N independent draws from G(p), the infinite model's step from the last one. A run
    in which no string can breed ends there, and is marked `extinct`.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    population_size : int
        N, or the μ of a (μ+λ) or (μ,λ) algorithm.
    generations : int
        The last generation.
    runs : int, default 1
        How many independent runs to make.
    seed : int, optional
        Run i depends on the seed and on i alone. Without one, the result carries the seed that was drawn.
    start : str, sequence, mapping or fixed point, optional
        A string, a list of strings, {string: copies}, or a model's population to sample. By default, random strings.
    stop_at : condition or list of conditions, optional
        "optimum", a fitness, or a condition such as `Share("optimum", 0.5)`. The first that is met ends a run.
    children : {1, 2}, default 1
        How many come from each mating.
    sampling : {"roulette", "universal"}
        Independent draws of parents, or stochastic universal sampling.
    schemas : list, optional
        Schemas, or other targets of `Share`, whose first appearances are noted.
    record : str or list of str, optional
        Any of "unitation", "densities" (of the schemas), "counts" (of all 2^ℓ strings), "populations" and
        "final_population". Mean and best fitness are always recorded.
    record_every : int, default 1
        Keep only every so many generations. Conditions are still tested in all.
    method : {"auto", "individuals", "classes", "strings"}
        "individuals" makes every child. The last two draw counts, at a cost that does not depend on N. All have the
        same distribution, and "auto" takes the cheapest that is exact.
    executor : concurrent.futures.Executor, optional
        Where the runs go. By default, to threads.
    workers : int, optional
        How many workers to split them for. By default, one for each core.

    Returns
    -------
    Runs

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.OneMax(20), gd.Tournament(2), mutation=0.01)
    >>> runs = gd.simulate(ga, population_size=100, generations=30, runs=3, seed=1)
    >>> runs.mean_fitness.shape, runs.final_best_fitness
    ((3, 31), array([20., 20., 20.]))
    """
    require_ga("simulate", ga)
    size, generations = COUNT.check("population_size", population_size), NATURAL.check("generations", generations)
    runs = COUNT.check("runs", runs)
    for name, count in (("population_size", size), ("generations", generations)):
        require_at_most(name, count, _LARGEST_COUNT, "larger counts are not exact in float64")
    require_fitting_replacement(ga, size)
    if sampling not in _SAMPLERS:
        raise unknown("sampling", sampling, _SAMPLERS)
    stops = as_conditions(stop_at)
    targets: Any = schemas if is_sequence(schemas) or hasattr(schemas, "keys") else [schemas]
    traced = tuple(map(Share, targets))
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
        recorded=range(0, generations + 1, min(COUNT.check("record_every", record_every), generations + 1)),
    )
    experiment, chosen = with_method(experiment, method)
    records = run_ensemble(experiment, chosen, runs, executor, workers)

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
        method=chosen,
        generation=experiment.recorded_generations,
        mean_fitness=records.mean,
        best_fitness=records.best,
        final_generation=records.last[:, 0].astype(np.int64),
        final_mean_fitness=records.last[:, 1],
        final_best_fitness=records.last[:, 2],
        unitation=records.last_classes,
        conditions=conditions,
        condition_times=np.where(np.isinf(records.times), np.nan, records.times),
        schemas=tuple(share.target for share in traced),
        densities=kept("densities"),
        unitation_history=kept("classes"),
        counts=kept("counts"),
        populations=kept("populations"),
        final_population=kept("last_population"),
        extinct=records.last[:, 3] == 1,
        unreachable=np.isinf(records.times),
    )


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
