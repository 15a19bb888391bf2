"""The description of a genetic algorithm that every engine reads."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from gacore.crossover import Crossover, UniformCrossover
from gacore.description import Description, Parameter, immutable, part
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.mutation import BitFlip, Mutation
from gacore.rates import PerLength, flips_bounds, rate_of
from gacore.replacement import Comma, Plus, Replacement
from gacore.scalars import Number, exact
from gacore.selection.base import Selection
from gacore.selection.rules import Proportional, RandomSelection
from gacore.validation import Scalar, Scalars

FLIPS = "mutation.flips"
"""The path of the mean number of flips per string: the mutation rate in units of 1/ℓ."""

_UNIFORM = UniformCrossover()
_USUAL = Proportional()
"""Stands for a selection that was left out, which depends on the replacement."""


@immutable
class GA(Description):
    """A genetic algorithm: selection, then crossover, then mutation, then replacement.

    It is immutable data that every engine reads. Its numbers have dotted paths, such as "mutation.rate".
    "mutation.flips" is that rate times ℓ.

    Parameters
    ----------
    landscape : Landscape
        The fitness of each string, which is maximised.
    selection : Selection, optional
        How parents are chosen: by default `Proportional()`, but `RandomSelection()` under `Plus` or `Comma`.
    crossover : Crossover or None, default UniformCrossover()
        How parents make a child. None means no crossover.
    mutation : Mutation, number or sequence of numbers, default 0
        How the child's bits change. A number is short for `BitFlip(rate)`. A rate written as "1/n" or "1.5/n"
        follows the length of the landscape.
    replacement : Replacement, optional
        `Plus`, `Comma` or `Elitism`, for finite populations. By default the children replace all their parents.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.Needle(10, 6), gd.Tournament(2), mutation=0.01)
    >>> ga.with_parameter("mutation.rate", 0.02).mutation
    BitFlip(rate=0.02, back_rate=None)
    >>> float(gd.GA(gd.OneMax(10), mutation="1.5/n").with_parameter("landscape.length", 100).mutation.rate)
    0.015
    """

    landscape: Landscape = part(Landscape)
    selection: Selection = part(Selection, default=_USUAL)
    crossover: Crossover | None = part(Crossover, default=_UNIFORM)
    mutation: Mutation = part(Mutation, default=0)
    replacement: Replacement | None = part(Replacement, default=None)

    # Written out, because it takes more kinds of value than the fields keep.
    def __init__(
        self,
        landscape: Landscape,
        selection: Selection = _USUAL,
        crossover: Crossover | None = _UNIFORM,
        mutation: Mutation | Scalar | Scalars | Literal["1/n"] | None = 0,
        replacement: Replacement | None = None,
    ) -> None:
        if not isinstance(landscape, Landscape):
            raise _not_a("landscape", landscape, "Needle(10, 6) or FitnessFunction(function, 10)")
        length = landscape.length
        if selection is _USUAL:
            selection = RandomSelection() if isinstance(replacement, Plus | Comma) else Proportional()
        elif not isinstance(selection, Selection):
            raise _not_a("selection", selection, "Proportional() or Tournament(2)")
        if isinstance(crossover, Crossover):
            crossover.check_length(length)
        elif crossover is not None:
            raise _not_a("crossover", crossover, "UniformCrossover(rate=0.5), or None")
        if not isinstance(mutation, Description):
            mutation = BitFlip(0 if mutation is None else mutation)  # type: ignore[arg-type]
        elif not isinstance(mutation, Mutation):
            raise _not_a("mutation", mutation, "0.01 or BitFlip(0.01)")
        if replacement is not None and not isinstance(replacement, Replacement):
            raise _not_a("replacement", replacement, "Plus(1), Comma(8) or Elitism(2), or None")
        vars(self).update(
            landscape=landscape,
            selection=selection,
            crossover=crossover,
            mutation=mutation.for_length(length),
            replacement=replacement,
        )

    @property
    def length(self) -> int:
        """The number of loci."""
        return self.landscape.length

    def parameter(self, path: str) -> Parameter:
        if path != FLIPS:
            return super().parameter(path)
        rate = self._single_rate()
        flips = rate.flips if type(rate) is PerLength else exact(rate) * self.length
        return Parameter(flips, flips_bounds(self.length))

    def with_parameter(self, path: str, value: object) -> Self:
        if path == FLIPS:
            self._single_rate()
            path, value = "mutation.rate", rate_of(value, self.length)
        return Description.with_parameter(self, path, value)

    def _single_rate(self) -> Number:
        if not isinstance(self.mutation, BitFlip) or isinstance(self.mutation.rate, tuple):
            raise InputError(f"{FLIPS!r} is ℓ times one rate of bit flips, but mutation is {self.mutation!r}")
        return self.mutation.rate

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        del data["kind"]
        if self.replacement is None:
            del data["replacement"]
        return {**data, "crossover": data["crossover"] or {"kind": "none"}}

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """A mutation's `flips` stands for its rate, as the path "mutation.flips" does."""
        mutation = arguments.get("mutation")
        if isinstance(mutation, Mapping) and "flips" in mutation and mutation.get("kind", "bit-flip") == "bit-flip":
            others = {key: value for key, value in mutation.items() if key != "flips"}
            arguments = {**arguments, "mutation": others | {"rate": f"{mutation['flips']}/n"}}
        return super().from_arguments(arguments)

    def __repr__(self) -> str:
        parts = (f"{name}={part!r}" for name, part in vars(self).items() if part is not None or name == "crossover")
        return f"{type(self).__name__}({', '.join(parts)})"


def _not_a(name: str, value: object, examples: str) -> InputError:
    return InputError(f"{name} is {value!r}, but must be a {name} such as {examples}")
