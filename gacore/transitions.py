"""Rows of the mutation matrix on the classes of several blocks. Nothing is subtracted."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from math import comb
from operator import add

import numpy as np

from gacore.arithmetic import Arithmetic, convolve
from gacore.compilation import formula
from gacore.mutation import BitFlip, FlipCount, HeavyTailed, Mutation
from gacore.partitions import BlockClasses
from gacore.partitions.multisets import extensions
from gacore.scalars import Array, Number, binomial_law
from gacore.validation import require_at_most

MOST_FLIPS = 16


class BlockTransitions:
    """Called with some classes, it gives a row for each: the distribution of the class of its mutant.

    The mutant's blocks are added one at a time, with a tally of the flips so far where their number matters.
    """

    def __init__(self, mutation: Mutation, space: BlockClasses, arithmetic: Arithmetic) -> None:
        self.space, self.arithmetic = space, arithmetic
        self._parts = list(self._mixture(mutation))

    def __call__(self, classes: Array) -> Array:
        return reduce(add, (self._rows(classes, *part) for part in self._parts))

    def _mixture(self, mutation: Mutation) -> Iterator[tuple[Array, list[Array]]]:
        """Each part's weights by tally, with a table [ones before, addition to the tally, ones after] for each set."""
        numbers, length, blocks = self.arithmetic, self.space.length, [each[0] for each in self.space.sets]
        if isinstance(mutation, FlipCount):
            most = max(mutation.probabilities)
            require_at_most("the number of flips on several blocks", most, MOST_FLIPS, "flip fewer loci")
            masks = numbers.array([comb(length, k) for k in range(most + 1)])
            tables = [numbers.array(mask_counts(len(block), most)) for block in blocks]
            yield mutation.count_probabilities(length, numbers)[: most + 1] / masks, tables
        elif isinstance(mutation, HeavyTailed):
            for strength, weight in enumerate(mutation.strength_probabilities(length, numbers), start=1):
                rate = numbers.number(Fraction(strength, length))
                yield np.array([weight]), [self._bit_flips(len(block), rate, rate) for block in blocks]
        else:
            assert isinstance(mutation, BitFlip)
            up, down = map(numbers.array, mutation.locus_rates(length))
            yield numbers.array([1]), [self._bit_flips(len(block), up[block[0]], down[block[0]]) for block in blocks]

    def _bit_flips(self, size: int, up: Number, down: Number) -> Array:
        binomial = self.arithmetic.run(binomial_law)
        return np.array(
            [[convolve(binomial(x, down, 1 - down), binomial(size - x, 1 - up, up))] for x in range(size + 1)]
        )

    def _rows(self, classes: Array, weights: Array, tables: list[Array]) -> Array:
        sums, ones = self.arithmetic.zeros((len(classes), len(weights), 1)), iter(self.space.counts[classes].T.copy())
        sums[:, 0] += 1
        for blocks, table in zip(self.space.sets, tables, strict=True):
            for taken, block in enumerate(blocks, start=1):
                grown = extensions(taken, len(block))
                fewer = sums.reshape(*sums.shape[:2], -1, grown.shape[1])
                sums = self.arithmetic.zeros((*fewer.shape[:3], int(grown[-1, -1]) + 1))
                self.arithmetic.run(_add_block)(fewer, table, next(ones), grown, sums)
        rows: Array = weights @ sums.reshape(*sums.shape[:2], -1)
        return rows


def mask_counts(size: int, most: int) -> Array:
    """[x, k, y] is the number of masks with k flips that take a block from x ones to y."""
    counts = np.zeros((size + 1, most + 1, size + 1), dtype=object)
    for x, lost, gained in np.ndindex(size + 1, most + 1, most + 1):
        if lost <= x and gained <= size - x and lost + gained <= most:
            counts[x, lost + gained, x - lost + gained] = comb(x, lost) * comb(size - x, gained)
    return counts


@formula
def _add_block(fewer: Array, table: Array, ones: Array, grown: Array, out: Array) -> None:
    """The axes are the parent, the flips so far, the class in the earlier sets, and the multiset in this one."""
    parents, degrees, heads, tails = fewer.shape
    for r in range(parents):
        for used in range(degrees):
            for more in range(degrees - used):
                for y in range(len(grown)):
                    weight, places = table[ones[r], more, y], grown[y]
                    if weight == 0:
                        continue
                    source, target = fewer[r, used], out[r, used + more]
                    for head in range(heads):
                        for a in range(tails):
                            target[head, places[a]] += weight * source[head, a]
