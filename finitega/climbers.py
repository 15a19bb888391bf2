"""Hill climbers. A batch of them moves in step, so that each evaluation is of many strings at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from finitega.criteria import Criterion
from finitega.experiment import Experiment, Start
from finitega.intrinsics import scale
from finitega.linking import kernel
from finitega.packing import BLOCK, pack, word_count
from finitega.randomness import STREAM_SIZE, random_word, seed_key, seed_stream
from finitega.running import run_batch
from finitega.scoring import Program, add_functions, assemble, score, scratch_indices
from finitega.words import used_bits
from gacore.compilation import formula
from gacore.ga import GA
from gacore.landscapes.base import Landscape
from gacore.mutation import FlipCount
from gacore.replacement import Plus
from gacore.scalars import Array

_STEEPEST, _NEXT, _RANDOM_MUTATION = range(3)
_FRESH = -1
"""In place of a locus: the string itself is yet to be evaluated."""
_SPENT, _ACTIVE, _CHECKPOINT = range(3)
_SIDE_BY_SIDE = BLOCK // 8
_WORK_BETWEEN_PAUSES = 2e7
_CLIMBER = np.dtype(
    [("fitness", float), ("offer", float), *((name, np.int64) for name in ("locus", "move", "ties", "failures"))],
    align=True,
)


class Climb(NamedTuple):
    """What climbers are asked to do. `method` is 0, 1 or 2 for steepest ascent, next ascent or random mutation."""

    landscape: Landscape
    method: int
    goal: float
    checkpoints: Array
    """Rising numbers of evaluations at which the best fitness is noted. The last is the budget."""
    start: Array | None
    seed: int


class ClimbRecords(NamedTuple):
    spent: Array
    best: Array
    best_strings: Array
    history: Array


class _Batch(NamedTuple):
    method: int
    goal: float
    checkpoints: Array
    start: Array
    program: Program
    indices: Array
    streams: Array
    climbers: Array
    strings: Array
    active: Array
    candidates: Array
    scores: Array
    position: Array


def climb_batch(climb: Climb, first: int, runs: int, report: Callable[[float], None]) -> ClimbRecords:
    """The records of climbers `first` to `first + runs`. `report` hears often how many are done, and may raise."""
    if climb.method == _RANDOM_MUTATION:
        return _search_locally(climb, first, runs, report)
    terms, length, key = climb.landscape.terms(), climb.landscape.length, seed_key(climb.seed)
    program, words, budget = assemble([terms]), word_count(length), climb.checkpoints[-1]
    records = ClimbRecords(
        np.zeros(runs, dtype=np.int64),
        np.full(runs, -np.inf),
        np.zeros((runs, words), dtype=np.uint64),
        np.zeros((runs, len(climb.checkpoints))),
    )
    start = np.zeros(0, dtype=np.uint64) if climb.start is None else pack(climb.start[None]).ravel()
    for done in range(0, runs, _SIDE_BY_SIDE):
        count = min(_SIDE_BY_SIDE, runs - done)
        batch = _Batch(
            *(climb.method, climb.goal, climb.checkpoints, start, program, scratch_indices()),
            streams=np.zeros((count, STREAM_SIZE), dtype=np.uint64),
            climbers=np.zeros(count, dtype=_CLIMBER),
            strings=np.zeros((count, words), dtype=np.uint64),
            active=np.arange(count),
            candidates=np.zeros((words, count), dtype=np.uint64),
            scores=np.zeros(count),
            position=np.array([0, count, 0]),
        )
        part = ClimbRecords(*(array[done : done + count] for array in records))
        work = (count + 16) * (10 * words + len(program.pieces))
        stride = 1 if terms.functions else int(_WORK_BETWEEN_PAUSES / work) + 1
        while active := kernel(_climb)(batch, part, length, key, first + done, stride):
            if terms.functions:
                add_functions(terms, batch.candidates[:, :active], batch.scores[:active])
            report(done + count - active * (1 - batch.position[_SPENT] / budget))
    return records


def _search_locally(climb: Climb, first: int, runs: int, report: Callable[[float], None]) -> ClimbRecords:
    """Random mutation hill climbing is the (1+1) algorithm with one flip. Its first evaluation is generation 0."""
    experiment = Experiment(
        ga=GA(climb.landscape, crossover=None, mutation=FlipCount({1: 1}), replacement=Plus(1)),
        size=1,
        generations=int(climb.checkpoints[-1]) - 1,
        seed=climb.seed,
        start=Start() if climb.start is None else Start(climb.start[None], np.array([1])),
        children=1,
        universal=False,
        criteria=(Criterion(1, floor=climb.goal, stops=True),),
        recorded=climb.checkpoints - 1,
        record=frozenset({"last_population"}),
    )
    records = run_batch(experiment, first, runs, report)
    spent, best = records.last[:, 0].astype(np.int64) + 1, records.last[:, 2]
    history = np.where(np.isnan(records.best), best[:, None], records.best)
    return ClimbRecords(spent, best, records.last_population[..., 0], history)


@formula
def _climb(batch: _Batch, records: ClimbRecords, length: int, key: Array, first: int, stride: int) -> int:
    """Judge the scored candidates and score the next, `stride` times. Return how many climbers are left."""
    position, checkpoints, words = batch.position, batch.checkpoints, len(batch.candidates)
    for _ in range(stride):
        spent, kept, noted = position[_SPENT], 0, position[_CHECKPOINT]
        for place in range(position[_ACTIVE]):
            run = batch.active[place]
            climber, stream, string = batch.climbers[run], batch.streams[run], batch.strings[run]
            if spent == 0:
                seed_stream(stream, key, first + run)
                stuck = True
            else:
                fitness = batch.scores[place]
                if fitness > records.best[run]:
                    records.best[run] = fitness
                    for w in range(words):
                        records.best_strings[run, w] = batch.candidates[w, place]
                finished = fitness >= batch.goal or spent == checkpoints[-1]
                for k in range(noted, len(checkpoints) if finished else noted + (spent == checkpoints[noted])):
                    records.history[run, k] = records.best[run]
                if finished:
                    records.spent[run] = spent
                    continue
                stuck = _accept_or_reject(batch.method, climber, stream, string, length, fitness)
            if stuck:
                for w in range(words):
                    given = spent == 0 and len(batch.start) > 0
                    string[w] = batch.start[w] if given else random_word(stream) & used_bits(w, length)
                climber["locus"] = _FRESH
            for w in range(words):
                batch.candidates[w, kept] = string[w] ^ _flip(climber["locus"], w)
            batch.active[kept] = run
            kept += 1
        position[_SPENT], position[_ACTIVE] = spent + 1, kept
        position[_CHECKPOINT] += spent == checkpoints[noted]
        if kept == 0:
            break
        score(batch.program, 0, batch.candidates, 0, kept, batch.indices, batch.scores)
    return position[_ACTIVE]  # type: ignore[no-any-return]


@formula(inline=True)
def _accept_or_reject(method: int, climber: Any, stream: Array, string: Array, length: int, fitness: float) -> bool:
    """Move or not, choose the next locus to try, and say whether the climber is on a hilltop."""
    locus, move = climber["locus"], _FRESH
    if locus == _FRESH:
        climber["fitness"], climber["offer"], climber["failures"], climber["ties"] = fitness, fitness, 0, 0
    elif method == _STEEPEST:
        if fitness > climber["fitness"] and fitness >= climber["offer"]:
            climber["ties"] = 1 if fitness > climber["offer"] else climber["ties"] + 1
            if scale(random_word(stream), climber["ties"])[0] == 0:
                climber["offer"], climber["move"] = fitness, locus
        if locus == length - 1:
            if climber["ties"] == 0:
                return True
            move, fitness, climber["ties"] = climber["move"], climber["offer"], 0
    elif fitness > climber["fitness"]:
        move, climber["failures"] = locus, 0
    else:
        climber["failures"] += 1
    if move != _FRESH:
        string[move >> 6] ^= _flip(move, move >> 6)
        climber["fitness"] = fitness
    climber["locus"] = 0 if locus == length - 1 else locus + 1
    return method == _NEXT and climber["failures"] == length


@formula(inline=True)
def _flip(locus: int, word: int) -> np.uint64:
    return np.uint64(locus >> 6 == word) << (63 - (locus & 63))
