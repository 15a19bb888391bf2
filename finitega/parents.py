"""Choosing parents.

They are stored level by level. A draw picks a level and then one of its members, so its cost does not depend on
how uneven fitness is.
"""

import math
from typing import NamedTuple

import numpy as np

from finitega.fitness_levels import FitnessLevels
from finitega.intrinsics import LANES, fill
from finitega.linking import stage
from finitega.packing import BLOCK
from finitega.randomness import (
    COLUMN,
    OUTCOME,
    among,
    below,
    build_alias_table,
    draw,
    multinomial,
    new_alias_table,
    uniform,
)
from gacore.scalars import Array

INDEPENDENTLY = -1
_DRAWS_WORTH_A_BINOMIAL = 48


class Wheel(NamedTuple):
    aliases: Array
    """An outcome is a level's first place among the parents in its high half, and its size in the low one."""
    odds: Array
    quotas: Array
    scratch: Array
    randoms: Array
    pools: Array
    """The two samples of stochastic universal sampling, or none."""


def new_wheel(groups: FitnessLevels, pointers: int) -> Wheel:
    """A wheel with so many `pointers` for stochastic universal sampling, or with none for independent draws."""
    levels = len(groups.levels)
    randoms, pools = np.zeros((2, BLOCK + LANES), np.uint64), np.zeros((2 * bool(pointers), pointers), np.uint32)
    return Wheel(
        new_alias_table(levels), np.zeros(levels), np.zeros(levels, np.int64), np.zeros(levels), randoms, pools
    )


@stage
def sort_parents(
    groups: FitnessLevels, wheel: Wheel, levels: int, strings: Array, parents: Array, weights: Array
) -> None:
    """Store the strings level by level and set the wheel. If `weights` is not empty, it gets each parent's factor."""
    firsts, slots, places, present, first = groups.slot_tallies, groups.slots, groups.places, groups.present[0], 0
    for k in range(levels):
        members, factor = int(groups.members[k]), groups.factors[k]
        wheel.aliases[COLUMN * k + OUTCOME], firsts[present[k]] = (first << 32) | members, first
        wheel.odds[k] = wheel.scratch[k] = members * factor
        level_weights = weights[first : first + members]
        for i in range(len(level_weights)):
            level_weights[i] = factor
        first += members
    build_alias_table(wheel.aliases, wheel.scratch, levels)
    for w in range(len(strings)):
        source, target = strings[w], parents[w]
        for i in range(len(slots)):
            target[firsts[slots[i]] + places[i]] = source[i]
    for k in range(levels):
        firsts[present[k]] = 0


@stage
def draw_quotas(wheel: Wheel, levels: int, stream: Array, draws: int) -> int:
    """Where it pays, settle at once how many of some draws each level gets. Return the `level` for `draw_parents`.

    Those parents then come in order of level, which does no harm as long as their mates are drawn independently.
    """
    if len(wheel.pools) or draws < _DRAWS_WORTH_A_BINOMIAL * levels:
        return INDEPENDENTLY
    multinomial(stream, draws, wheel.odds[:levels], wheel.scratch, wheel.quotas)
    return 0


@stage
def draw_parents(wheel: Wheel, levels: int, stream: Array, level: int, picks: Array) -> int:
    """Fill `picks`, at most a block, independently or from the quotas of `level` on. Return the level to go on from."""
    aliases, words, outcomes, count = wheel.aliases, wheel.randoms[0], wheel.randoms[1], len(picks)
    if level == INDEPENDENTLY:
        fill(stream, words, count)
        for i in range(count):
            outcomes[i] = draw(aliases, levels, words[i])
        for i in range(count):
            picks[i] = (outcomes[i] >> 32) + below(words[i], outcomes[i])
        return level
    fill(stream, words, (count + 1) >> 1)
    halves, done = words.view(np.uint32), 0
    while done < count:
        taken, outcome = min(wheel.quotas[level], count - done), aliases[COLUMN * level + OUTCOME]
        source, target = halves[done:], picks[done:]
        for i in range(taken):
            target[i] = (outcome >> 32) + below(source[i], outcome)
        wheel.quotas[level] -= taken
        done += taken
        level += wheel.quotas[level] == 0
    return level


@stage
def sample_universally(groups: FitnessLevels, wheel: Wheel, levels: int, stream: Array, pools: int) -> None:
    """Fill pools from evenly spaced pointers on a wheel of the strings in order of birth, and shuffle them."""
    slots, numbers, words, widths = groups.slots, groups.slot_tallies, wheel.randoms[0], wheel.quotas
    size, total, places, marks = wheel.pools.shape[1], 0.0, groups.places, groups.present[1]
    for k in range(levels):
        total += wheel.odds[k]
    # Widths are in units of 2⁻³² of the pointers' spacing, rounded up so that no pointer falls past the end.
    for k in range(levels):
        widths[k], numbers[groups.present[0, k]] = math.ceil(groups.factors[k] / total * size * 2.0**32), k
        marks[k] = (wheel.aliases[COLUMN * k + OUTCOME] >> 32) + 1
    for side in range(pools):
        pool, covered = wheel.pools[side], int(uniform(stream) * 2.0**32)
        for i in range(size):
            pool[i] = 0
        for i in range(len(slots)):
            level, first = numbers[slots[i]], np.uint64(covered >> 32)
            if first < np.uint64(size):  # mark where its pointers begin; if it has none, the next overwrites that
                pool[first] = marks[level] + places[i]
            covered += widths[level]
        chosen = np.int64(0)
        for i in range(size):
            chosen ^= (chosen ^ pool[i]) * (pool[i] > 0)  # the latest mark, without a branch
            pool[i] = chosen - 1
        for start in range(0, size, BLOCK):
            count = min(BLOCK, size - start)
            fill(stream, words, count)
            for i in range(count):
                words[i] = among(words[i], start + i + 1)
            for i in range(count):
                here, other = np.uint64(start + i), words[i]
                pool[here], pool[other] = pool[other], pool[here]
    for k in range(levels):
        numbers[groups.present[0, k]] = 0
