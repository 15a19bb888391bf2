"""Finding the plateau (sections 4.2.1 and 4.3, Figures 4, 5 and 9).

The time is the first generation that holds a plateau string, and no run is cut short. Each point has the paper's number
of runs: 250 at ℓ = 50, 576 at ℓ = 100 and 50 in Figure 9. The text does not list Figure 9's population sizes, so those
are ours. The acceleration is the mean time without crossover over that with it.
"""

import gadyn as gd
from papers.judging import Estimate, Page, above, below, dotted_level, error_bars, every, mean, not_checkable, within
from papers.wright_richter.setting import CASES, POPULATION, SCALED_RATES, plateau_ga

SIZES = (100, 300, 1000, 3000, 10_000)


def accelerations(page: Page, length: int, k: int, size: int, runs: int) -> list[gd.Acceleration]:
    gas = [plateau_ga(length, k, c / length) for c in SCALED_RATES]
    return [gd.acceleration(ga, size, 10**7, runs, seed=page.seed()) for ga in gas]


def ratios(results: list[gd.Acceleration]) -> list[Estimate]:
    return [mean(result.without_crossover.times) / mean(result.with_crossover.times) for result in results]


def run(page: Page) -> None:
    model = gd.UnitationModel(plateau_ga())
    chance = 1 - (1 - model.uniform()[:10].sum()) ** POPULATION
    page.claim("§4.2.1", "A random population seldom holds a plateau string at ℓ = 50", below(Estimate(chance), 0.1))

    caption = "Figures 4 (left) and 5 (right). As in the paper, bars show one standard deviation of the runs."
    counts, rows = (page.runs(250, quick=15), page.runs(576, quick=15)), []
    for ax, figure, (length, k), runs in zip(page.panels("hitting", caption), (4, 5), CASES, counts, strict=True):
        results = accelerations(page, length, k, POPULATION, runs)
        gains = {f"μℓ = {c:g}": ratio for c, ratio in zip(SCALED_RATES, ratios(results), strict=True)}
        page.claim(f"Fig. {figure}", "The points' values", not_checkable("no data", "in the table below"))
        statement = f"At ℓ = {length}, crossover finds the plateau sooner at each rate (acceleration)"
        page.claim("§4.2.1", statement, every({name: above(gain, 1) for name, gain in gains.items()}))
        statement = f"At ℓ = {length} it is much sooner (acceleration at μℓ = 0.5)"
        page.claim("§4.2.1", statement, above(gains["μℓ = 0.5"], 2))
        sides = [(result.with_crossover.times, result.without_crossover.times) for result in results]
        for side, (label, shift) in enumerate((("crossover", -0.008), ("no crossover", 0.008))):
            spreads = [Estimate(times[side].mean(), times[side].std(ddof=1)) for times in sides]
            error_bars(ax, [c + shift for c in SCALED_RATES], spreads, label, marker="os"[side])
        ax.set(xlabel="mutation rate × length, μℓ", ylabel="generations to the plateau", title=f"ℓ = {length}, k = {k}")
        ax.set_ylim(bottom=0)
        rows += [
            (length, c, *map(mean, times), gain)
            for c, times, gain in zip(SCALED_RATES, sides, gains.values(), strict=True)
        ]
    page.table("Mean generations to the plateau:", ("ℓ", "μℓ", "crossover", "no crossover", "acceleration"), rows)

    ax = page.figure("acceleration", "Figure 9, at ℓ = 50 and k = 10. Bars show one standard error.")
    grid = {size: ratios(accelerations(page, 50, 10, size, page.runs(50, quick=4))) for size in SIZES}
    for index, (size, row) in enumerate(grid.items()):
        error_bars(ax, [c + 0.01 * (index - 2) for c in SCALED_RATES], row, f"N = {size:,}", marker="os^vD"[index])
    dotted_level(ax, 1)
    ax.set(xlabel="mutation rate × length, μℓ", ylabel="acceleration by crossover", ylim=(0, None))
    page.claim("Fig. 9", "The points' values", not_checkable("no data, no sizes"))
    largest = max((ratio for row in grid.values() for ratio in row), key=lambda ratio: ratio.value)
    page.claim("§5", "The largest acceleration in Figure 9 (within a factor of 2)", within(largest, 5, 20, "up to 10"))
