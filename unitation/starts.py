"""Populations of classes that probably lie near fixed points."""

from collections.abc import Iterator

import numpy as np

from gacore.engine import GAStarts
from gacore.ga import GA
from gacore.partitions import Partition
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.formulas import NO_CROSSOVER
from unitation.linkage_equilibrium import estimates, linkage_equilibrium
from unitation.variation import ClassCrossover, ClassMutation


def peaks(fitness: Array) -> list[int]:
    """One class from each run of equal fitness that is higher than both its neighbours."""
    starts = np.flatnonzero(np.diff(fitness, prepend=np.nan) != 0)
    heights = np.concatenate([[-np.inf], fitness[starts], [-np.inf]])
    ends = [*(starts[1:] - 1), len(fitness) - 1]
    tops = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:]))
    runs = [(int(starts[top]), int(ends[top])) for top in tops]
    return [0 if first == 0 else last if last == len(fitness) - 1 else (first + last) // 2 for first, last in runs]


class ClassStarts(GAStarts):
    def __init__(
        self, space: Partition, ga: GA, selector: Selector, crossover: ClassCrossover, mutation: ClassMutation
    ) -> None:
        super().__init__(space, ga)
        self.selector, self.crossover, self.mutation = selector, crossover, mutation

    def seeds(self) -> Iterator[Array]:
        """The centre and a cloud around each peak. A peak between the ends may hold a narrower one too."""
        length, spread = self.ga.length, min(max((self.mutation.up + self.mutation.down) / 2, 1e-9), 0.25)
        yield linkage_equilibrium(length, 0)
        for u in peaks(self.selector.fitness):
            share = (u + (length - 2 * u) * spread) / length
            yield linkage_equilibrium(length, np.log(share / (1 - share)))
            if 0 < u < length:
                narrow = (length * spread / (1 + length * spread)) ** np.abs(np.arange(length + 1) - u)
                yield narrow / narrow.sum()

    def estimates(self) -> Iterator[Array]:
        if self.crossover.kind != NO_CROSSOVER:
            yield from estimates(self.selector, self.mutation.up, self.mutation.down)

    def random(self, rng: np.random.Generator) -> Array:
        """One or two clouds at random allele frequencies, with random noise on each class."""
        length, logits = self.ga.length, np.sinh(rng.normal(size=2) * 1.2)
        p: Array = linkage_equilibrium(length, logits[0])
        if rng.random() < 0.5:
            p += linkage_equilibrium(length, logits[1]) * np.exp(rng.normal() * 2)
        p *= np.exp(rng.normal(size=length + 1) * rng.choice([0.0, 1.0]))
        p /= p.sum()
        return p
