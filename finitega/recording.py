"""Looking at a generation: its records, the conditions, and whether the run is over."""

import math
from typing import NamedTuple

import numpy as np

from finitega.criteria import holds, mean_of, measure
from finitega.experiment import Experiment, Records
from finitega.linking import stage
from finitega.packing import BLOCK
from finitega.progress import DUE, ENDED, EXTINCT, FATE, FIXED, GENERATION, LEVELS, ROW, RUN, STREAKS
from finitega.scoring import Program, assemble, score, scratch_indices
from finitega.words import copy_strings, count_ones
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

_FITNESS, _MEAN = -1, -2
_CRITERION = np.dtype(
    [
        ("bound", float),
        ("floor", float),
        *((name, np.int64) for name in ("sum", "below", "lasting", "stops", "outlasts")),
    ],
    align=True,
)


class Recorder(NamedTuple):
    size: int
    length: int
    generations: int
    rows: Array
    """The generations to record, and then one past the last."""
    criteria: Array
    program: Program
    indices: Array
    scores: Array


def new_recorder(experiment: Experiment) -> Recorder:
    sums, rows = list[Terms](), []
    for criterion in experiment.criteria:
        which = _MEAN if criterion.mean else _FITNESS if criterion.members is None else len(sums)
        flags = criterion.below, criterion.lasting, criterion.stops, criterion.outlasts
        rows.append((criterion.bound, criterion.floor, which, *flags))
        if criterion.members is not None:
            sums.append(criterion.members)
    sizes, recorded = (experiment.size, experiment.ga.length, experiment.generations), experiment.recorded_generations
    criteria, scratch = np.array(rows, dtype=_CRITERION), (scratch_indices(), np.zeros(BLOCK))
    return Recorder(*sizes, np.append(recorded, experiment.generations + 1), criteria, assemble(sums), *scratch)


@stage
def record_generation(
    recorder: Recorder, records: Records, position: Array, strings: Array, copies: Array, levels: Array, members: Array
) -> bool:
    """Record a generation, and say whether the run is over. Those since the last call were the same as that one's.

    There are `copies[i]` of string i, or one of each if `copies` is empty, and `members[k]` strings of fitness
    `levels[k]`, for the levels that are present.
    """
    run, generation, row, fate = position[RUN], position[GENERATION], position[ROW], position[FATE]
    levels, times, streaks = levels[: position[LEVELS]], records.times[run], position[STREAKS:]
    had_ended, recorded = position[ENDED] != 0, generation == recorder.rows[row]
    position[ROW] = row + recorded
    is_last = (generation == recorder.generations) | (fate == EXTINCT)
    due, ends, goes_on = min(recorder.rows[row + recorded], recorder.generations), is_last, False

    for p in range(len(times)):
        criterion = recorder.criteria[p]
        pending = math.isnan(times[p]) & ((not had_ended) | (criterion["outlasts"] != 0))
        traced = recorded & (p < records.densities.shape[2])
        if pending | traced:
            if criterion["sum"] < 0:
                found = measure(criterion["sum"] == _MEAN, criterion["floor"], levels, members, recorder.size)
            else:
                found = _members(recorder, criterion["sum"], criterion["floor"], strings, copies)
            if traced:
                records.densities[run, row, p] = found / recorder.size
            met = holds(found, criterion["bound"], criterion["below"] != 0)
            streaks[p] = (streaks[p] or generation + 1) * met
            completed = streaks[p] + criterion["lasting"] - 2
            if pending & met & (generation >= completed):
                times[p] = streaks[p] - 1
                ends |= criterion["stops"] != 0
            elif pending & ((fate == EXTINCT) | ((fate == FIXED) & (not met))):
                times[p] = math.inf
            elif pending:
                due = min(due, completed) if met else due
                goes_on |= criterion["outlasts"] != 0
    position[DUE] = due

    if (recorded | ends) and not had_ended:
        mean, best = mean_of(levels, members, recorder.size), levels[0]
        for k in range(len(levels)):
            best = max(best, levels[k])
        if recorded:
            records.mean[run, row], records.best[run, row] = mean, best
            if records.classes.size + records.counts.size + records.populations.size:
                _record_more(recorder, records, run, row, strings, copies)
        if ends:
            last, position[ENDED] = records.last[run], 1
            last[0], last[1], last[2], last[3] = generation, mean, best, fate == EXTINCT
            _record_last(recorder, records, run, strings, copies)
    return bool(is_last or (position[ENDED] != 0 and not goes_on))


@stage
def _record_last(recorder: Recorder, records: Records, run: int, strings: Array, copies: Array) -> None:
    _count_classes(strings, copies, recorder.indices, records.last_classes[run])
    if records.last_counts.size:
        _count_strings(strings, copies, recorder.length, records.last_counts[run])
    if records.last_population.size:
        copy_strings(strings, records.last_population[run])


@stage
def _record_more(recorder: Recorder, records: Records, run: int, row: int, strings: Array, copies: Array) -> None:
    if records.classes.size:
        _count_classes(strings, copies, recorder.indices, records.classes[run, row])
    if records.counts.size:
        _count_strings(strings, copies, recorder.length, records.counts[run, row])
    if records.populations.size:
        copy_strings(strings, records.populations[run, row])


@stage
def _members(recorder: Recorder, which: int, floor: float, strings: Array, copies: Array) -> float:
    found, scores = 0.0, recorder.scores
    for start in range(0, strings.shape[1], BLOCK):
        stop = min(start + BLOCK, strings.shape[1])
        score(recorder.program, which, strings, start, stop, recorder.indices, scores)
        found += measure(False, floor, scores[: stop - start], copies[start:], recorder.size)
    return found


@stage
def _count_classes(strings: Array, copies: Array, ones: Array, classes: Array) -> None:
    for start in range(0, strings.shape[1], BLOCK):
        count = min(BLOCK, strings.shape[1] - start)
        count_ones(strings, start, count, ones)
        for i in range(count):
            classes[ones[i]] += copies[start + i] if len(copies) else 1


@stage
def _count_strings(strings: Array, copies: Array, length: int, counts: Array) -> None:
    for i in range(strings.shape[1]):
        counts[strings[0, i] >> (64 - length)] += copies[i] if len(copies) else 1
