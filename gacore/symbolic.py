"""Exact steps and Jacobians as users get them: within the limits, and in lowest terms."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.ga import GA
from gacore.limits import JACOBIAN, STEP, AnswerSize, Request
from gacore.model import Linearisation
from gacore.partitions import Partition
from gacore.rational import Quotient, RationalFunctions, expressions_of, in_field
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
    image: Array = exact_trajectory(model, state, 1)[1]
    return image


def exact_jacobian(model: _Engine, state: Array) -> Array:
    return _evaluate(model, state, dense_jacobian, JACOBIAN)


def exact_trajectory(model: _Engine, start: Array, generations: int) -> Array:
    def run(model: _Engine, state: Array) -> Array:
        states = [state]
        for _ in range(generations):
            image = model.advance(states[-1])
            states.append(np.array([x.reduced() if isinstance(x, Quotient) else x for x in image]))
        return np.array(states[1:]).reshape(generations, len(state))

    return np.vstack([start, _evaluate(model, start, run, STEP, generations)])


def dense_jacobian(model: _Engine, state: Array) -> Array:
    """The Jacobian at a state that is not checked."""
    dense = model.linearise(state).dense
    assert dense is not None
    return dense()


def _evaluate(
    model: _Engine, state: Array, work: Callable[[_Engine, Array], Array], request: Request, generations: int = 1
) -> Array:
    size = AnswerSize(model.ga, model.fitness, state)
    size.require(request, generations)
    if not size.is_symbolic:
        return work(model, state)

    def on_quotients(field: RationalFunctions) -> Array:
        return expressions_of(work(model.with_arithmetic(field), field.array(state)))

    return in_field(on_quotients, filter(is_symbolic, [*state, *model.fitness]))
