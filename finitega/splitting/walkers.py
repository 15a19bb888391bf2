"""Carrying ensembles of walkers forward. Each step is taken by the kernel that `simulate` uses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from finitega import counts, individuals
from finitega.counts import evolve as evolve_counts
from finitega.experiment import Experiment, Records
from finitega.individuals import evolve as evolve_individuals
from finitega.linking import calls, stage
from finitega.packing import BLOCK
from finitega.progress import DONE, EXTINCT, FATE, FIXED, PAUSED, RUN, STAGE, STREAKS, UNBORN, begin_run
from finitega.randomness import seed_key, seed_stream, uniform
from finitega.scoring import Program, assemble, score, scratch_indices
from finitega.splitting.bins import CELLS, HOME, Bins
from finitega.words import copy
from gacore.compilation import formula
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

WALKER = np.dtype(
    [("weight", float), ("score", float), *((name, np.int64) for name in ("row", "cell", "age", "streak"))], align=True
)
"""`row` says where its population is, and is −1 before generation 0. `age` is the generations since it was last at
home, and `streak` for how many it has met the goal."""

TOTALS = np.dtype(
    [(name, float) for name in ("waited", "arrived", "transit", "lost", "steps", "score", "fitness", "jitter")],
    align=True,
)
"""Sums of weight over the steps: of all that took one, that arrived, the same times its age, and that never can. Then
the number of steps, and the weighted sums of the score, the mean fitness and the square of the score's change."""

_STREAM, _GENERATIONS, _SIDE, _COUNT, _NEXT, _SURVIVORS, _STARTED, _UNTIL_PAUSE = range(8)
_ROW = 1
"""The row of the records in use. A kernel prepares its tables when it begins row 0, and that is done only once."""
_MOST_WALKERS, _ENSEMBLE_BYTES, _WORDS_BETWEEN_PAUSES = 4096, 1 << 26, 10**7
_LIGHTEST = 1e-290


class Ensemble(NamedTuple):
    walkers: Array
    populations: Array
    """A row of packed strings, or of counts, for each population."""

    @classmethod
    def unborn(cls) -> Ensemble:
        """One run that is yet to begin."""
        return cls(np.array([(1.0, 0.0, -1, HOME, 0, 0)], dtype=WALKER), np.zeros((0, 1), dtype=np.uint64))

    @classmethod
    def of(cls, runs: Sequence[Ensemble]) -> Ensemble:
        """Some lone walkers, with equal weights, and taken to be at home."""
        walkers = np.concatenate([run.walkers for run in runs])
        walkers["weight"], walkers["row"], walkers["cell"], walkers["age"] = 1 / len(runs), range(len(runs)), HOME, 0
        return cls(walkers, np.concatenate([run.populations for run in runs]))


class Stretch(NamedTuple):
    """What an ensemble did over some generations, and what it then was."""

    ensemble: Ensemble
    totals: Array
    occupancy: Array
    """Row 0 sums the weight in each cell, and row 1 the weight times its age. It is empty if there is one bin."""


class _Walk(NamedTuple):
    distances: Program
    state_distances: Array
    """For counts, each state's distance to the target."""
    direction: float
    size: int
    lasting: int
    born: int
    key: Array
    stream: Array
    strings: Array
    live: Array
    """The kernel's population, as a row."""
    populations: Array
    """Of two sides, one holds this generation, and the other takes the next."""
    walkers: Array
    survivors: Array
    order: Array
    cursor: Array
    totals: Array
    occupancy: Array
    indices: Array
    scratch: Array


class Walkers:
    """The means to move any ensemble of one experiment, whose only criterion is the goal."""

    def __init__(self, experiment: Experiment, distances: Sequence[Terms]) -> None:
        (goal,), model = experiment.criteria, experiment.model
        each_time = goal._replace(lasting=1, stops=False, outlasts=False)
        step = replace(experiment, generations=1, recorded=range(1, 2), criteria=(each_time,))
        step = replace(step, densities=1, record=frozenset({"densities"}))  # so that generation 1 is always tested
        records, kind = Records.empty(step, _ROW + 1), individuals.Individuals if model is None else counts.Counts
        self._batch = batch = kind(step, 0, records)
        self._times = records.times
        while batch.advance():
            pass
        live = batch.strings.reshape(-1) if model is None else batch.copies.view(np.uint64)
        capacity = int(np.clip(_ENSEMBLE_BYTES // live.nbytes, 16, _MOST_WALKERS))
        by_state: Array = np.zeros(0)
        if model is not None and distances:
            by_state = np.min([part.evaluate(model.space.representatives()) for part in distances], axis=0)
        self._walk = _Walk(
            *(assemble(distances), by_state, -1.0 if goal.below else 1.0, experiment.size, goal.lasting),
            *(individuals.BORN if model is None else counts.BORN, seed_key(experiment.seed)),
            *(batch.stream, batch.strings, live, np.empty((2, capacity, len(live)), dtype=np.uint64)),
            *(np.zeros(capacity, dtype=WALKER), np.zeros(capacity, dtype=WALKER), np.zeros(capacity, dtype=np.int64)),
            *(np.zeros(_UNTIL_PAUSE + 1, dtype=np.int64), np.zeros(1, dtype=TOTALS), np.zeros((2, CELLS))),
            *(scratch_indices(), np.zeros((2, BLOCK))),
        )
        self._enter = _enter_individuals if model is None else _enter_counts
        self._bins: Bins | None = None

    def advance(
        self, ensemble: Ensemble, bins: Bins, generations: int, stream: int, tick: Callable[[], None]
    ) -> Stretch:
        """So many generations, or fewer if no walker is left. The result depends on nothing but the arguments."""
        walk, count, cursor = self._walk, len(ensemble.walkers), self._walk.cursor
        if bins is not self._bins:
            self._bins, self._calls = bins, calls(self._enter, (walk, bins, *self._batch.arguments))
        walk.totals[:], walk.occupancy[:], cursor[:], self._times[:] = 0, 0, 0, np.nan
        walk.walkers[:count], walk.populations[0, : len(ensemble.populations)] = ensemble
        cursor[_STREAM], cursor[_GENERATIONS], cursor[_COUNT] = stream, generations, count
        while count and self._batch.serve(next(self._calls)):
            tick()
        walkers = walk.walkers[: cursor[_COUNT]].copy()
        rows, walkers["row"] = np.unique(walkers["row"], return_inverse=True)
        occupancy = walk.occupancy[:, : CELLS * (len(bins.usual_weight) > 1)].copy()
        return Stretch(Ensemble(walkers, walk.populations[cursor[_SIDE], rows]), walk.totals.copy(), occupancy)


@formula
def _enter_counts(arguments: tuple[Any, ...]) -> int:
    return _walk_counts(*arguments)


@formula
def _enter_individuals(arguments: tuple[Any, ...]) -> int:
    return _walk_individuals(*arguments)


@stage
def _walk_counts(
    walk: _Walk, bins: Bins, chain: Any, recorder: Any, records: Records, position: Array, first: int, stride: int
) -> int:
    while _has_work(walk, position):
        status = evolve_counts(chain, recorder, records, position, walk.cursor[_STREAM] - _ROW, stride)
        if status != DONE:
            return status
        if _turn(walk, bins, records, position):
            return PAUSED
    return DONE


@stage
def _walk_individuals(
    walk: _Walk,
    bins: Bins,
    plan: Any,
    state: Any,
    wheel: Any,
    variation: Any,
    contest: Any,
    recorder: Any,
    records: Records,
    position: Array,
    first: int,
    stride: int,
) -> int:
    while _has_work(walk, position):
        run = walk.cursor[_STREAM] - _ROW
        status = evolve_individuals(plan, state, wheel, variation, contest, recorder, records, position, run, stride)
        if status != DONE:
            return status
        if _turn(walk, bins, records, position):
            return PAUSED
    return DONE


@stage
def _has_work(walk: _Walk, position: Array) -> bool:
    """Whether there is a step to take. Unless the kernel is in the middle of one, give it the next walker."""
    cursor = walk.cursor
    if cursor[_GENERATIONS] == 0 or cursor[_COUNT] == 0:
        return False
    if not cursor[_STARTED]:
        seed_stream(walk.stream, walk.key, cursor[_STREAM])
    elif position[RUN] == _ROW:
        return True
    row, position[RUN], cursor[_STARTED] = walk.walkers[cursor[_NEXT]]["row"], _ROW, 1
    begin_run(position, walk.born)
    if row < 0:
        position[STAGE] = UNBORN
    else:
        copy(walk.populations[cursor[_SIDE], row], walk.live)
    return True


@stage
def _turn(walk: _Walk, bins: Bins, records: Records, position: Array) -> bool:
    """Take back the walker that has stepped, and resample if it was the last. Say whether to pause."""
    cursor = walk.cursor
    _land(walk, bins, records, position)
    cursor[_NEXT] += 1
    if cursor[_NEXT] == cursor[_COUNT]:
        cursor[_COUNT] = _resample(walk, bins, cursor[_SURVIVORS])
        cursor[_GENERATIONS], cursor[_SIDE] = cursor[_GENERATIONS] - 1, 1 - cursor[_SIDE]
        cursor[_NEXT] = cursor[_SURVIVORS] = 0
    # The goal is tested before a step only while its time is NaN, and only generation 0 needs that.
    records.times[_ROW, 0] = 0
    cursor[_UNTIL_PAUSE] += len(walk.live) + 100
    if cursor[_UNTIL_PAUSE] < _WORDS_BETWEEN_PAUSES:
        return False
    cursor[_UNTIL_PAUSE] = 0
    return True


@stage
def _land(walk: _Walk, bins: Bins, records: Records, position: Array) -> None:
    cursor, totals = walk.cursor, walk.totals[0]
    walker, row = walk.walkers[cursor[_NEXT]], cursor[_SURVIVORS]
    weight, streak, is_new = walker["weight"], walker["streak"], walker["row"] < 0
    totals["steps"] += 1
    if is_new and records.times[_ROW, 0] == 0:
        streak = 1
    if streak < walk.lasting:
        totals["waited"] += weight
        streak = streak + 1 if position[STREAKS] and position[FATE] != EXTINCT else 0
    if streak >= walk.lasting:
        totals["arrived"] += weight
        totals["transit"] += weight * (walker["age"] + 1)
        return
    if position[FATE] == EXTINCT or (position[FATE] == FIXED and streak == 0):
        totals["lost"] += weight
        return
    fitness = records.mean[_ROW, 0]
    value = walk.direction * (-_mean_distance(walk) if len(walk.distances.offsets) else fitness)
    cell = int(min(max((value - bins.centre) / bins.cell_width + HOME + 0.5, 0.0), CELLS - 1.0))
    age = walker["age"] + 1 if (cell - HOME) * (walker["cell"] - HOME) > 0 else 0
    totals["score"] += weight * value
    totals["fitness"] += weight * fitness
    totals["jitter"] += 0.0 if is_new else weight * (value - walker["score"]) ** 2
    walk.occupancy[0, cell] += weight
    walk.occupancy[1, cell] += weight * age
    after = walk.survivors[row]
    after["weight"], after["score"], after["cell"], after["age"], after["streak"] = weight, value, cell, age, streak
    copy(walk.live, walk.populations[1 - cursor[_SIDE], row])
    cursor[_SURVIVORS] += 1


@stage
def _mean_distance(walk: _Walk) -> float:
    """A distance of 0 counts as −1, since a string in a schema is one flip from leaving it."""
    total, nearest, other = 0.0, walk.scratch[0], walk.scratch[1]
    for k in range(len(walk.state_distances)):
        total += walk.live[k] * (walk.state_distances[k] or -1.0)
    for start in range(0, 0 if len(walk.state_distances) else walk.size, BLOCK):
        count, whole = min(BLOCK, walk.size - start), 0
        score(walk.distances, 0, walk.strings, start, start + count, walk.indices, nearest)
        for which in range(1, len(walk.distances.offsets)):
            score(walk.distances, which, walk.strings, start, start + count, walk.indices, other)
            for i in range(count):
                nearest[i] = min(nearest[i], other[i])
        for i in range(count):
            whole += np.int32(nearest[i]) - (nearest[i] == 0)
        total += whole
    return total / walk.size


@stage
def _resample(walk: _Walk, bins: Bins, count: int) -> int:
    """Make the next walkers from the survivors, by systematic sampling in each bin, and return their number."""
    survivors, order, made, start = walk.survivors, walk.order, 0, 0
    for i in range(count):  # an insertion sort, because they were in order a generation ago
        k = i
        while k and survivors[order[k - 1]]["score"] > survivors[i]["score"]:
            order[k], k = order[k - 1], k - 1
        order[k] = i
    while start < count:
        which, stop, weight = bins.bin_of[survivors[order[start]]["cell"]], start, 0.0
        while stop < count and bins.bin_of[survivors[order[stop]]["cell"]] == which:
            weight, stop = weight + survivors[order[stop]]["weight"], stop + 1
        fullness = min(weight / bins.usual_weight[which], bins.surge) if bins.usual_weight[which] else 1.0
        room = len(order) - made - (count - stop)
        copies = min(max(int(fullness * bins.usual_walkers[which] + 0.5), 1), room) if weight > _LIGHTEST else 0
        offset, passed = uniform(walk.stream), survivors[order[start]]["weight"]
        for k in range(copies):
            while passed < (k + offset) * weight / copies and start + 1 < stop:
                start += 1
                passed += survivors[order[start]]["weight"]
            walk.walkers[made] = survivors[order[start]]
            walk.walkers[made]["row"], walk.walkers[made]["weight"] = order[start], weight / copies
            made += 1
        start = stop
    return made


def advance_all(
    experiment: Experiment,
    distances: Sequence[Terms],
    ensembles: Sequence[Ensemble],
    bins: Bins,
    generations: int,
    first_stream: int,
    report: Callable[[float], None],
) -> list[Stretch]:
    """The unit of work for a thread or a process. Each ensemble draws from a stream of its own."""
    walkers, stretches = Walkers(experiment, distances), list[Stretch]()
    for k, ensemble in enumerate(ensembles):
        stretches.append(walkers.advance(ensemble, bins, generations, first_stream + k, lambda: report(len(stretches))))
    return stretches
