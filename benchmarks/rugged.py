"""The attractors of rugged tables, against iterating the step from every peak."""

import time
from collections.abc import Callable, Iterator

import numpy as np

import gadyn as gd
from benchmarks.harness import Row, duration, race, report, speed_up

MUTATION = 0.001


def random_table(length: int) -> gd.FitnessTable:
    return gd.FitnessTable(np.random.default_rng(length).random(2**length))


def iterated_from_every_peak(model: gd.FullModel) -> list[np.ndarray]:
    ends = []
    for index in gd.local_optima(model.ga).indices:
        p, change = model.vertex(int(index)), 1.0
        while change > 1e-9:
            before, p = p, model.step(p)
            change = np.abs(p - before).max()
        ends.append(p)
    return ends


def once[Answer](work: Callable[[], Answer]) -> tuple[Answer, float]:
    """For work that is too long to repeat."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def against_iteration(landscape: gd.Landscape, name: str, target: float) -> Row:
    model = gd.FullModel(gd.GA(landscape, mutation=MUTATION))
    found = np.array([point.population for point in gd.fixed_points(model, stable_only=True)])
    (ours,) = race(lambda: gd.fixed_points(model, stable_only=True), rounds=1)
    ends, peer = once(lambda: iterated_from_every_peak(model))
    assert all(np.abs(found - end).max(axis=1).min() < 1e-4 for end in ends), "an attractor was missed"
    work = f"the {len(found)} attractors of {name}, ℓ = {model.length}"
    return speed_up(work, f"iterating from its {len(ends)} peaks", ours, peer, target)


def diagram(length: int) -> Row:
    model = gd.FullModel(gd.GA(random_table(length), mutation=MUTATION))
    (search,) = race(lambda: gd.fixed_points(model, stable_only=True), rounds=2)
    drawn, seconds = once(lambda: gd.bifurcation_diagram(model, stable_only=True))
    assert drawn.stable_count(MUTATION) == len(gd.fixed_points(model, stable_only=True))
    work = f"a diagram of the {len(drawn.branches)} branches of attractors of a random table, ℓ = {length}"
    detail = f"{duration(seconds)} against {duration(search)}"
    return Row(work, "one search for them", seconds / search, 30, detail, at_most=True)


def rows() -> Iterator[Row]:
    yield against_iteration(random_table(8), "a random table", 10)
    yield against_iteration(random_table(10), "a random table", 10)
    yield against_iteration(gd.NK(13, 3, seed=1), "NK with K = 3", 25)
    yield against_iteration(gd.NK(16, 2, seed=1), "NK with K = 2", 25)
    yield diagram(10)


if __name__ == "__main__":
    report(rows())
