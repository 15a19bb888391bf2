"""Adaptive walks: from a random string through fitter neighbours to a local optimum."""

from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

import finitega
from finitega import flip, pack
from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import NATURAL, Bounds, require_at_most, unknown
from gadyn.measures.moves import random_strings
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rule = Literal["random", "steepest"]
_MOST_LOCI = 500_000_000


@stored_as("AdaptiveWalks")
@dataclass(frozen=True, eq=False, repr=False)
class AdaptiveWalks(Result):
    """The number of steps in each walk, and the fitness at which it ended.

    Attributes
    ----------
    landscape : Landscape
        What was measured.
    rule : {"random", "steepest"}
        How each step was chosen.
    seed : int
        The seed that repeats these walks.
    lengths, final_fitness : ndarray
        One entry for each walk.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.adaptive_walks(gd.OneMax(8), walks=3).lengths.shape
    (3,)
    """

    landscape: Landscape
    rule: Rule
    seed: int
    lengths: Array = along("walk")
    final_fitness: Array = along("walk")

    @property
    def mean_length(self) -> float:
        """The mean number of steps."""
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

    def plot(self, ax: Axes | None = None) -> Axes:
        """The share of walks of each length."""
        return draw("measures:plot_walk_lengths", self, ax)


def adaptive_walks(landscape: Landscape | GA, walks: int = 1000, rule: Rule = "random", seed: int = 0) -> AdaptiveWalks:
    """Walks that flip one bit at a time while that makes the string strictly fitter, so they stop on a plateau.

    Parameters
    ----------
    landscape : Landscape or GA
        The landscape, or a GA that has it.
    walks : int
        How many to make, each from a random string.
    rule : {"random", "steepest"}
        A step goes to a random one of the fitter neighbours, or of the fittest.
    seed : int
        The seed of the walks.

    Returns
    -------
    AdaptiveWalks

    Examples
    --------
    >>> import gadyn as gd
    >>> walks = gd.adaptive_walks(gd.OneMax(20))
    >>> round(walks.mean_length)  # half of the bits start wrong
    10
    """
    landscape, seed = landscape_of(landscape), NATURAL.check("seed", seed)
    if rule not in get_args(Rule):
        raise unknown("rule", rule, get_args(Rule))
    walks = Bounds(2, integer=True).check("walks", walks)
    require_at_most("walks × (length + 64)", walks * (landscape.length + 64), _MOST_LOCI, "make fewer at a time")
    rng = np.random.default_rng(seed)
    strings = pack(random_strings(rng, walks, landscape.length))
    return AdaptiveWalks(landscape, rule, seed, *_climb(landscape, strings, rule == "steepest", rng))


def _climb(landscape: Landscape, strings: Array, steepest: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    """All walks at once. Each shuffles its loci as it tries them, so the first improvement is a uniform choice."""
    fitness_of, length, count = finitega.Scorer(landscape.terms()), landscape.length, strings.shape[1]
    order = np.tile(np.arange(length, dtype=np.int32), (count, 1))
    steps, tried, chosen = np.zeros(count, dtype=int), np.zeros(count, dtype=int), np.full(count, -1)
    best, active = fitness_of(strings), np.arange(count)
    while len(active):
        done = tried[active]
        places = rng.integers(done, length)
        loci = order[active, places]
        order[active, places], order[active, done], tried[active] = order[active, done], loci, done + 1
        neighbours = strings.take(active, axis=1)
        flip(neighbours, np.arange(len(active)), loci)
        fitness = fitness_of(neighbours)
        better = fitness > best[active]
        best[active[better]], chosen[active[better]] = fitness[better], loci[better]
        moving = np.flatnonzero((chosen >= 0) & ((tried == length) | (not steepest)))
        flip(strings, moving, chosen[moving])
        steps[moving] += 1
        tried[moving], chosen[moving] = 0, -1
        active = np.flatnonzero(tried < length)
    return steps, best
