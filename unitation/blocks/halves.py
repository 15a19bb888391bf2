"""A population of classes as a matrix, with some of the blocks along the rows and the rest along the columns.

Crossover and mutation act on each block alone. So on that matrix they are products with one table for each half,
which have about √N rows for N classes. An entry is the frequency of one ordering of a class's counts, and a set of
interchangeable blocks may be cut between the halves. Every term is positive, so entries keep their relative accuracy.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from math import prod
from typing import NamedTuple

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.compilation import formula
from gacore.partitions import BlockClasses
from gacore.partitions.multisets import extensions, multiset_count, multiset_index, multisets, weighted_orderings
from gacore.scalars import Array, zeros


class Axis(NamedTuple):
    """A set of interchangeable blocks. A perturbation may be (01 − 10) on some `pairs` of loci of a single block."""

    blocks: int
    loci: int
    pairs: int = 0

    @property
    def top(self) -> int:
        """The highest count, among the loci that are in no pair."""
        return self.loci - 2 * self.pairs

    @property
    def size(self) -> int:
        return multiset_count(self.blocks, self.top)


type Axes = tuple[Axis, ...]


def axes_of(space: BlockClasses) -> Axes:
    return tuple(Axis(len(blocks), len(blocks[0])) for blocks in space.sets)


def unpaired(axes: Axes) -> Axes:
    return tuple(axis._replace(pairs=0) for axis in axes)


class Cut(NamedTuple):
    """How many blocks of each axis go into the first half, and the halves' numbers of classes."""

    firsts: tuple[int, ...]
    rows: int
    columns: int


@lru_cache(maxsize=256)
def best_cut(axes: Axes) -> Cut:
    """The cut with the least work for uniform crossover, with the larger half first."""
    cuts: dict[tuple[int, int], tuple[int, ...]] = {(1, 1): ()}
    for axis in axes:
        sizes = [multiset_count(blocks, axis.loci) for blocks in range(axis.blocks + 1)]
        cuts = {
            (rows * sizes[first], columns * sizes[-1 - first]): (*firsts, first)
            for (rows, columns), firsts in cuts.items()
            for first in range(axis.blocks + 1)
        }
    rows, columns = min(cuts, key=lambda cut: (cut[0] < cut[1], prod(cut) * (cut[0] ** 2 + prod(cut) + cut[1] ** 2)))
    return Cut(cuts[rows, columns], rows, columns)


@lru_cache(maxsize=64)
def halves_of(axes: Axes) -> Halves:
    return Halves(axes)


class Halves:
    """The index tables between a vector of classes and its matrix.

    Attributes
    ----------
    classes : ndarray
        The class of each entry of the matrix.
    needed : list of ndarray
        For each axis, the few multisets of the first half that between them reach every class.
    places : ndarray
        Where each class is in a flattened matrix that has only the rows that are needed.
    """

    def __init__(self, axes: Axes) -> None:
        self.axes, self.firsts = axes, best_cut(unpaired(axes)).firsts
        self.classes, self.needed = np.zeros((1, 1), dtype=np.intp), []
        rows = columns = np.zeros(1, dtype=np.intp)
        for axis, first in zip(axes, self.firsts, strict=True):
            joined = _joined(axis, first)
            spread = self.classes[:, None, :, None] * axis.size + joined[:, None]
            self.classes = spread.reshape(len(self.classes) * len(joined), -1)
            row, column = _parted(axis, first)
            needed, row = np.unique(row, return_inverse=True)
            self.needed.append(needed)
            rows = np.add.outer(rows * len(needed), row).ravel()
            columns = np.add.outer(columns * joined.shape[1], column).ravel()
        self.size, self.places = len(rows), rows * self.classes.shape[1] + columns
        self.is_lumped = any(axis.blocks > 1 for axis in axes)

    @cached_property
    def _orderings(self) -> Array:
        each = (weighted_orderings(axis.blocks, (1,) * (axis.top + 1)) for axis in self.axes)
        return reduce(np.multiply.outer, each).ravel()

    @cached_property
    def _float_orderings(self) -> Array:
        return self._orderings.astype(float)

    def _weights(self, like: Array) -> Array:
        return self._orderings if like.dtype == object else self._float_orderings

    def matrix(self, vector: Array) -> Array:
        return (vector / self._weights(vector) if self.is_lumped else vector).take(self.classes)

    def vector(self, needed_rows: Array) -> Array:
        entries: Array = needed_rows.take(self.places)
        return entries * self._weights(entries) if self.is_lumped else entries

    @cached_property
    def _by_class(self) -> tuple[Array, Array]:
        order = np.argsort(self.classes, axis=None, kind="stable")
        return order, np.searchsorted(self.classes.take(order), np.arange(self.size))

    def between_classes(self, entries: Array) -> Array:
        """A linear map on vectors, from its row for each class on the entries of the matrix."""
        order, starts = self._by_class
        matrix: Array = entries.reshape(self.size, -1).take(order, axis=1)
        if self.is_lumped:
            weights = self._weights(matrix)
            matrix = np.add.reduceat(matrix, starts, axis=1) * weights[:, None] / weights
        return matrix

    def table(self, tables: Sequence[Array | None], half: int, arithmetic: Arithmetic, tallied: bool = False) -> Array:
        """A half's table [child, parent, mate], from one block's on each axis. The first has only the needed rows.

        If `tallied`, the last index is a number that adds up over the blocks, as far as one block's table goes.
        """
        factors = []
        for axis, first, needed, one in zip(self.axes, self.firsts, self.needed, tables, strict=True):
            if blocks := axis.blocks - first if half else first:
                assert one is not None
                factors.append(_lumped(one, blocks, slice(None) if half else needed, arithmetic, tallied))
        if not factors:
            return arithmetic.array(np.ones((1, 1, 1), dtype=int))
        return reduce(_tallied_product if tallied else np.kron, factors)


def _tallied_product(first: Array, second: Array) -> Array:
    totals = range(first.shape[2])
    return np.stack([sum(np.kron(first[..., k], second[..., n - k]) for k in range(n + 1)) for n in totals], axis=-1)


def _joined(axis: Axis, first: int) -> Array:
    """[a, b] is the index of the multiset a of `first` counts together with the multiset b of the others."""
    index = np.arange(multiset_count(first, axis.top))[:, None]
    for blocks, counts in enumerate(multisets(axis.blocks - first, axis.top).T, start=first + 1):
        index = extensions(blocks, axis.top)[counts, index]
    return index


def _parted(axis: Axis, first: int) -> tuple[Array, Array]:
    """One way to part each multiset. Half of its counts are all low or all high, so few first parts occur."""
    counts = multisets(axis.blocks, axis.top)
    if first:
        counts = np.where(counts[:, first - 1, None] <= axis.top // 2, counts, counts[:, ::-1])
    return multiset_index(counts[:, :first], axis.top), multiset_index(counts[:, first:], axis.top)


def _lumped(one: Array, blocks: int, rows: Array | slice, arithmetic: Arithmetic, tallied: bool) -> Array:
    """Some rows of the table of interchangeable blocks: for one ordering of the child, summed over the parents'."""
    table, top, depth = one, len(one) - 1, one.shape[2]
    for taken in range(2, blocks + 1):
        children = multisets(taken, top)[rows if taken == blocks else slice(None)]
        heads, lasts = multiset_index(children[:, :-1], top), children[:, -1].copy()
        mates = np.add.outer(range(depth), range(depth)) if tallied else extensions(taken, depth - 1)
        shape = len(children), multiset_count(taken, top), int(mates[-1, -1]) + 1
        table = arithmetic.run(add_a_block)(table, one, heads, lasts, extensions(taken, top), mates, shape)
        table = table[:, :, :depth].copy() if tallied else table
    return table if blocks > 1 else table[rows]


@formula
def add_a_block(
    fewer: Array, one: Array, heads: Array, lasts: Array, parents: Array, mates: Array, shape: tuple[int, int, int]
) -> Array:
    """Child z has the counts `heads[z]` and `lasts[z]`. `parents` and `mates` are tables of `extensions`."""
    table = zeros(shape, one[0, 0, 0])
    for z in range(len(table)):
        for x in range(len(parents)):
            for a in range(parents.shape[1]):
                row, source = table[z, parents[x, a]], fewer[heads[z], a]
                for y in range(len(mates)):
                    chance, places = one[lasts[z], x, y], mates[y]
                    if chance == 0:
                        continue
                    for b in range(len(source)):
                        row[np.uint64(places[b])] += chance * source[b]
    return table
