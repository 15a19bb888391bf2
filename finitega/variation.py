"""Making children: the table from operators to masks, and the kernels that mate and mutate."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from finitega import masks
from finitega.linking import stage
from finitega.masks import NONE, MaskLaw, alternate, draw_masks, prepare
from finitega.native import fill
from finitega.packing import BLOCK
from finitega.randomness import below, binomial, draw
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.crossover import CutCrossover, GenePool, GeneticMap, MaskCrossover, UniformCrossover
from gacore.errors import InputError
from gacore.ga import GA
from gacore.mutation import BitFlip, MaskMutation
from gacore.scalars import Array

_PICKS, _SWITCHES, _STAYS, WHOLE_CHILD = range(4)
"""What a crossover mask holds: one parent's loci; the gaps at which parents switch, or do not; the child itself."""


class Variation(NamedTuple):
    rate: float
    meaning: int
    crossover: MaskLaw
    flips: MaskLaw
    back_flips: MaskLaw
    """The flips of ones, where they differ from those of zeros."""
    masks: Array
    other_masks: Array
    mates: Array
    byte_sums: Array


def _uniform(crossover: UniformCrossover, length: int) -> tuple[int, MaskLaw]:
    bias = FLOAT64.number(crossover.bias)
    return _PICKS, masks.fair_coins(length) if bias == 0.5 else masks.field([bias] * length)


def _cuts(crossover: CutCrossover, length: int) -> tuple[int, MaskLaw]:
    cut, uncut = crossover.points, length - 1 - crossover.points
    return _SWITCHES if cut <= uncut else _STAYS, masks.subsets(length, [1], first=1, fewest=min(cut, uncut))


def _bit_flips(mutation: BitFlip, length: int) -> tuple[MaskLaw, MaskLaw]:
    up, down = map(FLOAT64.array, mutation.locus_rates(length))
    if np.array_equal(up, down):
        return masks.field(up) if up.any() else masks.no_masks(length), masks.no_masks(length)
    return masks.field(up), masks.field(down)


_KERNELS: dict[type, Callable[[Any, int], Any]] = {
    type(None): lambda _, length: (_PICKS, masks.no_masks(length)),
    UniformCrossover: _uniform,
    GenePool: lambda _, length: (WHOLE_CHILD, masks.field(np.zeros(length))),
    CutCrossover: _cuts,
    GeneticMap: lambda crossover, _: (_SWITCHES, masks.field((0, *crossover.fractions))),
    MaskCrossover: lambda crossover, length: (_PICKS, masks.from_mapping(crossover.probabilities, length)),
    BitFlip: _bit_flips,
    MaskMutation: lambda mutation, length: (masks.from_mapping(mutation.probabilities, length), masks.no_masks(length)),
}


def _laws(operator: object, length: int) -> Any:
    for family, laws in _KERNELS.items():
        if isinstance(operator, family):
            return laws(operator, length)
    raise InputError(
        f"simulate has no kernel for {type(operator).__name__}; give its law as a MaskCrossover or a MaskMutation"
    )


def new_variation(ga: GA) -> Variation:
    rate = 0.0 if ga.crossover is None else FLOAT64.number(ga.crossover.rate)
    laws = (*_laws(ga.crossover, ga.length), *_laws(ga.mutation, ga.length))
    scratch = masks.scratch_masks(ga.length), masks.scratch_masks(ga.length), np.zeros((2, BLOCK), dtype=np.uint32)
    return Variation(rate, *laws, *scratch, np.zeros((8, 256)))  # type: ignore[call-arg]


@stage
def pool_alleles(law: MaskLaw, parents: Array, weights: Array, sums: Array) -> None:
    """Set a gene pool's chances to the parents' weighted allele frequencies, by way of a histogram of each byte."""
    for w in range(len(parents)):
        row = parents[w]
        for i in range(len(row)):
            word, weight = row[i], weights[i]
            for octet in range(8):
                sums[octet, np.uint8(word >> (56 - 8 * octet))] += weight
        for octet in range(8):
            table, half = sums[octet], 128
            for locus in range(64 * w + 8 * octet, 64 * w + 8 * octet + 8):
                zeros, ones = _fold(table[:half], table[half : 2 * half])
                if locus < law.length:
                    law.chances[locus] = ones / (zeros + ones)
                half >>= 1
            table[0] = 0
    prepare(law)


@formula(reorder=True)
def _fold(low: Array, high: Array) -> tuple[float, float]:
    """The sums of both halves of a table. The high half is then moved onto the low one."""
    zeros = ones = 0.0
    for k in range(len(low)):
        zeros, ones = zeros + low[k], ones + high[k]
        low[k], high[k] = low[k] + high[k], 0.0
    return zeros, ones


@stage
def breed(
    variation: Variation,
    stream: Array,
    brood: int,
    lottery: Array,
    levels: int,
    pools: Array,
    parents: Array,
    children: Array,
) -> None:
    """Replace `children` by broods of one or two. Parents come from `pools` if there are any, else by lottery."""
    size, born = children.shape[1], 0
    chosen, other, mates, meaning = variation.masks, variation.other_masks, variation.mates, variation.meaning
    while born < size:
        each = min(brood, size - born)  # in an odd population the last mating has one child
        matings = min(size - born, BLOCK) >> (each - 1)
        # Matings are alike, so it is enough to know how many cross.
        crossed = binomial(stream, matings, variation.rate, 1 - variation.rate)
        pooled = crossed * (meaning == WHOLE_CHILD)
        for side in range(2):
            picks = mates[side][pooled : crossed if side == each else matings]
            if len(pools):
                # Two children share one pool, and a lone child takes a parent from each of two.
                _copy(pools[side * (2 - each)][born + pooled + side * (each - 1) * matings :], picks)
            else:
                _draw_parents(stream, lottery, levels, chosen[-1], picks)
        for side in range(each):
            if crossed and (side == 0 or pooled):
                draw_masks(variation.crossover, stream, chosen, crossed)
                if meaning == _SWITCHES or meaning == _STAYS:
                    alternate(chosen, crossed)
            first, second = mates[side][:matings], mates[1 - side][:crossed]
            _mate(meaning, chosen, parents, first, second, children, born + side * matings)
        if variation.flips.kind != NONE:
            draw_masks(variation.flips, stream, chosen, each * matings)
            uneven = variation.back_flips.kind != NONE
            if uneven:
                draw_masks(variation.back_flips, stream, other, each * matings)
            _mutate(chosen, other if uneven else chosen, children, born, each * matings)
        born += each * matings


@stage
def _draw_parents(stream: Array, lottery: Array, levels: int, randoms: Array, picks: Array) -> None:
    fill(stream, randoms, len(picks))
    for i in range(len(picks)):
        word = randoms[i]
        prize = draw(lottery, levels, word)
        picks[i] = (prize >> 32) + below(word, prize)


@stage
def _copy(source: Array, target: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@stage
def _mate(meaning: int, masks: Array, parents: Array, first: Array, second: Array, children: Array, at: int) -> None:
    """Cross the parents that have a second, and copy the rest."""
    crossed = len(second)
    # To switch at all gaps but the marked ones is to switch at those, and then at every gap.
    turn = np.uint64(0x5555555555555555 * (meaning == _STAYS))
    for w in range(len(children)):
        parent, child, mask = parents[w], children[w][at:], masks[w]
        if meaning == WHOLE_CHILD:
            _copy(mask, child[:crossed])
        else:
            for i in range(crossed):
                a, b = parent[first[i]], parent[second[i]]
                child[i] = a ^ ((a ^ b) & (mask[i] ^ turn))
        copies, copied = child[crossed:], first[crossed:]
        for i in range(len(copied)):
            copies[i] = parent[copied[i]]


@stage
def _mutate(flips: Array, back_flips: Array, children: Array, at: int, count: int) -> None:
    for w in range(len(children)):
        child, up, down = children[w][at:], flips[w], back_flips[w]
        for i in range(count):
            child[i] ^= (up[i] & ~child[i]) | (down[i] & child[i])
