"""The fixed points' distributions (section 4.1, Figure 3).

Figure 3 has ℓ = 50, k = 10 and μ = 0.01. The landscape of Boerlijst, Bonhoeffer and Nowak has ℓ = 15 and fitness
5, 4.8, 4.6 and then 3.5, with μ = 0.011 and χ = 1/2. Variances are those of the number of ones.
"""

from dataclasses import replace

import numpy as np

import gadyn as gd
from papers.judging import Array, Page, holds, legend, not_checkable, same
from papers.wright_richter.setting import plateau_ga

BOERLIJST = gd.GA(gd.UnitationTable((5, 4.8, 4.6) + (3.5,) * 13), crossover=gd.UniformCrossover(0.5), mutation=0.011)


def stable_populations(ga: gd.GA) -> list[Array]:
    """By rising mean fitness, and then the one without crossover."""
    models = gd.UnitationModel(ga), gd.UnitationModel(replace(ga, crossover=None))
    return [point.population for model in models for point in gd.fixed_points(model, stable_only=True)]


def variance(p: Array) -> float:
    return float(np.cov(np.arange(len(p)), aweights=p, ddof=0))


def run(page: Page) -> None:
    populations = stable_populations(plateau_ga())
    page.claim("Fig. 3", "Stable fixed points: two with crossover and one without", same(len(populations), 3))
    page.claim("Fig. 3", "The curves' values", not_checkable("no data"))
    centre, sexual, asexual = populations
    more = np.flatnonzero(sexual > asexual)
    statement = "With crossover, the plateau's point has more in the low classes (all below k/2)"
    page.claim("§4.1", statement, holds((sexual > asexual)[:5].all(), f"more in classes {more[0]} to {more[-1]}"))
    ours = f"{variance(sexual):.4f} against {variance(asexual):.4f}"
    page.claim("§4.1", "It also has the larger variance", holds(variance(sexual) > variance(asexual), ours))
    weight = centre[:10].sum()
    page.claim(
        "§4.2.3", "The central point has very little on the plateau (under 0.1%)", holds(weight < 1e-3, f"{weight:.2e}")
    )
    weight = asexual[:10].sum()
    page.claim("§4.2.3", "The point without crossover has much (over half)", holds(weight > 0.5, f"{weight:.4f}"))

    *_, viral, clonal = stable_populations(BOERLIJST)
    raised, lowered = (", ".join(map(str, np.flatnonzero(flags))) for flags in (viral > clonal, viral < clonal))
    page.claim(
        "§4.1", "Boerlijst: crossover raises classes 0 and 1", holds((viral > clonal)[:2].all(), f"raises {raised}")
    )
    page.claim("§4.1", "Boerlijst: it lowers classes 6 and up", holds((viral < clonal)[6:].all(), f"lowers {lowered}"))
    ours = f"{variance(viral):.4f} against {variance(clonal):.4f}"
    page.claim("§4.1", "Boerlijst: crossover lowers the variance", holds(variance(viral) < variance(clonal), ours))

    left, right = page.panels("distributions", "Left: Figure 3. Right: the landscape of Boerlijst et al.")
    curves = {
        left: {"crossover, plateau": sexual, "no crossover": asexual, "crossover, centre": centre},
        right: {"crossover": viral, "no crossover": clonal},
    }
    for ax, named in curves.items():
        for (label, p), marker in zip(named.items(), "os^", strict=False):
            ax.plot(p, marker=marker, markersize=3, linewidth=1.1, label=label)
        ax.set(xlabel="number of ones", ylabel="frequency")
        legend(ax)
    right.set_xticks(range(0, 16, 3))
