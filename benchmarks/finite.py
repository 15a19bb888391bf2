"""The finite GA against packed NumPy and genoxide, and its slowest operators against its plainest."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from types import FunctionType

import numpy as np

import gadyn as gd
from benchmarks.baselines import packed_numpy_ga
from benchmarks.harness import Row, race, report, speed_up

PLATEAU = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
ROYAL_ROAD = gd.GA(gd.RoyalRoad(), gd.SigmaScaling(1.5), gd.OnePointCrossover(0.7), 0.005)
SIZE, GENERATIONS = 10_000, 200


def ours(ga: gd.GA, size: int = SIZE, generations: int = GENERATIONS, **options: object) -> Callable[[], object]:
    return lambda: gd.simulate(ga, size, generations, **{"seed": 1, "workers": 1, "method": "individuals", **options})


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
        lambda: packed_numpy_ga(fitness, 0.01, SIZE, GENERATIONS, 1),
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
    costs = sorted(variant_costs())
    detail = f"slowest of {len(costs)}: {costs[-1][1]}; median {costs[len(costs) // 2][0]:.2g}×"
    yield Row("finite GA, any operator, ℓ = 128", "the plateau, per child", costs[-1][0], 4, detail, at_most=True)
    two, one = race(ours(PLATEAU, runs=64, workers=2), ours(PLATEAU, runs=64), rounds=3)
    yield speed_up("finite GA, two cores", "one core", two, one, 1.8)


if __name__ == "__main__":
    report(rows())
