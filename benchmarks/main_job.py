"""Iterating the unitation model, its diagram and its region, against the tensor and AUTO-07p."""

import time
from collections.abc import Iterator

import numpy as np

import gadyn as gd
import unitation
from benchmarks import auto
from benchmarks.baselines import tensor_generations
from benchmarks.harness import Row, duration, race, report, speed_up
from benchmarks.isolation import cost_of

RATES = ("mutation.rate", (0.001, 0.06))


def plateau(length: int, k: int) -> gd.UnitationModel:
    return gd.UnitationModel(gd.GA(gd.SlopingPlateau(length, 5, 5, k), mutation=0.5 / length))


def generations(length: int, k: int, target: float) -> Row:
    model = plateau(length, k)
    start = model.uniform()
    plain = start, model.fitness, unitation.crossover_tensor(length, 1), unitation.mutation_matrix(length, 0.5 / length)
    ours, peer = race(lambda: gd.iterate(model, start, 1000), lambda: tensor_generations(*plain, 1000))
    np.testing.assert_allclose(gd.iterate(model, start, 1000).final, tensor_generations(*plain, 1000), atol=1e-9)
    return speed_up(f"1,000 generations by `iterate`, ℓ = {length}", "the tensor method", ours, peer, target)


def diagram(length: int, k: int, target: float) -> Row:
    model = plateau(length, k)
    auto.prepare(length, k, 0.06)
    ours, peer = race(lambda: gd.bifurcation_diagram(model, *RATES), lambda: auto.diagram(length))
    np.testing.assert_allclose(gd.bifurcation_diagram(model, *RATES).folds, auto.diagram(length), rtol=1e-5)
    return speed_up(f"the plateau's diagram with full stability, ℓ = {length}", "AUTO-07p", ours, peer, target)


def long_diagram(name: str, ga: gd.GA) -> Row:
    model, size = gd.UnitationModel(ga), ga.length + 1
    matrix = np.random.default_rng(0).random((size, size))
    (ours,), (solve,) = (
        race(lambda: gd.bifurcation_diagram(model), rounds=1),
        race(lambda: np.linalg.solve(matrix, matrix[0])),
    )
    work = f"a default diagram, {name}, ℓ = {ga.length:,}"
    return Row(work, "a dense solve of its size", ours / solve, 2000, duration(ours), at_most=True)


def long_diagrams() -> Iterator[Row]:
    for length in (200, 1000):
        yield long_diagram("plateau", gd.GA(gd.SlopingPlateau(length, 5, 5, length // 4)))
    needle, sloping = gd.Needle(350, 6), gd.SlopingPlateau(350, 5, 5, 90)
    yield long_diagram("plateau, no crossover", gd.GA(sloping, crossover=None))
    yield long_diagram("plateau, crossover at 0.1", gd.GA(sloping, crossover=gd.UniformCrossover(0.1)))
    yield long_diagram("plateau, tournament, no crossover", gd.GA(sloping, gd.Tournament(2), None))
    yield long_diagram("needle, sigma scaling", gd.GA(needle, gd.SigmaScaling(1.5)))
    yield long_diagram("trap, linear ranking", gd.GA(gd.Trap(350), gd.LinearRanking(1.5)))
    yield long_diagram("OneMax, truncation", gd.GA(gd.OneMax(200), gd.Truncation(0.5)))


def region() -> Row:
    model = plateau(50, 10)
    (ours,) = race(lambda: gd.bistability_region(model, RATES, ("crossover.rate", (0, 1))), rounds=3)
    auto.prepare(50, 10, 0.06)
    auto.diagram(50)
    start = time.perf_counter()
    reached = auto.fold_curve(50)
    row = speed_up("the plateau's region with its cusp, ℓ = 50", "AUTO-07p", ours, time.perf_counter() - start, 10)
    return row._replace(detail=f"{row.detail}, in which AUTO follows one fold from χ = 1 to {reached:.2f}")


def memory() -> Row:
    """The import includes Numba, which a step on two classes loads."""
    step = "(model := UnitationModel(GA(Needle({}, 6), mutation=0.001))).step(model.uniform())"
    used = cost_of(f"{step.format(1)}; {step.format(1000)}").memory
    return Row("memory for a step, ℓ = 1,000", "the import", used / 1e6, 100, at_most=True, unit=" MB")


def rows() -> Iterator[Row]:
    yield from (generations(*case) for case in ((50, 10, 3), (100, 28, 15), (200, 56, 30)))
    auto.build()
    yield from (diagram(*case) for case in ((50, 10, 3), (100, 28, 6)))
    yield from long_diagrams()
    yield region()
    yield memory()


if __name__ == "__main__":
    report(rows())
