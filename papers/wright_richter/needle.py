"""The needle (sections 2 and 3.2, Figure 1).

The needle has ℓ = 10 and height 6. The starts P and Q put 1/25 and 1/20 of the population on the needle, and spread
the rest evenly. The paper gives no μ for Figure 1, so we scan for the rates that fit its description, and use 0.1.
"""

from dataclasses import replace

import numpy as np

import gadyn as gd
from papers.judging import Array, Page, below, holds, mean, not_checkable, share, within
from papers.wright_richter.setting import diagram_of, window_text

GA = gd.GA(gd.Needle(10, 6), mutation=0.1)


def from_p_and_q(mutation: float) -> list[gd.Trajectory]:
    model = gd.UnitationModel(GA.with_parameter("mutation.rate", mutation))
    return [gd.iterate(model, w * model.vertex(0) + (1 - w) * model.uniform(), 1000) for w in (1 / 25, 1 / 20)]


def sinks(fitness: Array) -> bool:
    return bool((np.diff(fitness) < 1e-12).all())


def dips_and_climbs(fitness: Array) -> bool:
    return bool(fitness[1] < fitness[0] < fitness[-1])


def ends(ga: gd.GA) -> list[float]:
    """The mean fitness that the full model reaches from a random population, and from the needle."""
    model = gd.FullModel(ga)
    return [gd.iterate(model, start, 1000).mean_fitness[-1] for start in (model.uniform(), model.vertex(0))]


def run(page: Page) -> None:
    model = gd.UnitationModel(GA)
    low, _, high = gd.fixed_points(model)
    p, q = (trajectory.mean_fitness for trajectory in from_p_and_q(0.1))
    rates = np.arange(900, 1100, 10 if page.quick else 1) / 10_000
    fitting = [
        r for r in rates for a, b in [from_p_and_q(r)] if sinks(a.mean_fitness) and dips_and_climbs(b.mean_fitness)
    ]
    page.claim(
        "Fig. 1",
        "The curves' values",
        not_checkable("no μ, no data", f"the text fits μ = {fitting[0]} to {fitting[-1]}"),
    )
    page.claim(
        "§2.2",
        "From P, mean fitness sinks to that of the central fixed point",
        holds(sinks(p) and np.isclose(p[-1], low.mean_fitness), f"{p[0]:.4f} to {p[-1]:.4f}"),
    )
    page.claim(
        "§2.2",
        "From Q, it dips and then climbs to that of the needle's fixed point",
        holds(dips_and_climbs(q) and np.isclose(q[-1], high.mean_fitness), f"{q[0]:.4f}, {q.min():.4f}, {q[-1]:.4f}"),
    )
    edge = gd.basin_boundary(model, model.uniform(), model.vertex(0))
    page.claim("§2.2", "The basins meet between P and Q", holds(1 / 25 < edge < 1 / 20, f"at a weight of {edge:.8f}"))

    variants = {
        "uniform crossover": GA,
        "gene-pool crossover": replace(GA, crossover=gd.GenePool()),
        "tournaments of 2": replace(GA, selection=gd.Tournament(2)),
        "truncation to the best half": replace(GA, selection=gd.Truncation(0.5)),
    }
    diagrams = {name: diagram_of(ga) for name, ga in variants.items()}
    for name, diagram in diagrams.items():
        bounded = diagram.open_ends == [(False, False)]
        statement = f"With {name}, the needle is bistable in a bounded range of μ"
        page.claim("§2.1, §2.2", statement, holds(bounded, window_text(diagram.bistable_intervals)))
    remedies = {
        "no mutation": GA.with_parameter("mutation.rate", 0),
        "a taller needle (height 12)": GA.with_parameter("landscape.height", 12),
        "less crossover (χ = 1/4)": GA.with_parameter("crossover.rate", 0.25),
        "one-point crossover": replace(GA, crossover=gd.OnePointCrossover()),
    }
    for name, ga in remedies.items():
        random, peak = ends(ga)
        together = holds(np.isclose(random, peak), f"mean fitness {random:.4f} and {peak:.4f}")
        page.claim("§2.2", f"With {name}, a random population and the needle reach the same point", together)

    runs = page.runs(400, quick=40)
    haystack = gd.simulate(gd.GA(gd.Needle(20, 6), mutation=0.01), 1000, 100, runs, seed=page.seed())
    seen = share(~np.isnan(haystack.hitting_time))
    page.claim("§3.2", "At ℓ = 20 and N = 1,000, few runs see the needle (share, in 100 generations)", below(seen, 0.2))
    scatter = {}
    for size in (100, 1000):
        step = gd.simulate(GA, size, 1, 5 * runs, seed=page.seed(), start="0" * 10)
        scatter[size] = mean(((step.unitation / size - model.step(model.vertex(0))) ** 2).sum(axis=1))
    statement = "A step's squared distance from the model goes as 1/N (ratio of N = 100 to 1,000)"
    page.claim("§3.2", statement, within(scatter[100] / scatter[1000], 8, 12, 10))
    page.claim("§3.2", "Every standard GA's model converges to a fixed point", not_checkable("a cited conjecture"))
    page.claim(
        "§2, §5",
        "Suzuki and Iwasa's accelerations at ℓ = 12 and 20, and their critical χ at μ = 0.002",
        not_checkable("cited without their settings", paper="11 and 70"),
    )

    left, right = page.panels(
        "needle", "Left: Figure 1, at μ = 0.1. Right: the same GA's fixed points at every mutation rate."
    )
    for trajectory, name in zip(from_p_and_q(0.1), ("from P", "from Q"), strict=True):
        trajectory.plot(left, label=name)
    left.set_xlim(0, 80)
    gd.bifurcation_diagram(model, "mutation.rate", (0.06, 0.14)).plot(right)
