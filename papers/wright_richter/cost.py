"""Left open: the cost of filling the plateau (section 1).

The paper conjectures that on some sloping plateaus crossover needs exponentially many evaluations to fill the plateau,
while mutation alone is quick. Our cost is the evaluations until half of the population is on the plateau, as the mean
of 30 runs. A run is cut short at 5e7 evaluations, which makes the mean a lower bound, and a series stops once a fifth
of its runs are cut.

Runs cannot prove a rate of growth. A power law has the same exponent everywhere, so we ask whether the exponent in the
second half of a series exceeds that in the first. For this a series ends at its first point with a cut run, so that
cutting can only lessen the excess.
"""

from collections.abc import Iterable
from math import log

import numpy as np

import gadyn as gd
from papers.judging import (
    Array,
    Cost,
    Estimate,
    Page,
    above,
    below,
    cost_curve,
    every,
    holds,
    legend,
    not_checkable,
)
from papers.wright_richter.setting import POPULATION, diagram_of, plateau_ga

KINDS = {1: "crossover", 0: "no crossover"}


def cost(page: Page, ga: gd.GA, size: int, runs: int = 30) -> Cost:
    runs, budget = page.runs(runs, quick=3), 2 * 10**5 if page.quick else 5 * 10**7
    wait = gd.waiting_time(ga, size, budget // size, runs, until=gd.Share("optimum", 0.5), seed=page.seed())
    return Cost.of(wait, size)


def series(page: Page, settings: Iterable[tuple[int, gd.GA, int]]) -> dict[int, Cost]:
    """The cost at each (x, GA, N), until a fifth of the runs are cut short."""
    costs = {}
    for x, ga, size in settings:
        costs[x] = cost(page, ga, size)
        if costs[x].cut >= page.runs(6, quick=1):
            break
    return costs


def halves(costs: dict[int, Cost]) -> tuple[int, int, int]:
    """A series' start, its middle on a logarithmic axis, and its first point with a cut run."""
    first, last = min(costs), min((x for x in costs if costs[x].cut), default=max(costs))
    return first, min((x for x in costs if first < x < last), key=lambda x: abs(log(x * x / (first * last)))), last


def steepening(costs: dict[int, Cost]) -> Estimate:
    """The exponent in a series' second half, less that in its first."""
    a, b, c = halves(costs)
    start, middle, end = (costs[x].evaluations.log() for x in (a, b, c))
    early, late = 1 / log(b / a), 1 / log(c / b)
    return end * late - middle * (late + early) - start * -early


def run(page: Page) -> None:
    page.claim("§1", "The conjecture itself", not_checkable("a statement about all lengths", "see the questions below"))
    sexual, asexual = (cost(page, plateau_ga(30, 6, 0.5 / 30, chi), 300).evaluations for chi in KINDS)
    question = "At ℓ = 30, k = 6, μℓ = 0.5 and N = 300, is mutation alone cheaper (ratio of evaluations)?"
    page.answer(question, below(asexual / sexual, 1))
    against_length(page)
    against_size(page)
    at_fixed_share(page)


def against_length(page: Page) -> None:
    lengths = range(20, 85, 5)
    caption = "The cost against ℓ at k/ℓ = 0.2 and μℓ = 0.5. Arrows mark lower bounds."
    panels, columns = page.panels("cost-by-length", caption), {}
    for ax, (chi, kind) in zip(panels, KINDS.items(), strict=True):
        for size, marker in zip((30, 300, POPULATION), "os^", strict=True):
            columns[kind, size] = series(page, ((n, plateau_ga(n, n // 5, 0.5 / n, chi), size) for n in lengths))
            cost_curve(ax, columns[kind, size], f"N = {size:,}", marker=marker)
        ax.set(xlabel="length ℓ", ylabel="evaluations to fill half", title=kind, xlim=(17, 83), ylim=(2e3, 2e8))
        legend(ax, loc="lower right")
    rows = [(n, *(costs.get(n, "") for costs in columns.values())) for n in lengths]
    header = "ℓ", *(f"{kind}, N = {size:,}" for kind, size in columns)
    page.table("Evaluations at k/ℓ = 0.2 and μℓ = 0.5:", header, (row for row in rows if any(row[1:])))
    if not page.quick:
        growth = []
        for kind, size in ("crossover", 30), ("no crossover", 300):
            _, b, c = halves(costs := columns[kind, size])
            doubling = Estimate((c - b) * log(2)) / (costs[c].evaluations / costs[b].evaluations).log()
            growth.append((kind, size, f"{b} to {c}", doubling))
            question = (
                f"At fixed k/ℓ and μℓ, with {kind}, does the cost outgrow a power of ℓ (rise in exponent, N = {size})?"
            )
            page.answer(question, above(steepening(costs), 0))
        page.table(
            "The growth in the second half of those series:", ("GA", "N", "ℓ", "bits that double the cost"), growth
        )


def against_size(page: Page) -> None:
    sizes = (10, 20, 50, 100, 200, 300, 500, 700, 1000, 1500, 2000, 5000, 10_000)
    caption = "The cost against N at k/ℓ = 0.2 and μℓ = 0.5, where each of these lengths is bistable with crossover."
    panels, columns = page.panels("cost-by-size", caption), {}
    for ax, (chi, kind) in zip(panels, KINDS.items(), strict=True):
        for n, marker in zip((30, 40, 50), "os^", strict=True):
            ga = plateau_ga(n, n // 5, 0.5 / n, chi)
            assert diagram_of(ga).stable_count(0.5 / n) == 1 + chi
            columns[kind, n] = series(page, ((size, ga, size) for size in sizes))
            cost_curve(ax, columns[kind, n], f"ℓ = {n}", marker=marker)
        ax.set(
            xscale="log",
            xlabel="population size N",
            ylabel="evaluations to fill half",
            title=kind,
            xlim=(7, 14_000),
            ylim=(1e4, 2e8),
        )
    rows = [(f"{size:,}", *(costs.get(size, "") for costs in columns.values())) for size in sizes]
    page.table("Evaluations against N:", ("N", *(f"{kind}, ℓ = {n}" for kind, n in columns)), rows)
    if not page.quick:
        rises = {f"ℓ = {n}": above(steepening(columns["crossover", n]), 0) for n in (30, 40)}
        page.answer("With crossover, does the cost outgrow a power of N (rise in exponent)?", every(rises))
        costs = {n: columns["no crossover", n] for n in (30, 40, 50)}
        gains = {f"ℓ = {n}": below(c[10_000].evaluations / c[100].evaluations, 100) for n, c in costs.items()}
        page.answer("Without it, does the cost grow less than N does (ratio of N = 10,000 to 100)?", every(gains))


def at_fixed_share(page: Page) -> None:
    def shares(length: int) -> Array:
        return np.cumsum(gd.UnitationModel(plateau_ga(length, 1)).uniform())

    rows, gaps = [], {}
    for n in (50,) if page.quick else (50, 100, 200, 400):
        k = 1 + int(np.abs(np.log(shares(n) / shares(50)[9])).argmin())
        sexual, asexual = (
            cost(page, plateau_ga(n, k), POPULATION, runs=8),
            cost(page, plateau_ga(n, k, crossover=0), POPULATION),
        )
        stable = len(gd.fixed_points(gd.UnitationModel(plateau_ga(n, k)), stable_only=True))
        rows.append((n, k, f"{shares(n)[k - 1]:.1e}", stable, sexual, asexual))
        ratio = above(sexual.evaluations / asexual.evaluations, 10)
        gaps[f"ℓ = {n}"] = ratio if not asexual.cut else holds(False, asexual)
    caption = (
        "The paper's two plateaus hold about the same share of all strings, and here k keeps that share. "
        "Evaluations at μ = 0.01 and N = 10,000, with 8 runs for crossover:"
    )
    page.table(caption, ("ℓ", "k", "share", "stable points", *KINDS.values()), rows)
    if not page.quick:
        question = "At a fixed share and μ, does mutation alone stay ten times cheaper up to ℓ = 400 (least ratio)?"
        page.answer(question, every(gaps))
