"""Hitchhiking (section 4.2).

A *sweep* is the first time that a schema of order 16 reaches half of the population. It is dated from the start of the
streak that got there, and watched for 30 generations. A *bystander* is a block outside that schema which has at least a
tenth of the population when the sweep starts. There are 1,000 runs on each road. On the flat road the same schemas are
watched, though they earn nothing extra. Errors treat each run as one observation.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from papers.judging import BLUE, Array, Estimate, Page, above, below, legend, pooled, share
from papers.royal_road.setting import ROADS, SCHEMAS, histories, road_ga

LOCI = ["*" * i + "0" + "*" * (63 - i) for i in range(64)]
WATCHED = 30


@dataclass(frozen=True)
class Sweep:
    """Densities from the sweep's start on, one generation to a row."""

    start: int
    pair: int
    schema: Array
    bystanders: Array
    zeros: Array
    """At each locus of the blocks that are outside the schema and absent at the start."""

    @property
    def halved(self) -> Array:
        return np.asarray(self.bystanders.min(axis=0) < self.bystanders[0] / 2)

    @property
    def lost(self) -> Array:
        return np.asarray(self.bystanders.min(axis=0) == 0)


def sweeps_in(history: Array) -> list[Sweep]:
    sweeps = []
    for pair in range(4):
        density = history[:, 8 + pair]
        half = int(np.argmax(density >= 0.5))
        start = int(np.flatnonzero(density[:half] == 0).max(initial=-1)) + 1
        after = history[start : start + WATCHED + 1].copy()
        if density[half] >= 0.5 and len(after) > WATCHED:
            blocks, outside = after[:, :8], np.arange(8) // 2 != pair
            zeros = after[:, 12:][:, np.repeat(outside & (blocks[0] == 0), 8)]
            sweeps.append(Sweep(start, pair, after[:, 8 + pair], blocks[:, outside & (blocks[0] >= 0.1)], zeros))
    return sweeps


def average(runs: list[list[Sweep]], measure: Callable[[Sweep], Array]) -> Estimate:
    """The mean over all the values that `measure` gives for the sweeps."""
    values = [np.concatenate([np.empty(0), *map(measure, sweeps)]) for sweeps in runs]
    return pooled([v.sum() for v in values], [len(v) for v in values])


MEASURES: dict[str, Callable[[Sweep], Array]] = {
    "generations to 80% of the population (at most 30)": lambda s: np.array(
        [np.append(s.schema[:-1] >= 0.8, True).argmax()]
    ),
    "bystanders that fall by half": lambda s: s.halved,
    "the same, of those that start below 80%": lambda s: s.halved[s.bystanders[0] < 0.8],
    "bystanders that vanish": lambda s: s.lost,
    "the same, of those that fall by half": lambda s: s.lost[s.halved],
    "unselected loci that are 90% zeros at the start": lambda s: s.zeros[0] >= 0.9,
    "unselected loci that are 90% zeros at the end": lambda s: s.zeros[-1] >= 0.9,
}


def run(page: Page) -> None:
    runs: dict[str, list[list[Sweep]]] = {}
    examples, count = [], page.runs(1000, quick=100)
    for name, road in ROADS.items():
        runs[name] = []
        for history in histories(page, road_ga(road), count, SCHEMAS[:12] + LOCI):
            runs[name].append(sweeps_in(history))
            examples += [(history[:, :12].copy(), sweep) for sweep in runs[name][-1] if sweep.lost.any()]
    table = {what: [average(sweeps, measure) for sweeps in runs.values()] for what, measure in MEASURES.items()}
    (takeover, _), (halved, halved_flat), _, _, (lost, _), (before, _), (after, _) = table.values()

    page.claim("§4.2", "A schema of order 16 takes over in a few generations (to 80%)", below(takeover, 10))
    page.claim(
        "§4.2", "Zeros ride along with it (rise in the share of loci that are 90% zeros)", above(after - before, 0)
    )
    dropping = share([any(sweep.halved.any() for sweep in sweeps) for sweeps in runs["full road"]])
    page.claim("§4.2", "In a typical run, a sweep halves a bystander (share of runs)", above(dropping, 0.5))
    page.claim("§4.2", "Sometimes such a bystander vanishes (share of them)", above(lost, 0.05))
    page.claim("§4.2", "Bystanders are halved less often on the flat road (ratio)", above(halved / halved_flat, 1))
    page.table("What a sweep does:", ("mean or share", *ROADS), [(what, *values) for what, values in table.items()])

    caption = (
        "Left: the first run on the full road in which a sweep wipes out a bystander. Right: the mean over all sweeps, "
        "of the sweeping schema and of the bystanders that start below 80%."
    )
    left, right = page.panels("hitchhiking", caption, size=(8.4, 3.9))
    history, sweep = examples[0]
    span = np.arange(max(sweep.start - 20, 0), min(sweep.start + 50, len(history)))
    left.plot(
        span,
        history[span, 8 + sweep.pair],
        color="black",
        linewidth=2,
        label=f"blocks {2 * sweep.pair + 1} and {2 * sweep.pair + 2}",
    )
    for block in range(8):
        if block // 2 != sweep.pair and history[span, block].max() >= 0.1:
            left.plot(span, history[span, block], linewidth=1.2, label=f"block {block + 1}")
    for (name, sweeps), dashes in zip(runs.items(), ("-", "--"), strict=True):
        flat = [sweep for one_run in sweeps for sweep in one_run]
        others = np.hstack([sweep.bystanders[:, sweep.bystanders[0] < 0.8] for sweep in flat])
        right.plot(np.mean([sweep.schema for sweep in flat], axis=0), dashes, color="black", label=f"schema, {name}")
        right.plot(others.mean(axis=1), dashes, color=BLUE, label=f"bystanders, {name}")
    for ax, label in (left, "generation"), (right, "generations since the sweep's start"):
        ax.set(xlabel=label, ylabel="share of the population", ylim=(-0.02, 1.02))
        legend(ax, loc="lower left", bbox_to_anchor=(0, 1), ncols=3 if ax is left else 2, columnspacing=1)
