"""Populations of blocks that probably lie near fixed points."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product
from math import ceil, pi, sqrt

import numpy as np

from gacore.engine import GAStarts
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gacore.selection.selector import Selector
from unitation.blocks.halves import axes_of
from unitation.blocks.variation import Variation

_LEAST_SPREAD, _MOST_SPREAD = 1e-9, 0.25
_MOST_SETS_COMBINED = 4


@lru_cache(maxsize=8)
def peaks(space: BlockClasses, selector: Selector) -> list[Array]:
    """The classes of each plateau that no single flip can climb from, the highest first."""
    from scipy.sparse import coo_array, csgraph

    fitness, sizes = selector.fitness, np.array([len(block) for block in space.blocks])
    steps = np.eye(len(sizes), dtype=np.intp)
    upper = np.concatenate([space.class_of_counts(np.minimum(space.counts + step, sizes)) for step in steps])
    lower = np.tile(np.arange(space.size), len(sizes))
    tied = fitness[lower] == fitness[upper]
    edges = coo_array((np.ones(tied.sum(), dtype=bool), (lower[tied], upper[tied])), shape=(space.size,) * 2)
    count, plateau = csgraph.connected_components(edges, directed=False)
    climbable = plateau[np.where(fitness[lower] < fitness[upper], lower, upper)[~tied]]
    tops = [np.flatnonzero(plateau == top) for top in np.setdiff1d(np.arange(count), climbable)]
    return sorted(tops, key=lambda classes: -fitness[classes[0]])


def cloud(shares: Array, up: Array | float, down: Array | float) -> Array:
    """Allele frequencies that mutation has moved off 0 and 1."""
    spread = np.clip((up + down) / 2, _LEAST_SPREAD, _MOST_SPREAD)
    moved: Array = shares + (1 - 2 * shares) * spread
    return moved


class BlockStarts(GAStarts):
    space: BlockClasses

    def __init__(self, space: BlockClasses, selector: Selector, variation: Variation) -> None:
        super().__init__(space, variation.ga)
        self.selector, self._pool = selector, variation.gene_pool(axes_of(space))
        self._crosses, (self._up, self._down) = variation.crosses, np.array(variation.rates(space)).T

    def independent(self, shares: Array) -> Array:
        """The population in linkage equilibrium with one frequency of 1 in each set."""
        return self._pool.independent([np.array([1 - share, share]) for share in shares])

    def _shares(self, population: Array) -> Array:
        return np.array(self._pool.allele_frequencies(population))[:, 1]

    def seeds(self) -> Iterator[Array]:
        """The centre, a cloud around each peak, and each choice of low, even or high frequencies in the sets."""
        sets = len(self.space.sets)
        seen = {(0.5,) * sets}
        yield self.typical()
        choices = [tuple(self._shares(self._evenly(classes)).round(9)) for classes in peaks(self.space, self.selector)]
        choices += product((0.0, 0.5, 1.0), repeat=sets) if sets <= _MOST_SETS_COMBINED and self._crosses else []
        for shares in choices:
            if shares not in seen:
                seen.add(shares)
                yield self.independent(cloud(np.array(shares), self._up, self._down))

    def _evenly(self, classes: Array) -> Array:
        return np.bincount(classes, minlength=self.space.size) / len(classes)

    def estimates(self) -> Iterator[Array]:
        """With one set, linkage equilibrium leaves one equation, whose changes of sign are its fixed points."""
        if not self._crosses or len(self.space.sets) > 1:
            return
        shares = np.sin(np.linspace(0, pi / 2, 8 + ceil(2 * pi * sqrt(self.space.length)))) ** 2
        scan = [(share, self._change(share)) for share in cloud(shares, 0, 0)]
        for (low, before), (high, after) in pairwise(scan):
            if (before < 0 <= after) or (after < 0 <= before):
                yield self.independent(np.array([low + (high - low) * before / (before - after)]))

    def _change(self, share: float) -> float:
        try:
            (selected,) = self._shares(self.selector.select(self.independent(np.array([share])))[0])
        except NoParentsError:
            return np.nan
        return float(selected * (1 - self._down[0]) + (1 - selected) * self._up[0] - share)

    def random(self, rng: np.random.Generator) -> Array:
        """One or two clouds at random allele frequencies, with random noise on each class."""
        first, second = cloud((1 + np.tanh(np.sinh(rng.normal(size=(2, len(self._up))) * 1.2) / 2)) / 2, 0, 0)
        p = self.independent(first)
        if rng.random() < 0.5:
            p = p + self.independent(second) * np.exp(rng.normal() * 2)
        return self.space.normalised(p * np.exp(rng.normal(size=len(p)) * rng.choice([0.0, 1.0])))
