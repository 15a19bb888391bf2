"""The finite GA against packed NumPy, genoxide and IOHexperimenter, and its slowest operators against its plainest."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from types import FunctionType

import numpy as np
from llvmlite.binding import get_host_cpu_features

import gadyn as gd
from benchmarks.baselines import packed_numpy_ga
from benchmarks.harness import Row, race, report, speed_up

PLATEAU = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
ROYAL_ROAD = gd.GA(gd.RoyalRoad(), gd.SigmaScaling(1.5), gd.OnePointCrossover(0.7), 0.005)
SIZE, GENERATIONS = 10_000, 200
AVX2_ALONE = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def ours(ga: gd.GA, size: int = SIZE, generations: int = GENERATIONS, **options: object) -> Callable[[], object]:
    return lambda: gd.simulate(ga, size, generations, **{"seed": 1, "workers": 1, "method": "individuals", **options})


def packed_numpy() -> object:
    return packed_numpy_ga(np.array(PLATEAU.landscape.unitation_values(), dtype=float), 0.01, SIZE, GENERATIONS, 1)


def peer_rows() -> Iterator[Row]:
    import genoxide as gx

    def genoxide(problem, length, size, generations, crossover, rate, mutation):
        operators = {"select": gx.Roulette(), "crossover": crossover, "mutation": gx.BitFlip(rate=mutation)}
        ga = gx.Ga(
            gx.Binary(length), population_size=size, crossover_rate=rate, scheme=gx.Generational(0), seed=1, **operators
        )
        return lambda: ga.run(problem, generations=generations, batch=isinstance(problem, FunctionType))

    fitness = np.array(PLATEAU.landscape.unitation_values(), dtype=float)
    mine, numpy, rust = race(
        ours(PLATEAU),
        packed_numpy,
        genoxide(lambda bits: fitness[bits.sum(axis=1)], 50, SIZE, GENERATIONS, gx.UniformCrossover(), 1, 0.01),
    )
    work = "finite GA, plateau, ℓ = 50, N = 10,000"
    yield speed_up(work, "bit-packed NumPy", mine, numpy, 3)
    yield speed_up(work, "genoxide", mine, rust, 25)
    mine, rust = race(
        ours(ROYAL_ROAD, 128, 10_000, children=2),
        genoxide(gx.problems.binary.RoyalRoad.r2(), 64, 128, 10_000, gx.PointCrossover(1), 0.7, 0.005),
    )
    yield speed_up("finite GA, Royal Road, N = 128", "genoxide", mine, rust, 5)


def avx2_rows() -> Iterator[Row]:
    """Both sides without AVX-512, in a process of their own."""
    if get_host_cpu_features().get("avx2"):
        script = "from benchmarks.finite import *; print(*race(ours(PLATEAU), packed_numpy, rounds=15))"
        mine, numpy = map(
            float, subprocess.check_output([sys.executable, "-c", script], env=os.environ | AVX2_ALONE).split()
        )
        yield speed_up("finite GA, plateau, AVX2 alone", "bit-packed NumPy", mine, numpy, 3)


def _evaluate(problem: Callable[..., float], strings: Iterable[object]) -> None:
    for string in strings:
        problem(string)


def elitist_rows() -> Iterator[Row]:
    """Whole runs, to the optimum or 10⁵ children, against a peer that only evaluates strings that it is handed."""
    import ioh

    for length, (ea_target, ga_target) in {104: (20, 10), 1000: (200, 50)}.items():
        problem = ioh.get_problem("OneMax", 1, length, ioh.ProblemClass.PBO)
        strings = np.random.default_rng(0).integers(2, size=(2000, length), dtype=np.int32)
        peers = [partial(_evaluate, problem, rows) for rows in (strings.tolist(), strings)]
        cases = [
            ("(1+1) EA, OneMax", gd.OneMax(length), 1, ea_target),
            ("(1+1) EA, Jump", gd.Jump(length, 4), 1, ea_target),
            ("(1+1) EA, Royal Road", gd.RoyalRoad(length // 8, 8), 1, ea_target),
            ("(20+1) GA, Jump", gd.Jump(length, 4), 20, ga_target),
        ]
        for name, landscape, size, target in cases:
            ga = gd.GA(landscape, mutation=1 / length, replacement=gd.Plus(1))
            run = ours(ga, size, 10**5, runs=200, stop_at="optimum", record_every=10**5)
            mine, lists, arrays = np.divide(race(run, *peers, rounds=3), [run().evaluations.sum(), 2000, 2000])
            row = speed_up(f"{name}, ℓ = {length:,}, an evaluation", "ioh on lists", mine, lists, target)
            yield row._replace(detail=f"{row.detail}; {arrays / mine:.0f}× ioh on NumPy rows")


def variants() -> Iterator[tuple[str, Callable[[], object]]]:
    """Each built-in operator and unitation landscape in turn, at ℓ = 128."""
    length, rng = 128, np.random.default_rng(0)
    base = gd.GA(gd.SlopingPlateau(length, 5, 5, 30), mutation=0.01)
    masks = {"".join(map(str, rng.integers(2, size=length))): 1 / 32 for _ in range(32)}
    changes = {
        "landscape": [gd.OneMax(length), gd.Trap(length), gd.Jump(length, 4), gd.TwoPeaks(length)],
        "selection": [gd.Tournament(8), gd.LinearRanking(), gd.Truncation(0.3), gd.SigmaScaling(1.5), gd.Boltzmann(2)],
        "crossover": [
            *(None, gd.UniformCrossover(0.5), gd.UniformCrossover(1, 0.3), gd.GenePool(), gd.OnePointCrossover()),
            *(gd.TwoPointCrossover(), *map(gd.NPointCrossover, (4, 15, 60, 120)), gd.MaskCrossover(masks)),
            gd.GeneticMap(rng.uniform(0, 0.5, length - 1)),
        ],
        "mutation": [
            *(gd.BitFlip(0.03), gd.BitFlip(0.3), gd.BitFlip(0.1, 0.03), gd.MaskMutation(masks)),
            gd.FlipCount({1: 0.5, 2: 0.5}),
            gd.BitFlip(rng.uniform(0, 0.1, length)),
        ],
    }
    for part, choices in changes.items():
        for choice in choices:
            yield repr(choice)[:40], ours(replace(base, **{part: choice}))
    yield "two children", ours(base, children=2)
    yield "universal sampling", ours(base, sampling="universal")
    # Each child loses the needle, so that one string in the population, or none, holds nearly all the fitness.
    needle = gd.GA(gd.Needle(length, 1e9), mutation=0.06)
    yield "a lone tall needle", ours(needle, start={"0" * length: 1, "01" * (length // 2): SIZE - 1})


def variant_costs() -> Iterator[tuple[float, str]]:
    for name, variant in variants():
        plain, other = race(ours(PLATEAU), variant, rounds=3)
        yield other / plain, name


def rows() -> Iterator[Row]:
    yield from peer_rows()
    yield from avx2_rows()
    yield from elitist_rows()
    costs = sorted(variant_costs())
    detail = f"slowest of {len(costs)}: {costs[-1][1]}; median {costs[len(costs) // 2][0]:.2g}×"
    yield Row("finite GA, any operator, ℓ = 128", "the plateau, per child", costs[-1][0], 4, detail, at_most=True)
    plain, heavy = race(
        ours(PLATEAU), ours(gd.GA(gd.SlopingPlateau(128, 5, 5, 30), mutation=gd.HeavyTailed())), rounds=3
    )
    yield Row(
        "finite GA, HeavyTailed, ℓ = 128", "the plateau, per child", heavy / plain, 4, "six flips a child", at_most=True
    )
    two, one = race(ours(PLATEAU, runs=64, workers=2), ours(PLATEAU, runs=64), rounds=3)
    yield speed_up("finite GA, two cores", "one core", two, one, 1.8)


if __name__ == "__main__":
    report(rows())
