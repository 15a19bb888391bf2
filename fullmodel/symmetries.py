"""Rearrangements of the loci and alleles that leave a GA unchanged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fullmodel.crossover import Copying
from fullmodel.mutation import BitFlipKernel, MutationKernel
from gacore.hints import Symmetry
from gacore.scalars import Array


class Relabelling(NamedTuple):
    """Reorder the loci, and swap the alleles at the `flipped` ones."""

    order: tuple[int, ...]
    flipped: tuple[int, ...] = ()

    def view(self, table: Array) -> Array:
        """A table over strings, rearranged, with one axis for each locus."""
        return np.flip(table.reshape((2,) * len(self.order)).transpose(self.order), self.flipped)

    def preserves(self, table: Array, tolerance: float = 0.0) -> bool:
        cube, moved = table.reshape((2,) * len(self.order)), self.view(table)
        if table.dtype == object:
            return bool((cube == moved).all())
        # Most candidates fail on a small corner of a large table.
        corners = [(0, 1) * (len(self.order) // 4), ()] if len(table) > 1024 else [()]
        return all((np.abs(cube[at] - moved[at]) <= tolerance * np.abs(cube[at])).all() for at in corners)

    def preserves_distribution(self, distribution: Array) -> bool:
        """Masks say where, not which allele. Their chances are products, whose rounding depends on the order."""
        return Relabelling(self.order).preserves(distribution, 1e-14)

    def preserves_mutation(self, mutation: MutationKernel) -> bool:
        if not isinstance(mutation, BitFlipKernel):
            return self.preserves_distribution(mutation.distribution)
        moved = mutation.matrices[list(self.order)]
        moved[list(self.flipped)] = moved[list(self.flipped), ::-1, ::-1]
        return bool((moved == mutation.matrices).all())


@dataclass
class FitnessSymmetries:
    """Found once for all the models of one landscape."""

    fitness: Array
    length: int

    @cached_property
    def moves(self) -> list[Relabelling]:
        """The swaps of loci and of blocks, single flips, reversal and complement that keep every fitness."""
        return [move for move in _candidates(self.length) if move.preserves(self.fitness)]


@dataclass
class StringSymmetry(Symmetry):
    of_fitness: FitnessSymmetries
    mutation: MutationKernel
    crossover: Copying

    def permutations(self) -> Sequence[Array]:
        return self._permutations

    @cached_property
    def _permutations(self) -> list[Array]:
        return _generators(self.of_fitness.moves, self.mutation, self.crossover.distribution)


def _candidates(length: int) -> Iterator[Relabelling]:
    loci = tuple(range(length))
    for i, j in combinations(loci, 2):
        yield Relabelling(tuple(j if k == i else i if k == j else k for k in loci))
    for size in (size for size in range(2, length // 2 + 1) if length % size == 0):
        for first, second in combinations(range(0, length, size), 2):
            order = list(loci)
            order[first : first + size], order[second : second + size] = loci[second:][:size], loci[first:][:size]
            yield Relabelling(tuple(order))
    for locus in loci:
        yield Relabelling(loci, (locus,))
    if length > 3:
        yield Relabelling(loci[::-1])
    if length > 1:
        yield Relabelling(loci, loci)


def _generators(candidates: list[Relabelling], mutation: MutationKernel, distribution: Array | None) -> list[Array]:
    """Index permutations for the candidates that the operators respect, less transpositions that others imply."""
    length = len(candidates[0].order) if candidates else 0
    orbit, found = list(range(length)), []
    for move in candidates:
        moved = [orbit[locus] for locus in range(length) if move.order[locus] != locus]
        if moved and all(orbit[locus] == orbit[move.order[locus]] for locus in range(length)):
            continue
        if move.preserves_mutation(mutation) and (distribution is None or move.preserves_distribution(distribution)):
            found.append(move.view(np.arange(1 << length)).ravel())
            if len(moved) == 2:
                orbit = [moved[0] if label == moved[1] else label for label in orbit]
    return found
