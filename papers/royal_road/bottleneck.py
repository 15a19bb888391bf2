"""Left open: waiting for components, or for their crossover (section 4.1).

The paper's gaps mix the two waits, because a component can be found and lost again. We look at every generation before
a schema first appears. If both of its components are in the population, the GA is waiting for crossover. Otherwise it
is waiting for a component. There are 2,000 runs.
"""

import numpy as np

from papers.judging import Array, Page, above, below, legend, mean, pooled
from papers.royal_road.setting import FLAT_ROAD, SCHEMAS, histories, road_ga

STATES = ("a component not yet found", "a component found and lost", "both present")
JOINS = {16: range(4), 32: range(4, 6), 64: range(6, 7)}


def waits(present: Array, join: int) -> list[int]:
    """The generations in each state before schema 8 + join appears, and whether both were present just before."""
    components = present[: present[:, 8 + join].argmax(), 2 * join : 2 * join + 2]
    both, found = np.asarray(components.all(axis=1)), np.logical_or.accumulate(components).all(axis=1)
    return [int(flags.sum()) for flags in (~found, found & ~both, both, both[-1:])]


def run(page: Page) -> None:
    count = page.runs(2000, quick=100)
    runs = [history > 0 for history in histories(page, road_ga(), count, SCHEMAS)]
    ax = page.figure("bottleneck", "What the GA is waiting for before a schema first appears.", (6.4, 2.8))
    rows, shares, lengths = [], {}, []
    for order, joins in JOINS.items():
        spent = np.array([np.mean([waits(present, join) for join in joins], axis=0) for present in runs])
        shares[order] = pooled(spent[:, :2].sum(axis=1), spent[:, :3].sum(axis=1))
        rows.append((order, *map(mean, spent.T)))
        lengths.append(spent[:, :3].mean(axis=0))
        question = f"For order {order}, is most of the wait spent without both components (share)?"
        page.answer(question, above(shares[order], 0.5))
    statement = "Waiting for components is the main bottleneck (least share of the wait, over the orders)"
    page.claim("§4.1, §4.2", statement, above(min(shares.values(), key=lambda s: s.value), 0.5, "believed"))
    header = "order", *STATES, "share that arise with both present"
    page.table("Mean generations in each state:", header, rows)
    for state, width, end in zip(STATES, np.transpose(lengths), np.cumsum(lengths, axis=1).T, strict=True):
        bars = ax.barh([f"order {order}" for order in JOINS], width, 0.6, left=end - width, label=state)
    ax.bar_label(bars, fmt="%.1f with both", padding=4, fontsize="small")
    ax.set(xlabel="mean generations", xlim=(0, 1.22 * np.sum(lengths, axis=1).max()))
    legend(ax, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, columnspacing=1)

    blocks = [present[:, :8] for present in runs]
    away = [(np.logical_or.accumulate(b) & ~b).sum() for b in blocks]
    losses = [(b[:-1] & ~b[1:]).sum() for b in blocks]
    page.claim("§4.2", "A block that is lost stays away for long (generations)", above(pooled(away, losses), 50))
    ready = [history.min(axis=1) > 0 for history in histories(page, road_ga(FLAT_ROAD), count, SCHEMAS[:8])]
    statement = "On the flat road, crossover soon joins the blocks (share of the run spent with all eight present)"
    page.claim("§4.2", statement, below(pooled([r[:-1].sum() for r in ready], [len(r) - 1 for r in ready]), 0.25))
