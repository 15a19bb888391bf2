"""Crossover and mutation as probability distributions on masks: one entry for each of the 2^ℓ masks."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import comb

import numpy as np

from fullmodel.formulas import independent_loci
from gacore.arithmetic import Arithmetic
from gacore.crossover import Crossover, CutCrossover, GeneticMap, MaskCrossover, UniformCrossover
from gacore.errors import InputError
from gacore.mutation import BitFlip, CountMutation, MaskMutation, Mutation
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.strings import unitations

MASK_CROSSOVERS = (UniformCrossover, CutCrossover, GeneticMap, MaskCrossover)


def require_masks(crossover: Crossover) -> None:
    if not isinstance(crossover, MASK_CROSSOVERS):
        raise InputError(
            f"this needs a crossover of two parents by a mask, which {type(crossover).__name__} is not; "
            "use UniformCrossover, for example"
        )


def crossover_distribution(crossover: Crossover, length: int, arithmetic: Arithmetic) -> Array:
    """The distribution of masks when crossover happens, evened out so that a mask is as likely as its complement."""
    require_masks(crossover)
    masks = np.arange(1 << length, dtype=np.uint32)
    switches = (masks ^ (masks >> 1)) & ((1 << (length - 1)) - 1)
    if isinstance(crossover, UniformCrossover):
        distribution = _independent([crossover.bias] * length, arithmetic)
    elif isinstance(crossover, CutCrossover):
        distribution = arithmetic.zeros(1 << length)
        chance = Fraction(1, 2 * comb(length - 1, crossover.points))
        distribution[unitations(length - 1)[switches] == crossover.points] = arithmetic.number(chance)
    elif isinstance(crossover, GeneticMap):
        distribution = _independent([0, *crossover.fractions], arithmetic)[switches] / 2
    else:
        assert isinstance(crossover, MaskCrossover)
        distribution = listed_distribution(crossover.probabilities, length, arithmetic)
    even: Array = (distribution + distribution[::-1]) / 2
    return even


def with_copying(distribution: Array, rate: Number) -> Array:
    """The distribution of masks over all matings: without crossover, one parent gives every locus."""
    whole: Array = rate * distribution
    whole[[0, -1]] += (1 - rate) / 2
    return whole


def listed_distribution(probabilities: Mapping[str, Number], length: int, arithmetic: Arithmetic) -> Array:
    """A user's distribution, which need only sum to 1 within rounding, scaled to do so exactly."""
    given = list(probabilities.values())
    if arithmetic.is_float:
        chances = arithmetic.array(given)
        chances = chances / chances.sum()
    else:
        total = sum(map(exact, given))
        chances = arithmetic.array([exact(chance) / (1 if is_symbolic(total) else total) for chance in given])
    distribution = arithmetic.zeros(1 << length)
    distribution[[int(mask, 2) for mask in probabilities]] = chances
    return distribution


def mutation_distribution(mutation: Mutation, length: int, arithmetic: Arithmetic) -> Array:
    if isinstance(mutation, MaskMutation):
        return listed_distribution(mutation.probabilities, length, arithmetic)
    if isinstance(mutation, CountMutation):
        masks = arithmetic.array([comb(length, flips) for flips in range(length + 1)])
        chances: Array = (mutation.count_probabilities(length, arithmetic) / masks)[unitations(length)]
        return chances
    return _independent(flip_rates(mutation, length), arithmetic)


def flip_rates(mutation: Mutation, length: int) -> Sequence[Number]:
    """Each locus's rate, for mutation that does not look at the alleles."""
    assert isinstance(mutation, BitFlip)
    up, down = mutation.locus_rates(length)
    if up != down:
        raise InputError(
            f"this needs mutation that treats 0 and 1 alike, but rate is {mutation.rate} and back_rate is "
            f"{mutation.back_rate}; leave back_rate out"
        )
    return up


def _independent(probabilities: Sequence[Number], arithmetic: Arithmetic) -> Array:
    ones = arithmetic.array(probabilities)
    return arithmetic.run(independent_loci)(np.column_stack([1 - ones, ones]))
