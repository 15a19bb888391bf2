"""Left open: the GA against hill climbers on isolates (section 3).

The paper suggests that crossover crosses an isolate's desert faster than a climber does, and runs no test. Its 4-bit
isolate is so small that the first population holds the optimum. So we also stretch it, by repeating each locus, and set
copies side by side. The cost is the mean number of evaluations to the optimum in 200 runs, counting whole generations
for the GA. A run is cut short at 1,280,000 evaluations, which makes the mean a lower bound.
"""

from typing import Final

import networkx

import gadyn as gd
from papers.judging import Cost, Page, above, cost_curve, every, holds, legend
from papers.royal_road.setting import POPULATION, road_ga

BUDGET = 1_280_000
CLIMBERS: Final = ("steepest-ascent", "next-ascent", "random-mutation")


def costs(page: Page, landscape: gd.Landscape) -> dict[str, Cost]:
    runs, found = page.runs(200, quick=20), {}
    for name, crossover in ("GA", True), ("GA without crossover", False):
        ga = road_ga(landscape, crossover)
        wait = gd.waiting_time(ga, POPULATION, BUDGET // POPULATION - 1, runs, seed=page.seed(), children=2)
        found[name] = Cost.of(wait, POPULATION)
    for method in CLIMBERS:
        climbs = gd.hill_climb(landscape, method, BUDGET, runs, seed=page.seed())
        found[method.replace("-", " ")] = Cost.of(climbs.waiting_time())
    return found


def run(page: Page) -> None:
    fitness = gd.Isolate().table()
    steps = networkx.DiGraph((x, x ^ bit) for x in range(16) for bit in (1, 2, 4, 8) if fitness[x ^ bit] >= fitness[x])
    route = next(networkx.all_simple_paths(steps, 0b0011, 0b1111, cutoff=2), None)
    ours = " → ".join(f"{x:04b} ({fitness[x]:g})" for x in route or ())
    page.answer("Can single flips get from 0011 to the optimum without ever losing fitness?", holds(route, ours))

    families: dict[str, list[gd.Landscape]] = {
        "stretched": [gd.Isolate(length) for length in (4, 8, 12, 16, 20, 24)[: 4 if page.quick else None]],
        "side by side": [gd.Concatenated(gd.Isolate(), n) for n in (1, 2, 4, 8, 12, 16)[: 4 if page.quick else None]],
    }
    caption = "Left: one stretched isolate. Right: copies of the 4-bit isolate. Arrows mark lower bounds."
    rows = []
    for ax, (family, landscapes) in zip(page.panels("isolates", caption), families.items(), strict=True):
        table = {landscape.length: costs(page, landscape) for landscape in landscapes}
        for method, marker in zip(table[4], "os^vD", strict=True):
            cost_curve(ax, {length: row[method] for length, row in table.items()}, method, marker=marker)
        ax.set(xlabel="length", ylabel="evaluations to the optimum", xticks=list(table), ylim=(5, 3e7))
        legend(ax, loc="upper left", fontsize="x-small")
        rows += [(family, length, *row.values()) for length, row in table.items()]

        if page.quick:
            continue
        length = max(table)
        assert not table[length]["GA"].cut
        lead = {
            method: above(cost.evaluations / table[length]["GA"].evaluations, 1)
            for method, cost in table[length].items()
        }
        restarting = every({method: lead[method] for method in ("steepest ascent", "next ascent")})
        case = f"{family.capitalize()} to {length} bits"
        page.claim("§3", f"{case}, the GA beats the climbers that restart (least ratio of evaluations)", restarting)
        page.answer(f"{case}, does the GA beat the climbers that restart (least ratio)?", restarting)
        page.answer(f"{case}, does it beat the climber that takes neutral steps (ratio)?", lead["random mutation"])
        page.answer(f"{case}, does crossover help it (least ratio)?", lead["GA without crossover"])
    smallest = table[4]["steepest ascent"].evaluations / table[4]["GA"].evaluations
    page.answer(
        "On the paper's own 4 bits, does the GA beat steepest ascent (ratio of evaluations)?", above(smallest, 1)
    )
    page.table("Evaluations to the optimum:", ("isolate", "length", *table[4]), rows)
