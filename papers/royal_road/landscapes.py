"""The landscapes (sections 3 and 4.2, Figure 1).

These values are exact. Our copy of Figure 1 is garbled, so the tree is taken from the text's description.
"""

from collections import Counter

import gadyn as gd
from papers.judging import Page, holds, same
from papers.royal_road.setting import FLAT_ROAD, POPULATION, ROAD, SCHEMAS


def run(page: Page) -> None:
    gd.plot(ROAD, page.figure("royal-road", "Figure 1: the Royal Road.", (8, 3.6)))
    levels = ", ".join(f"{count} × {worth}" for worth, count in Counter(ROAD.schemas.values()).items())
    page.claim("Fig. 1", "The schemas and their worth", same(levels, "8 × 8, 4 × 16, 2 × 32, 1 × 64"))
    page.claim("§3", "The road's optimum", same(ROAD.optimum, 256))
    page.claim("§4.1", "The evaluations in 2,000 generations", same(2000 * POPULATION, 256_000))
    page.claim("§4.2", "The flat road's optimum", same(FLAT_ROAD.optimum, 128))
    printed = gd.SchemaSum({schema: schema.count("1") for schema in SCHEMAS[:9]})
    page.claim(
        "§4.2",
        "The flat road's optimum if its top schema has order 16, as printed, and not 64",
        same(printed.optimum, 128),
    )
    block, pair = "1" * 8 + "0" * 56, "1" * 16 + "0" * 48
    page.claim("§4.2", "The fitness of a pair of blocks, and of one", same(f"{ROAD(pair):g}, {ROAD(block):g}", "32, 8"))
    page.claim("§4.2", "The fitness of the pair on the flat road", same(FLAT_ROAD(pair), 16))

    isolate = gd.Isolate()
    page.claim(
        "§3", "The isolate's optimum, at 1111", holds(isolate.optimum == isolate("1111") == 9, isolate.optimum, 9)
    )
    for schema, printed_average in {"**11": 2, "*111": -1, "11**": 2, "111*": -1, "1111": 9}.items():
        page.claim("§3", f"The isolate's average on `{schema}`", same(isolate.schema_average(schema), printed_average))
    peaks = gd.ConflictingPeaks(8)
    best = [format(x, "08b") for x, fitness in enumerate(peaks.table()) if fitness == peaks.optimum]
    page.claim("§3", "The optima of (x − 1/2)², on 8 bits", same(" and ".join(best), "00000000 and 11111111"))
