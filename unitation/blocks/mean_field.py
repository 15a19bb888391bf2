"""Attractors at linkage equilibrium with a frequency for each locus, as a cheap screen for asymmetric ones.

Loci are taken one at a time. With the others held, a locus sees a mean factor for each of its alleles, and moves to
its own balance of selection and mutation. A sweep over all loci costs about as much as a generation without crossover.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gacore.compilation import compiled, formula
from gacore.partitions import BlockClasses
from gacore.partitions.multisets import extensions
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gacore.selection.selector import Selector

_MOST_SWEEPS = 150
_AT_REST = 1e-5
"""In log-odds for a sweep. It is far below what tells loci apart, since slow sweeps stop short of their limit."""
_RAREST = 1e-100


class _Counting(NamedTuple):
    """An automaton that reads a string block by block, and ends in its class."""

    moves: Array
    """[allele, state] is the next state."""
    firsts: Array
    """The first state after each number of loci, and the number of states."""


@lru_cache(maxsize=8)
def _counting(space: BlockClasses) -> _Counting:
    layers, firsts, earlier = [], [0], 1
    for blocks, size in zip(space.sets, space.shape, strict=True):
        loci = len(blocks[0])
        for taken in range(1, len(blocks) + 1):
            grown = extensions(taken, loci)
            before = np.arange(earlier * grown.shape[1])[:, None]
            for read in range(loci):
                ones = np.arange(read + 1) + np.array([0, 1])[:, None, None]
                if read + 1 < loci:
                    following = before * (read + 2) + ones
                else:
                    finished, multiset = divmod(before, grown.shape[1])
                    following = finished * (grown.max() + 1) + grown[ones, multiset]
                firsts.append(firsts[-1] + following[0].size)
                layers.append(following.reshape(2, -1) + firsts[-1])
        earlier *= size
    return _Counting(np.hstack(layers).astype(np.uint32), np.array([*firsts, firsts[-1] + space.size]))


@formula(reorder=True)
def sweep(moves: Array, firsts: Array, factor: Array, rates: Array, pace: float, odds: Array) -> Array:
    """Move each locus's `odds` of a 1 part of the way to its balance. Returns the classes' new frequencies."""
    length = len(odds)
    expected, reached = np.empty(firsts[-1]), np.zeros(firsts[-1])
    for c in range(len(factor)):
        expected[firsts[length] + c] = factor[c]
    for locus in range(length - 1, -1, -1):
        zero, one = 1 / (1 + odds[locus]), odds[locus] / (1 + odds[locus])
        for state in range(firsts[locus], firsts[locus + 1]):
            expected[state] = zero * expected[moves[0, state]] + one * expected[moves[1, state]]
    reached[0] = 1
    for locus in range(length):
        w0 = w1 = 0.0
        for state in range(firsts[locus], firsts[locus + 1]):
            w0 += reached[state] * expected[moves[0, state]]
            w1 += reached[state] * expected[moves[1, state]]
        up, down = rates[0, locus], rates[1, locus]
        # The leading eigenvector of selection and mutation at one locus, by whichever form does not cancel.
        lead = (w1 * (1 - down) - w0 * (1 - up)) / 2
        root = np.sqrt(lead * lead + w0 * w1 * up * down)
        balance = (root + lead) / (w1 * down) if lead > 0 else w0 * up / (root - lead)
        if balance == balance:
            odds[locus] = odds[locus] ** (1 - pace) * min(max(balance, _RAREST), 1 / _RAREST) ** pace
        zero, one = 1 / (1 + odds[locus]), odds[locus] / (1 + odds[locus])
        for state in range(firsts[locus], firsts[locus + 1]):
            reached[moves[0, state]] += zero * reached[state]
            reached[moves[1, state]] += one * reached[state]
    return reached[firsts[length] :]


class MeanField:
    """Log-odds of a 1 are given for each locus, in the order of the partition's blocks."""

    def __init__(self, space: BlockClasses, selector: Selector) -> None:
        self.selector, self._counting = selector, _counting(space)
        # Where the factors depend on the population, a full step overshoots.
        self._pace = 1.0 if selector.selection.is_linear else 0.4
        self.work = 0
        """The states that all sweeps so far have gone through."""

    @property
    def work_of_a_sweep(self) -> int:
        return int(self._counting.firsts[-1])

    def settle(self, logits: Array, rates: Array) -> Array | None:
        """Where sweeps lead, given each locus's rates up and down. None if the population cannot breed."""
        run, odds = compiled(sweep), np.exp(logits)
        population = run(*self._counting, np.ones(len(self.selector.fitness)), rates, 0.0, odds)
        for _ in range(_MOST_SWEEPS):
            try:
                factor = self.selector.select(population)[1]
            except NoParentsError:
                return None
            before, self.work = odds.copy(), self.work + self.work_of_a_sweep
            population = run(*self._counting, factor, rates, self._pace, odds)
            if np.abs(odds / before - 1).max() < _AT_REST:
                break
        settled: Array = np.log(odds)
        return settled
