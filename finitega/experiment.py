"""What a simulation is asked to do, and what it hands back."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from finitega.criteria import Criterion
from finitega.packing import word_count
from gacore.engine import Engine
from gacore.ga import GA
from gacore.partitions import Partition, UnitationClasses
from gacore.replacement import Comma, Elitism, Plus
from gacore.scalars import Array
from gacore.selection.rules import RandomSelection, Selection
from gacore.stored import stored_as


@stored_as("Start", distribution="law")
class Start(NamedTuple):
    """A first generation: `copies` of each row of `bits`, or independent draws by `distribution`.

    That is over the rows of `bits`, or over the unitation classes where there are none. With neither, every
    string is equally likely.
    """

    bits: Array | None = None
    copies: Array | None = None
    distribution: Array | None = None

    def on(self, space: Partition) -> tuple[Array, Array]:
        """The count in each of a model's classes if that is given (else nothing), and the expected population."""
        nobody = np.zeros(0, dtype=np.int64)
        if self.bits is None and self.distribution is not None:
            return nobody, np.array(space.convert(self.distribution, UnitationClasses(space.length)))
        if self.bits is None:
            return nobody, space.uniform()
        weights = self.distribution if self.copies is None else self.copies
        totals = np.bincount(space.class_of(self.bits), weights, space.size)
        return nobody if self.copies is None else totals.astype(np.int64), totals / totals.sum()


def offspring(ga: GA, size: int) -> int:
    """How many children a population has in a generation."""
    if isinstance(ga.replacement, Plus | Comma):
        return ga.replacement.offspring
    return size - ga.replacement.count if isinstance(ga.replacement, Elitism) else size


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
    criteria: tuple[Criterion, ...]
    recorded: range | Array
    """The generations that are recorded, in rising order."""
    record: frozenset[str] = frozenset()
    densities: int = 0
    """How many of the first criteria have their measure recorded."""
    model: Engine | None = None
    """Where given, each generation is a multinomial draw from this model's step."""
    transmission: Array | None = None
    """[x, y] is the distribution of a child of the classes x and y. With it, the kernel takes the model's step.

    It is symmetric in the parents, or has only y = 0 if a child has one parent.
    """

    @property
    def offspring(self) -> int:
        return offspring(self.ga, self.size)

    @property
    def selection(self) -> Selection:
        """The GA's rule, except that the lone parent of a (1+λ) or (1,λ) algorithm always breeds."""
        is_lone = self.size == 1 and isinstance(self.ga.replacement, Plus | Comma)
        return RandomSelection() if is_lone else self.ga.selection

    @property
    def recorded_generations(self) -> Array:
        rows = self.recorded
        return np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows

    def record_shapes(self, runs: int) -> dict[str, tuple[int, ...]]:
        length, rows = self.ga.length, len(self.recorded)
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
        shapes |= {"mean": (rows,), "best": (rows,), "times": (len(self.criteria),)}
        shapes |= {"last": (4,), "last_classes": (length + 1,)}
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
    """The generation from which each criterion first held for long enough: infinite if it never can, and else NaN."""
    last: Array
    """The last generation's number, its mean and best fitness, and whether no string in it could breed."""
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
