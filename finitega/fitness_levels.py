"""A population grouped by fitness level, which is how selection sees it."""

import math
from typing import Any, NamedTuple

import numpy as np

from finitega.intrinsics import float_bits, popcount, scale
from finitega.linking import stage
from finitega.packing import BLOCK, word_count
from finitega.words import count_ones
from gacore.arithmetic import FLOAT64
from gacore.compilation import call
from gacore.landscapes.base import Landscape
from gacore.scalars import Array
from gacore.selection.base import Selection, is_compiled
from gacore.selection.selector import rule_operands


class Population(NamedTuple):
    strings: Array
    fitness: Array
    """Empty on a unitation landscape."""


def new_population(length: int, size: int, by_class: tuple[Array, Array] | None) -> Population:
    return Population(np.zeros((word_count(length), size), dtype=np.uint64), np.zeros(0 if by_class else size))


class FitnessLevels(NamedTuple):
    """Each level has a slot: its rank in a unitation landscape, and else its place in a hash table."""

    class_slots: Array
    """The slot of each number of ones, or nothing."""
    slot_levels: Array
    slot_tallies: Array
    slots: Array
    """Each string's slot."""
    places: Array
    """Each string's place within its level."""
    present: Array
    """Row 0 lists the slots in use. Row 1 is scratch space."""
    levels: Array
    members: Array
    shares: Array
    factors: Array


def unitation_levels(landscape: Landscape) -> tuple[Array, Array] | None:
    """A unitation landscape's distinct values in rising order, and each class's index among them."""
    values = landscape.unitation_values()
    if values is None:
        return None
    # Ties are exact ones, as in the models. Floats go first only because they are quicker to compare.
    floats, slots, levels = FLOAT64.array(values).tolist(), np.zeros(len(values), np.uint32), list[Any]()
    for level, ones in sorted((pair, ones) for ones, pair in enumerate(zip(floats, values, strict=True))):
        if not levels or level != levels[-1]:
            levels.append(level)
        slots[ones] = len(levels) - 1
    return np.array([rounded for rounded, _ in levels]), slots


def new_levels(size: int, by_class: tuple[Array, Array] | None) -> FitnessLevels:
    slot_levels, class_slots = by_class or (np.zeros(2 << size.bit_length()), np.zeros(0, dtype=np.uint32))
    most = min(size, len(slot_levels)) + 1
    tallies, slots, places, present = (np.zeros(n, np.uint32) for n in (len(slot_levels), size, size, (2, most)))
    levels, members, shares, factors = np.zeros((4, most))
    return FitnessLevels(class_slots, slot_levels, tallies, slots, places, present, levels, members, shares, factors)


def one_level(size: int) -> FitnessLevels:
    """So many strings, already grouped, that all have the factor 1."""
    groups = new_levels(size, (np.zeros(1), np.zeros(0, dtype=np.uint32)))
    groups.places[:], groups.members[0], groups.factors[0] = np.arange(size), size, 1
    return groups


@stage
def group_by_level(groups: FitnessLevels, population: Population, ranked: bool, ones: Array) -> int:
    """Find the levels and their members, in rising order if `ranked`, and return how many there are."""
    slots, places, tallies, slot_levels = groups.slots, groups.places, groups.slot_tallies, groups.slot_levels
    strings, fitness, present = population.strings, population.fitness, groups.present[0]
    if len(groups.class_slots):
        count = _tally_classes(groups.class_slots, strings, ones, slots, places, tallies, present)
    else:
        count = _tally_values(slot_levels, fitness, slots, places, tallies, present)
        if ranked:
            _sort(present, groups.present[1], count, slot_levels)
    for k in range(count):
        slot = present[k]
        groups.levels[k], groups.members[k] = slot_levels[slot], tallies[slot]
        groups.shares[k], tallies[slot] = tallies[slot] / len(slots), 0
    return count


@stage
def _tally_classes(
    class_slots: Array, strings: Array, ones: Array, slots: Array, places: Array, tallies: Array, present: Array
) -> int:
    for start in range(0, len(slots), BLOCK):
        block, block_slots, block_places = min(BLOCK, len(slots) - start), slots[start:], places[start:]
        long, last = len(strings) > 1, strings[-1][start:]
        if long:
            count_ones(strings[:-1], start, block, ones)
        for i in range(block):
            slot = class_slots[popcount(last[i]) + (ones[i] if long else np.uint64(0))]
            place = tallies[slot]
            block_slots[i], block_places[i], tallies[slot] = slot, place, place + 1
    count = 0
    for k in range(len(tallies)):
        present[count] = k
        count += tallies[k] > 0
    return count


@stage
def _tally_values(
    slot_levels: Array, fitness: Array, slots: Array, places: Array, tallies: Array, present: Array
) -> int:
    count = 0
    for i in range(len(slots)):
        level = fitness[i] + 0.0  # −0.0 and 0.0 are one level
        bits = float_bits(level)
        slot = scale((bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15), len(tallies))[0]
        while tallies[slot] and slot_levels[slot] != level:
            slot = (slot + np.uint64(1)) & np.uint64(len(tallies) - 1)
        place = tallies[slot]
        slots[i], places[i], tallies[slot] = slot, place, place + 1
        if place == 0:
            slot_levels[slot], present[count] = level, slot
            count += 1
    return count


@stage
def _sort(slots: Array, spare: Array, count: int, levels: Array) -> None:
    """Merge sort by level. NumPy's sorts take Numba seconds to compile."""
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for k in range(start, stop):
                a, b = slots[np.uint64(left)], slots[np.uint64(right)]
                from_left = (right == stop) | ((left < middle) & (levels[a] < levels[b]))
                spare[k] = a if from_left else b
                left, right = left + from_left, right + 1 - from_left
        for k in range(count):
            slots[k] = spare[k]
        width *= 2


class Rule(NamedTuple):
    """A selection rule as the kernels take it."""

    fill_factors: int
    """The address of its formula, or 0 for Python code."""
    setting: float
    lowest_fitness: float


def new_rule(selection: Selection) -> Rule:
    fill_factors, setting = rule_operands(selection) if is_compiled(selection) else (0, 0.0)
    return Rule(fill_factors, setting, float(selection.lowest_fitness))


@stage
def compute_factors(rule: Rule, levels: Array, shares: Array, factors: Array) -> bool:
    """Fill in each level's factor, unless the rule is Python code, or cannot select on these levels."""
    refused = rule.fill_factors == 0
    for k in range(len(levels)):
        refused |= levels[k] < rule.lowest_fitness
    if refused:
        return False
    call(rule.fill_factors, (rule.setting, levels, shares, factors[: len(levels)]))
    return not math.isnan(factors[0])
