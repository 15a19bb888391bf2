"""Cycles of period 2, as fixed points of a map taken twice."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from gacore.description import Parameter
from gacore.hints import Conditioning
from gacore.model import Linearisation, Model, Path
from gacore.scalars import Array


class _SameScalings(Conditioning):
    def __init__(self, once: Conditioning) -> None:
        self.once = once

    def scalings(self, state: Array) -> Sequence[Array]:
        return self.once.scalings(state)


class Twice(Model):
    """Two steps of a model as one."""

    def __init__(self, model: Model) -> None:
        self.once, self.space = model, model.space

    def advance(self, state: Array) -> Array:
        return self.once.advance(self.once.advance(state))

    def linearise(self, state: Array) -> Linearisation:
        first = self.once.linearise(state)
        second = self.once.linearise(first.image)
        before, after = first.dense, second.dense
        dense = None if before is None or after is None else lambda: after() @ before()
        return Linearisation(second.image, lambda v: second.apply(first.apply(v)), dense, first.prefers_dense)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return self.once.parameters

    def with_parameter(self, path: Path, value: Any) -> Self:
        return type(self)(self.once.with_parameter(path, value))

    @property
    def conditioning(self) -> Conditioning:
        return _SameScalings(self.once.conditioning)

    def kinks(self, state: Array) -> Array:
        return np.concatenate([self.once.kinks(state), self.once.kinks(self.once.advance(state))])
