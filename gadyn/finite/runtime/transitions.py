"""Where mutation takes a lone parent, on the smallest partition that the landscape and the mutation respect."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from fullmodel import mutation_distribution
from gacore.arithmetic import Arithmetic
from gacore.ga import GA
from gacore.landscapes.standard import LeadingOnes
from gacore.landscapes.terms import prefix_counts
from gacore.landscapes.unitation import OneMax
from gacore.mutation import BitFlip, CountMutation, Mutation
from gacore.partitions import BlockClasses, Partition, Strings, UnitationClasses
from gacore.replacement import Plus
from gacore.scalars import Array
from gacore.transitions import BlockTransitions
from unitation import UnitationModel

type Rows = Callable[[Array], Array]
"""From some classes to a matrix with a row for each: the distribution of the class of its child."""


class LeadingOnesLevels(Partition):
    """The strings by their number of leading ones.

    No GA respects these classes. But if a random parent has one child at a time and keeps the better of the two, the
    loci after its first zero stay uniform, so that its level is a Markov chain.
    """

    axis_label = "leading ones"

    def __init__(self, length: int) -> None:
        super().__init__(length, length + 1)

    def labels(self) -> list[str]:
        return list(map(str, range(self.size)))

    def class_of(self, bits: Array) -> Array:
        levels: Array = np.logical_and.accumulate(bits, axis=-1).sum(axis=-1)
        return levels

    def violation(self, ga: GA) -> str:
        return "selection favours strings by their later loci"

    def class_sizes(self) -> list[int]:
        return prefix_counts(self.length)

    def representatives(self) -> Array:
        return np.tri(self.size, self.length, -1, np.uint8)


def smallest_partition(ga: GA, starts_at_random: bool) -> Partition:
    """Crossover plays no part, since a parent that mates with itself gives itself."""
    ga, mutation = replace(ga, crossover=None), ga.mutation
    is_unbiased = isinstance(mutation, CountMutation) or (isinstance(mutation, BitFlip) and mutation.back_rate is None)
    if type(ga.landscape) is LeadingOnes and ga.replacement == Plus(1) and starts_at_random and is_unbiased:
        return LeadingOnesLevels(ga.length)
    if UnitationClasses(ga.length).respected_by(ga):
        return UnitationClasses(ga.length)
    blocks = BlockClasses.of(ga)
    return blocks if blocks.respected_by(ga) else Strings(ga.length)


def mutation_rows(mutation: Mutation, space: Partition, arithmetic: Arithmetic) -> Rows:
    if isinstance(space, UnitationClasses):
        model = UnitationModel(GA(OneMax(space.length), crossover=None, mutation=mutation), arithmetic)
        return model.mutation_rows.__getitem__
    if isinstance(space, BlockClasses):
        return BlockTransitions(mutation, space, arithmetic)
    if isinstance(space, LeadingOnesLevels):
        return _leading_ones_rows(mutation, space.length, arithmetic)
    masks = mutation_distribution(mutation, space.length, arithmetic)
    return lambda parents: masks[parents[:, None] ^ np.arange(space.size)]


def _leading_ones_rows(mutation: Mutation, length: int, arithmetic: Arithmetic) -> Rows:
    """A child is better if it flips the first zero and nothing before. Children that are not count as the parent."""
    better, same = arithmetic.zeros(length), arithmetic.zeros(length)
    if isinstance(mutation, BitFlip):
        untouched, touched = arithmetic.number(1), arithmetic.number(0)
        for level, rate in enumerate(arithmetic.array(mutation.locus_rates(length)[0])):
            better[level], same[level] = untouched * rate, touched + untouched * (1 - rate)
            untouched, touched = untouched * (1 - rate), touched + better[level]
    else:
        assert isinstance(mutation, CountMutation)
        chances, touched = mutation.count_probabilities(length, arithmetic), arithmetic.number(0)
        flips = arithmetic.array(np.arange(length + 1))
        for level, left in enumerate(range(length, 0, -1)):  # `chances` is of k flips, all among the loci left
            better[level] = chances @ flips[: left + 1] / left
            chances = chances[:left] * flips[left:0:-1] / left
            same[level], touched = touched + chances.sum(), touched + better[level]
    halves = np.cumprod(np.full(length, arithmetic.number(Fraction(1, 2))))
    return partial(_leading_ones_batch, better, same, halves, arithmetic)


def _leading_ones_batch(better: Array, same: Array, halves: Array, arithmetic: Arithmetic, parents: Array) -> Array:
    rows = arithmetic.zeros((len(parents), len(better) + 1))
    for row, level in zip(rows, parents, strict=True):
        row[level], row[level + 1 :] = same[level], halves[: len(better) - level] * better[level]
        row[-1] *= 2
    return rows
