"""The GA itself, string by string."""

from typing import NamedTuple

import numpy as np

from finitega import mask_distributions
from finitega.experiment import Experiment, Records, Start
from finitega.fitness_levels import (
    FitnessLevels,
    Rule,
    compute_factors,
    group_by_level,
    new_levels,
    new_rule,
    unitation_levels,
)
from finitega.linking import kernel, stage
from finitega.mask_distributions import NONE, MaskDistribution, prepare
from finitega.masks import draw_masks
from finitega.packing import BLOCK, pack, word_count
from finitega.parents import Wheel, new_wheel, sample_universally, sort_parents
from finitega.randomness import STREAM_SIZE, seed_key, seed_stream
from finitega.recording import (
    DONE,
    GENERATION,
    LEVELS,
    NEEDS_FACTORS,
    NEEDS_FITNESS,
    PAUSED,
    RUN,
    STAGE,
    Recorder,
    new_recorder,
    record_generation,
)
from finitega.scoring import Program, add_functions, assemble, score_all
from finitega.variation import WHOLE_CHILD, Variation, breed, flip_sparsely, mutate, new_variation, pool_alleles
from finitega.words import copy_strings
from gacore.compilation import formula
from gacore.scalars import Array
from gacore.selection.selector import Selector

_NEW, _UNBORN, _BORN, _SCORED, _SELECTED = range(5)
_WORK_BETWEEN_PAUSES = 4e6


class _Rules(NamedTuple):
    rule: Rule
    ranked: bool
    brood: int
    calls_python: bool
    program: Program
    start: MaskDistribution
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
        self._groups = new_levels(size, by_class)
        wheel = new_wheel(self._groups, experiment.universal)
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
        parts = rules, self._population, self._groups, wheel, variation, new_recorder(experiment), records
        self._arguments = (*parts, self.position, first, stride)

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        status = kernel(_evolve)(*self._arguments)
        if status == NEEDS_FITNESS:
            add_functions(self._terms, self._population.strings, self._population.fitness)
        elif status == NEEDS_FACTORS:
            groups, count = self._groups, self.position[LEVELS]
            levels, shares = groups.levels[:count], groups.shares[:count]
            groups.factors[:count] = Selector(self._selection, levels).select(shares)[1]
        return bool(status != DONE)


def _start(start: Start, length: int) -> tuple[MaskDistribution, Array]:
    """The distribution of the first generation, or else the generation itself."""
    nobody = np.zeros((0, 0), dtype=np.uint64)
    if start.distribution is not None:
        return mask_distributions.classes(start.distribution) if start.bits is None else mask_distributions.listed(
            start.bits, start.distribution
        ), nobody
    if start.bits is None or start.copies is None:
        return mask_distributions.fair_bits(length), nobody
    return mask_distributions.no_masks(length), np.repeat(pack(start.bits), start.copies, axis=1)


@formula
def _evolve(
    rules: _Rules,
    population: _Population,
    groups: FitnessLevels,
    wheel: Wheel,
    variation: Variation,
    recorder: Recorder,
    records: Records,
    position: Array,
    first: int,
    stride: int,
) -> int:
    """Carry the runs on for at most `stride` generations, or until Python code is needed."""
    stream, strings, parents, fitness, weights, copies = population
    size = strings.shape[1]
    if position[STAGE] == _NEW:
        for distribution in (rules.start, variation.crossover, variation.flips, variation.back_flips):
            prepare(distribution)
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
            score_all(rules.program, strings, recorder.indices, fitness)
            position[STAGE] = _SCORED
            if rules.calls_python:
                return NEEDS_FITNESS
        if position[STAGE] == _SCORED:
            position[LEVELS] = count = group_by_level(groups, strings, fitness, rules.ranked, recorder.indices)
            if record_generation(recorder, records, position, strings, copies, groups.levels, groups.members):
                position[RUN], position[STAGE] = position[RUN] + 1, _UNBORN
                if position[RUN] == len(records.last):
                    return DONE
                continue
            position[STAGE] = _SELECTED
            levels, shares = groups.levels[:count], groups.shares[:count]
            if not compute_factors(rules.rule, levels, shares, groups.factors):
                return NEEDS_FACTORS  # `Selector` calls the user's rule, or says what is wrong
        count = position[LEVELS]
        sort_parents(groups, wheel, count, strings, parents, weights)
        if len(wheel.pools):
            sample_universally(groups, wheel, count, stream, 1 if rules.brood == 2 and size % 2 == 0 else 2)
        if len(weights):
            pool_alleles(variation.crossover, parents, weights, variation.byte_sums)
        breed(variation, wheel, count, stream, rules.brood, parents, strings)
        if variation.sparse_flips:
            flip_sparsely(stream, variation.sparse_flips, recorder.length, variation.masks[-1], strings)
        elif variation.flips.kind != NONE:
            mutate(variation, stream, strings)
        position[GENERATION], position[STAGE] = position[GENERATION] + 1, _BORN
    return PAUSED


@stage
def _populate(distribution: MaskDistribution, stream: Array, scratch: Array, strings: Array) -> None:
    for start in range(0, strings.shape[1], BLOCK):
        count = min(BLOCK, strings.shape[1] - start)
        draw_masks(distribution, stream, scratch, count)
        for w in range(len(strings)):
            used = ~np.uint64(0) << max(64 * (w + 1) - distribution.length, 0)
            for i in range(count):
                strings[w, start + i] = scratch[w, i] & used
