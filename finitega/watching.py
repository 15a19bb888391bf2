"""Looking at a generation: its records, the probes' tests, and whether the run is over."""

import math
from typing import NamedTuple

import numpy as np

from finitega.experiment import Experiment, Records
from finitega.linking import stage
from finitega.packing import BLOCK
from finitega.scoring import Program, assemble, score, scratch_indices
from finitega.words import copy_strings, count_ones
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

_FITNESS, _MEAN = -1, -2
_PROBE = np.dtype(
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


class Watch(NamedTuple):
    size: int
    length: int
    generations: int
    every: int
    probes: Array
    program: Program
    indices: Array
    scores: Array


def new_watch(experiment: Experiment) -> Watch:
    sums, rows = list[Terms](), []
    for probe in experiment.probes:
        which = _MEAN if probe.mean else _FITNESS if probe.members is None else len(sums)
        rows.append((probe.bound, probe.floor, which, probe.below, probe.lasting, probe.stops, 0))
        if probe.members is not None:
            sums.append(probe.members)
    sizes = experiment.size, experiment.ga.length, experiment.generations, experiment.every
    return Watch(*sizes, np.array(rows, dtype=_PROBE), assemble(sums), scratch_indices(), np.zeros(BLOCK))


@stage
def observe(
    watch: Watch, records: Records, position: Array, strings: Array, copies: Array, levels: Array, members: Array
) -> bool:
    """Record a generation, and say whether it is the run's last.

    There are `copies[i]` of string i, or one of each if `copies` is empty, and `members[k]` strings of fitness
    `levels[k]`, for the levels that are present.
    """
    run, generation, present = position[RUN], position[GENERATION], position[LEVELS]
    total, worst, best = 0.0, levels[0], levels[0]
    for k in range(present):
        total += levels[k] * members[k]
        worst, best = min(worst, levels[k]), max(best, levels[k])
    mean = total / watch.size
    if not math.isfinite(mean):  # the sum alone overflowed
        mean = 0.0
        for k in range(present):
            mean += levels[k] * (members[k] / watch.size)
    mean = min(max(mean, worst), best)
    row = generation // watch.every
    recorded, times, stopped = row * watch.every == generation, records.times[run], False

    for p in range(len(times)):
        probe = watch.probes[p]
        pending, traced = math.isnan(times[p]), recorded & (p < records.densities.shape[2])
        if pending | traced:
            measure = mean if probe["sum"] == _MEAN else 0.0
            for k in range(present if probe["sum"] == _FITNESS else 0):
                measure += members[k] * (levels[k] >= probe["floor"])
            if probe["sum"] >= 0:
                measure = _members(watch, probe["sum"], probe["floor"], strings, copies)
            if traced:
                records.densities[run, row, p] = measure / watch.size
            holds = (measure < probe["bound"]) == probe["below"]
            probe["streak"] = (probe["streak"] * (generation > 0) + 1) * holds
            if pending & (probe["streak"] >= probe["lasting"]):
                times[p] = generation + 1 - probe["streak"]
                stopped |= probe["stops"] != 0

    if recorded:
        records.mean[run, row], records.best[run, row] = mean, best
        if records.classes.size + records.counts.size + records.populations.size:
            _record_more(watch, records, run, row, strings, copies)
    if not stopped and generation < watch.generations:
        return False
    records.last[run, 0], records.last[run, 1], records.last[run, 2] = generation, mean, best
    _count_classes(strings, copies, watch.indices, records.last_classes[run])
    if records.last_counts.size:
        _count_strings(strings, copies, watch.length, records.last_counts[run])
    if records.last_population.size:
        copy_strings(strings, records.last_population[run])
    for p in range(len(times) * stopped):
        streak = watch.probes[p]["streak"]
        if streak and math.isnan(times[p]):  # the goal cut it short, not a failure
            times[p] = generation + 1 - streak
    return True


@stage
def _record_more(watch: Watch, records: Records, run: int, row: int, strings: Array, copies: Array) -> None:
    if records.classes.size:
        _count_classes(strings, copies, watch.indices, records.classes[run, row])
    if records.counts.size:
        _count_strings(strings, copies, watch.length, records.counts[run, row])
    if records.populations.size:
        copy_strings(strings, records.populations[run, row])


@stage
def _members(watch: Watch, which: int, floor: float, strings: Array, copies: Array) -> float:
    found, scores = 0, watch.scores
    for start in range(0, strings.shape[1], BLOCK):
        stop = min(start + BLOCK, strings.shape[1])
        score(watch.program, which, strings, start, stop, watch.indices, scores)
        if len(copies):
            for i in range(stop - start):
                found += copies[start + i] * (scores[i] >= floor)
        else:
            for i in range(stop - start):
                found += scores[i] >= floor
    return float(found)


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
