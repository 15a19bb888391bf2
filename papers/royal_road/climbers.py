"""The hill climbers (Tables 1 and 5).

The paper's climber is stochastic and iterated, and is not described further. We run steepest ascent and next ascent,
which both restart when stuck, 1,000 times each for 256,000 evaluations. Random-mutation hill climbing, which also takes
neutral steps, is not in the paper.
"""

import numpy as np

import gadyn as gd
from papers.judging import Page, above, below, mean, replicas, share, typical
from papers.royal_road.setting import PAPER_RUNS, POPULATION, ROAD, ROADS, road_ga, to_optimum

BUDGET = 256_000


def run(page: Page) -> None:
    runs, rows = page.runs(1000, quick=50), []
    ax = page.figure("climbers", "The best fitness so far on the full road: the mean, and the middle 80% of runs.")
    for (name, road), where in zip(ROADS.items(), ("Table 1", "Table 5"), strict=True):
        for method in "steepest-ascent", "next-ascent", "random-mutation":
            climbs, label = gd.hill_climb(road, method, BUDGET, runs, seed=page.seed()), method.replace("-", " ")
            found = share(climbs.best_fitness == road.optimum)
            rows.append((name, label, f"{found.value:.1%}", mean(climbs.best_fitness), mean(climbs.evaluations)))
            if road is ROAD:
                climbs.plot(ax)
            if method == "random-mutation":
                ga = mean(to_optimum(page, road_ga(road), runs).hitting_time + 1) * POPULATION
                question = f"On the {name}, does a climber that takes neutral steps beat the GA (ratio of evaluations)?"
                page.answer(question, above(ga / mean(climbs.evaluations), 1))
                continue
            statement = f"On the {name}, {label} needs over 2,000 generations' worth (share of runs that do not)"
            page.claim(where, statement, below(found, 3 / PAPER_RUNS, "0 of 50"))
            if road is ROAD:
                best = replicas(np.max, np.round(100 * climbs.best_fitness / 256), PAPER_RUNS, page.seed())
                statement = f"The best fitness in 50 runs of {label}, in percent of the optimum"
                page.claim("§4.1", statement, typical(best, 38, PAPER_RUNS / runs))
    page.table("The climbers:", ("road", "method", "found the optimum", "best fitness", "evaluations used"), rows)
