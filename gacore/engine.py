"""What the two infinite-population engines share."""

from collections.abc import Mapping
from math import ceil, comb, log10
from typing import Any, Self

import numpy as np

from gacore.arithmetic import Arithmetic, Exact, as_arithmetic
from gacore.description import Parameter
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.model import Model, Path
from gacore.scalars import Array, Number
from gacore.selection.selector import Selector
from gacore.spaces import Simplex
from gacore.strings import unitations
from gacore.symbolic import exact_jacobian, exact_step, exact_trajectory

LONGEST_LIFT = 28


class Engine(Model):
    """A model of a GA on a simplex of classes or strings."""

    ga: GA
    space: Simplex
    selector: Selector
    observable = "mean fitness"

    def __init__(self, ga: GA, arithmetic: str | Arithmetic = "float64") -> None:
        if not isinstance(ga, GA):
            raise InputError(f"{type(self).__name__} takes a GA, not {ga!r}; write GA(landscape, mutation=...)")
        self.arithmetic = as_arithmetic(arithmetic)
        self._configure(ga, None)

    @classmethod
    def refusal(cls, ga: GA, arithmetic: str | Arithmetic = "float64") -> InputError | None:
        """Why this engine cannot run a GA, or None if it can. It allocates nothing large."""
        raise NotImplementedError

    def _fitness(self) -> Array:
        """Each state's fitness, for `Selector`."""
        raise NotImplementedError

    def _prepare(self, previous: Self | None) -> None:
        """Set `space` and the operators for `self.ga`, keeping what `previous` has that still holds."""
        raise NotImplementedError

    def _configure(self, ga: GA, previous: Self | None) -> None:
        if (refusal := self.refusal(ga, self.arithmetic)) is not None:
            raise refusal
        self.ga = ga
        if previous is not None and previous.ga.landscape is ga.landscape and previous.ga.selection is ga.selection:
            self.selector = previous.selector
        else:
            self.selector = Selector(ga.selection, self._fitness(), self.arithmetic)
        self._prepare(previous)

    @property
    def length(self) -> int:
        return self.ga.length

    @property
    def fitness(self) -> Array:
        """The fitness of each class or string."""
        return self.selector.fitness.copy()

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return self.ga.parameters

    def parameter(self, path: str) -> Parameter:
        return self.ga.parameter(path)

    def with_parameter(self, path: Path, value: Any) -> Self:
        ga = self.ga.with_parameter(path, value) if isinstance(path, str) else path(value)
        if not isinstance(ga, GA):
            raise InputError(f"a function given as a parameter must return a GA, but it returned {ga!r}")
        model = object.__new__(type(self))
        model.arithmetic = self.arithmetic
        model._configure(ga, self)
        return model

    def step(self, state: Any) -> Array:
        p = self.space.validate(state, self.arithmetic)
        return exact_step(self, p) if isinstance(self.arithmetic, Exact) else self.advance(p)

    def jacobian(self, state: Any) -> Array:
        if isinstance(self.arithmetic, Exact):
            return exact_jacobian(self, self.space.validate(state, self.arithmetic))
        return super().jacobian(state)

    def trajectory(self, start: Array, generations: int) -> Array:
        if isinstance(self.arithmetic, Exact):
            return exact_trajectory(self, start, generations)
        return super().trajectory(start, generations)

    def in_float64(self) -> Self:
        return self if self.arithmetic.is_float else type(self)(self.ga)

    def usual_range(self, path: str) -> tuple[float, float]:
        """Mutation rates run from far below 1/ℓ up to 1/2, where every child is random."""
        if self.parameter(path).bounds.logarithmic:
            return 10.0 ** -(4 + ceil(log10(self.length))), 0.5
        return super().usual_range(path)

    def homotopy(self) -> tuple[str, float, float] | None:
        rate = getattr(self.ga.mutation, "rate", ())
        if isinstance(rate, tuple) or rate == 0:
            return None
        return "mutation.rate", float(rate) / 30, max(0.5, (1 + float(rate)) / 2 * (rate >= 0.5))

    def uniform(self) -> Array:
        """A random population: every string equally frequent."""
        raise NotImplementedError

    def vertex(self, which: int | str) -> Array:
        """All weight on one class or string, given by its index or as text such as "01101"."""
        raise NotImplementedError

    def labels(self) -> list[str]:
        """The name of each entry of a population: its number of ones, or its string."""
        raise NotImplementedError

    def mean_fitness(self, population: Any) -> Number:
        return self.observe(self.space.validate(population, self.arithmetic))

    def observe(self, states: Array) -> Number:
        return states @ self.selector.fitness

    def kinks(self, state: Array) -> Array:
        return self.selector.kinks(state)

    def lift(self, classes: Any) -> Array:
        """The population of strings that spreads each unitation class's frequency evenly over it."""
        if self.length > LONGEST_LIFT:
            raise LimitError(
                f"a population of 2^{self.length} strings is too large to write down (the limit is length "
                f"{LONGEST_LIFT}); stay with the classes, and use full_spectrum for stability among strings"
            )
        p = Simplex(self.length + 1).validate(classes, self.arithmetic)
        sizes = self.arithmetic.array([comb(self.length, u) for u in range(self.length + 1)])
        lifted: Array = (p / sizes)[unitations(self.length)]
        return lifted

    def project(self, strings: Any) -> Array:
        """The frequency of each unitation class in a population of strings."""
        q = Simplex(1 << self.length).validate(strings, self.arithmetic)
        classes = self.arithmetic.zeros(self.length + 1)
        np.add.at(classes, unitations(self.length), q)
        return classes

    def __eq__(self, other: object) -> bool:
        same_engine = isinstance(other, Engine) and type(other) is type(self)
        return same_engine and (other.ga, other.arithmetic) == (self.ga, self.arithmetic)  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((type(self), self.ga, self.arithmetic))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.ga, self.arithmetic)

    def __repr__(self) -> str:
        arithmetic = "" if self.arithmetic.is_float else f", arithmetic={self.arithmetic!r}"
        return f"{type(self).__name__}({self.ga!r}{arithmetic})"
