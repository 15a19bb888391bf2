"""Hitchhiking in a planted population (section 4.2).

This stages the paper's example, so that the cause is known. Of 128 random strings, 8 are given block 8. Four others are
copies of one *invader*, which has blocks 1 and 2 and random bits elsewhere. The control has no invader, and follows the
bits of an ordinary string. Each of 2,000 such populations runs for 30 generations under each condition.
"""

from typing import Any

import numpy as np

import gadyn as gd
from papers.judging import Array, Page, above, dotted_level, legend, mean
from papers.royal_road.setting import FLAT_ROAD, POPULATION, ROAD, SCHEMAS, road_ga

CONDITIONS = {"full road": (ROAD, True), "flat road": (FLAT_ROAD, True), "no invader": (ROAD, False)}


def stage(page: Page, road: gd.Landscape, invaded: bool) -> tuple[Array, Array]:
    """Block 8's density in each generation, and the final share at each locus of the first string's allele."""
    start = np.random.default_rng(page.seed()).integers(2, size=(POPULATION, 64))
    start[-8:, 56:] = 1
    if invaded:
        start[0, :16] = 1
        start[:4] = start[0]
    options: dict[str, Any] = {"schemas": SCHEMAS[7], "record": ("densities", "final_population"), "children": 2}
    runs = gd.simulate(road_ga(road), POPULATION, 30, start=start, seed=page.seed(), **options)
    assert runs.densities is not None and runs.final_population is not None
    return runs.densities[0, :, 0], (runs.final_population[0] == start[0]).mean(axis=0)


def run(page: Page) -> None:
    caption = "Left: how common the invader's alleles are after 30 generations. Right: the mean density of block 8."
    left, right = page.panels("planted", caption)
    riding, early, lost, count = {}, {}, {}, page.runs(2000, quick=100)
    for name, condition in CONDITIONS.items():
        block, alleles = map(np.array, zip(*(stage(page, *condition) for _ in range(count)), strict=True))
        riding[name], early[name] = mean(alleles[:, 16:56].mean(axis=1)), mean(block[:, 10])
        lost[name] = mean(block.min(axis=1) == 0)
        left.plot(range(1, 65), alleles.mean(axis=0), label=name)
        right.plot(block.mean(axis=0), label=name)
    dotted_level(left, 0.5)
    left.set(xlabel="locus", ylabel="share with the invader's allele", xticks=[1, *range(8, 65, 8)])
    right.set(xlabel="generation", ylabel="share with block 8")
    for ax in left, right:
        legend(ax)

    statement = "The invader's random bits ride along (their share at loci 17 to 56, less the control's)"
    page.claim("§4.2", statement, above(riding["full road"] - riding["no invader"], 0))
    statement = "The invader sets block 8 back (the control's density at generation 10, less its own)"
    page.claim("§4.2", statement, above(early["no invader"] - early["full road"], 0))
    statement = "It does so less on the flat road (the density there, less that on the full road)"
    page.claim("§4.2", statement, above(early["flat road"] - early["full road"], 0))
    header = "condition", "share of the invader's bits, loci 17 to 56", "block 8 at generation 10", "runs that lose it"
    page.table("The invader's effects:", header, [(name, riding[name], early[name], lost[name]) for name in CONDITIONS])
