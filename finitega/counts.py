"""The GA as counts of classes or strings, each generation a draw from Multinomial(N, G(p)).

With independent draws and one child per mating this is exact, and its cost does not depend on N.
"""

import math
from typing import NamedTuple

import numpy as np

from finitega.experiment import Experiment, Records
from finitega.fitness_levels import Rule, compute_factors, new_rule
from finitega.linking import kernel, stage
from finitega.packing import pack
from finitega.randomness import STREAM_SIZE, multinomial, seed_key, seed_stream
from finitega.recording import (
    DONE,
    GENERATION,
    LEVELS,
    NEEDS_STEP,
    PAUSED,
    RUN,
    STAGE,
    Recorder,
    new_recorder,
    record_generation,
)
from gacore.compilation import formula
from gacore.scalars import Array

_UNBORN, _STEPPED = range(2)
_WORK_BETWEEN_PAUSES = 1e8


class _Chain(NamedTuple):
    rule: Rule
    levels: Array
    level_of: Array
    transmission: Array
    strings: Array
    """One string for each state."""
    founders: Array
    start: Array
    key: Array
    stream: Array
    copies: Array
    distribution: Array
    work: Array


class Counts:
    """A batch of runs that keep only how many strings are in each of a model's states."""

    def __init__(self, experiment: Experiment, first: int, records: Records) -> None:
        assert experiment.model is not None
        self._model = model = experiment.model
        states, selector, transmission = model.space.size, model.selector, experiment.transmission
        self._chain = _Chain(
            new_rule(selector.selection),
            selector.levels,
            selector.level_of.astype(np.int64),
            np.zeros((0, 1, 0)) if transmission is None else np.ascontiguousarray(transmission),
            pack(model.space.representatives()),
            *experiment.start.on(model.space),
            seed_key(experiment.seed),
            np.zeros(STREAM_SIZE, dtype=np.uint64),
            np.zeros(states, dtype=np.int64),
            np.zeros(states),
            np.zeros((5, states)),
        )
        self.position = np.zeros(4, dtype=np.int64)
        work = states * (states * self._chain.transmission.shape[1] + 200 + selector.selection.polynomial_degree)
        stride = int(_WORK_BETWEEN_PAUSES / work) + 1
        self._arguments = self._chain, new_recorder(experiment), records, self.position, first, stride

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        status = kernel(_evolve)(*self._arguments)
        if status == NEEDS_STEP:
            self._chain.distribution[:] = self._model.advance(self._chain.copies / self._chain.copies.sum())
        return bool(status != DONE)


@formula
def _evolve(chain: _Chain, recorder: Recorder, records: Records, position: Array, first: int, stride: int) -> int:
    """Carry the runs on for at most `stride` generations, or until the model's step is needed."""
    copies, distribution, work, count = chain.copies, chain.distribution, chain.work, len(chain.levels)
    shares, factors, levels, members = work[0][:count], work[1], work[2], work[3]
    for _ in range(stride):
        unborn = position[STAGE] == _UNBORN
        if unborn:
            seed_stream(chain.stream, chain.key, first + position[RUN])
        multinomial(chain.stream, recorder.size, chain.start if unborn else distribution, work[4], copies)
        for i in range(len(chain.founders) if unborn else 0):
            copies[i] = chain.founders[i]
        position[GENERATION], position[STAGE] = 0 if unborn else position[GENERATION] + 1, _STEPPED

        for k in range(count):
            shares[k] = 0
        for i in range(len(copies)):
            shares[chain.level_of[i]] += copies[i]
        present = 0
        for k in range(count):
            levels[present], members[present] = chain.levels[k], shares[k]
            present += shares[k] > 0
            shares[k] /= recorder.size
        position[LEVELS] = present
        if record_generation(recorder, records, position, chain.strings, copies, levels, members):
            position[RUN], position[STAGE] = position[RUN] + 1, _UNBORN
            if position[RUN] == len(records.last):
                return DONE
            continue

        if not len(chain.transmission):
            return NEEDS_STEP
        if not compute_factors(chain.rule, chain.levels, shares, factors):
            return NEEDS_STEP
        weights = work[4]
        for i in range(len(copies)):
            weights[i] = copies[i] * factors[chain.level_of[i]] if copies[i] else 0.0
        _inherit(chain.transmission, weights, distribution)
        if math.isnan(distribution[0]):
            return NEEDS_STEP  # the model says what is wrong
    return PAUSED


@stage
def _inherit(transmission: Array, weights: Array, distribution: Array) -> None:
    """A child's distribution, up to a factor, when parents are drawn by `weights`."""
    mated = transmission.shape[1] > 1
    for z in range(len(distribution)):
        distribution[z] = 0
    for x in range(len(weights)):
        for y in range(x + 1 if mated else 1):
            weight, row = weights[x] * (weights[y] * (1 + (y < x)) if mated else 1.0), transmission[x, y]
            if weight != 0:
                for z in range(len(distribution)):
                    distribution[z] += weight * row[z]
