"""Left open: drift between two equal peaks (section 3).

The paper says that drift takes a GA to one of the two peaks of (x − 1/2)², and runs no test. We use 8 bits and the
paper's GA. A run has chosen once 95% of its strings share their first bit, and there are 400 runs at each size. Drift
alone takes a time that grows like N. A choice that the dynamics force takes a time that grows like log N, and happens
in an infinite population too.
"""

from math import log

import numpy as np

import gadyn as gd
from papers.judging import Estimate, Page, above, below, error_bars, holds, legend, mean, share, within
from papers.royal_road.setting import POPULATION, road_ga

PEAKS = gd.ConflictingPeaks(8)
CHOSEN = [gd.Share("1*******", 0.95), gd.Share("0*******", 0.95)]


def run(page: Page) -> None:
    caption = "Left: the time to choose a peak. Right: an infinite population that starts with 0.1% extra on all ones."
    left, right = page.panels("two-peaks", caption)
    sizes, runs = (32, 64, POPULATION, 256, 512, 1024, 2048)[: 5 if page.quick else None], page.runs(400, quick=40)
    times: dict[str, dict[int, Estimate]] = {}
    for name, crossover, marker in ("crossover", True, "o"), ("no crossover", False, "s"):
        ga, times[name] = road_ga(PEAKS, crossover), {}
        for size in sizes:
            batch = gd.simulate(ga, size, 10**6, runs, seed=page.seed(), children=2, stop_at=CHOSEN, record_every=10**6)
            chose = batch.times(CHOSEN)
            times[name][size] = mean(np.fmin(*chose.T))
            if size == POPULATION and crossover:
                statement = "The GA ends on one peak (share of runs, within 200 generations)"
                page.claim("§3", statement, above(share(np.fmin(*chose.T) <= 200), 0.9))
                page.claim(
                    "§3", "Either peak is as likely (share on the ones)", within(share(chose[:, 0] >= 0), 0.4, 0.6)
                )
        error_bars(left, sizes, times[name].values(), name, marker=marker)

        exponent = (times[name][512] / times[name][POPULATION]).log() * (1 / log(4))
        page.answer(
            f"With {name}, is the choice as slow as drift (exponent of N, from 128 to 512)?", above(exponent, 0.5)
        )
        model = gd.FullModel(ga)
        path = gd.iterate(model, 0.999 * model.uniform() + 0.001 * model.vertex("1" * 8), 200).populations
        ones = gd.schema_frequency(model, path, "1*******")
        ours = f"{ones[-1]:.3f} on the ones after 200 generations"
        page.answer(f"With {name}, does an infinite population choose too?", holds(ones[-1] > 0.95, ours))
        right.plot(ones[:61], label=name)

    mixing = gd.FullModel(gd.GA(PEAKS, crossover=gd.OnePointCrossover()))
    children = mixing.step((mixing.vertex("0" * 8) + mixing.vertex("1" * 8)) / 2)[1:-1]
    hybrid = float(np.average(PEAKS.table()[1:-1], weights=children)) / PEAKS("1" * 8)
    page.claim(
        "§3", "Hybrids of the two peaks are less fit (their mean over the optimum)", below(Estimate(hybrid), 0.9)
    )
    left.set(xscale="log", yscale="log", xlabel="population size N", ylabel="generations to choose")
    right.set(xlabel="generation", ylabel="share with first bit 1", ylim=(0.45, 1.02))
    legend(right)
    page.table(
        "Mean generations to choose:", ("N", *times), [(f"{n:,}", *(t[n] for t in times.values())) for n in sizes]
    )
