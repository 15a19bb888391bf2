"""Looking at a generation: its records, the conditions, and whether the run is over."""

import math
from typing import NamedTuple

import numpy as np

from finitega.criteria import holds, mean_of, measure
from finitega.experiment import Experiment, Records
from finitega.linking import stage
from finitega.packing import BLOCK
from finitega.scoring import Program, assemble, score, scratch_indices
from finitega.words import copy_strings, count_ones
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

_FITNESS, _MEAN = -1, -2
_CRITERION = np.dtype(
    [
        ("bound", float),
        ("floor", float),
        *((name, np.int64) for name in ("sum", "below", "lasting", "stops", "streak")),
    ],
    align=True,
)

DONE, PAUSED, NEEDS_FITNESS, NEEDS_FACTORS, NEEDS_STEP = range(5)
"""Why a kernel returned. Unless it is done, it carries on from there when it is called again."""

RUN, GENERATION, STAGE, LEVELS = range(4)
"""The entries of a kernel's `position`."""


class Recorder(NamedTuple):
    size: int
    length: int
    generations: int
    every: int
    criteria: Array
    program: Program
    indices: Array
    scores: Array


def new_recorder(experiment: Experiment) -> Recorder:
    sums, rows = list[Terms](), []
    for criterion in experiment.criteria:
        which = _MEAN if criterion.mean else _FITNESS if criterion.members is None else len(sums)
        rows.append((criterion.bound, criterion.floor, which, criterion.below, criterion.lasting, criterion.stops, 0))
        if criterion.members is not None:
            sums.append(criterion.members)
    sizes = experiment.size, experiment.ga.length, experiment.generations, experiment.every
    return Recorder(*sizes, np.array(rows, dtype=_CRITERION), assemble(sums), scratch_indices(), np.zeros(BLOCK))


@stage
def record_generation(
    recorder: Recorder, records: Records, position: Array, strings: Array, copies: Array, levels: Array, members: Array
) -> bool:
    """Record a generation, and say whether it is the run's last.

    There are `copies[i]` of string i, or one of each if `copies` is empty, and `members[k]` strings of fitness
    `levels[k]`, for the levels that are present.
    """
    run, generation, present = position[RUN], position[GENERATION], position[LEVELS]
    levels = levels[:present]
    mean, best = mean_of(levels, members, recorder.size), levels[0]
    for k in range(present):
        best = max(best, levels[k])
    row = generation // recorder.every
    recorded, times, stopped = row * recorder.every == generation, records.times[run], False

    for p in range(len(times)):
        criterion = recorder.criteria[p]
        pending, traced = math.isnan(times[p]), recorded & (p < records.densities.shape[2])
        if pending | traced:
            if criterion["sum"] < 0:
                found = measure(criterion["sum"] == _MEAN, criterion["floor"], levels, members, recorder.size)
            else:
                found = _members(recorder, criterion["sum"], criterion["floor"], strings, copies)
            if traced:
                records.densities[run, row, p] = found / recorder.size
            met = holds(found, criterion["bound"], criterion["below"] != 0)
            criterion["streak"] = (criterion["streak"] * (generation > 0) + 1) * met
            if pending & (criterion["streak"] >= criterion["lasting"]):
                times[p] = generation + 1 - criterion["streak"]
                stopped |= criterion["stops"] != 0

    if recorded:
        records.mean[run, row], records.best[run, row] = mean, best
        if records.classes.size + records.counts.size + records.populations.size:
            _record_more(recorder, records, run, row, strings, copies)
    if not stopped and generation < recorder.generations:
        return False
    records.last[run, 0], records.last[run, 1], records.last[run, 2] = generation, mean, best
    _count_classes(strings, copies, recorder.indices, records.last_classes[run])
    if records.last_counts.size:
        _count_strings(strings, copies, recorder.length, records.last_counts[run])
    if records.last_population.size:
        copy_strings(strings, records.last_population[run])
    for p in range(len(times) * stopped):
        streak = recorder.criteria[p]["streak"]
        if streak and math.isnan(times[p]):  # the goal cut it short, not a failure
            times[p] = generation + 1 - streak
    return True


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
