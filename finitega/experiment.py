"""What a simulation is asked to do, and what it hands back."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from finitega.packing import word_count
from gacore.engine import Engine
from gacore.ga import GA
from gacore.landscapes.terms import Terms
from gacore.scalars import Array


class Start(NamedTuple):
    """A first generation: `copies` of each row of `bits`, or independent draws by `law`.

    The law is over the rows of `bits`, or over the unitation classes where there are none. With neither, every
    string is equally likely.
    """

    bits: Array | None = None
    copies: Array | None = None
    law: Array | None = None


class Probe(NamedTuple):
    """A test that is put to every generation: whether a measure is at least `bound`, or else below it.

    The measure is the number of strings whose `members` sum (by default their fitness) is at least `floor`. With
    `mean` it is the mean fitness.
    """

    bound: float
    members: Terms | None = None
    floor: float = 1
    mean: bool = False
    below: bool = False
    lasting: int = 1
    """For how many generations in a row the test must hold."""
    stops: bool = False


@dataclass(frozen=True, eq=False)
class Experiment:
    ga: GA
    size: int
    generations: int
    seed: int
    start: Start
    children: int
    universal: bool
    """Whether parents come from stochastic universal sampling, and not from independent draws."""
    probes: tuple[Probe, ...]
    every: int
    record: frozenset[str] = frozenset()
    densities: int = 0
    """How many of the first probes have their measure recorded."""
    model: Engine | None = None
    """Where given, each generation is a multinomial draw from this model's step."""
    heredity: Array | None = None
    """[x, y] is the law of a child of the states x and y. Given it, the kernel takes the model's step itself.

    It is symmetric in the parents, or has only y = 0 if a child has one parent.
    """

    @property
    def recorded(self) -> int:
        """How many generations are recorded: 0, every, 2 × every, …"""
        return self.generations // self.every + 1

    def record_shapes(self, runs: int) -> dict[str, tuple[int, ...]]:
        length, rows = self.ga.length, self.recorded
        population = (word_count(length), self.size)
        optional = {
            "classes": (rows, length + 1),
            "densities": (rows, self.densities),
            "counts": (rows, 1 << length),
            "last_counts": (1 << length,),
            "populations": (rows, *population),
            "last_population": population,
        }
        shapes = {name: shape if name in self.record else (0,) * len(shape) for name, shape in optional.items()}
        shapes |= {"mean": (rows,), "best": (rows,), "times": (len(self.probes),)}
        shapes |= {"last": (3,), "last_classes": (length + 1,)}
        return {name: (runs, *shape) for name, shape in shapes.items()}

    def record_bytes(self, runs: int) -> int:
        """The size of the records, with populations as the byte for each bit that a user gets."""
        sizes = {name: 8 * math.prod(shape) for name, shape in self.record_shapes(runs).items()}
        return sum(sizes.values()) + 8 * (sizes["populations"] + sizes["last_population"])


class Records(NamedTuple):
    """What runs leave behind, one run to a row. After a run's end, floats are NaN and whole numbers are 0."""

    mean: Array
    best: Array
    densities: Array
    times: Array
    """The generation from which each probe's test first held for long enough."""
    last: Array
    """The last generation's number, mean fitness and best fitness."""
    classes: Array
    last_classes: Array
    counts: Array
    last_counts: Array
    populations: Array
    last_population: Array

    @classmethod
    def empty(cls, experiment: Experiment, runs: int) -> Records:
        whole = dict.fromkeys(("classes", "last_classes", "counts", "last_counts"), "int64")
        whole |= dict.fromkeys(("populations", "last_population"), "uint64")
        return cls(
            **{
                name: np.zeros(shape, whole[name]) if name in whole else np.full(shape, np.nan)
                for name, shape in experiment.record_shapes(runs).items()
            }
        )
