"""Left open: the window for every k, and its scaling.

A window's ends are folds, found by continuation in μ from 1e-5 to 0.3. Inside it, two fixed points are stable among
all populations of strings. Exponents are slopes on logarithmic axes, between the two greatest lengths.
"""

import numpy as np

import gadyn as gd
from papers.judging import BLUE, VERMILION, Page, every, holds, legend
from papers.wright_richter.setting import diagram_of, plateau_ga


def run(page: Page) -> None:
    every_k(page)
    scaling(page)


def every_k(page: Page) -> None:
    # Quick mode stops soon after the last window.
    model, ks = gd.UnitationModel(plateau_ga()), range(15, 20) if page.quick else range(1, 51)
    region = gd.bistability_region(model, ("mutation.rate", (1e-5, 0.3)), ("landscape.k", ks))
    assert region.windows is not None and region.complete
    rows = [(k, f"{low:.9g}", f"{high:.9g}", high / low) for k in ks for low, high in region.windows[k]]
    page.table(f"The windows at ℓ = 50. No other k up to {ks[-1]} has one.", ("k", "from μ", "to μ", "ratio"), rows)
    page.answer("At ℓ = 50, does bistability go on past k = 14?", holds(rows[-1][0] > 14, f"up to k = {rows[-1][0]}"))
    statement = (
        "At ℓ = 50, is each point that is stable on classes also stable among all populations, at every k and μ?"
    )
    page.answer(statement, holds(not region.uncounted, f"{len(ks)} diagrams"))

    left, right = page.panels(
        "windows", "ℓ = 50. Left: the bistable window for each k. Right: the plane of μ and χ, at k = 10."
    )
    region.plot(left).set(xlim=(4e-4, 0.1), ylim=(0, 19), ylabel="plateau width k")
    left.legend().remove()
    plane = gd.bistability_region(model, ("mutation.rate", (0.002, 0.05)), ("crossover.rate", (0, 1)))
    plane.plot(right)
    ((mu, chi),) = plane.cusps
    ours = f"the window closes in a cusp at χ = {chi:.6f}, μ = {mu:.7f}"
    page.answer("At k = 10, is there a crossover rate above 0 below which no μ is bistable?", holds(chi > 0, ours))


def scaling(page: Page) -> None:
    lengths = np.array((25, 50) if page.quick else (25, 50, 100, 200, 400))
    caption = "The windows at fixed k/ℓ, in μ (left) and in μℓ (right)."
    panels, rows, widening, exponents = page.panels("window-scaling", caption), [], {}, []
    for fraction, marker, colour in (0.2, "o", BLUE), (0.28, "s", VERMILION):
        found = {n: diagram_of(plateau_ga(n, round(fraction * n))).bistable_intervals for n in map(int, lengths)}
        rows += [(fraction, n, a, b, a * n, b * n) for n in found for a, b in found[n]]
        rows += [(fraction, n, "none", "", "", "") for n in found if not found[n]]
        sizes, ends = np.array([n for n in found if found[n]]), np.array([w[0] for w in found.values() if w])
        for ax, scaled in zip(panels, (ends, ends * sizes[:, None]), strict=True):
            ax.fill_between(sizes, *scaled.T, color=colour, alpha=0.2, linewidth=0)
            for edge in scaled.T:
                ax.loglog(
                    sizes,
                    edge,
                    marker=marker,
                    markersize=4,
                    color=colour,
                    label=f"k/ℓ = {fraction}",
                )
        if not page.quick:
            ratios = ends[:, 1] / ends[:, 0]
            widening[f"k/ℓ = {fraction}"] = holds(
                (np.diff(ratios) > 0).all(), f"ratio {ratios[0]:.3g} to {ratios[-1]:.3g}"
            )
            exponents.append((fraction, *(f"{slope:.2f}" for slope in np.log2(ends[-1] / ends[-2]))))
    for ax, label in zip(panels, ("mutation rate μ", "mutation rate × length, μℓ"), strict=True):
        ax.set(xlabel="length ℓ", ylabel=label)
        ax.set_xticks(lengths, map(str, lengths))
        ax.set_xticks([], minor=True)
        legend(ax)
    page.table(
        "The windows at fixed k/ℓ:",
        ("k/ℓ", "ℓ", "from μ", "to μ", "from μℓ", "to μℓ"),
        sorted(rows, key=lambda row: row[:2]),
    )
    if not page.quick:
        page.table("The ends go as these powers of ℓ:", ("k/ℓ", "lower end", "upper end"), exponents)
        page.answer("At fixed k/ℓ, does the window widen at each step from ℓ = 25 to 400?", every(widening))
