"""The description of a genetic algorithm that every engine reads."""

from typing import Any

from gacore.crossover import Crossover, UniformCrossover
from gacore.description import Description, immutable, part
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.mutation import BitFlip, Mutation
from gacore.selection.rules import Proportional, Selection
from gacore.validation import Scalar, Scalars

_PROPORTIONAL, _UNIFORM = Proportional(), UniformCrossover()


@immutable
class GA(Description):
    """A genetic algorithm: selection, then crossover, then mutation.

    It is immutable data that every engine reads. Its numbers have dotted paths, such as "mutation.rate".

    Parameters
    ----------
    landscape : Landscape
        The fitness of each string, which is maximised.
    selection : Selection, default Proportional()
        How parents are chosen.
    crossover : Crossover or None, default UniformCrossover()
        How parents make a child. None means no crossover.
    mutation : Mutation, number or sequence of numbers, default 0
        How the child's bits change. A number is short for `BitFlip(rate)`.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.Needle(10, 6), gd.Tournament(2), mutation=0.01)
    >>> ga.with_parameter("mutation.rate", 0.02).mutation
    BitFlip(rate=0.02, back_rate=None)
    """

    landscape: Landscape = part(Landscape)
    selection: Selection = part(Selection, default=_PROPORTIONAL)
    crossover: Crossover | None = part(Crossover, default=_UNIFORM)
    mutation: Mutation = part(Mutation, default=0)

    # Written out, because it takes more kinds of value than the fields keep.
    def __init__(
        self,
        landscape: Landscape,
        selection: Selection = _PROPORTIONAL,
        crossover: Crossover | None = _UNIFORM,
        mutation: Mutation | Scalar | Scalars | None = 0,
    ) -> None:
        if not isinstance(mutation, Description):
            mutation = BitFlip(0 if mutation is None else mutation)
        if not isinstance(landscape, Landscape):
            raise _not_a("landscape", landscape, "Needle(10, 6) or FitnessFunction(function, 10)")
        if not isinstance(selection, Selection):
            raise _not_a("selection", selection, "Proportional() or Tournament(2)")
        if not isinstance(mutation, Mutation):
            raise _not_a("mutation", mutation, "0.01 or BitFlip(0.01)")
        mutation.check_length(landscape.length)
        if isinstance(crossover, Crossover):
            crossover.check_length(landscape.length)
        elif crossover is not None:
            raise _not_a("crossover", crossover, "UniformCrossover(rate=0.5), or None")
        vars(self).update(landscape=landscape, selection=selection, crossover=crossover, mutation=mutation)

    @property
    def length(self) -> int:
        """The number of loci."""
        return self.landscape.length

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        del data["kind"]
        return {**data, "crossover": data["crossover"] or {"kind": "none"}}


def _not_a(name: str, value: object, examples: str) -> InputError:
    return InputError(f"{name} is {value!r}, but must be a {name} such as {examples}")
