"""Where the model is bistable (sections 4, 4.1 and 4.2.3, Figure 2).

The paper iterates from two starts and compares the ends. We follow the fixed points in μ and solve for the folds, which
gives each window's exact ends, and run the paper's test beside it.
"""

import numpy as np

import gadyn as gd
from papers.judging import Array, Page, every, holds, legend, same
from papers.wright_richter.setting import CASES, SCALED_RATES, diagram_of, plateau_ga, window_text


def both_ends(ga: gd.GA) -> list[Array]:
    """The paper's test: 2,000 generations from a random population and from all zeros."""
    model = gd.UnitationModel(ga)
    return [gd.iterate(model, start, 2000).final for start in (model.uniform(), model.vertex(0))]


def ends_differ(ga: gd.GA) -> bool:
    return bool(np.abs(np.subtract(*both_ends(ga))).sum() > 0.01)


def settling_time(ga: gd.GA) -> int:
    """The generations from a random population until the model is within 0.01 of where it ends, in total."""
    model = gd.UnitationModel(ga)
    path = gd.iterate(model, model.uniform(), 5000).populations
    return int(np.argmax(np.abs(path - path[-1]).sum(axis=1) < 0.01))


def run(page: Page) -> None:
    small = gd.SlopingPlateau(20, a=5, b=5, k=5)
    gd.plot(small, page.figure("sloping-plateau", "Figure 2: the plateau with ℓ = 20 and k = 5.", (4.6, 3)))
    values = [small("1" * u + "0" * (20 - u)) for u in range(21)]
    shape = np.allclose(values, [11] * 5 + [5 + (20 - u) / 20 for u in range(5, 21)])
    page.claim(
        "Fig. 2",
        "A level top, and a gentle slope up to it",
        holds(shape, f"{values[4]:g}, {values[5]:g} … {values[20]:g}"),
    )
    top, edge = (plateau_ga().landscape("1" * u + "0" * (50 - u)) for u in (9, 10))
    page.claim("§4.2.3", "The fitness on the plateau and just off it", same(f"{top:g} and {edge:g}", "11 and 5.8"))
    classes, strings = gd.UnitationModel(plateau_ga(10, 2)), gd.FullModel(plateau_ga(10, 2))
    lifted = classes.lift(gd.iterate(classes, classes.uniform(), 50).final)
    gap = np.abs(lifted - gd.iterate(strings, strings.uniform(), 50).final).max()
    statement = "The model on classes agrees with the one on strings, to 1e-12 (ℓ = 10, 50 generations)"
    page.claim("§4.1", statement, holds(gap < 1e-12, f"largest gap {gap:.0e}"))

    windows = {k: diagram_of(plateau_ga(k=k)).bistable_intervals for k in range(1, 21)}
    bistable = [k for k in windows if windows[k]]
    found = f"k = {bistable[0]} to {bistable[-1]}"
    page.claim("§4.1", "At ℓ = 50, each k from 1 to 14 is bistable", holds(set(range(1, 15)) <= set(bistable), found))
    page.claim("§4.1", "14 is the last such k, if the range is meant as complete", same(bistable[-1], 14))
    for k, low, high, aside in (5, 1 / 8, 1 / 2, ""), (15, 1, 3 / 2, ""), (14, 1, 3 / 2, ", if 15 is a slip for 14"):
        covered = any(a < low / 50 and high / 50 < b for a, b in windows[k])
        statement = f"k = {k} is bistable from μ = {low / 50:g} to {high / 50:g}{aside}"
        page.claim("§4.1", statement, holds(covered, window_text(windows[k])))
    rising = (np.diff([windows[k][0] for k in bistable], axis=0) > 0).all()
    page.claim("§4.1", "Both critical rates rise with k", holds(rising, f"checked for {found}"))
    asexual = diagram_of(plateau_ga(crossover=0))
    counts = {count for _, _, count in asexual.stable_counts}
    statement = "Without crossover there is one stable fixed point (k = 10, every μ)"
    page.claim("§4.1", statement, same(", ".join(map(str, counts)), "1"))

    diagrams = {case: diagram_of(plateau_ga(*case)) for case in (*CASES, (50, 28))}
    for (length, k), aside in ((50, 10), ""), ((50, 28), ", as printed"), ((100, 28), ", as in Figure 8's caption"):
        diagram = diagrams[length, k]
        ours = ", ".join(f"{c:g}" for c in SCALED_RATES if diagram.stable_count(c / length) == 2) or "none"
        statement = f"The values of μℓ that are bistable at ℓ = {length}, k = {k}{aside}"
        page.claim("§4.2.3", statement, same(ours, "0.5, 0.75, 1, 1.25"))
    agreement = {
        f"ℓ = {length}, μℓ = {c:g}": holds(differ == (stable == 2), f"{stable} stable")
        for length, k in CASES
        for c in SCALED_RATES
        for differ, stable in [
            (ends_differ(plateau_ga(length, k, c / length)), diagrams[length, k].stable_count(c / length))
        ]
    }
    page.claim("§4.1", "The test from two starts tells which of those rates are bistable", every(agreement))
    fold = diagrams[50, 10].folds[0]
    statement = "μ = 0.005 barely misses bistability (by under 5%)"
    page.claim("§4.2.3", statement, holds(0.95 * fold < 0.005 < fold, f"the fold is at {fold:.6g}"))
    for rate, statement, expected in (
        (0.005, "At μ = 0.005 a central fixed point exists and is unstable", [False, True]),
        (0.0025, "At μ = 0.0025 only the plateau's fixed point is stable", [True]),
    ):
        points = gd.fixed_points(gd.UnitationModel(plateau_ga(mutation=rate)))
        ours = "; ".join(f"{point.stability}, mean fitness {point.mean_fitness:.4f}" for point in points)
        page.claim(
            "§4.2.3", statement, holds([point.stable for point in points] == expected, f"{len(points)} found: {ours}")
        )
    times = {c: [settling_time(plateau_ga(mutation=c / 50, crossover=x)) for x in (1, 0)] for c in SCALED_RATES}
    sooner = {f"μℓ = {c:g}": holds(a < b, f"{a} generations against {b}") for c, (a, b) in times.items()}
    statement = "Crossover brings the GA to its fixed point sooner, if meant of the model (ℓ = 50, to within 0.01)"
    page.claim("abstract", statement, every(sooner))

    caption = (
        "Fixed points at ℓ = 50, k = 10 (left) and ℓ = 100, k = 28 (right). Dotted lines mark the paper's six rates."
    )
    for ax, (length, k) in zip(page.panels("plateau-diagrams", caption), CASES, strict=True):
        legend(
            gd.bifurcation_diagram(diagrams[length, k].model, "mutation.rate", (0.001, 0.06)).plot(ax), loc="lower left"
        )
        for c in SCALED_RATES:
            ax.axvline(c / length, color="0.5", linestyle=":", linewidth=0.7)
