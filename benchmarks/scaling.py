"""Time and memory at about ten times the usual size, against the growth that the algorithm has."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gadyn as gd
from benchmarks import inputs
from benchmarks.harness import Row, duration, race, report

SLACK = 2
"""The larger size falls out of the processor's caches, and buffers come in powers of 2."""

Work = Callable[[], object]


class Case(NamedTuple):
    """`prepare(size)` returns the work. `time` and `memory` are the factors by which the algorithm says they grow."""

    name: str
    prepare: Callable[[int], Work]
    sizes: tuple[int, int]
    time: float
    memory: float


def step(model: gd.Model) -> Work:
    return partial(model.step, model.step(model.uniform()))


def simulation(ga: gd.GA, size: int = 10_000, generations: int = 50, runs: int = 1) -> Work:
    return partial(gd.simulate, ga, size, generations, runs, seed=1, workers=1)


def plateau(length: int, **parts: object) -> gd.GA:
    return gd.GA(gd.SlopingPlateau(length, 5, 5, length // 5), mutation=0.5 / length, **parts)


def chain(size: int) -> Work:
    model = inputs.strings(2)
    return lambda: gd.MarkovChain(model, size).stationary_distribution()


def reading(length: int) -> Work:
    return partial(gd.read_fitness_table, Path(inputs.table_file(length)).rename(f"{length}.csv"))


def saving(runs: int) -> Work:
    result = simulation(plateau(50), 10, 1000, runs)()
    return lambda: (result.save("runs.nc"), gd.load("runs.nc"))


def sweeping(points: int) -> Work:
    grid = {"population_size": range(100, 100 + points)}
    return partial(gd.sweep, gd.simulate, plateau(50), grid, generations=1, seed=1, workers=1)


def trajectory(generations: int) -> Work:
    model = gd.UnitationModel(plateau(50))
    return partial(gd.iterate, model, model.uniform(), generations)


def diagram(length: int) -> Work:
    return lambda: gd.bifurcation_diagram(gd.UnitationModel(plateau(length)), span=(0.05 / length, 3 / length))


def one_point(length: int) -> Work:
    return step(inputs.strings(length, crossover=gd.OnePointCrossover()))


CASES = [
    Case("a unitation step, ℓ", lambda n: step(gd.UnitationModel(plateau(n))), (50, 500), 1000, 100),
    Case("a diagram, ℓ", diagram, (25, 250), 1000, 100),
    Case("`iterate`, generations", trajectory, (1000, 10_000), 10, 10),
    Case("a full step on a genetic map, ℓ", lambda n: step(inputs.strings(n)), (14, 17), 27, 8),
    Case("a full step with one-point crossover, ℓ", one_point, (17, 20), 8 * 20 / 17, 8),
    Case("`simulate`, N", lambda n: simulation(plateau(50), n), (10_000, 100_000), 10, 10),
    Case("`simulate`, N", lambda n: simulation(plateau(50), n, 10), (1_000_000, 10_000_000), 10, 10),
    Case("`simulate`, ℓ", lambda n: simulation(plateau(n)), (128, 1280), 10, 10),
    Case("`simulate`, runs", lambda n: simulation(plateau(50), 100, 200, n), (100, 1000), 10, 10),
    Case("`simulate` as counts, N", lambda n: simulation(plateau(50, crossover=None), n, 5000), (10**8, 10**9), 1, 1),
    Case("`MarkovChain` from 286 to 2,925 states, N", chain, (10, 24), (2925 / 286) ** 3, (2925 / 286) ** 2),
    Case("`sweep`, points", sweeping, (20, 200), 10, 10),
    Case("`read_fitness_table`, ℓ", reading, (12, 15), 8 * 15 / 12, 8 * 15 / 12),
    Case("saving and loading, runs", saving, (100, 1000), 10, 10),
]


def peak_bytes(work: Work) -> int:
    """What Python, NumPy and the kernels hold at once, beyond what was there before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def rows() -> Iterator[Row]:
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            sides = list(map(case.prepare, case.sizes))
            (short, long), (small, large) = race(*sides, rounds=2), map(peak_bytes, sides)
        work, against = f"{case.name} = {case.sizes[1]:,}", f"{case.sizes[0]:,}"
        for what, ratio, law, detail in (
            ("time", long / short, case.time, f"{duration(long)} against {duration(short)}"),
            ("memory", large / small, case.memory, f"{large / 1e6:.3g} MB against {small / 1e6:.3g} MB"),
        ):
            yield Row(f"{what} of {work}", against, ratio, round(SLACK * law), f"{detail}; in theory {law:.0f}×", True)


if __name__ == "__main__":
    report(rows())
