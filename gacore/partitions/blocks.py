"""The strings, by their number of ones in each of several blocks of loci."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate, chain, pairwise, product
from math import comb, factorial, prod
from typing import Any, Self

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.errors import InputError
from gacore.ga import GA
from gacore.partitions.base import Partition
from gacore.partitions.invariance import (
    Block,
    FitnessInvariance,
    grouped,
    interchangeable,
    locus_rates,
    operator_violation,
    rates_vary,
)
from gacore.partitions.multisets import arrangements, multiset_count, multiset_index, multisets, weighted_orderings
from gacore.partitions.unitation import UnitationClasses
from gacore.scalars import Array
from gacore.validation import COUNT, NATURAL, is_sequence

type BlocksLike = Sequence[int] | Sequence[Sequence[int]]
"""The sizes of consecutive blocks, or each block's loci."""


class BlockClasses(Partition):
    """Populations with one frequency for each combination of the numbers of ones in some blocks of loci.

    Interchangeable blocks form a set, of which only the multiset of counts matters: m blocks of n loci have
    C(m + n, n) classes. A population is an array of the `shape` with one axis for each set, flattened. In a label,
    "+" joins the counts of one set and "|" parts the sets.

    Parameters
    ----------
    sets : sequence
        Each set of interchangeable blocks, as a list of blocks of one size. A block is a list of loci, and every
        locus is in one block. `BlockClasses.of` finds the sets from a GA.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.BlockClasses([[[0, 1], [2, 3]]]).labels()
    ['0+0', '0+1', '1+1', '0+2', '1+2', '2+2']
    >>> gd.BlockClasses([[[0, 2]], [[1]]]).labels()
    ['0|0', '0|1', '1|0', '1|1', '2|0', '2|1']
    >>> gd.BlockClasses.of(gd.GA(gd.Concatenated(gd.Trap(8), 8))).size
    12870
    """

    kind = "blocks"
    axis_label = "ones in each block"
    sets: tuple[tuple[Block, ...], ...]
    shape: tuple[int, ...]

    def __init__(self, sets: Sequence[Sequence[Sequence[int]]]) -> None:
        given = [sorted(tuple(sorted(map(int, block))) for block in blocks) for blocks in sets]
        if not all(blocks and len(set(map(len, blocks))) == 1 for blocks in given):
            raise InputError("interchangeable blocks must have one size, and a set needs at least one block")
        loci = [locus for blocks in given for block in blocks for locus in block]
        _require_each_once(loci, len(loci))
        # Interchangeable single loci are one block.
        kept = sorted((tuple(chain(*blocks)),) if len(blocks[0]) == 1 else tuple(blocks) for blocks in given)
        shape = tuple(multiset_count(len(blocks), len(blocks[0])) for blocks in kept)
        super().__init__(len(loci), prod(shape))
        vars(self).update(sets=tuple(kept), shape=shape)

    @classmethod
    def of(cls, ga: GA, blocks: BlocksLike | None = None, *, lump: bool = True) -> Self:
        """The classes of a GA's own blocks, or of given ones. `violation` tells whether the GA respects them.

        Parameters
        ----------
        ga : GA
            The genetic algorithm.
        blocks : sequence, optional
            The sizes of consecutive blocks, or each block's loci. By default, loci share a block if they have the
            same mutation rates and the same part in each term of the landscape.
        lump : bool
            Whether blocks that the GA lets swap form one set.

        Returns
        -------
        BlockClasses
        """
        fitness = FitnessInvariance(ga.landscape)
        if blocks is None:
            found = grouped(range(ga.length), zip(fitness.signatures(), locus_rates(ga), strict=True))
        else:
            found = _read_blocks(blocks, ga.length)
        space = cls(
            list(interchangeable(found, ga, fitness, by_terms=blocks is None)) if lump else [[b] for b in found]
        )
        if blocks is None:
            vars(space)["_respecting"] = ga.landscape
        return space

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The loci of each block, set by set."""
        return tuple(chain(*self.sets))

    @property
    def is_lumped(self) -> bool:
        """Whether some blocks are interchangeable."""
        return len(self.blocks) > len(self.sets)

    @property
    def symmetry_count(self) -> int:
        """The number of permutations of the loci that keep every class."""
        return prod(factorial(len(blocks)) * factorial(len(blocks[0])) ** len(blocks) for blocks in self.sets)

    def _multisets(self) -> Iterator[Array]:
        return (multisets(len(blocks), len(blocks[0])) for blocks in self.sets)

    def labels(self) -> list[str]:
        names = (["+".join(map(str, counts)) for counts in rows.tolist()] for rows in self._multisets())
        return list(map("|".join, product(*names)))

    @cached_property
    def counts(self) -> Array:
        """[c, b] is the number of ones in `blocks[b]` of the representative of class c."""
        places = np.unravel_index(np.arange(self.size), self.shape)
        return np.hstack([rows[place] for rows, place in zip(self._multisets(), places, strict=True)])

    def class_of_counts(self, counts: Array) -> Array:
        """The class of each row of numbers of ones, which are in the order of `blocks`."""
        index, first = np.zeros(counts.shape[:-1], dtype=np.intp), 0
        for blocks, size in zip(self.sets, self.shape, strict=True):
            index = index * size + multiset_index(counts[..., first : first + len(blocks)], len(blocks[0]))
            first += len(blocks)
        return index

    def class_of(self, bits: Array) -> Array:
        return self.class_of_counts(np.stack([bits[..., b].sum(axis=-1, dtype=np.intp) for b in self.blocks], -1))

    def representatives(self) -> Array:
        bits = np.empty((self.size, self.length), dtype=np.uint8)
        for block, ones in zip(self.blocks, self.counts.T, strict=True):
            bits[:, block] = np.arange(len(block)) < ones[:, None]
        return bits

    def _instances_in_classes(self, defined: Mapping[int, int]) -> Array:
        """How many strings of each class have the alleles `defined`, as Python integers."""
        by_set = []
        for blocks in self.sets:
            ways = [_ways(len(block), [defined[locus] for locus in block if locus in defined]) for block in blocks]
            by_set.append(weighted_orderings(len(ways), ways[0]) if len(set(ways)) == 1 else arrangements(ways))
        return reduce(np.multiply.outer, by_set).ravel()

    def class_sizes(self) -> list[int]:
        sizes: list[int] = self._instances_in_classes({}).tolist()
        return sizes

    def schema_shares(self, defined: Mapping[int, int]) -> list[Fraction]:
        return list(map(Fraction, self._instances_in_classes(defined), self.class_sizes(), strict=True))

    def allele_frequencies(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        frequencies, first = arithmetic.zeros((*p.shape[:-1], self.length, 2)), 0
        for blocks in self.sets:
            loci, ones = list(chain(*blocks)), self.counts[:, first : first + len(blocks)].sum(axis=1)
            alleles = arithmetic.array(np.column_stack([len(loci) - ones, ones]))
            frequencies[..., loci, :] = (p @ alleles / len(loci))[..., None, :]
            first += len(blocks)
        return frequencies

    def disequilibria(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        d = arithmetic.zeros((*p.shape[:-1], self.length, self.length))
        places = {locus: (s, block) for s, blocks in enumerate(self.sets) for block in blocks for locus in block}
        pairs = [(i, j) for i in range(self.length) for j in range(i)]
        for alike in grouped(pairs, ((places[i][0], places[j][0], places[i] == places[j]) for i, j in pairs)):
            rows, columns = np.array(alike).T
            value = np.asarray(self._disequilibrium(p, *alike[0], arithmetic))[..., None]
            d[..., rows, columns] = d[..., columns, rows] = value
        return d

    def _swaps(self) -> Iterator[tuple[Block, Block]]:
        """Swaps of loci and of blocks that generate every permutation that keeps the classes."""
        for blocks in self.sets:
            yield from (((a,), (b,)) for a, b in pairwise(blocks[0]))
            yield from pairwise(blocks)

    def refines(self, other: Partition) -> bool:
        if not isinstance(other, BlockClasses) or other.length != self.length:
            return other == UnitationClasses(self.length)
        places = {locus: (s, block) for s, blocks in enumerate(other.sets) for block in blocks for locus in block}
        for first, second in self._swaps():
            (own_set, own), (their_set, theirs) = places[first[0]], places[second[0]]
            within_a_block = set(first + second) <= set(own)
            if not (within_a_block or (own_set, own, theirs) == (their_set, first, second)):
                return False
        return True

    def violation(self, ga: GA) -> str | None:
        if ga.length != self.length:
            return f"the blocks hold {self.length} loci, but the landscape has {ga.length}"
        if (cause := operator_violation(ga)) is not None:
            return cause
        rates = locus_rates(ga)
        for first, second in self._swaps() if rates_vary(ga) else ():
            if any(rates[a] != rates[b] for a, b in zip(first, second, strict=True)):
                return f"the mutation rate differs between {_named(first, second)}"
        if vars(self).get("_respecting") is not ga.landscape:  # a diagram asks again at every mutation rate
            fitness = FitnessInvariance(ga.landscape)
            for first, second in self._swaps():
                if not fitness.allows(first, second):
                    return f"fitness in {type(ga.landscape).__name__} may tell {_named(first, second)} apart"
            vars(self)["_respecting"] = ga.landscape
        return None

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "sets": [[list(block) for block in blocks] for blocks in self.sets]}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BlockClasses) and other.sets == self.sets

    def __hash__(self) -> int:
        return hash(self.sets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sets,)

    def __str__(self) -> str:
        """The sizes, in the form of a label: "2×4|3" is two interchangeable blocks of 4 loci, and a block of 3."""
        return "|".join(f"{len(blocks)}×" * (len(blocks) > 1) + str(len(blocks[0])) for blocks in self.sets)

    def __repr__(self) -> str:
        return f"BlockClasses({self.to_dict()['sets']})"


def _ways(size: int, alleles: list[int]) -> tuple[int, ...]:
    """For each number of ones in a block, the settings of its loci that agree with some fixed alleles."""
    free, fixed_ones = size - len(alleles), sum(alleles)
    return tuple(comb(free, ones - fixed_ones) if ones >= fixed_ones else 0 for ones in range(size + 1))


def _named(first: Block, second: Block) -> str:
    return f"loci {first[0]} and {second[0]}" if len(first) == 1 else f"the blocks {list(first)} and {list(second)}"


def _read_blocks(given: BlocksLike, length: int) -> list[Block]:
    entries: list[Any] = list(given) if is_sequence(given) else []
    if not entries or len(set(map(is_sequence, entries))) > 1:
        raise InputError(
            f"blocks is {given!r}", "give a list of sizes, such as [2, 2], or of each block's loci: [[0, 2], [1, 3]]"
        )
    if not is_sequence(entries[0]):
        ends = list(accumulate((int(COUNT.check("the size of a block", size)) for size in entries), initial=0))
        if ends[-1] != length:
            raise InputError(f"the sizes of the blocks sum to {ends[-1]}, but the landscape has {length} loci")
        return [tuple(range(*span)) for span in pairwise(ends)]
    blocks = [tuple(sorted(int(NATURAL.check("a locus in blocks", locus)) for locus in loci)) for loci in entries]
    if not all(blocks):
        raise InputError("one of the blocks has no loci", "leave it out")
    _require_each_once(list(chain(*blocks)), length)
    return blocks


def _require_each_once(loci: list[int], length: int) -> None:
    remedy, seen = f"name each of the loci 0 to {length - 1} once", set()
    for locus in loci:
        if locus in seen or not 0 <= locus < length:
            raise InputError(f"the blocks name locus {locus}{' twice' * (locus in seen)}", remedy)
        seen.add(locus)
    if len(seen) < length:
        raise InputError(f"locus {min(set(range(length)) - seen)} is in no block", remedy)
