"""Left open: do intermediate levels slow an infinite population?

The full model follows all 65,536 strings of a 16-bit road under the paper's GA. One road has 8 blocks of 2, which keeps
the paper's tree, and one has 4 blocks of 4. The time is that until the optimum is half of the population. In the model
it is interpolated between generations, on the logarithm of the frequency. Finite runs, 4,000 at each size, wait for
the same event. The paper's own 64-bit roads are timed to the first optimum, with 1,000 runs at each size.
"""

import numpy as np

import gadyn as gd
from papers.judging import Estimate, Page, above, dotted_level, error_bars, holds, legend, mean
from papers.royal_road.setting import ROADS, road_ga, to_optimum

SMALL_ROADS = {
    "8 blocks of 2": (gd.RoyalRoad(8, 2), gd.RoyalRoad(8, 2, missing=(4, 8))),
    "4 blocks of 4": (gd.RoyalRoad(4, 4), gd.RoyalRoad(4, 4, missing=(8,))),
}


def model_time(road: gd.Landscape) -> float:
    model = gd.FullModel(road_ga(road))
    optimum = gd.iterate(model, model.uniform(), 30).populations[:, -1]
    after = int(np.flatnonzero(optimum >= 0.5)[0])
    return float(np.interp(np.log(0.5), np.log(optimum[after - 1 : after + 1]), [after - 1, after]))


def finite_time(page: Page, road: gd.Landscape, size: int) -> Estimate:
    runs, half = page.runs(4000, quick=100), gd.Share("optimum", 0.5)
    return mean(gd.waiting_time(road_ga(road), size, 10**6, runs, until=half, seed=page.seed(), children=2).times)


def run(page: Page) -> None:
    caption = (
        "The time on the full road over that on the flat one: above 1, the levels slow the GA. Left: 16 bits, with the "
        "infinite model dashed. Right: 64 bits."
    )
    left, right = page.panels("levels", caption)
    rows: list[tuple[object, ...]] = []
    sizes = (16, 32, 64, 128, 512, 2048)[: 4 if page.quick else None]
    for (name, roads), marker in zip(SMALL_ROADS.items(), "os", strict=True):
        times = {size: [finite_time(page, road, size) for road in roads] for size in sizes}
        full, flat = map(model_time, roads)
        colour = error_bars(left, sizes, [a / b for a, b in times.values()], name, marker=marker)
        left.axhline(full / flat, color=colour, linestyle="--", linewidth=1)
        rows += [(name, f"{size:,}", a, b, a / b) for size, (a, b) in times.items()]
        rows.append((name, "infinite", f"{full:.2f}", f"{flat:.2f}", f"{full / flat:.3f}"))
        ours = f"{full:.2f} generations against {flat:.2f}"
        page.answer(f"With {name}, do the levels slow an infinite population?", holds(full > flat, ours))
        page.answer(f"With {name}, do they slow a population of 16 (ratio)?", above(times[16][0] / times[16][1], 1))

    sizes, runs = (32, 64, 128, 256, 512, 1024, 2048, 8192)[:: 2 if page.quick else 1], page.runs(1000, quick=20)
    times = {
        size: [mean(to_optimum(page, road_ga(r), runs, size).hitting_time) for r in ROADS.values()] for size in sizes
    }
    ratios = {size: a / b for size, (a, b) in times.items()}
    error_bars(right, sizes, ratios.values(), "8 blocks of 8", color="black")
    rows += [("8 blocks of 8", f"{size:,}", *times[size], ratios[size]) for size in sizes]

    page.answer(
        "On 64 bits, does the slowing fade from N = 32 to 2,048 (fall in the ratio)?",
        above(ratios[32] - ratios[2048], 0),
    )
    for ax in left, right:
        dotted_level(ax, 1)
        ax.set(xscale="log", xlabel="population size N", ylabel="time with levels / time without")
        legend(ax)
    page.table("Mean generations:", ("road", "N", *ROADS, "ratio"), rows)
