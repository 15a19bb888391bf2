"""The time to combine two components (Tables 3 and 4).

A gap runs from the discovery of the later component to the first appearance of their combination, and only gaps above 0
count as cases. Table 3 dates a component from its first appearance. Table 4 dates it from the start of its first streak
of 10 generations, and we count a streak that is alive when the run ends. There are 5,000 runs.
"""

from typing import Any

import numpy as np

import gadyn as gd
from papers.judging import Array, Page, above, matches, pooled, replicas, typical
from papers.royal_road.setting import LEVELS, PAPER_RUNS, SCHEMAS, road_ga, to_optimum

TABLES = {  # by the components' order: mean gap, its standard error, cases
    "Table 3": {8: (179, 26, 110), 16: (139, 27, 27), 32: (165, 21, 21)},
    "Table 4": {8: (118, 31, 55), 16: (20, 7, 13), 32: (1, 0, 3)},
}


def mean_gap(gaps: Array, axis: int) -> Any:
    """The mean over all cases in each experiment that has any, rounded as in the paper."""
    totals, cases = gaps.sum(axis=(axis, -1)), (gaps > 0).sum(axis=(axis, -1))
    return np.round(totals[cases > 0] / cases[cases > 0])


def run(page: Page) -> None:
    count = page.runs(5000, quick=250)
    runs = to_optimum(page, road_ga(), count, schemas=SCHEMAS)
    first = runs.first_appearance
    lasting = runs.times([gd.Share(schema, lasting=n) for n in (10, 3) for schema in SCHEMAS]).reshape(count, 2, -1)

    for (where, printed), found in zip(TABLES.items(), (first, lasting[:, 0]), strict=True):
        for order, (value, error, cases) in printed.items():
            both = found[:, LEVELS[order]].reshape(count, -1, 2).max(axis=2)
            gaps = np.maximum(first[:, LEVELS[2 * order]] - both, 0)
            if error:
                judgement = matches(pooled(gaps.sum(axis=1), (gaps > 0).sum(axis=1)), value, error)
            else:
                judgement = typical(replicas(mean_gap, gaps, PAPER_RUNS, page.seed()), value, PAPER_RUNS / count)
            page.claim(where, f"The mean gap for components of order {order}", judgement)
            outcomes = replicas(np.sum, (gaps > 0).sum(axis=1), PAPER_RUNS, page.seed())
            page.claim(where, f"The cases of order {order} in 50 runs", typical(outcomes, cases, PAPER_RUNS / count))

    fleeting = (lasting[:, 1] > first)[:, LEVELS[8]].sum(axis=1)
    statement = "A block's first appearance very often lasts only one or two generations (share)"
    page.claim("§4.1", statement, above(pooled(fleeting, np.full(count, 8)), 0.25))
