"""Making the strings of generation 0."""

from typing import NamedTuple

import numpy as np

from finitega.experiment import Experiment
from finitega.linking import stage
from finitega.mask_distributions import NONE, MaskDistribution, classes, fair_bits, listed, no_masks
from finitega.masks import draw_masks
from finitega.packing import BLOCK, pack
from finitega.words import copy_strings, used_bits
from gacore.scalars import Array


class Founders(NamedTuple):
    """The distribution of the first generation, which must be prepared, or else the generation itself."""

    distribution: MaskDistribution
    strings: Array


def new_founders(experiment: Experiment) -> Founders:
    (bits, copies, chances), length = experiment.start, experiment.ga.length
    nobody = np.zeros((0, 0), dtype=np.uint64)
    if chances is not None:
        return Founders(classes(chances) if bits is None else listed(bits, chances), nobody)
    if bits is None or copies is None:
        return Founders(fair_bits(length), nobody)
    return Founders(no_masks(length), np.repeat(pack(bits), copies, axis=1))


@stage
def populate(founders: Founders, stream: Array, scratch: Array, strings: Array) -> None:
    if founders.distribution.kind == NONE:
        copy_strings(founders.strings, strings)
        return
    for start in range(0, strings.shape[1], BLOCK):
        count = min(BLOCK, strings.shape[1] - start)
        draw_masks(founders.distribution, stream, scratch, count)
        for w in range(len(strings)):
            used = used_bits(w, founders.distribution.length)
            for i in range(count):
                strings[w, start + i] = scratch[w, i] & used
