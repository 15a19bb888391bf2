"""Transition probabilities by counting every string and mask, with no formula in between."""

from functools import reduce

import numpy as np

from fullmodel.mask_distributions import crossover_distribution, mutation_distribution, with_copying
from gacore.arithmetic import Arithmetic
from gacore.crossover import Crossover
from gacore.mutation import BitFlip, Mutation
from gacore.scalars import Array


def enumerate_crossover(crossover: Crossover, labels: Array, numbers: Arithmetic) -> Array:
    """[u, v, w]: the chance of a child labelled w, from parents drawn evenly among those labelled u and v.

    `labels` gives each string's class: its number of ones, or its own index.
    """
    strings, sizes = np.arange(len(labels)), np.bincount(labels)
    distribution = with_copying(
        crossover_distribution(crossover, len(labels).bit_length() - 1, numbers), numbers.number(crossover.rate)
    )
    chances = numbers.zeros((len(sizes),) * 3)
    for mask, chance in enumerate(distribution):
        counts = np.zeros(chances.shape, dtype=int)
        np.add.at(counts, (labels[:, None], labels, labels[(strings[:, None] & mask) | (strings & ~mask)]), 1)
        chances[counts > 0] += counts[counts > 0].astype(chances.dtype) * chance
    chances /= np.outer(sizes, sizes).astype(chances.dtype)[:, :, None]
    return chances


def enumerate_mutation(mutation: Mutation, labels: Array, numbers: Arithmetic) -> Array:
    """[u, w]: the chance that a string drawn evenly among those labelled u mutates into one labelled w."""
    strings, sizes, length = np.arange(len(labels)), np.bincount(labels), len(labels).bit_length() - 1
    if not isinstance(mutation, BitFlip):
        by_string = mutation_distribution(mutation, length, numbers)[strings[:, None] ^ strings]
    else:
        rates = zip(*numbers.array(mutation.locus_rates(length)), strict=True)
        by_string = reduce(np.kron, (np.array([[1 - up, up], [down, 1 - down]]) for up, down in rates))
    chances = numbers.zeros((len(sizes),) * 2)
    np.add.at(chances, (labels[:, None], labels), by_string)
    chances /= sizes.astype(chances.dtype)[:, None]
    return chances
