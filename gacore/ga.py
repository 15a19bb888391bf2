"""The description of a genetic algorithm that every engine reads."""

from dataclasses import dataclass
from typing import Any

from gacore.crossover import Crossover, UniformCrossover
from gacore.description import Description, part
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.mutation import BitFlip, Mutation
from gacore.selection.rules import Proportional, Selection


@dataclass(frozen=True)
class GA(Description):
    """A generational GA without elitism: selection, then crossover, then mutation.

    `crossover=None` means no crossover. `mutation=0.01` is short for `BitFlip(rate=0.01)`, and by default
    there is none.
    """

    landscape: Landscape = part(Landscape)
    selection: Selection = part(Selection, default=Proportional())
    crossover: Crossover | None = part(Crossover, default=UniformCrossover())
    mutation: Any = part(Mutation, default=0)

    def __post_init__(self) -> None:
        if not isinstance(self.mutation, Description):
            object.__setattr__(self, "mutation", BitFlip(0 if self.mutation is None else self.mutation))
        _require("landscape", self.landscape, Landscape, "Needle(10, 6) or FitnessFunction(function, 10)")
        _require("selection", self.selection, Selection, "Proportional() or Tournament(2)")
        _require("mutation", self.mutation, Mutation, "0.01 or BitFlip(0.01)")
        self.mutation.check_length(self.length)
        if self.crossover is not None:
            _require("crossover", self.crossover, Crossover, "UniformCrossover(rate=0.5), or None")
            self.crossover.check_length(self.length)

    @property
    def length(self) -> int:
        return self.landscape.length

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        del data["kind"]
        return {**data, "crossover": data["crossover"] or {"kind": "none"}}


def _require(name: str, value: object, family: type, examples: str) -> None:
    if not isinstance(value, family):
        raise InputError(f"{name} is {value!r}, but must be a {name} such as {examples}")
