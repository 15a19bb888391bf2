"""Cycles, as the fixed points of a map taken several times."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Self

import numpy as np

from gacore.description import Parameter
from gacore.hints import Conditioning, Starts, Symmetry, SymmetryBlock
from gacore.model import Linearisation, Model, Path
from gacore.scalars import Array, Number
from gacore.validation import COUNT, require_at_most
from gadyn.dynamics.equations import Solved
from gadyn.numerics.tolerances import RESOLVED

LONGEST_PERIOD = 64


class Iterated(Model):
    """`period` steps of a model as one."""

    def __init__(self, once: Model, period: int) -> None:
        self.once, self.period, self.space, self.ga = once, period, once.space, once.ga

    def orbit(self, state: Array) -> Array:
        """The states of one turn, a row each."""
        return self.once.trajectory(state, self.period - 1)

    def advance(self, state: Array) -> Array:
        return reduce(lambda x, _: self.once.advance(x), range(self.period), state)

    def linearise(self, state: Array) -> Linearisation:
        steps = []
        for _ in range(self.period):
            steps.append(self.once.linearise(state))
            state = steps[-1].image
        matrices = [step.dense for step in reversed(steps) if step.dense is not None]
        return Linearisation(
            state,
            lambda direction: reduce(lambda v, step: step.apply(v), steps, direction),
            (lambda: reduce(np.matmul, (dense() for dense in matrices))) if matrices else None,
            steps[0].prefers_dense,
        )

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return self.once.parameters

    def parameter(self, path: str) -> Parameter:
        return self.once.parameter(path)

    def with_parameter(self, path: Path, value: Number) -> Self:
        return type(self)(self.once.with_parameter(path, value), self.period)

    def observe(self, states: Array) -> Number:
        return self.once.observe(states)

    def kinks(self, state: Array) -> Array:
        return np.concatenate([self.once.kinks(phase) for phase in self.orbit(state)])

    @property
    def starts(self) -> Starts:
        return self.once.starts

    @property
    def conditioning(self) -> Conditioning:
        return _IteratedConditioning(self)

    @property
    def symmetry(self) -> Symmetry:
        return _IteratedSymmetry(self)


class _IteratedConditioning(Conditioning):
    def __init__(self, model: Iterated) -> None:
        self.model, self.once = model, model.once.conditioning
        self.derivative_error = model.period * self.once.derivative_error

    def scalings(self, state: Array) -> Sequence[Array]:
        return self.once.scalings(state)

    def require_smooth(self, state: Array) -> None:
        for phase in self.model.orbit(state):
            self.once.require_smooth(phase)


class _IteratedSymmetry(Symmetry):
    def __init__(self, model: Iterated) -> None:
        self.model, self.once = model, model.once.symmetry

    def permutations(self) -> Sequence[Array]:
        return self.once.permutations()

    def blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        """Each block of a turn is the product of those of its steps."""
        for steps in zip(*map(self.once.blocks, self.model.orbit(state)), strict=False):
            bounds = [step.bound for step in steps]
            yield steps[0]._replace(
                bound=float(np.prod(bounds)) if all(bounds) else 0.0,
                matrix=lambda steps=steps: reduce(np.matmul, (step.matrix() for step in reversed(steps))),
                slow_mode=lambda: None,
            )


def iterated(model: Model, period: int) -> Model:
    """The map whose fixed points are the cycles of a period as a user gives it."""
    period = COUNT.check("period", period)
    require_at_most("period", period, LONGEST_PERIOD, "iterate shows where one trajectory goes")
    return model if period == 1 else Iterated(model, period)


def orbit_of(model: Model, state: Array) -> Array:
    return model.orbit(state) if isinstance(model, Iterated) else state[None]


def later_phases(model: Model, point: Solved) -> list[Solved]:
    """The other points of a cycle. The steps magnify the error, so it is taken as no less than `RESOLVED`."""
    chart = point.chart
    phases = map(chart.coordinates, orbit_of(model, point.state)[1:])
    return [Solved(chart, x, max(point.position_error, RESOLVED) * (0 * x + chart.scale(x))) for x in phases]


def has_least_period(model: Model, point: Solved) -> bool:
    return not any(point.is_same(phase) for phase in later_phases(model, point))
