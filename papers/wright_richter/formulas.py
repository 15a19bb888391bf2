"""The formulas for crossover and mutation (sections 3.3 and 3.4).

Each formula is typed as printed, and compared with a count over all strings and masks up to length 5. The rates are
symbols, so a formula that holds does so at every rate.
"""

from fractions import Fraction
from itertools import product
from math import comb
from typing import Any

import numpy as np

import gadyn as gd
from papers.judging import Page, holds
from unitation import crossover_tensor, mutation_matrix


def r_1(n: int, u: int, v: int, w: int, rate: Any = 1) -> Fraction:
    overlaps = range(max(0, u + v - n), min(u, v, w) + 1)
    ways = ((comb(u, k) * comb(n - u, v - k) * comb(u + v - 2 * k, w - k), 2 ** (u + v - 2 * k)) for k in overlaps)
    return sum((Fraction(*way) for way in ways), Fraction(0)) / comb(n, v)


def printed_case(u: int, v: int, w: int) -> int | None:
    """Which of the four cases of r_χ applies, if any."""
    cases = (u == v == w, u == w != v, v == w != u, v == w != w)
    return cases.index(True) if any(cases) else None


def r_printed(n: int, u: int, v: int, w: int, rate: Any) -> Any:
    """With the last case read as "otherwise"."""
    extra = {0: rate, 1: (1 - rate) / 2, 2: (1 - rate) / 2, 3: 0, None: 0}
    return rate * r_1(n, u, v, w) + extra[printed_case(u, v, w)]


def r_corrected(n: int, u: int, v: int, w: int, rate: Any) -> Any:
    return rate * r_1(n, u, v, w) + (1 - rate) * ((u == w) + (v == w)) / 2


def mutation(n: int, u: int, v: int, rate: Any) -> Any:
    return sum(
        comb(n - u, w) * comb(u, u - v + w) * rate ** (2 * w + u - v) * (1 - rate) ** (n - 2 * w - u + v)
        for w in range(max(0, v - u), min(n - u, v) + 1)  # the terms below v − u are 0
    )


def run(page: Page) -> None:
    checks = [
        (
            "§3.3",
            "The formula for r₁, with its counts of overlaps and masks",
            gd.check_crossover(r_1, gd.UniformCrossover()),
        ),
        ("§3.3", "The formula for r_χ as printed", gd.check_crossover(r_printed)),
        ("§3.3", "r_χ as printed sums to 1", gd.check_stochastic(r_printed)),
        ("§3.3", "r_χ with 1 − χ in place of the first case's added χ", gd.check_crossover(r_corrected)),
        ("§3.4", "The formula for mutation", gd.check_mutation(mutation)),
    ]
    for where, statement, check in checks:
        failure = ", ".join(f"{name}={value}" for name, value in (check.counterexample or {}).items())
        page.claim(where, statement, holds(check, f"`{failure}`" if failure else f"{check.cases} cases agree"))
    missed = [case for case in product(range(3), repeat=3) if printed_case(*case) is None]
    statement = "The four cases of r_χ cover every u, v and w"
    page.claim("§3.3", statement, holds(not missed, f"{len(missed)} of 27 have no case at ℓ = 2"))

    n, u, v = 50, 10, 25
    crossed = np.array([r_corrected(n, u, v, w, Fraction(1, 2)) for w in range(n + 1)], dtype=float)
    mutated = np.array([mutation(n, u, w, Fraction(1, 100)) for w in range(n + 1)], dtype=float)
    gap = max(abs(crossed - crossover_tensor(n, 0.5)[u, v]).max(), abs(mutated - mutation_matrix(n, 0.01)[:, u]).max())
    statement = "At ℓ = 50 the formulas give gadyn's tables, to 1e-12 (u = 10, v = 25)"
    page.claim("§3.3, §3.4", statement, holds(gap < 1e-12, f"largest gap {gap:.0e}"))
