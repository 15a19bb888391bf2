"""Exact steps and Jacobians as users get them: within a budget, and in lowest terms."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gacore.budget import Request, Workload
from gacore.rational import RationalFunctions, expressions_of, in_field
from gacore.scalars import Array, is_symbolic

if TYPE_CHECKING:
    from gacore.engine import Engine


def exact_step(model: Engine, state: Array) -> Array:
    """The step of a model in exact arithmetic, from a valid state."""
    return _evaluate(model, state, Request.STEP, lambda model, p: model.advance(p))


def exact_jacobian(model: Engine, state: Array) -> Array:
    return _evaluate(model, state, Request.JACOBIAN, dense_jacobian)


def exact_trajectory(model: Engine, start: Array, generations: int) -> Array:
    Workload(model.ga, model.fitness, start).require_generations(generations)
    states = [start]
    for _ in range(generations):
        states.append(exact_step(model, states[-1]))
    return np.array(states)


def dense_jacobian(model: Engine, state: Array) -> Array:
    """The Jacobian at a state that is not checked."""
    dense = model.linearise(state).dense
    assert dense is not None
    return dense()


def _evaluate(model: Engine, state: Array, request: Request, work: Callable[[Engine, Array], Array]) -> Array:
    workload = Workload(model.ga, model.fitness, state)
    workload.require(request)
    if not workload.is_symbolic:
        return work(model, state)

    def on_quotients(field: RationalFunctions) -> Array:
        return expressions_of(work(type(model)(model.ga, field), field.array(state)))

    return in_field(on_quotients, filter(is_symbolic, [*state, *model.fitness]))
