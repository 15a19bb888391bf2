"""The GA that the paper studies."""

from collections.abc import Iterator, Sequence
from typing import Any

import gadyn as gd
from papers.judging import Array, Page

POPULATION, PAPER_RUNS = 128, 50
ROAD, FLAT_ROAD = gd.RoyalRoad(), gd.RoyalRoad(missing=(16, 32))
ROADS = {"full road": ROAD, "flat road": FLAT_ROAD}
SCHEMAS = list(ROAD.schemas)
"""The tree, level by level from the blocks up, so that schema 8 + i joins schemas 2i and 2i + 1."""
LEVELS = {8: slice(0, 8), 16: slice(8, 12), 32: slice(12, 14), 64: slice(14, 15)}


def road_ga(landscape: gd.Landscape = ROAD, crossover: bool = True) -> gd.GA:
    return gd.GA(landscape, gd.SigmaScaling(cap=1.5), gd.OnePointCrossover(0.7) if crossover else None, mutation=0.005)


def to_optimum(page: Page, ga: gd.GA, runs: int, size: int = POPULATION, **options: Any) -> gd.Runs:
    """Runs that go on until they find the optimum."""
    limit = 10**6
    return gd.simulate(
        ga, size, limit, runs, seed=page.seed(), children=2, stop_at="optimum", record_every=limit, **options
    )


def histories(page: Page, ga: gd.GA, runs: int, schemas: Sequence[str]) -> Iterator[Array]:
    """Each run's densities (generation, schema), up to the optimum. Batches keep the memory small."""
    for done in range(0, runs, 20):
        batch = gd.simulate(
            ga,
            POPULATION,
            6000,
            min(20, runs - done),
            seed=page.seed(),
            children=2,
            stop_at="optimum",
            schemas=schemas,
            record="densities",
        )
        assert batch.densities is not None and not batch.waiting_time().censored
        for densities, last in zip(batch.densities, batch.final_generation, strict=True):
            yield densities[: last + 1]
