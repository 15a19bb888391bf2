"""One step of a random walk on strings, by each kind of operator. Under all of them a random string stays random.

An operator of None flips one random bit. Crossover is with a random mate, and when it does not happen the string
stays. A step multiplies the Walsh function of each set of loci by a constant, its *persistence*.
"""

from collections.abc import Mapping

import numpy as np

from fullmodel import crossover_distribution, flip_rates, mutation_distribution, per_locus, walsh_sums
from gacore.arithmetic import FLOAT64
from gacore.crossover import Crossover, CutCrossover, GeneticMap, MaskCrossover, UniformCrossover
from gacore.mutation import BitFlip, CountMutation, MaskMutation, Mutation
from gacore.scalars import Array, Number
from gacore.strings import as_bits, unitations

Operator = Mutation | Crossover | None


def random_strings(rng: np.random.Generator, count: int, length: int) -> Array:
    return np.unpackbits(rng.integers(256, size=(count, (length + 7) // 8), dtype=np.uint8), axis=1, count=length)


def moved(strings: Array, operator: Operator, rng: np.random.Generator) -> Array:
    """Each row after one step."""
    count, length = strings.shape
    if isinstance(operator, Crossover):
        masks = _crossover_masks(operator, count, length, rng) ^ (rng.random((count, 1)) < 0.5)
        from_mate = masks & (rng.random((count, 1)) < float(operator.rate))
        return np.where(from_mate, random_strings(rng, count, length), strings)
    if operator is None:
        flips = np.arange(length) == rng.integers(length, size=(count, 1))
    elif isinstance(operator, MaskMutation):
        flips = _listed_masks(operator.probabilities, count, length, rng)
    elif isinstance(operator, CountMutation):
        counts = rng.choice(length + 1, (count, 1), p=operator.count_probabilities(length))
        flips = rng.permuted(np.arange(length) < counts, axis=1)
    else:
        flips = rng.random(strings.shape) < FLOAT64.array(flip_rates(operator, length))
    flipped: Array = strings ^ flips
    return flipped


def _crossover_masks(crossover: Crossover, count: int, length: int, rng: np.random.Generator) -> Array:
    if isinstance(crossover, UniformCrossover):
        return rng.random((count, length)) < float(crossover.bias)
    if isinstance(crossover, MaskCrossover):
        return _listed_masks(crossover.probabilities, count, length, rng)
    if isinstance(crossover, GeneticMap):
        cuts = rng.random((count, length - 1)) < FLOAT64.array(crossover.fractions)
    else:
        assert isinstance(crossover, CutCrossover)
        cuts, rows = np.zeros((count, length - 1), dtype=bool), np.arange(count)
        for gaps in range(length - crossover.points, length):  # Floyd's way to choose without replacement
            drawn = rng.integers(gaps, size=count)
            cuts[rows, np.where(cuts[rows, drawn], gaps - 1, drawn)] = True
    masks: Array = np.logical_xor.accumulate(np.pad(cuts, [(0, 0), (1, 0)]), axis=1)
    return masks


def _listed_masks(distribution: Mapping[str, Number], count: int, length: int, rng: np.random.Generator) -> Array:
    chances = FLOAT64.array(list(distribution.values()))
    masks = np.array([as_bits(mask, length) for mask in distribution], dtype=bool)
    return rng.choice(masks, count, p=chances / chances.sum())


def persistence(operator: Operator, length: int) -> Array:
    """For each of the 2^ℓ sets of loci."""
    if (by_order := persistence_by_order(operator, length)) is not None:
        return by_order[unitations(length)]
    if isinstance(operator, Crossover):  # the chance that the mate gives none of the set
        avoids = np.tile([[1.0, 1.0], [1.0, 0.0]], (length, 1, 1))
        kept: Array = 1 - float(operator.rate) * (
            1 - per_locus(avoids, crossover_distribution(operator, length, FLOAT64))
        )
        return kept
    assert operator is not None
    return walsh_sums(mutation_distribution(operator, length, FLOAT64))


def persistence_by_order(operator: Operator, length: int) -> Array | None:
    """For sets of 0 … ℓ loci, if the operator treats all loci alike."""
    order = np.arange(length + 1)
    if operator is None:
        return 1 - 2 * order / length
    if isinstance(operator, UniformCrossover):
        bias = float(operator.bias)
        return 1 - float(operator.rate) * (1 - (bias**order + (1 - bias) ** order) / 2)
    if isinstance(operator, BitFlip) and len(set(rates := flip_rates(operator, length))) == 1:
        return (1 - 2 * float(rates[0])) ** order
    return None
