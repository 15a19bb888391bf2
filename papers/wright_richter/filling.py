"""Filling the plateau (sections 4.2.2 and 4.2.3, Figures 6 to 8).

Figure 7 has 100 runs of 200 generations at each point, and Figure 8 has 66 runs of 300. Figure 6 shows single runs and
names no rate, so we take Figure 3's μ = 0.01. Statements about single runs and about counts in 100 runs are judged
against 1,000 runs, and an event that a run never reaches counts as generation 200.
"""

import numpy as np

import gadyn as gd
from papers.judging import (
    Estimate,
    Page,
    above,
    error_bars,
    every,
    legend,
    mean,
    not_checkable,
    replicas,
    share,
    typical,
    within,
)
from papers.wright_richter.setting import CASES, POPULATION, SCALED_RATES, plateau_ga

CROSSOVERS = {1: "χ = 1", 0: "no crossover", 0.5: "χ = 1/2"}


def run(page: Page) -> None:
    single_runs(page)
    final_fitness(page)


def single_runs(page: Page) -> None:
    runs = page.runs(1000, quick=20)
    sexual, asexual, slower = (
        gd.simulate(ga, POPULATION, 200, runs, seed=page.seed(), record="unitation")
        for ga in (plateau_ga(), plateau_ga(crossover=0), plateau_ga(mutation=0.005))
    )
    caption = "Figure 6: the first run of each kind. Left: mean fitness. Right: the number of plateau strings."
    left, right = page.panels("single-runs", caption)
    for label, batch in ("crossover", sexual), ("no crossover", asexual):
        assert batch.unitation_history is not None
        left.plot(batch.mean_fitness[0], label=label)
        right.plot(batch.unitation_history[0, :, :10].sum(axis=1), linewidth=1)
    left.set(xlabel="generation", ylabel="mean fitness")
    right.set_yscale("symlog", linthresh=2)
    right.set(xlabel="generation", ylabel="plateau strings", ylim=(-0.1, POPULATION))
    legend(left)

    for statement, times, printed in (
        ("The generation of the first hit, with crossover", sexual.hitting_time, 19),
        ("The same without crossover", asexual.hitting_time, 50),
        (
            "The generation at which that run takes off (1% on the plateau)",
            asexual.times(gd.Share("optimum", 0.01))[:, 0],
            60,
        ),
    ):
        page.claim("Fig. 6", statement, typical(np.fmin(times, 200), printed, 1 / runs))
    statement = "With crossover, mean fitness stays below 6 (share of runs)"
    page.claim("Fig. 6", statement, above(share(sexual.mean_fitness.max(axis=1) < 6), 0.5))
    filled = asexual.unitation[:, :10].sum(axis=1) > 1000
    statement = "Without crossover, a run that has taken off ends with a mean fitness near 10"
    page.claim("Fig. 6", statement, within(mean(asexual.final_mean_fitness[filled]), 9, 11, 10))
    statement = "With crossover, nearly all runs hit the plateau in 200 generations (share)"
    page.claim("§4.2.3", statement, above(share(sexual.hitting_time <= 200), 0.9))

    for batch, rate in (slower, 'μ = 0.005, one reading of the printed "μ/2 = 0.005"'), (sexual, "Figure 3's μ = 0.01"):
        held = batch.unitation[:, :10].sum(axis=1)
        statement = f"Of 100 runs with crossover, those that end with a plateau string, at {rate}"
        page.claim("§4.2.3", statement, typical(replicas(np.sum, held > 0, 100, page.seed()), 25, 100 / runs))
    statement = "The most plateau strings that any of those 100 ends with, at μ = 0.01"
    page.claim("§4.2.3", statement, typical(replicas(np.max, held, 100, page.seed()), 2, 100 / runs))
    statement = "Without crossover, the share of runs that end with over 1,000 plateau strings"
    page.claim("§4.2.3", statement, above(share(filled), 0.85, "over 0.85"))


def final_fitness(page: Page) -> None:
    caption = "Figures 7 (left) and 8 (right). As in the paper, bars show one standard deviation of the runs."
    plans, rows = ((7, 200, page.runs(100, quick=3)), (8, 300, page.runs(66, quick=2))), []
    for ax, (length, k), (figure, generations, runs) in zip(page.panels("filling", caption), CASES, plans, strict=True):
        ends = {
            (c, chi): gd.simulate(ga, POPULATION, generations, runs, seed=page.seed()).final_mean_fitness
            for c in SCALED_RATES
            for chi in CROSSOVERS
            for ga in [plateau_ga(length, k, c / length, chi)]
        }
        for index, (chi, label) in enumerate(CROSSOVERS.items()):
            spreads = [Estimate(ends[c, chi].mean(), ends[c, chi].std(ddof=1)) for c in SCALED_RATES]
            error_bars(ax, [c + 0.012 * (index - 1) for c in SCALED_RATES], spreads, label, marker="os^"[index])
        ax.set(xlabel="mutation rate × length, μℓ", ylabel=f"mean fitness at generation {generations}")
        ax.set(title=f"ℓ = {length}, k = {k}", ylim=(4.3, 12))
        legend(ax, loc="upper right")
        rows += [(length, c, *(mean(ends[c, chi]) for chi in CROSSOVERS)) for c in SCALED_RATES]

        page.claim(f"Fig. {figure}", "The points' values", not_checkable("no data", "in the table below"))
        leads = {
            f"μℓ = {c:g}, {CROSSOVERS[chi]}": above(mean(ends[c, 0]) - mean(ends[c, chi]), 0)
            for c in SCALED_RATES[2:]
            for chi in (1, 0.5)
        }
        statement = (
            f"At ℓ = {length}, mutation alone beats both crossover rates at each bistable μ (lead in mean fitness)"
        )
        page.claim("§4.2.2", statement, every(leads))
        if length == 50:
            statement = "At ℓ = 50 it also beats χ = 1 at the nearly bistable μ = 0.005 (lead in mean fitness)"
            page.claim("§4.2.3", statement, above(mean(ends[1 / 4, 0]) - mean(ends[1 / 4, 1]), 0))
            statement = "At ℓ = 50 and μ = 0.0025, χ = 1/2 does as well as no crossover (ratio of mean fitness)"
            page.claim("§4.2.3", statement, above(mean(ends[1 / 8, 0.5]) / mean(ends[1 / 8, 0]), 0.95))
    page.table("Mean fitness at the end:", ("ℓ", "μℓ", *CROSSOVERS.values()), rows)
