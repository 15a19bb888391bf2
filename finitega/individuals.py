"""The GA itself, string by string."""

from typing import Any, NamedTuple

import numpy as np

from finitega.experiment import Experiment, Records
from finitega.first_generation import Founders, new_founders, populate
from finitega.fitness_levels import (
    FitnessLevels,
    Population,
    Rule,
    compute_factors,
    group_by_level,
    new_levels,
    new_population,
    new_rule,
    one_level,
    unitation_levels,
)
from finitega.fixation import is_fixed, mutable_bits
from finitega.linking import calls, stage
from finitega.mask_distributions import NONE, prepare
from finitega.parents import Wheel, new_wheel, sample_universally, sort_parents
from finitega.progress import (
    DONE,
    DUE,
    EXTINCT,
    FATE,
    FIXED,
    GENERATION,
    LEVELS,
    NEEDS_FACTORS,
    NEEDS_FITNESS,
    PAUSED,
    RUN,
    STAGE,
    UNBORN,
    begin_run,
    new_position,
)
from finitega.randomness import STREAM_SIZE, seed_key, seed_stream
from finitega.recording import Recorder, new_recorder, record_generation
from finitega.scoring import Program, add_functions, assemble, score_all
from finitega.survival import Contest, choose_fittest, new_contest, replace
from finitega.variation import WHOLE_CHILD, Variation, breed, flip_sparsely, mutate, new_variation, pool_alleles
from finitega.words import gather
from gacore.compilation import formula
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gacore.selection.selector import Selector

BORN, _SCORED, _GROUPED, _SELECTED = range(UNBORN + 1, UNBORN + 5)
_WORK_BETWEEN_PAUSES = 4e6


class _Plan(NamedTuple):
    rule: Rule
    ranked: bool
    truncates: bool
    brood: int
    calls_python: bool
    program: Program
    founders: Founders
    mutable: Array
    copies_each: bool
    """Whether, among strings of one fitness, each has exactly one child, which is a copy of it."""
    key: Array


class _State(NamedTuple):
    stream: Array
    population: Population
    groups: FitnessLevels
    breeders: Array
    breeder_groups: FitnessLevels
    """The population and its levels, or under truncation its fittest strings as one level."""
    parents: Array
    """The breeders in order of level."""
    weights: Array
    children: Population
    """Without a replacement, the population itself."""
    copies: Array


class Individuals:
    """A batch of runs in which every child is made."""

    def __init__(self, experiment: Experiment, first: int, records: Records) -> None:
        ga, size, selection = experiment.ga, experiment.size, experiment.selection
        by_class, breeders = unitation_levels(ga.landscape), selection.parent_count(size)
        if by_class is not None:
            selection.check_fitness(by_class[0])
        self._selection, self._terms, variation = selection, ga.landscape.terms(), new_variation(ga)
        plan = _Plan(
            new_rule(selection),
            selection.ranks,
            breeders is not None,
            experiment.children,
            bool(self._terms.functions) and by_class is None,
            assemble([] if by_class else [self._terms]),
            new_founders(experiment),
            mutable_bits(ga),
            experiment.universal and not variation.rate and ga.replacement is None and breeders in (None, size),
            seed_key(experiment.seed),
        )
        population, groups = new_population(ga.length, size, by_class), new_levels(size, by_class)
        parents = np.zeros((len(population.strings), breeders or size), dtype=np.uint64)
        self._state = state = _State(
            np.zeros(STREAM_SIZE, dtype=np.uint64),
            population,
            groups,
            population.strings if breeders is None else parents.copy(),
            groups if breeders is None else one_level(breeders),
            parents,
            np.zeros(parents.shape[1] if variation.meaning == WHOLE_CHILD else 0),
            population if ga.replacement is None else new_population(ga.length, experiment.offspring, by_class),
            np.zeros(0, dtype=np.int64),
        )
        wheel = new_wheel(state.breeder_groups, experiment.offspring * experiment.universal)
        self.position, most = new_position(experiment), max(size, experiment.offspring)
        work = (most + 64) * (len(parents) + len(plan.program.pieces) / 8) + selection.polynomial_degree * size / 8
        parts = plan, state, wheel, variation, new_contest(experiment, by_class), new_recorder(experiment), records
        self.arguments = *parts, self.position, first, int(_WORK_BETWEEN_PAUSES / work) + 1
        self._calls = calls(_enter, self.arguments)
        self.stream, self.strings, self.copies = state.stream, population.strings, state.copies

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        return self.serve(next(self._calls))

    def serve(self, status: int) -> bool:
        """Do what the kernel returned to Python for, and say whether there is more to do."""
        state = self._state
        if status == NEEDS_FITNESS:
            add_functions(self._terms, *(state.children if self.position[GENERATION] else state.population))
        elif status == NEEDS_FACTORS:
            groups, count = state.groups, self.position[LEVELS]
            try:
                factors = Selector(self._selection, groups.levels[:count]).select(groups.shares[:count])[1]
            except NoParentsError:
                self.position[FATE], self.position[STAGE] = EXTINCT, _GROUPED
            else:
                groups.factors[:count] = factors
        return bool(status != DONE)


@formula
def _enter(arguments: tuple[Any, ...]) -> int:
    """As a stage, `evolve` has the named tuples by reference, and passes them on at no cost."""
    return evolve(*arguments)


@stage
def evolve(
    plan: _Plan,
    state: _State,
    wheel: Wheel,
    variation: Variation,
    contest: Contest,
    recorder: Recorder,
    records: Records,
    position: Array,
    first: int,
    stride: int,
) -> int:
    """Carry the runs on for at most `stride` generations, or until Python code is needed."""
    stream, population, groups, children, copies = (
        state.stream,
        state.population,
        state.groups,
        state.children,
        state.copies,
    )
    breeders, breeder_groups, parents, weights = state.breeders, state.breeder_groups, state.parents, state.weights
    strings, scratch = population.strings, variation.masks[-1]
    for _ in range(stride):
        if position[STAGE] == UNBORN:
            if position[RUN] == 0:
                for masks in (plan.founders.distribution, variation.crossover, variation.flips, variation.back_flips):
                    prepare(masks)
            seed_stream(stream, plan.key, first + position[RUN])
            populate(plan.founders, stream, variation.masks, strings)
            begin_run(position, BORN)
        if position[STAGE] == BORN:
            born = children if position[GENERATION] else population
            score_all(plan.program, born.strings, scratch, born.fitness)
            position[STAGE] = _SCORED
            if plan.calls_python:
                return NEEDS_FITNESS
        if position[STAGE] == _SCORED:
            if contest.places and position[GENERATION]:
                replace(contest, stream, scratch, children, population)
            position[LEVELS], position[STAGE] = group_by_level(groups, population, plan.ranked, scratch), _GROUPED
        count = position[LEVELS]
        if position[STAGE] == _GROUPED:
            if record_generation(recorder, records, position, strings, copies, groups.levels, groups.members):
                position[RUN], position[STAGE] = position[RUN] + 1, UNBORN
                if position[RUN] == len(records.last):
                    return DONE
                continue
            if position[FATE] == FIXED:
                position[GENERATION] = position[DUE]
                continue
            position[STAGE] = _SELECTED
            levels, shares = groups.levels[:count], groups.shares[:count]
            if not (plan.truncates or compute_factors(plan.rule, levels, shares, groups.factors)):
                return NEEDS_FACTORS  # `Selector` calls the user's rule, or says what is wrong
        if count == 1 and len(plan.mutable) and is_fixed(plan.mutable, strings, copies, plan.copies_each):
            position[FATE], position[GENERATION], position[STAGE] = FIXED, position[DUE], _GROUPED
            continue
        if plan.truncates:
            choose_fittest(groups, count, breeders.shape[1], 0, stream, scratch)
            gather(strings, groups.places[: breeders.shape[1]], breeders, 0)
            count = 1
        sort_parents(breeder_groups, wheel, count, breeders, parents, weights)
        if len(wheel.pools):
            pools = 1 if plan.brood == 2 and wheel.pools.shape[1] % 2 == 0 else 2
            sample_universally(breeder_groups, wheel, count, stream, pools)
        if len(weights):
            pool_alleles(variation.crossover, parents, weights, variation.byte_sums)
        breed(variation, wheel, count, stream, plan.brood, parents, children.strings)
        if variation.sparse_flips:
            flip_sparsely(stream, variation.sparse_flips, recorder.length, scratch, children.strings)
        elif variation.flips.kind != NONE:
            mutate(variation, stream, children.strings)
        position[GENERATION], position[STAGE] = position[GENERATION] + 1, BORN
    return PAUSED
