"""The time to the optimum and to each level (Tables 1, 2 and 5).

Each GA has 10,000 runs, where the paper has 50. The first population is generation 0. Table 2's last column and Table
5's first row repeat Table 1. The paper's standard errors are judged too, because a difference in means is measured by
them.
"""

from typing import Any

import numpy as np

from papers.judging import Array, Page, above, below, every, matches, mean, replicas, typical
from papers.royal_road.setting import FLAT_ROAD, LEVELS, PAPER_RUNS, SCHEMAS, road_ga, to_optimum

TO_OPTIMUM = {  # where; mean, its standard error, median
    "with crossover": ("Table 1", 590, 50, 542),
    "without crossover": ("Table 1", 1022, 46, 1000),
    "on the flat road": ("Table 5", 427, 34, 372),
}
TO_ORDER = {  # mean and standard error
    "with crossover": {8: (0.01, 0.1), 16: (28, 4), 32: (152, 16)},
    "without crossover": {8: (0.3, 0.25), 16: (106, 14), 32: (386, 26)},
}


def standard_error(times: Array, axis: int) -> Any:
    return times.std(axis=axis, ddof=1) / np.sqrt(times.shape[axis])


def run(page: Page) -> None:
    count = page.runs(10_000, quick=300)
    gas = road_ga(), road_ga(crossover=False), road_ga(FLAT_ROAD)
    runs = {name: to_optimum(page, ga, count, schemas=SCHEMAS) for name, ga in zip(TO_OPTIMUM, gas, strict=True)}

    ax = page.figure("arrivals", "The share of runs that have found the optimum. Dots mark the paper's medians.")
    for name, (where, printed, error, median) in TO_OPTIMUM.items():
        times = runs[name].hitting_time
        page.claim(where, f"Mean generations to the optimum, {name}", matches(mean(times), printed, error))
        for what, statistic, value in (
            ("The mean's standard error in 50 runs", standard_error, error),
            ("The median", np.median, median),
        ):
            outcomes = replicas(statistic, times, PAPER_RUNS, page.seed())
            page.claim(where, f"{what}, {name}", typical(outcomes, value, PAPER_RUNS / count))
        runs[name].waiting_time().plot(ax, label=name)
        ax.plot(median, 0.5, "o", color=ax.lines[-1].get_color(), markeredgecolor="black", zorder=3)
    ax.set_xlim(0, 3000)

    first = {
        name: {order: mean(runs[name].first_appearance[:, level].min(axis=1)) for order, level in LEVELS.items()}
        for name in TO_ORDER
    }
    for name, orders in TO_ORDER.items():
        for order, (generation, spread) in orders.items():
            statement = f"The first schema of order {order}, {name}"
            page.claim("Table 2", statement, matches(first[name][order], generation, spread))
    sexual, asexual = first.values()
    sooner = {f"order {order}": above(asexual[order] - sexual[order], 0) for order in LEVELS}
    page.claim("§4.1", "Crossover shortens the wait at each level (generations saved)", every(sooner))
    page.claim("§4.1", "It speeds up the search considerably (ratio of means)", above(asexual[64] / sexual[64], 1.5))
    page.claim("§4.1", "2,000 generations are over three times the mean run", below(sexual[64], 2000 / 3))

    full, flat = (runs[name].hitting_time for name in ("with crossover", "on the flat road"))
    page.claim("§4.2", "The flat road is faster (generations saved)", above(mean(full) - mean(flat), 0, 590 - 427))
    saved = np.subtract(*(replicas(np.mean, times, PAPER_RUNS, page.seed()) for times in (full, flat)))
    page.claim("Table 5", "The size of that saving in 50 runs", typical(saved, 590 - 427, PAPER_RUNS / count))
    slow = replicas(np.mean, runs["without crossover"].hitting_time, PAPER_RUNS, page.seed())
    odds = {"the flat road comes out slower": saved < 0, "the mean without crossover is at most 1022": slow <= 1022}
    rows = [(outcome, f"{flags.mean():.1%}") for outcome, flags in odds.items()]
    page.table("Experiments of the paper's size, drawn from our runs:", ("outcome", "share"), rows)
