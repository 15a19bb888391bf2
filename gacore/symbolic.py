"""Exact steps and Jacobians as users get them: within a budget, and in lowest terms."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.budget import Request, Workload
from gacore.ga import GA
from gacore.model import Linearisation
from gacore.partitions import Partition
from gacore.rational import RationalFunctions, expressions_of, in_field
from gacore.scalars import Array, is_symbolic


class _Engine(Protocol):
    """What this needs of an `Engine`, which calls it."""

    ga: GA
    space: Partition

    @property
    def fitness(self) -> Array: ...
    def advance(self, state: Array) -> Array: ...
    def linearise(self, state: Array) -> Linearisation: ...
    def with_arithmetic(self, arithmetic: Arithmetic) -> Self: ...


def exact_step(model: _Engine, state: Array) -> Array:
    """The step of a model in exact arithmetic, from a valid state."""
    return _evaluate(model, state, Request.STEP, lambda model, p: model.advance(p))


def exact_jacobian(model: _Engine, state: Array) -> Array:
    return _evaluate(model, state, Request.JACOBIAN, dense_jacobian)


def exact_trajectory(model: _Engine, start: Array, generations: int) -> Array:
    Workload(model.ga, model.fitness, start).require_generations(generations)
    states = [start]
    for _ in range(generations):
        states.append(exact_step(model, states[-1]))
    return np.array(states)


def dense_jacobian(model: _Engine, state: Array) -> Array:
    """The Jacobian at a state that is not checked."""
    dense = model.linearise(state).dense
    assert dense is not None
    return dense()


def _evaluate(model: _Engine, state: Array, request: Request, work: Callable[[_Engine, Array], Array]) -> Array:
    workload = Workload(model.ga, model.fitness, state)
    workload.require(request)
    if not workload.is_symbolic:
        return work(model, state)

    def on_quotients(field: RationalFunctions) -> Array:
        return expressions_of(work(model.with_arithmetic(field), field.array(state)))

    return in_field(on_quotients, filter(is_symbolic, [*state, *model.fitness]))
