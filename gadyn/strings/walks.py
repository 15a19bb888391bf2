"""Adaptive walks: from a random string through fitter neighbours to a local optimum."""

from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import Terms
from gacore.scalars import Array
from gacore.validation import NATURAL, Bounds, unknown
from gadyn.results.base import Result, along
from gadyn.results.text import Columns
from gadyn.strings.moves import random_strings
from gadyn.strings.tables import require_landscape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RULES = ("random", "steepest")


@dataclass(frozen=True, eq=False, repr=False)
class AdaptiveWalks(Result):
    """The number of steps in each walk, and the fitness at which it ended."""

    landscape: Landscape
    rule: str
    seed: int
    lengths: Array = along("walk")
    final_fitness: Array = along("walk")

    @property
    def mean_length(self) -> float:
        return float(self.lengths.mean())

    @property
    def standard_error(self) -> float:
        """Of `mean_length`."""
        return float(self.lengths.std(ddof=1)) / sqrt(len(self.lengths))

    def headline(self) -> str:
        return (
            f"{len(self.lengths):,} adaptive walks by {self.rule} ascent: {self.mean_length:.4g} ± "
            f"{self.standard_error:.2g} steps, to a mean fitness of {self.final_fitness.mean():.6g}"
        )

    def columns(self) -> Columns:
        return {"length": self.lengths, "final_fitness": self.final_fitness}

    def shown_columns(self) -> Columns:
        lengths, counts = np.unique(self.lengths, return_counts=True)
        return {"length": lengths, "walks": counts}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from gadyn.strings.measure_figures import plot_walk_lengths

        return plot_walk_lengths(self, ax)


def adaptive_walks(landscape: Landscape, walks: int = 1000, rule: str = "random", seed: int = 0) -> AdaptiveWalks:
    """Walks that flip one bit at a time while that makes the string strictly fitter, so they stop on a plateau.

    A step goes to a random one of the fitter neighbours or, with `rule="steepest"`, of the fittest.
    """
    terms, seed = require_landscape(landscape).terms(), NATURAL.check("seed", seed)
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    rng = np.random.default_rng(seed)
    strings = random_strings(rng, Bounds(2, integer=True).check("walks", walks), landscape.length)
    return AdaptiveWalks(landscape, rule, seed, *_climb(terms, strings, rule == "steepest", rng))


def _climb(terms: Terms, strings: Array, steepest: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    """All walks at once. Each tries its loci in a random order, so the first improvement is a uniform choice."""
    count, length = strings.shape
    order = rng.permuted(np.tile(np.arange(length), (count, 1)), axis=1)
    steps, tried, chosen = np.zeros(count, dtype=int), np.zeros(count, dtype=int), np.full(count, -1)
    best, active = terms.evaluate(strings), np.arange(count)
    while len(active):
        loci, neighbours = order[active, tried[active]], strings[active]
        neighbours[np.arange(len(active)), loci] ^= 1
        fitness = terms.evaluate(neighbours)
        better = fitness > best[active]
        best[active[better]], chosen[active[better]] = fitness[better], loci[better]
        tried[active] += 1
        moving = np.flatnonzero((chosen >= 0) & ((tried == length) | (not steepest)))
        strings[moving, chosen[moving]] ^= 1
        steps[moving] += 1
        order[moving], tried[moving], chosen[moving] = rng.permuted(order[moving], axis=1), 0, -1
        active = np.flatnonzero(tried < length)
    return steps, best
