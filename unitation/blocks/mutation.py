"""Mutation on blocks, as a sum of terms that each act on the two halves apart."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from math import comb
from operator import add

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.ga import GA
from gacore.mutation import BitFlip, FlipCount, HeavyTailed
from gacore.partitions import BlockClasses
from gacore.scalars import Array, Number
from gacore.transitions import mask_counts
from unitation.blocks.halves import Axes, Halves, halves_of
from unitation.formulas import PAD, mutation_table

type Rates = Sequence[tuple[Number, Number]]


def flip_rates(ga: GA, space: BlockClasses, arithmetic: Arithmetic) -> Rates:
    """For each set of blocks, the chance that a given 0 flips and that a given 1 does."""
    if isinstance(ga.mutation, BitFlip):
        up, down = ga.mutation.locus_rates(space.length)
        return [(arithmetic.number(up[b[0][0]]), arithmetic.number(down[b[0][0]])) for b in space.sets]
    assert isinstance(ga.mutation, FlipCount | HeavyTailed)
    mean = ga.mutation.count_probabilities(space.length, arithmetic) @ arithmetic.array(np.arange(space.length + 1))
    return [(mean / space.length,) * 2] * len(space.sets)


def keeps_one_sign(ga: GA) -> bool:
    """Whether mutation acts on (01 − 10) with entries of one sign. Flipping both of its loci reverses it."""
    return not isinstance(ga.mutation, FlipCount) or max(ga.mutation.probabilities) < 2


def term_count(ga: GA) -> int:
    if isinstance(ga.mutation, FlipCount):
        return max(ga.mutation.probabilities) + 1
    return ga.length // 2 if isinstance(ga.mutation, HeavyTailed) else 1


class BlockMutation:
    """A linear map on the classes of some axes, whose sets of blocks are those of `space`."""

    def __init__(self, ga: GA, space: BlockClasses, axes: Axes, arithmetic: Arithmetic) -> None:
        self.halves, self.arithmetic = halves_of(axes), arithmetic
        if isinstance(ga.mutation, FlipCount):
            self._terms = list(_by_number_of_flips(self.halves, ga.mutation, ga.length, arithmetic))
        elif isinstance(ga.mutation, HeavyTailed):
            self._terms = []
            for strength, weight in enumerate(ga.mutation.strength_probabilities(ga.length, arithmetic), start=1):
                rate = arithmetic.number(Fraction(strength, ga.length))
                first, second = _bit_flips(self.halves, [(rate, rate)] * len(axes), arithmetic)
                self._terms.append((first * weight, second))
        else:
            self._terms = [_bit_flips(self.halves, flip_rates(ga, space, arithmetic), arithmetic)]

    def apply(self, vector: Array) -> Array:
        multiply, matrix = self.arithmetic.matmul, self.halves.matrix(vector)
        return self.halves.vector(reduce(add, (multiply(multiply(a, matrix), b.T) for a, b in self._terms)))

    @cached_property
    def matrix(self) -> Array:
        rows, columns = divmod(self.halves.places, self.halves.classes.shape[1])
        return self.halves.between_classes(reduce(add, (a[rows, :, None] * b[columns, None] for a, b in self._terms)))


def _bit_flips(halves: Halves, rates: Rates, arithmetic: Arithmetic) -> tuple[Array, Array]:
    """Each block mutates as a string of the unitation model does."""
    tables = []
    for axis, (up, down) in zip(halves.axes, rates, strict=True):
        table = arithmetic.run(mutation_table)(axis.top, up, down)[:, PAD:-PAD].T
        for _ in range(axis.pairs):
            table = table * (1 - up - down)
        tables.append(table[:, :, None].copy())
    return halves.table(tables, 0, arithmetic)[:, :, 0], halves.table(tables, 1, arithmetic)[:, :, 0]


def _by_number_of_flips(
    halves: Halves, mutation: FlipCount, length: int, arithmetic: Arithmetic
) -> Iterator[tuple[Array, Array]]:
    """One term for each number of flips in the second half. The tables count masks by their flips."""
    most, tables = max(mutation.probabilities), []
    for axis in halves.axes:
        counts = mask_counts(axis.top, most).transpose(2, 0, 1).copy()
        for _ in range(axis.pairs):
            counts[:, :, 2:] = counts[:, :, 2:] - counts[:, :, :-2]
        tables.append(arithmetic.array(counts))
    first, second = (halves.table(tables, half, arithmetic, tallied=True) for half in (0, 1))
    masks = arithmetic.array([comb(length, flips) for flips in range(most + 1)])
    chances = mutation.count_probabilities(length, arithmetic)[: most + 1] / masks
    for flips in range(min(most + 1, second.shape[2])):
        yield first[:, :, : most + 1 - flips] @ chances[flips:], second[:, :, flips].copy()
