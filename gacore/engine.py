"""What the infinite-population engines share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import ceil, log10
from typing import Any, ClassVar, Self

from gacore.arithmetic import BALLS, FLOAT64, Arithmetic, ArithmeticChoice, Digits, Exact, as_arithmetic
from gacore.description import Parameter
from gacore.errors import InputError, LimitError, Remedy, more_digits
from gacore.ga import GA
from gacore.hints import Starts
from gacore.logarithms import logarithm_balls, logarithms_of
from gacore.model import Model, Path
from gacore.mutation import BitFlip
from gacore.partitions import Partition
from gacore.scalars import Array, Number, is_symbolic
from gacore.selection.rules import RandomSelection
from gacore.selection.selector import Selector
from gacore.spaces import StateLike
from gacore.symbolic import exact_jacobian, exact_step, exact_trajectory

ENGINES: dict[str, type[Engine]] = {}
"""The engines to choose from, by the names that commands take. `gadyn.dynamics.engines` lists them."""

_SIMULATE = Remedy("use simulate", "use `gadyn simulate`")
_FLOAT64 = Remedy('use arithmetic="float64"', "leave out --digits")


def require_ga(what: str, ga: object) -> None:
    if not isinstance(ga, GA):
        raise InputError(f"{what} takes a GA, not {ga!r}", "write GA(landscape, mutation=...)")


class GAStarts(Starts):
    """What holds for any GA: fixed points merge as mutation rises."""

    def __init__(self, space: Partition, ga: GA) -> None:
        super().__init__(space)
        self.ga = ga

    def homotopy(self) -> tuple[str, float, float] | None:
        rate: Number = self.ga.mutation.rate if isinstance(self.ga.mutation, BitFlip) else 0
        if isinstance(rate, tuple) or rate == 0:
            return None
        return "mutation.rate", float(rate) / 30, max(0.5, (1 + float(rate)) / 2 * (rate >= 0.5))


class Engine(Model):
    """An infinite-population model of a GA, on the classes of a partition.

    A subclass writes `partition_for`, `advance` and `linearise`. It finds the GA in `ga`, the partition in `space`
    and selection on its classes in `selector`. It builds its other operators in `_prepare`.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.model_for(gd.GA(gd.UnitationTable([1, 1, 5]), mutation=0.1))
    >>> isinstance(model, gd.Engine), model.space, float(model.mean_fitness(model.uniform()))
    (True, UnitationClasses(length=2), 2.0)
    """

    ga: GA
    space: Partition
    selector: Selector
    observable = "mean fitness"
    title: ClassVar[str] = "this model"
    """What messages call the engine."""
    _given_space: Partition | None = None

    def __init__(self, ga: GA, arithmetic: ArithmeticChoice = "float64") -> None:
        require_ga(type(self).__name__, ga)
        self._configure(ga, as_arithmetic(arithmetic), None)

    @classmethod
    def on(cls, space: Partition | None, ga: GA, arithmetic: Arithmetic, previous: Self | None = None) -> Self:
        """The model on a given partition, which it keeps when a parameter changes, or else on the GA's own."""
        model = object.__new__(cls)
        model._given_space = space
        model._configure(ga, arithmetic, previous)
        return model

    @classmethod
    @abstractmethod
    def partition_for(cls, ga: GA) -> Partition:
        """The partition on which this engine would model a GA. It allocates nothing large."""

    @classmethod
    def refusal(
        cls, ga: GA, arithmetic: ArithmeticChoice = "float64", strings: Array | None = None
    ) -> InputError | None:
        """Why this engine cannot run a GA, or None if it can. It allocates nothing large.

        Parameters
        ----------
        ga : GA
            The genetic algorithm.
        arithmetic : {"float64", "exact"} or Digits
            The kind of number to compute with.
        strings : ndarray, optional
            Rows of bits. The model must be able to start from any mixture of just these strings.

        Returns
        -------
        InputError or None
            The error that building the model would raise. Each of its `remedies` has been checked against the GA.
        """
        return cls._refusal(ga, cls.partition_for(ga), as_arithmetic(arithmetic), strings)

    @classmethod
    def _refusal(cls, ga: GA, space: Partition, arithmetic: Arithmetic, strings: Array | None) -> InputError | None:
        if ga.replacement is not None:
            remedies = filter(None, [_SIMULATE, ga.replacement.infinite_limit(ga.selection)])
            return InputError(f"an infinite population has no replacement such as {ga.replacement!r}", *remedies)
        if (error := cls._obstacle(ga, space, arithmetic, strings)) is None:
            return None
        return type(error)(error.cause, *cls._remedies(ga, space, arithmetic, strings), *error.remedies)

    @classmethod
    def _obstacle(cls, ga: GA, space: Partition, arithmetic: Arithmetic, strings: Array | None) -> InputError | None:
        """The refusal without its advice. The limits come first, since a huge landscape is slow to inspect."""
        if (error := cls._limit(ga, arithmetic)) is not None:
            return error
        if (cause := space.violation(ga)) is not None:
            return InputError(f"{cls.title} cannot represent this GA: {cause}")
        if strings is not None and not space.singles_out(strings):
            return InputError(f"{cls.title} cannot hold a start that tells loci apart")
        return None

    @classmethod
    def _limit(cls, ga: GA, arithmetic: Arithmetic) -> InputError | None:
        """What rules a GA out even if it respects the partition: its size, or an operator without a kernel."""
        return None

    @classmethod
    def _remedies(cls, ga: GA, space: Partition, arithmetic: Arithmetic, strings: Array | None) -> Iterator[Remedy]:
        for name, other in ENGINES.items():
            if other is not cls and other._obstacle(ga, other.partition_for(ga), arithmetic, strings) is None:
                yield Remedy(f"use {other.__name__}", f"use --model {name}")
        if isinstance(arithmetic, Exact) and _has_symbols(ga):
            return
        numbers, remedy = (Digits(30), more_digits(30)) if arithmetic.is_float else (FLOAT64, _FLOAT64)
        if cls._obstacle(ga, space, numbers, strings) is None:
            yield remedy
        # Finite runs take every operator that the models know, at any length.
        if all(isinstance(other._limit(ga, arithmetic), LimitError | None) for other in ENGINES.values()):
            yield _SIMULATE

    def _fitness(self) -> Array:
        """Each class's fitness, for `Selector`."""
        landscape, exactly = self.ga.landscape, not self.arithmetic.is_float
        terms = landscape.exact_terms() if exactly else landscape.terms()
        return terms.evaluate(self.space.representatives(), exactly=exactly)

    def _prepare(self, previous: Self | None) -> None:
        """Build the operators for `self.ga`, keeping what still holds of a `previous` model on the same space."""

    def _configure(self, ga: GA, arithmetic: Arithmetic, previous: Self | None) -> None:
        space = self._given_space or self.partition_for(ga)
        if (refusal := self._refusal(ga, space, arithmetic, None)) is not None:
            raise refusal
        if previous is not None and previous.space != space:
            previous = None
        self.ga, self.arithmetic, self.space = ga, arithmetic, space if previous is None else previous.space
        if previous is not None and previous.ga.landscape is ga.landscape and previous.ga.selection is ga.selection:
            self.selector = previous.selector
        else:
            self.selector = Selector(ga.selection, self._fitness(), arithmetic)
        self._prepare(previous)

    @property
    def length(self) -> int:
        """The number of loci."""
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

    def with_parameter(self, path: Path, value: Number) -> Self:
        ga = self.ga.with_parameter(path, value) if isinstance(path, str) else path(value)
        if not isinstance(ga, GA):
            raise InputError(f"a function given as a parameter must return a GA, but it returned {ga!r}")
        return self.on(self._given_space, ga, self.arithmetic, self)

    def with_arithmetic(self, arithmetic: ArithmeticChoice) -> Self:
        """The same model in another kind of number."""
        return self.on(self._given_space, self.ga, as_arithmetic(arithmetic))

    @property
    def starts(self) -> Starts:
        return GAStarts(self.space, self.ga)

    def step(self, state: StateLike) -> Array:
        p = self.space.validate(state, self.arithmetic)
        return exact_step(self, p) if isinstance(self.arithmetic, Exact) else self.advance(p)

    def jacobian(self, state: StateLike) -> Array:
        if isinstance(self.arithmetic, Exact):
            return exact_jacobian(self, self.space.validate(state, self.arithmetic))
        return super().jacobian(state)

    def trajectory(self, start: Array, generations: int) -> Array:
        if isinstance(self.arithmetic, Exact):
            return exact_trajectory(self, start, generations)
        return super().trajectory(start, generations)

    def advance_logarithms(self, logarithms: Array) -> Array:
        """`advance` on the logarithms of the frequencies, right however small those are. It is far slower."""
        return self._vary_logarithms(self.selector.select_logarithms(logarithms))

    def _vary_logarithms(self, selected: Array) -> Array:
        """Crossover and mutation. Balls have no limit on their range, and an engine may have a quicker way."""
        with logarithm_balls(selected) as population:
            return logarithms_of(self._variation_in_balls.advance(population))

    @cached_property
    def neutral(self) -> Self:
        """The same model without selection."""
        return self.on(self.space, replace(self.ga, selection=RandomSelection()), self.arithmetic, self)

    @cached_property
    def _variation_in_balls(self) -> Self:
        try:
            return self.on(self.space, self.neutral.ga, BALLS)
        except LimitError as error:
            raise LimitError(
                "a frequency below float64's range grows in this run, and following it takes other numbers, in which "
                + error.cause,
                "start from a population that holds more of every type",
                "raise the mutation rate",
            ) from None

    def in_float64(self) -> Self:
        return self if self.arithmetic.is_float else self.with_arithmetic("float64")

    def usual_range(self, path: str) -> tuple[float, float]:
        """Mutation rates run from far below 1/ℓ up to 1/2, where every child is random."""
        if (bounds := self.parameter(path).bounds).logarithmic:
            return 10.0 ** -(4 + ceil(log10(self.length))) * bounds.high, 0.5 * bounds.high
        return super().usual_range(path)

    def uniform(self) -> Array:
        """A random population: every string equally frequent."""
        return self.space.uniform(self.arithmetic)

    def vertex(self, which: int | str) -> Array:
        """All weight on one class or string, given by its index or as text such as "01101"."""
        return self.space.vertex(which, self.arithmetic)

    def labels(self) -> list[str]:
        """The name of each entry of a population, such as its number of ones or its string."""
        return self.space.labels()

    def mean_fitness(self, population: StateLike) -> Number:
        """The mean fitness of a population."""
        return self.observe(self.space.validate(population, self.arithmetic))

    def observe(self, states: Array) -> Number:
        return states @ self.selector.fitness

    def kinks(self, state: Array) -> Array:
        return self.selector.kinks(state)

    def lift(self, classes: StateLike) -> Array:
        """The population of strings that spreads each class's frequency evenly over it."""
        return self.space.lift(classes, self.arithmetic)

    def project(self, strings: StateLike) -> Array:
        """The frequency of each class in a population of strings."""
        return self.space.project(strings, self.arithmetic)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Engine) or type(other) is not type(self):
            return False
        return (other.ga, other.arithmetic, other.space) == (self.ga, self.arithmetic, self.space)

    def __hash__(self) -> int:
        return hash((type(self), self.ga, self.arithmetic))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).on, (self._given_space, self.ga, self.arithmetic)

    def __repr__(self) -> str:
        arithmetic = "" if self.arithmetic.is_float else f", arithmetic={self.arithmetic!r}"
        return f"{type(self).__name__}({self.ga!r}{arithmetic})"


def _has_symbols(ga: GA) -> bool:
    operators = (part for part in (ga.selection, ga.crossover, ga.mutation) if part is not None)
    values = (parameter.value for part in operators for parameter in part.parameters.values())
    return ga.landscape.terms().is_symbolic or any(map(is_symbolic, values))
