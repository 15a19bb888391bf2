"""The GA as counts of classes or strings, each generation a draw from Multinomial(N, G(p)).

With independent draws and one child per mating this is exact, and its cost does not depend on N.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from finitega.experiment import Experiment, Records
from finitega.fitness_levels import Rule, compute_factors, new_rule
from finitega.fixation import is_fixed, mutable_bits
from finitega.linking import calls, stage
from finitega.packing import pack
from finitega.progress import (
    DONE,
    DUE,
    EXTINCT,
    FATE,
    FIXED,
    GENERATION,
    LEVELS,
    NEEDS_STEP,
    PAUSED,
    RUN,
    STAGE,
    UNBORN,
    begin_run,
    new_position,
)
from finitega.randomness import STREAM_SIZE, hypergeometric, multinomial, seed_key, seed_stream
from finitega.recording import Recorder, new_recorder, record_generation
from gacore.compilation import formula
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gacore.selection.rules import RandomSelection

_STEPPED, BORN = range(UNBORN + 1, UNBORN + 3)
_WORK_BETWEEN_PAUSES = 1e8


class _Chain(NamedTuple):
    rule: Rule
    breeders: int
    """How many of the fittest strings breed under truncation, or else 0."""
    mutable: Array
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
    parents: Array
    """Under truncation, the copies that breed and two rows of scratch space."""
    distribution: Array
    work: Array


class Counts:
    """A batch of runs that keep only how many strings are in each of a model's states."""

    def __init__(self, experiment: Experiment, first: int, records: Records) -> None:
        assert experiment.model is not None
        model, breeders = experiment.model, experiment.selection.parent_count(experiment.size) or 0
        self._model = model.with_parameter("selection", RandomSelection()) if breeders else model
        states, selector, transmission = model.space.size, model.selector, experiment.transmission
        self._chain = _Chain(
            new_rule(selector.selection),
            breeders,
            mutable_bits(experiment.ga),
            selector.levels,
            selector.level_of.astype(np.int64),
            np.zeros((0, 1, 0)) if transmission is None else np.ascontiguousarray(transmission),
            pack(model.space.representatives()),
            *experiment.start.on(model.space),
            seed_key(experiment.seed),
            np.zeros(STREAM_SIZE, dtype=np.uint64),
            np.zeros(states, dtype=np.int64),
            np.zeros((3, states * bool(breeders)), dtype=np.int64),
            np.zeros(states),
            np.zeros((5, states)),
        )
        self.position = new_position(experiment)
        work = states * (states * self._chain.transmission.shape[1] + 200 + selector.selection.polynomial_degree)
        stride = int(_WORK_BETWEEN_PAUSES / work) + 1
        self.arguments = self._chain, new_recorder(experiment), records, self.position, first, stride
        self._calls = calls(_enter, self.arguments)
        self.stream, self.strings, self.copies = self._chain.stream, self._chain.strings, self._chain.copies

    def advance(self) -> bool:
        """Work for a moment, and say whether there is more to do."""
        return self.serve(next(self._calls))

    def serve(self, status: int) -> bool:
        """Do what the kernel returned to Python for, and say whether there is more to do."""
        chain = self._chain
        if status == NEEDS_STEP:
            parents = chain.parents[0] if chain.breeders else chain.copies
            try:
                chain.distribution[:] = self._model.advance(parents / parents.sum())
            except NoParentsError:
                self.position[FATE], self.position[STAGE] = EXTINCT, BORN
        return bool(status != DONE)


@formula
def _enter(arguments: tuple[Any, ...]) -> int:
    """As a stage, `evolve` has the named tuples by reference, and passes them on at no cost."""
    return evolve(*arguments)


@stage
def evolve(chain: _Chain, recorder: Recorder, records: Records, position: Array, first: int, stride: int) -> int:
    """Carry the runs on for at most `stride` generations, or until the model's step is needed."""
    copies, distribution, work, count = chain.copies, chain.distribution, chain.work, len(chain.levels)
    shares, factors, levels, members = work[0][:count], work[1], work[2], work[3]
    for _ in range(stride):
        if position[STAGE] == UNBORN:
            seed_stream(chain.stream, chain.key, first + position[RUN])
            multinomial(chain.stream, recorder.size, chain.start, work[4], copies)
            for i in range(len(chain.founders)):
                copies[i] = chain.founders[i]
            begin_run(position, BORN)
        elif position[STAGE] == _STEPPED:
            if position[LEVELS] == 1 and len(chain.mutable) and is_fixed(chain.mutable, chain.strings, copies, False):
                position[FATE], position[GENERATION], position[STAGE] = FIXED, position[DUE], BORN
            else:
                multinomial(chain.stream, recorder.size, distribution, work[4], copies)
                position[GENERATION], position[STAGE] = position[GENERATION] + 1, BORN

        _tally(chain.level_of, copies, shares)
        present = 0
        for k in range(count):
            levels[present], members[present] = chain.levels[k], shares[k]
            present += shares[k] > 0
            shares[k] /= recorder.size
        position[LEVELS] = present
        if record_generation(recorder, records, position, chain.strings, copies, levels, members):
            position[RUN], position[STAGE] = position[RUN] + 1, UNBORN
            if position[RUN] == len(records.last):
                return DONE
            continue
        if position[FATE] == FIXED:
            position[GENERATION] = position[DUE]
            continue

        position[STAGE], weights = _STEPPED, work[4]
        if chain.breeders:
            _truncate(chain.stream, chain.breeders, chain.level_of, copies, shares, chain.parents)
        if not len(chain.transmission):
            return NEEDS_STEP
        if not (chain.breeders or compute_factors(chain.rule, chain.levels, shares, factors)):
            return NEEDS_STEP
        for i in range(len(copies)):
            weights[i] = (
                chain.parents[0, i] if chain.breeders else copies[i] * factors[chain.level_of[i]] if copies[i] else 0.0
            )
        _inherit(chain.transmission, weights, distribution)
        if math.isnan(distribution[0]):
            return NEEDS_STEP  # the model says what is wrong
    return PAUSED


@formula(inline=True)
def _tally(level_of: Array, copies: Array, members: Array) -> None:
    for k in range(len(members)):
        members[k] = 0
    for i in range(len(copies)):
        members[level_of[i]] += copies[i]


@stage
def _truncate(stream: Array, wanted: int, level_of: Array, copies: Array, members: Array, parents: Array) -> None:
    """Put the counts of the `wanted` fittest strings in `parents[0]`, with ties at random. `members` is scratch."""
    _tally(level_of, copies, members)
    cut = len(members) - 1
    while members[cut] < wanted:
        wanted, cut = wanted - int(members[cut]), cut - 1
    for i in range(len(copies)):
        parents[0, i], parents[1, i] = copies[i] * (level_of[i] > cut), copies[i] * (level_of[i] == cut)
    hypergeometric(stream, wanted, parents[1], parents[2], parents[0])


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
