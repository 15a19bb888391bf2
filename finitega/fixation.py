"""Telling when a population can no longer change."""

import numpy as np

from finitega.linking import stage
from finitega.mask_distributions import flip_chances
from finitega.packing import pack
from gacore.arithmetic import FLOAT64
from gacore.ga import GA
from gacore.mutation import BitFlip, CountMutation, MaskMutation
from gacore.scalars import Array
from gacore.strings import as_bits


def mutable_bits(ga: GA) -> Array:
    """For each word, the loci at which a zero can mutate and those at which a one can. Empty if any string can."""
    flips = np.ones((2, ga.length), dtype=bool)
    if isinstance(ga.mutation, BitFlip):
        flips = FLOAT64.array(ga.mutation.locus_rates(ga.length)) > 0
    elif isinstance(ga.mutation, MaskMutation):
        flips &= any(chance and as_bits(mask, ga.length).any() for mask, chance in ga.mutation.probabilities.items())
    elif isinstance(ga.mutation, CountMutation):
        flips &= flip_chances(ga.mutation, ga.length)[1:].any()
    return np.zeros((0, 2), dtype=np.uint64) if flips.all(axis=0).any() else pack(flips)


@stage
def is_fixed(mutable: Array, strings: Array, copies: Array, may_differ: bool) -> bool:
    """Whether no string can mutate, and all are the same unless they `may_differ`. `copies` may be empty."""
    first = -1
    for i in range(strings.shape[1]):
        if len(copies) == 0 or copies[i]:
            first = i if first < 0 or may_differ else first
            for w in range(len(strings)):
                word = strings[w, i]
                if word != strings[w, first] or (mutable[w, 0] & ~word) | (mutable[w, 1] & word):
                    return False
    return True
