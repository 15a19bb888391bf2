"""The (μ+1) algorithms, a child at a time: random local search, the (1+1) EA and the (μ+1) GA.

`Individuals` runs these too, but pays for a whole generation with each child. Here a child costs about as much as
the bits that change in it, and a generation is looked at only if something has changed or a record is due.
"""

import math
from typing import NamedTuple

import numpy as np

from finitega.experiment import Experiment, Records
from finitega.first_generation import Founders, new_founders, populate
from finitega.fitness_levels import unitation_levels
from finitega.intrinsics import popcount, scale
from finitega.linking import calls, kernel, stage
from finitega.mask_distributions import FAIR_BITS, flip_chances, prepare
from finitega.masks import scratch_masks
from finitega.packing import word_count
from finitega.progress import (
    DONE,
    DUE,
    FATE,
    FIXED,
    GENERATION,
    LEVELS,
    NEEDS_FITNESS,
    PAUSED,
    RUN,
    STAGE,
    UNBORN,
    begin_run,
    new_position,
)
from finitega.randomness import (
    COLUMN,
    OUTCOME,
    STREAM_SIZE,
    build_alias_table,
    draw,
    new_alias_table,
    random_word,
    seed_key,
    seed_stream,
    uniform,
)
from finitega.recording import Recorder, new_recorder, record_generation
from finitega.scoring import Program, Scorer, assemble, score
from finitega.term_changes import TermChanges, change_bit, gain_of, new_term_changes, start_from
from finitega.words import locus_bit, used_bits
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.crossover import UniformCrossover
from gacore.mutation import BitFlip, CountMutation
from gacore.replacement import Plus
from gacore.scalars import Array
from gacore.selection.rules import RandomSelection

_FOUNDED, _CHANGED, _BREEDING, _BORN = range(UNBORN + 1, UNBORN + 5)
_SIDE_BY_SIDE = 128
"""How many runs move in step where fitness is Python code, so that each call is for many strings."""
_WORK_BETWEEN_PAUSES = 3e7
_NEGLIGIBLE = 1e-30
"""A chance that a 64-bit random word cannot express."""
_CHILD, _FLIPS, _PARENT, _REJECTED, _WORST = range(5)
"""The `counters`: the child's serial number; the next one's flips; a lone parent's serial number; its rejected
neighbours; the ties at the lowest fitness."""


class _Plan(NamedTuple):
    length: int
    crossover_rate: float
    flip_counts: Array
    """An alias table of the numbers of flips."""
    is_local: bool
    """Whether a lone parent's children are its neighbours, so that it stays for ever once all are rejected."""
    watches_strings: bool
    calls_python: bool
    class_fitness: Array
    program: Program
    changes: TermChanges
    founders: Founders
    key: Array


class _Run(NamedTuple):
    """One run's state, or with one more axis that of the runs that move in step. Row μ is the child."""

    position: Array
    stream: Array
    strings: Array
    fitness: Array
    unscored: Array
    worst: Array
    counters: Array
    flipped_in: Array
    """For each locus, the last child in which it flipped."""
    rejected_by: Array
    """For each locus, the last parent that rejected a flip there."""


class _Scratch(NamedTuple):
    loci: Array
    masks: Array
    columns: Array
    """The population as the other kernels hold it."""
    members: Array


def flip_distribution(experiment: Experiment) -> Array | None:
    """The chance of each number of flips, if the experiment is one for `SteadyState`."""
    ga, crossover, length = experiment.ga, experiment.ga.crossover, experiment.ga.length
    is_uniform = isinstance(crossover, UniformCrossover) and FLOAT64.number(crossover.bias) == 0.5
    if ga.replacement != Plus(1) or experiment.selection != RandomSelection():
        return None
    if not (is_uniform or crossover is None or crossover.rate == 0 or experiment.size == 1):
        return None
    if isinstance(ga.mutation, CountMutation):
        chances = flip_chances(ga.mutation, length)
        return chances if chances[1:].any() else None
    if not isinstance(ga.mutation, BitFlip):
        return None
    rates = FLOAT64.array(ga.mutation.locus_rates(length))
    if not 0 < (rate := float(rates.min())) == rates.max() < 1:
        return None
    # One number at a time, because the last bit of NumPy's exp depends on the processor, and so would the runs.
    ways = [math.lgamma(length + 1) - math.lgamma(k + 1) - math.lgamma(length - k + 1) for k in range(length + 1)]
    return np.array([math.exp(w + k * math.log(rate) + (length - k) * math.log1p(-rate)) for k, w in enumerate(ways)])


class SteadyState:
    """A batch of runs in which one child at a time takes the place of a worst string, unless it is worse."""

    def __init__(self, experiment: Experiment, first: int, records: Records, flips: Array) -> None:
        ga, size, words = experiment.ga, experiment.size, word_count(experiment.ga.length)
        by_class, terms, counts = (
            unitation_levels(ga.landscape),
            ga.landscape.terms(),
            np.flatnonzero(flips > _NEGLIGIBLE),
        )
        calls_python, aliases = bool(terms.functions) and by_class is None, new_alias_table(len(counts))
        aliases[OUTCOME::COLUMN] = counts
        kernel(_prepare)(aliases, flips[counts], (founders := new_founders(experiment)))
        plan = _Plan(
            ga.length,
            0.0 if ga.crossover is None or size == 1 else FLOAT64.number(ga.crossover.rate),
            aliases,
            bool(size == counts[-1] == 1) and not calls_python,
            any(criterion.members is not None for criterion in experiment.criteria),
            calls_python,
            np.zeros(0) if by_class is None else by_class[0][by_class[1]],
            assemble([] if by_class else [terms]),
            new_term_changes(terms if size == 1 and by_class is None else None),
            founders,
            seed_key(experiment.seed),
        )
        together = min(len(records.last), _SIDE_BY_SIDE) if calls_python else 1
        self._scorer = Scorer(terms) if calls_python else None
        self._runs = runs = _Run(
            np.tile(new_position(experiment), (together, 1)),
            np.zeros((together, STREAM_SIZE), dtype=np.uint64),
            np.zeros((together, size + 1, words), dtype=np.uint64),
            np.zeros((together, size + 1)),
            np.zeros((together, size + 1), dtype=bool),
            *(np.zeros((together, n), dtype=np.int64) for n in (size, 5, ga.length, ga.length * plan.is_local)),
        )
        runs.position[:, RUN], self.position = np.arange(together), runs.position[0]
        columns = np.zeros((words, size), dtype=np.uint64)
        scratch = _Scratch(np.zeros(ga.length, dtype=np.uint64), scratch_masks(ga.length), columns, np.ones(size))
        work = size * words + 2 * flips @ np.arange(len(flips)) + len(plan.program.pieces) + 30
        stride = int(_WORK_BETWEEN_PAUSES / work) + 1
        self._calls = calls(_enter, plan, runs, scratch, new_recorder(experiment), records, first, stride)

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        status, runs = next(self._calls), self._runs
        if status == NEEDS_FITNESS and self._scorer is not None:
            runs.fitness[runs.unscored] = self._scorer(runs.strings[runs.unscored].T)
            runs.unscored[:] = False
        return bool(status != DONE)


@formula
def _prepare(aliases: Array, chances: Array, founders: Founders) -> None:
    build_alias_table(aliases, chances, len(chances))
    prepare(founders.distribution)


@formula
def _enter(
    plan: _Plan, runs: _Run, scratch: _Scratch, recorder: Recorder, records: Records, first: int, stride: int
) -> int:
    """Carry each run on for at most `stride` children, or until it needs Python code."""
    status = DONE
    for k in range(len(runs.position)):
        run = _Run(
            runs[0][k], runs[1][k], runs[2][k], runs[3][k], runs[4][k], runs[5][k], runs[6][k], runs[7][k], runs[8][k]
        )
        status = max(status, _evolve(plan, run, scratch, recorder, records, first, len(runs.position), stride))
    return status


@stage
def _evolve(
    plan: _Plan,
    run: _Run,
    scratch: _Scratch,
    recorder: Recorder,
    records: Records,
    first: int,
    together: int,
    left: int,
) -> int:
    position, size, columns = run.position, recorder.size, scratch.columns
    while position[RUN] < len(records.last):
        if run.unscored[0] or run.unscored[size]:
            return NEEDS_FITNESS
        if left <= 0:
            return PAUSED
        left -= 1
        if position[STAGE] == UNBORN:
            seed_stream(run.stream, plan.key, first + position[RUN])
            _found(plan, run, scratch)
            begin_run(position, _FOUNDED)
        elif position[STAGE] == _FOUNDED:
            _find_worst(run)
            position[STAGE], position[LEVELS] = _CHANGED, size
        elif position[STAGE] == _CHANGED:
            for w in range(len(columns)):
                for i in range(size):
                    columns[w, i] = run.strings[i, w]
            if record_generation(recorder, records, position, columns, run.worst[:0], run.fitness, scratch.members):
                position[RUN], position[STAGE] = position[RUN] + together, UNBORN
            elif position[FATE] == FIXED:
                position[GENERATION] = position[DUE]
            else:
                position[STAGE] = _BREEDING
        else:
            before, last = position[GENERATION], min(position[DUE], position[GENERATION] + left + 1)
            if position[STAGE] == _BORN:
                matters = _admit(plan, run, run.fitness[size])
            elif size == 1 and not plan.calls_python:
                matters = _climb(plan, run, scratch, last)
            else:
                matters = _mate(plan, run, scratch, last)
            is_due = matters or position[GENERATION] == position[DUE]
            position[STAGE] = _BORN if run.unscored[size] else _CHANGED if is_due else _BREEDING
            left -= position[GENERATION] - before
    return DONE


@stage
def _found(plan: _Plan, run: _Run, scratch: _Scratch) -> None:
    """Make and score the first generation."""
    columns, is_random = scratch.columns, plan.founders.distribution.kind == FAIR_BITS
    if not is_random:
        populate(plan.founders, run.stream, scratch.masks, columns)
    for i in range(columns.shape[1]):
        string = run.strings[i]
        for w in range(len(string)):
            string[w] = random_word(run.stream) & used_bits(w, plan.length) if is_random else columns[w, i]
        run.unscored[i] = plan.calls_python
        if not plan.calls_python:
            run.fitness[i] = _fitness(plan, run, scratch, string)
    start_from(plan.changes, run.strings[0])
    _flip_count(plan, run)
    run.counters[_PARENT], run.counters[_REJECTED] = run.counters[_PARENT] + 1, 0


@stage
def _climb(plan: _Plan, run: _Run, scratch: _Scratch, last: int) -> bool:
    """Make children up to generation `last`, and stop with True at one that matters to the records.

    This is for a lone parent, and most children are judged by their flips, without being made.
    """
    string, loci, changes, counters = run.strings[0], scratch.loci, plan.changes, run.counters
    by_class, by_terms = len(plan.class_fitness) > 0, len(changes.starts) > 0
    generation, fitness, ones, matters = run.position[GENERATION], run.fitness[0], _ones(string), False
    while generation < last and not matters:
        generation += 1
        count, more_ones, gain, changed = _flip_count(plan, run), 0, 0.0, False
        if count == 0:
            continue
        for j in range(count):
            loci[j] = locus = _new_locus(plan, run)
            rise = _rise(string, locus)
            more_ones += rise
            if by_terms:
                part, moved = gain_of(changes, locus, rise)
                gain, changed = gain + part, changed | moved
                if j < count - 1:  # the last flip, which is mostly the only one, waits for the verdict
                    change_bit(changes, locus, rise)
        if by_class:
            offer = plan.class_fitness[np.uint64(ones + more_ones)]
        elif by_terms and not changed:
            offer = fitness
        elif gain < -changes.tolerance:
            offer = -math.inf
        else:  # the whole sum again, so that rounding never builds up
            _flip(string, loci[:count])
            offer = _fitness(plan, run, scratch, string)
            _flip(string, loci[:count])
        if offer >= fitness:
            if by_terms:
                change_bit(changes, loci[count - 1], _rise(string, loci[count - 1]))
            _flip(string, loci[:count])
            matters, fitness, ones = (offer != fitness) | plan.watches_strings, offer, ones + more_ones
            counters[_PARENT], counters[_REJECTED] = counters[_PARENT] + 1, 0
            continue
        for j in range(count - 1 if by_terms else 0):
            change_bit(changes, loci[j], -_rise(string, loci[j]))
        if plan.is_local:
            counters[_REJECTED] += run.rejected_by[loci[0]] != counters[_PARENT]
            run.rejected_by[loci[0]] = counters[_PARENT]
            if counters[_REJECTED] == plan.length:
                run.position[FATE], matters = FIXED, True
    run.position[GENERATION], run.fitness[0] = generation, fitness
    return matters


@stage
def _mate(plan: _Plan, run: _Run, scratch: _Scratch, last: int) -> bool:
    """As `_climb`, for several parents or Python code: each child is made in a row of its own."""
    stream, size, rate = run.stream, len(run.worst), plan.crossover_rate
    child, matters = run.strings[size], False
    while run.position[GENERATION] < last and not matters:
        run.position[GENERATION] += 1
        first = run.strings[_choose(stream, size)]
        if rate == 1 or (rate > 0 and uniform(stream) < rate):
            second = run.strings[_choose(stream, size)]
            for w in range(len(child)):
                differences = first[w] ^ second[w]
                child[w] = first[w] ^ (differences & random_word(stream) if differences else differences)
        else:
            for w in range(len(child)):
                child[w] = first[w]
        for _ in range(_flip_count(plan, run)):
            locus = _new_locus(plan, run)
            child[locus >> 6] ^= locus_bit(locus)
        run.unscored[size] = plan.calls_python
        matters = plan.calls_python or _admit(plan, run, _fitness(plan, run, scratch, child))
    return matters


@formula(inline=True)
def _admit(plan: _Plan, run: _Run, fitness: float) -> bool:
    """Put the child in the place of a random worst string, unless it is worse. Say whether that matters."""
    lowest = run.fitness[run.worst[0]]
    if fitness < lowest:
        return False
    place = run.worst[_choose(run.stream, run.counters[_WORST])]
    child, target = run.strings[len(run.worst)], run.strings[place]
    for w in range(len(child)):
        target[w] = child[w]
    if fitness == lowest:
        return plan.watches_strings
    run.fitness[place] = fitness
    _find_worst(run)
    return True


@stage
def _find_worst(run: _Run) -> None:
    lowest, ties = run.fitness[0], 0
    for i in range(len(run.worst)):
        lowest = min(lowest, run.fitness[i])
    for i in range(len(run.worst)):
        run.worst[ties] = i
        ties += run.fitness[i] == lowest
    run.counters[_WORST] = ties


@formula(inline=True)
def _fitness(plan: _Plan, run: _Run, scratch: _Scratch, string: Array) -> float:
    if len(plan.class_fitness):
        return float(plan.class_fitness[np.uint64(_ones(string))])
    masks, out = scratch.masks, run.fitness[len(run.worst) :]
    for w in range(len(string)):
        masks[w, 0] = string[w]
    score(plan.program, 0, masks, 0, 1, masks[-1], out)
    return float(out[0])


@formula(inline=True)
def _flip_count(plan: _Plan, run: _Run) -> int:
    """Begin a child, and return how many of its loci flip. That was drawn earlier, so that no branch waits for it."""
    aliases, outcomes = plan.flip_counts, len(plan.flip_counts) // COLUMN
    count: int = run.counters[_FLIPS]
    run.counters[_FLIPS] = draw(aliases, outcomes, random_word(run.stream)) if outcomes > 1 else aliases[OUTCOME]
    run.counters[_CHILD] += 1
    return count


@formula(inline=True)
def _new_locus(plan: _Plan, run: _Run) -> np.uint64:
    """A random locus that has not yet flipped in this child."""
    while True:
        locus: np.uint64 = scale(random_word(run.stream), plan.length)[0]
        if run.flipped_in[locus] != run.counters[_CHILD]:
            run.flipped_in[locus] = run.counters[_CHILD]
            return locus


@formula(inline=True)
def _choose(stream: Array, count: int) -> np.uint64:
    return scale(random_word(stream), count)[0] if count > 1 else np.uint64(0)


@formula(inline=True)
def _rise(string: Array, locus: np.uint64) -> int:
    """What a flip would add to the bit."""
    return 1 - 2 * int((string[locus >> 6] & locus_bit(locus)) != 0)


@formula(inline=True)
def _flip(string: Array, loci: Array) -> None:
    for j in range(len(loci)):
        string[loci[j] >> 6] ^= locus_bit(loci[j])


@formula(inline=True)
def _ones(string: Array) -> int:
    ones = np.int64(0)
    for w in range(len(string)):
        ones += np.int64(popcount(string[w]))
    return int(ones)
