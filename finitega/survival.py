"""Keeping the fittest strings: the parents under truncation, and the survivors of a replacement."""

from typing import NamedTuple

import numpy as np

from finitega.experiment import Experiment
from finitega.fitness_levels import FitnessLevels, Population, group_by_level, new_levels, new_population
from finitega.intrinsics import fill
from finitega.linking import stage
from finitega.packing import BLOCK
from finitega.randomness import among
from finitega.words import copy, gather
from gacore.replacement import Comma, Elitism, Plus
from gacore.scalars import Array

_BELOW, _TIED, _ABOVE = range(3)


class Contest(NamedTuple):
    """So many parents and children compete for `places` in the next generation. Any other children join them."""

    parents: int
    children: int
    places: int
    entrants: Population
    groups: FitnessLevels


def new_contest(experiment: Experiment, by_class: tuple[Array, Array] | None) -> Contest:
    size = experiment.size
    match experiment.ga.replacement:
        case Plus():
            parents, children, places = size, experiment.offspring, size
        case Comma():
            parents, children, places = 0, experiment.offspring, size
        case Elitism(count=count):
            parents, children, places = size, 0, count
        case _:
            parents = children = places = 0
    entrants = new_population(experiment.ga.length, parents + children, by_class)
    return Contest(parents, children, places, entrants, new_levels(parents + children, by_class))


@stage
def replace(contest: Contest, stream: Array, scratch: Array, children: Population, population: Population) -> None:
    """Turn the population into the next generation, given its children."""
    entrants, groups, places = contest.entrants, contest.groups, contest.places
    if contest.parents:
        _insert(population, entrants, 0)
    if contest.children:
        _insert(children, entrants, contest.parents)
    else:
        _insert(children, population, places)
    levels = group_by_level(groups, entrants, True, scratch)
    choose_fittest(groups, levels, places, contest.parents, stream, scratch)
    gather(entrants.strings, groups.places[:places], population.strings, 0)
    for i in range(places if len(entrants.fitness) else 0):
        population.fitness[i] = entrants.fitness[groups.places[i]]


@stage
def _insert(source: Population, target: Population, at: int) -> None:
    for w in range(len(source.strings)):
        copy(source.strings[w], target.strings[w][at : at + source.strings.shape[1]])
    for i in range(len(source.fitness)):
        target.fitness[at + i] = source.fitness[i]


@stage
def choose_fittest(groups: FitnessLevels, levels: int, wanted: int, young: int, stream: Array, randoms: Array) -> None:
    """List the `wanted` fittest strings at the front of `groups.places`, given the levels in rising order.

    Ties go to the strings from number `young` on, and otherwise at random, by Knuth's selection sampling.
    """
    slots, standing, present, chosen = groups.slots, groups.slot_tallies, groups.present[0], 0
    cut = levels - 1
    while groups.members[cut] < wanted:
        standing[present[cut]], wanted = _ABOVE, wanted - int(groups.members[cut])
        cut -= 1
    standing[present[cut]], old_ties = _TIED, 0
    for i in range(young):
        old_ties += slots[i] == present[cut]
    young_ties = int(groups.members[cut]) - old_ties
    old = 0, young, old_ties, max(wanted - young_ties, 0)
    for first, stop, ties, open_places in (old, (young, len(slots), young_ties, min(wanted, young_ties))):
        for start in range(first, stop, BLOCK):
            count = min(BLOCK, stop - start)
            fill(stream, randoms, count)
            for i in range(count):
                rank = standing[slots[np.uint64(start + i)]]
                wins = (rank == _TIED) & (np.int64(among(randoms[i], ties)) < open_places)
                groups.places[np.uint64(chosen)] = start + i
                chosen += wins | (rank == _ABOVE)
                ties, open_places = ties - (rank == _TIED), open_places - wins
    for k in range(cut, levels):
        standing[present[k]] = _BELOW
