"""Allele frequencies up to symmetry. They tell which symmetry a population keeps, and how many images it has."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from math import factorial, prod
from typing import NamedTuple, Self

import numpy as np

from gacore.partitions import BlockClasses
from gacore.partitions.invariance import grouped
from gacore.scalars import Array
from unitation.blocks.starts import cloud

type _Runs = tuple[tuple[tuple[int, tuple[int, ...]], ...], ...]

_EVEN = 1.0
"""Log-odds beyond this are low or high."""
_RAREST = 1e-250


class Pattern(NamedTuple):
    """The log-odds of a 1 at each locus, up to the symmetry of a partition.

    Each block's loci are in rising order, and so are the blocks of each set. The loci of one level are equal.
    """

    coarse: BlockClasses
    logits: Array
    """In the order of the blocks of `coarse`."""

    @classmethod
    def of(cls, coarse: BlockClasses, logits: Array, tolerance: float) -> Self:
        """The pattern of some log-odds, with those that differ by at most `tolerance` made equal."""
        levels, order = _sorted_levels(coarse, logits, tolerance)
        return cls(coarse, levels[order])

    @classmethod
    def of_population(cls, coarse: BlockClasses, space: BlockClasses, p: Array, tolerance: float) -> tuple[Self, Array]:
        """The pattern of a population of finer classes, and the population's image on that pattern's `classes`."""
        loci = np.array(list(chain(*coarse.blocks)))
        zeros, ones = np.log(np.maximum(space.allele_frequencies(p)[loci], _RAREST)).T
        levels, order = _sorted_levels(coarse, ones - zeros, tolerance)
        pattern, moved = cls(coarse, levels[order]), np.empty((space.size, space.length), dtype=np.uint8)
        moved[:, loci] = space.representatives()[:, loci[order]]
        return pattern, np.bincount(pattern.classes.class_of(moved), p, pattern.classes.size)

    @property
    def classes(self) -> BlockClasses:
        """The coarsest classes of blocks that hold a population with this pattern."""
        return _classes(self.coarse, self.runs)

    @property
    def runs(self) -> _Runs:
        """For each set and each kind of block in it: how many there are, and the sizes of their levels."""
        return tuple(
            tuple(
                (len(alike), tuple(map(len, grouped(alike[0], alike[0])))) for alike in grouped(rows, map(tuple, rows))
            )
            for rows in (part.tolist() for part in by_set(self.coarse, self.logits))
        )

    @property
    def multiplicity(self) -> int:
        """The number of its images."""
        kinds = chain(*self.runs)
        return self.coarse.symmetry_count // prod(factorial(n) * prod(map(factorial, sizes)) ** n for n, sizes in kinds)

    @property
    def outline(self) -> Hashable:
        """Which loci are alike, and whether each is low, even or high."""
        return self.runs, trits(self.logits).tobytes()

    def is_near(self, other: Pattern, tolerance: float) -> bool:
        return self.runs == other.runs and bool(np.abs(self.logits - other.logits).max() <= tolerance)

    def shares(self) -> Array:
        """The frequency of 1 in each set of `classes`, kept off 0 and 1."""
        logits = dict(zip(chain(*self.coarse.blocks), self.logits, strict=True))
        return cloud((1 + np.tanh([logits[blocks[0][0]] / 2 for blocks in self.classes.sets])) / 2, 0, 0)

    def splits(self, fewest: bool) -> Iterator[Pattern]:
        """The patterns with some loci of one level, or some blocks of one kind, moved apart from the others.

        With `fewest`, a single one is moved up or down.
        """
        for places in by_set(self.coarse, np.arange(len(self.logits))):
            for alike in grouped(places, map(tuple, self.logits[places])):
                for members in (alike, *grouped(alike[0], self.logits[alike[0]])):
                    for count in range(1, len(members)):
                        if not fewest or count in (1, len(members) - 1):
                            logits = self.logits.copy()
                            logits[np.array(members[:count])] -= _EVEN
                            logits[np.array(members[count:])] += _EVEN
                            yield Pattern.of(self.coarse, logits, 0)


def _sorted_levels(coarse: BlockClasses, logits: Array, tolerance: float) -> tuple[Array, Array]:
    """The log-odds with near ones made equal, and the symmetry of `coarse` that sorts them."""
    levels, order = np.concatenate([_levelled(part.ravel(), tolerance) for part in by_set(coarse, logits)]), []
    for places in by_set(coarse, np.arange(len(logits))):
        places = np.take_along_axis(places, np.argsort(levels[places], axis=1, kind="stable"), axis=1)
        order.append(places[np.lexsort(levels[places].T[::-1])].ravel())
    return levels, np.concatenate(order)


def by_set(space: BlockClasses, values: Array) -> list[Array]:
    """Views of values by locus, with a row for each block."""
    ends = np.cumsum([0, *(len(blocks) * len(blocks[0]) for blocks in space.sets)])
    return [values[a:b].reshape(len(blocks), -1) for (a, b), blocks in zip(pairwise(ends), space.sets, strict=True)]


def _levelled(values: Array, tolerance: float) -> Array:
    """Each run of values without a larger gap becomes its mean."""
    order = np.argsort(values)
    level = np.empty(len(values), dtype=np.intp)
    level[order] = np.cumsum(np.diff(values[order], prepend=values[order[0]]) > tolerance)
    means: Array = (np.bincount(level, values) / np.bincount(level))[level]
    return means


def trits(logits: Array | float) -> Array:
    """−1, 0 or 1 for a locus that is low, even or high."""
    signs: Array = np.greater(logits, _EVEN).astype(np.int8) - np.less(logits, -_EVEN)
    return signs


@lru_cache(maxsize=1024)
def _classes(coarse: BlockClasses, runs: _Runs) -> BlockClasses:
    sets: list[list[tuple[int, ...]]] = []
    for blocks, kinds in zip(map(iter, coarse.sets), runs, strict=True):
        for count, sizes in kinds:
            alike, ends = list(islice(blocks, count)), np.cumsum([0, *sizes])
            sets += [alike] if len(sizes) == 1 else [[block[a:b]] for block in alike for a, b in pairwise(ends)]
    return BlockClasses(sets)
