"""The block model's speed, and its count of attractors against the full model's on random GAs.

`python -m benchmarks.blocks campaign [FIRST LAST]` runs the comparison alone.
"""

import sys
from collections.abc import Iterator

import numpy as np

import gadyn as gd
from benchmarks.harness import Row, duration, race, report, speed_up

CAMPAIGN = 300


def random_ga(seed: int, longest: int = 8) -> gd.GA:
    """A unitation GA for an even seed, and one on blocks for an odd one."""
    rng = np.random.default_rng(seed)

    def table(loci: int) -> gd.Landscape:
        values = rng.integers(1, 6, loci + 1) if rng.random() < 0.3 else np.exp(rng.normal(size=loci + 1)).round(2)
        return gd.UnitationTable((values + 0.1).tolist())

    if seed % 2:
        size = int(rng.integers(2, longest // 2 + 1))
        copies = int(rng.integers(2, longest // size + 1))
        blocks = [table(size)] * copies if rng.random() < 0.7 else [table(size) for _ in range(copies)]
        landscape = gd.Concatenated(blocks) + (0.5 * table(size * copies) if rng.random() < 0.3 else 0)
    else:
        landscape = table(int(rng.integers(2, longest + 1)))
    selections = [gd.Proportional()] * 3 + [gd.Tournament(2), gd.LinearRanking(1.8), gd.Boltzmann(0.7)]
    rate = 1 if rng.random() < 0.5 else round(rng.uniform(0.1, 1), 2)
    crossovers = [gd.UniformCrossover(rate)] * 3 + [gd.UniformCrossover(rate, 0.3), gd.GenePool(rate)]
    mutation = float(f"{10 ** rng.uniform(-3, -1):.2g}")
    return gd.GA(landscape, selections[rng.integers(6)], crossovers[rng.integers(5)], mutation)


def stable_count_on_strings(ga: gd.GA) -> int:
    return len(gd.fixed_points(gd.FullModel(ga), stable_only=True))


def campaign(first: int = 0, last: int = CAMPAIGN) -> Row:
    """A GA agrees if the two counts are equal and the search was not cut short."""
    agreeing = asymmetric = 0
    for seed in range(first, last):
        points = gd.fixed_points(gd.model_for(ga := random_ga(seed)), stable_only=True)
        asymmetric += bool(points.asymmetric)
        try:
            expected: object = stable_count_on_strings(ga)
        except gd.SolverError as error:
            expected = f"an error: {error}"
        if expected == points.stable_count and not points.uncounted:
            agreeing += 1
        else:
            print(f"seed {seed}: {points.stable_count}{'+' * points.uncounted} against {expected}", flush=True)
    detail = f"{asymmetric} have asymmetric attractors"
    return Row("random GAs with the same count of attractors", "`FullModel`", agreeing, last - first, detail, unit="")


def road(blocks: int, size: int, crossover: gd.Crossover | None) -> gd.BlockModel:
    return gd.BlockModel(gd.GA(gd.FlatRoyalRoad(blocks, size) + 1, crossover=crossover, mutation=0.005))


def against_strings() -> Row:
    model = road(4, 4, gd.UniformCrossover())
    full, p = gd.FullModel(model.ga), model.step(model.uniform())
    strings = model.lift(p)
    ours, peer = race(lambda: model.step(p), lambda: full.step(strings), rounds=30)
    np.testing.assert_allclose(model.lift(model.step(p)), full.step(strings), rtol=1e-9)
    return speed_up("a generation on 4 blocks of 4, uniform crossover", "`FullModel`", ours, peer, 50)


def against_a_product(crossover: gd.Crossover | None, size: int, rounds: int) -> Row:
    model, matrix = road(8, 8, crossover), np.random.default_rng(0).random((size, size))
    p = model.step(model.uniform())
    ours, peer = race(lambda: model.step(p), lambda: matrix @ matrix, rounds=rounds)
    work = f"a generation of the 64-bit flat road, {'no' if crossover is None else crossover.kind} crossover"
    detail = f"{duration(ours)} against {duration(peer)}"
    return Row(work, f"a product of two {size:,} × {size:,} matrices", ours / peer, 1, detail, at_most=True)


def memory() -> Row:
    from benchmarks.isolation import cost_of

    step = "(model := BlockModel(GA(FlatRoyalRoad({0}, {0}) + 1, mutation=0.005))).step(model.uniform())"
    used = cost_of(f"{step.format(2)}; {step.format(8)}").memory
    return Row("memory for that generation", "the import", used / 1e9, 2, at_most=True, unit=" GB")


def families() -> Row:
    jump = gd.UnitationModel(gd.GA(gd.Jump(100, 4), mutation=1e-5))
    plateau = gd.UnitationModel(gd.GA(gd.SlopingPlateau(100, 5, 5, 28)))
    ours, peer = race(lambda: gd.fixed_points(jump), lambda: gd.bifurcation_diagram(plateau))
    assert gd.fixed_points(jump).stable_count == 3_921_226
    work, detail = "`fixed_points` on `Jump(100, 4)`, with families", f"{duration(ours)} against {duration(peer)}"
    return Row(work, "the plateau's default diagram, ℓ = 100", ours / peer, 5, detail, at_most=True)


def rows() -> Iterator[Row]:
    yield families()
    yield against_strings()
    yield from (against_a_product(crossover, 700, 20) for crossover in (None, gd.GenePool()))
    yield against_a_product(gd.UniformCrossover(), 6000, 1)
    yield memory()


if __name__ == "__main__":
    report([campaign(*map(int, sys.argv[2:]))] if sys.argv[1:2] == ["campaign"] else rows())
