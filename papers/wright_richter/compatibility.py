"""Unitation classes and the two-bit examples (section 3.1).

These run in exact fractions, and rates are symbols in the checks of compatibility. The last example has fitness
1, 2, 2, 1 and names no mutation rate. Without mutation its start never moves, so we use μ = 0.01.
"""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np
import sympy

import gadyn as gd
from papers.judging import Page, above, holds, not_checkable, same, share

MU, CHI = sympy.symbols("mu chi")
HALF = Fraction(1, 2)


def text(vector: Iterable[object]) -> str:
    return "(" + ", ".join(f"{x:.4f}" if isinstance(x, float) else str(x) for x in vector) + ")"


def run(page: Page) -> None:
    flat = gd.UnitationTable((1, 1, 1))
    crossing, classes = gd.FullModel(gd.GA(flat), "exact"), gd.UnitationModel(gd.GA(flat), "exact")
    pooling = gd.FullModel(gd.GA(flat, crossover=gd.GenePool()), "exact")
    equilibrium = pooling.step([0, Fraction(1, 4), Fraction(1, 3), Fraction(5, 12)])
    statement = "Zeros at frequencies 1/4 and 1/3 give this linkage equilibrium"
    page.claim("footnote 1", statement, same(text(equilibrium), "(1/12, 1/6, 1/4, 1/2)"))
    rows = np.transpose([classes.project(crossing.vertex(string)) for string in range(4)])
    statement = "The rows of the projection Ξ at ℓ = 2"
    page.claim("§3.1", statement, same(" ".join(map(text, rows)), "(1, 0, 0, 0) (0, 1, 1, 0) (0, 0, 0, 1)"))

    p, q = crossing.step([0, 1, 0, 0]), crossing.step([0, HALF, HALF, 0])
    page.claim("§3.1", "Crossover's image of p = (0, 1, 0, 0)", same(text(p), "(0, 1, 0, 0)"))
    page.claim("§3.1", "Crossover's image of q = (0, 1/2, 1/2, 0)", same(text(q), "(1/4, 1/4, 1/4, 1/4)"))
    images = [text(classes.project(image)) for image in (p, q)]
    page.claim("§3.1", "The two images differ on classes", holds(images[0] != images[1], " and ".join(images)))
    checks = {
        "Mutation is compatible with the classes": (gd.check_commutes(gd.BitFlip(MU)), True),
        "So is proportional selection": (gd.check_commutes(gd.Proportional()), True),
        "Uniform crossover is not": (gd.check_commutes(gd.UniformCrossover(CHI)), False),
        "It is on symmetric populations": (gd.check_commutes(gd.UniformCrossover(CHI), symmetric_only=True), True),
    }
    for statement, (check, expected) in checks.items():
        found = f"{check.cases} cases agree" if check else "a counterexample exists"
        page.claim("§3.1", statement, holds(check.holds == expected, found))

    ga = gd.GA(gd.UnitationTable((1, 2, 1)), mutation=0.01)
    symmetric, model = gd.UnitationModel(ga), gd.FullModel(ga)
    limit = symmetric.lift(gd.iterate(symmetric, symmetric.vertex(0), 2000).final)
    statement = "From all 00, the model converges to the uniform population"
    page.claim("§3.1", statement, holds(np.allclose(limit, 1 / 4), text(limit), "(1/4, 1/4, 1/4, 1/4)"))
    point = gd.find_fixed_point(model, limit)
    statement = "The point that it reaches is unstable among all populations"
    page.claim("§3.1", statement, holds(not gd.certify(point).stable, f"spectral radius {point.spectral_radius:.6f}"))
    nudged = gd.iterate(model, limit + np.array([0, 1e-6, -1e-6, 0]), 2000).final
    statement = "A nudge sends it to a stable point at 01 (over 90%, since mutation keeps it off the vertex)"
    stays = gd.certify(model, nudged).stable and nudged[1] > 0.9
    page.claim("§3.1", statement, holds(stays, text(nudged), "(0, 1, 0, 0)"))
    runs = gd.simulate(ga, 100, 200, page.runs(400, quick=100), seed=page.seed(), start="00")
    settled = share(runs.final_counts()[:, 1:3].max(axis=1) >= 80)
    statement = "Finite runs settle near 01 or 10 (share with 80% on one; N = 100, generation 200)"
    page.claim("§3.1", statement, above(settled, 0.5))
    chain = gd.MarkovChain(model, population_size=10)
    jump = chain.expected_hitting_time(gd.Share("10", 0.8), start="01")
    ours = f"every {float(jump):,.0f} generations at N = 10, by the Markov chain"
    page.claim("§3.1", "They seldom jump from one to the other", not_checkable("no N and no rate", ours))
