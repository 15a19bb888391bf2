"""The GA itself, string by string."""

from typing import NamedTuple

import numpy as np

from finitega import laws
from finitega.census import Census, Rule, new_census, new_rule, take_census, unitation_levels, weigh
from finitega.experiment import Experiment, Records, Start
from finitega.laws import NONE, MaskLaw, prepare
from finitega.linking import kernel, stage
from finitega.masks import draw_masks
from finitega.packing import BLOCK, pack, word_count
from finitega.parents import Wheel, line_up, new_wheel, sample_universally
from finitega.randomness import STREAM_SIZE, seed_key, seed_stream
from finitega.scoring import Program, add_functions, assemble, score_all
from finitega.variation import WHOLE_CHILD, Variation, breed, mutate, new_variation, pool_alleles, sprinkle
from finitega.watching import (
    DONE,
    GENERATION,
    LEVELS,
    NEEDS_FACTORS,
    NEEDS_FITNESS,
    PAUSED,
    RUN,
    STAGE,
    Watch,
    new_watch,
    observe,
)
from finitega.words import copy_strings
from gacore.compilation import formula
from gacore.scalars import Array
from gacore.selection.selector import Selector

_NEW, _UNBORN, _BORN, _SCORED, _WEIGHED = range(5)
_WORK_BETWEEN_PAUSES = 4e6


class _Rules(NamedTuple):
    rule: Rule
    ranked: bool
    brood: int
    calls_python: bool
    program: Program
    start: MaskLaw
    founders: Array
    key: Array


class _Population(NamedTuple):
    stream: Array
    strings: Array
    parents: Array
    fitness: Array
    weights: Array
    copies: Array


class Individuals:
    """A batch of runs in which every child is made."""

    def __init__(self, experiment: Experiment, first: int, records: Records) -> None:
        ga, size = experiment.ga, experiment.size
        by_class = unitation_levels(ga.landscape)
        if by_class is not None:
            ga.selection.check_fitness(by_class[0])
        self._selection, self._terms = ga.selection, ga.landscape.terms()
        rules = _Rules(
            new_rule(ga.selection),
            ga.selection.ranks,
            experiment.children,
            bool(self._terms.functions) and by_class is None,
            assemble([] if by_class else [self._terms]),
            *_start(experiment.start, ga.length),
            seed_key(experiment.seed),
        )
        variation = new_variation(ga)
        self._census = new_census(size, by_class)
        wheel = new_wheel(self._census, experiment.universal)
        self._population = _Population(
            np.zeros(STREAM_SIZE, dtype=np.uint64),
            np.zeros((word_count(ga.length), size), dtype=np.uint64),
            np.zeros((word_count(ga.length), size), dtype=np.uint64),
            np.zeros(0 if by_class else size),
            np.zeros(size if variation.meaning == WHOLE_CHILD else 0),
            np.zeros(0, dtype=np.int64),
        )
        self.position = np.zeros(4, dtype=np.int64)
        work = (size + 64) * (word_count(ga.length) + len(rules.program.pieces) / 8)
        work += ga.selection.polynomial_degree * size / 8
        stride = int(_WORK_BETWEEN_PAUSES / work) + 1
        parts = rules, self._population, self._census, wheel, variation, new_watch(experiment), records
        self._arguments = (*parts, self.position, first, stride)

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        status = kernel(_evolve)(*self._arguments)
        if status == NEEDS_FITNESS:
            add_functions(self._terms, self._population.strings, self._population.fitness)
        elif status == NEEDS_FACTORS:
            census, count = self._census, self.position[LEVELS]
            levels, shares = census.levels[:count], census.shares[:count]
            census.factors[:count] = Selector(self._selection, levels).select(shares)[1]
        return bool(status != DONE)


def _start(start: Start, length: int) -> tuple[MaskLaw, Array]:
    """The law of the first generation, or else the generation itself."""
    nobody = np.zeros((0, 0), dtype=np.uint64)
    if start.law is not None:
        return laws.classes(start.law) if start.bits is None else laws.listed(start.bits, start.law), nobody
    if start.bits is None or start.copies is None:
        return laws.fair_coins(length), nobody
    return laws.no_masks(length), np.repeat(pack(start.bits), start.copies, axis=1)


@formula
def _evolve(
    rules: _Rules,
    population: _Population,
    census: Census,
    wheel: Wheel,
    variation: Variation,
    watch: Watch,
    records: Records,
    position: Array,
    first: int,
    stride: int,
) -> int:
    """Carry the runs on for at most `stride` generations, or until Python code is needed."""
    stream, strings, parents, fitness, weights, copies = population
    size = strings.shape[1]
    if position[STAGE] == _NEW:
        for law in (rules.start, variation.crossover, variation.flips, variation.back_flips):
            prepare(law)
        position[STAGE] = _UNBORN
    for _ in range(stride):
        if position[STAGE] == _UNBORN:
            seed_stream(stream, rules.key, first + position[RUN])
            if rules.start.kind == NONE:
                copy_strings(rules.founders, strings)
            else:
                _populate(rules.start, stream, variation.masks, strings)
            position[GENERATION], position[STAGE] = 0, _BORN
        if position[STAGE] == _BORN:
            score_all(rules.program, strings, watch.indices, fitness)
            position[STAGE] = _SCORED
            if rules.calls_python:
                return NEEDS_FITNESS
        if position[STAGE] == _SCORED:
            position[LEVELS] = count = take_census(census, strings, fitness, rules.ranked, watch.indices)
            if observe(watch, records, position, strings, copies, census.levels, census.members):
                position[RUN], position[STAGE] = position[RUN] + 1, _UNBORN
                if position[RUN] == len(records.last):
                    return DONE
                continue
            position[STAGE] = _WEIGHED
            levels, shares = census.levels[:count], census.shares[:count]
            if not weigh(rules.rule, levels, shares, census.factors):
                return NEEDS_FACTORS  # `Selector` calls the user's rule, or says what is wrong
        count = position[LEVELS]
        line_up(census, wheel, count, strings, parents, weights)
        if len(wheel.pools):
            sample_universally(census, wheel, count, stream, 1 if rules.brood == 2 and size % 2 == 0 else 2)
        if len(weights):
            pool_alleles(variation.crossover, parents, weights, variation.byte_sums)
        breed(variation, wheel, count, stream, rules.brood, parents, strings)
        if variation.sprinkling:
            sprinkle(stream, variation.sprinkling, watch.length, variation.masks[-1], strings)
        elif variation.flips.kind != NONE:
            mutate(variation, stream, strings)
        position[GENERATION], position[STAGE] = position[GENERATION] + 1, _BORN
    return PAUSED


@stage
def _populate(law: MaskLaw, stream: Array, scratch: Array, strings: Array) -> None:
    for start in range(0, strings.shape[1], BLOCK):
        count = min(BLOCK, strings.shape[1] - start)
        draw_masks(law, stream, scratch, count)
        for w in range(len(strings)):
            used = ~np.uint64(0) << max(64 * (w + 1) - law.length, 0)
            for i in range(count):
                strings[w, start + i] = scratch[w, i] & used
