"""Crossover and mutation as probability laws on masks: one entry for each of the 2^ℓ masks."""

from collections.abc import Mapping
from fractions import Fraction
from math import comb

import numpy as np

from fullmodel.formulas import independent_loci
from gacore.arithmetic import Arithmetic
from gacore.crossover import Crossover, CutCrossover, GeneticMap, MaskCrossover, UniformCrossover
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.strings import unitations

MASK_CROSSOVERS = (UniformCrossover, CutCrossover, GeneticMap, MaskCrossover)


def crossover_law(crossover: Crossover, length: int, arithmetic: Arithmetic) -> Array:
    """The law of masks when crossover happens, evened out so that a mask is as likely as its complement."""
    masks = np.arange(1 << length, dtype=np.uint32)
    switches = (masks ^ (masks >> 1)) & ((1 << (length - 1)) - 1)
    if isinstance(crossover, UniformCrossover):
        law = _independent([crossover.bias] * length, arithmetic)
    elif isinstance(crossover, CutCrossover):
        law = arithmetic.zeros(1 << length)
        chance = Fraction(1, 2 * comb(length - 1, crossover.points))
        law[unitations(length - 1)[switches] == crossover.points] = arithmetic.number(chance)
    elif isinstance(crossover, GeneticMap):
        law = _independent([0, *crossover.fractions], arithmetic)[switches] / 2
    else:
        assert isinstance(crossover, MaskCrossover)
        law = listed_law(crossover.probabilities, length, arithmetic)
    even: Array = (law + law[::-1]) / 2
    return even


def with_copying(law: Array, rate: Number) -> Array:
    """The law of masks over all matings: without crossover, one parent gives every locus."""
    whole: Array = rate * law
    whole[[0, -1]] += (1 - rate) / 2
    return whole


def listed_law(probabilities: Mapping[str, Number], length: int, arithmetic: Arithmetic) -> Array:
    """A user's law, which need only sum to 1 within rounding, scaled to do so exactly."""
    given = list(probabilities.values())
    if arithmetic.is_float:
        chances = arithmetic.array(given)
        chances = chances / chances.sum()
    else:
        total = sum(map(exact, given))
        chances = arithmetic.array([exact(chance) / (1 if is_symbolic(total) else total) for chance in given])
    law = arithmetic.zeros(1 << length)
    law[[int(mask, 2) for mask in probabilities]] = chances
    return law


def chances(probabilities: list[Number] | tuple[Number, ...], arithmetic: Arithmetic) -> Array:
    """A row of (1 − probability, probability) for each."""
    given = arithmetic.array(probabilities)
    return np.array([1 - given, given]).T.copy()


def _independent(probabilities: list[Number], arithmetic: Arithmetic) -> Array:
    return arithmetic.run(independent_loci)(chances(probabilities, arithmetic))
