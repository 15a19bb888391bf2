"""The symmetries among the classes of blocks, and the derivative along perturbations that split a class.

Such a perturbation leaves every fitness level's frequency alone, so selection only scales it. There are two kinds.

Some tell loci of one block apart. Those that are antisymmetric in one pair of loci stay so, and on them the
derivative has entries of one sign. So the leading one is symmetric in everything else, and singling out one block
and one pair of its loci decides them all. Only mutation by several distinct flips gives both signs.

The others tell interchangeable blocks apart. They are the model's own perturbations on the unlumped classes. Without
uniform crossover the leading one singles out one block, since nothing then brings two blocks together.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from math import comb, prod

import numpy as np

from gacore.compilation import compiled
from gacore.hints import SlowMode, Symmetry, SymmetryBlock
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.blocks.conditioning import scalings
from unitation.blocks.crossover import Derivative
from unitation.blocks.halves import axes_of
from unitation.blocks.limits import crosses_uniformly, require_room_for_a_matrix, size_refusal
from unitation.blocks.mutation import keeps_one_sign
from unitation.blocks.variation import Variation
from unitation.slow_mode import excess

MOST_UNLUMPED = 4096
"""Up to this many classes, every perturbation that tells blocks apart is checked."""
_LARGEST_DENSE = 200


def unlumped(space: BlockClasses) -> BlockClasses:
    return BlockClasses([[block] for block in space.blocks])


@lru_cache(maxsize=256)
def singled_out(space: BlockClasses, index: int) -> BlockClasses:
    """The classes in which the first block of one set is a set of its own."""
    blocks = space.sets[index]
    return BlockClasses([*space.sets[:index], *filter(None, (blocks[:1], blocks[1:])), *space.sets[index + 1 :]])


@dataclass
class BlockSymmetry(Symmetry):
    space: BlockClasses
    selector: Selector
    variation: Variation

    def permutations(self) -> Sequence[Array]:
        return self._permutations

    @cached_property
    def _permutations(self) -> list[Array]:
        """The mirror images of single sets and of all, and the swaps of sets, that keep fitness and mutation."""
        space, rates, fitness = self.space, self.variation.rates(self.space), self.selector.fitness
        return [
            order
            for order, sources, mirrored in _rearrangements(space)
            if rates == [rates[source][:: -1 if index in mirrored else 1] for index, source in enumerate(sources)]
            and np.array_equal(fitness[order], fitness)
        ]

    def _fits(self, finer: BlockClasses) -> bool:
        return size_refusal(self.variation.ga, finer, self.selector.arithmetic) is None

    @cached_property
    def _unlumps(self) -> bool:
        size = prod(len(block) + 1 for block in self.space.blocks)
        is_affordable = not self.space.is_lumped or (size <= MOST_UNLUMPED and self._fits(unlumped(self.space)))
        return is_affordable and not self._one_block_decides

    @property
    def _one_block_decides(self) -> bool:
        return keeps_one_sign(self.variation.ga) and not crosses_uniformly(self.variation.ga)

    @cached_property
    def _singled_out(self) -> list[BlockClasses]:
        return [singled_out(self.space, index) for index in range(len(self.space.sets))]

    @property
    def unchecked(self) -> str | None:
        if not self.space.is_lumped or self._unlumps:
            return None
        if not all(map(self._fits, self._singled_out)):
            return "the blocks are too large to single one out, so only symmetric populations were checked"
        is_one_pair = len(self.space.blocks) == len(self.space.sets) + 1
        if self._one_block_decides or (is_one_pair and keeps_one_sign(self.variation.ga)):
            return None
        return "it was checked with one block and one locus singled out, and not against changes in several blocks"

    def blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        """Those that decide stability. They overlap, so their multiplicities mean nothing."""
        if self._unlumps and not keeps_one_sign(self.variation.ga):
            yield from self._every_block(state)
            return
        if self.space.is_lumped and self._unlumps:
            yield self._between_blocks(state, unlumped(self.space))
        fitting = [pair for pair in zip(self.space.sets, self._singled_out, strict=True) if self._fits(pair[1])]
        for blocks, finer in fitting:
            if len(blocks) > 1 and not self._unlumps:
                yield self._between_blocks(state, finer)
        for blocks, finer in fitting:
            if len(blocks[0]) > 1:
                yield self._within_blocks(state, finer, [int(others == blocks[:1]) for others in finer.sets])

    def spectrum_blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        require_room_for_a_matrix("the full spectrum", unlumped(self.space), self.selector.arithmetic)
        return self._every_block(state)

    def _every_block(self, state: Array) -> Iterator[SymmetryBlock]:
        finer = unlumped(self.space)
        if self.space.is_lumped:
            yield self._between_blocks(state, finer)
        for pairs in sorted(product(*(range(len(block) // 2 + 1) for block in finer.blocks)), key=sum)[1:]:
            yield self._within_blocks(state, finer, pairs)

    def _derivative(self, state: Array, finer: BlockClasses, pairs: Sequence[int]) -> Callable[[], Derivative]:
        """That of crossover and mutation, built when it is first asked for."""
        axes = tuple(axis._replace(pairs=count) for axis, count in zip(axes_of(finer), pairs, strict=True))

        def build() -> Derivative:
            selected = finer.spread(self.selector.select(state)[0], self.space, self.selector.arithmetic)
            return self.variation.at(finer, axes, selected).derivative

        return cache(build)

    def _within_blocks(self, state: Array, finer: BlockClasses, pairs: Sequence[int]) -> SymmetryBlock:
        window = tuple(slice(count, size - count) for count, size in zip(pairs, finer.shape, strict=True))
        kept = np.arange(finer.size).reshape(finer.shape)[window].ravel()
        parents, factors = finer.parents(self.space)[kept], self.selector.select(state)[1]
        factor, derivative = factors[parents], self._derivative(state, finer, pairs)
        losses = [up + down for (up, down), count in zip(self.variation.rates(finer), pairs, strict=True) if count]

        def slow_mode() -> SlowMode | None:
            """One pair holds a difference between allele frequencies, which crossover conserves."""
            if sum(pairs) > 1:
                return None
            surplus, loss = compiled(excess)(state, factors)[parents], losses[0] * factor
            return SlowMode(np.ones(len(kept)), 0.0, np.abs(surplus) + loss, lambda: surplus - loss)

        def matrix() -> Array:
            require_room_for_a_matrix("a block of the derivative", finer, self.selector.arithmetic)
            scaled: Array = derivative().dense() * factor
            return scaled

        def operator() -> tuple[Callable[[Array], Array], int]:
            return lambda direction: derivative().apply(factor * direction), len(kept)

        return SymmetryBlock(
            prod(_multiplicity(len(blocks[0]), count) for blocks, count in zip(finer.sets, pairs, strict=True)),
            float(factors.max() * self.variation.gain(sum(pairs))) if self.selector.arithmetic.is_float else np.inf,
            matrix,
            lambda: [scale[kept] for scale in scalings(finer, finer.spread(state, self.space))],
            slow_mode,
            lambda: (
                factor * (1 - losses[0])
                if sum(pairs) == 1 and keeps_one_sign(self.variation.ga)
                else abs(matrix()).sum(axis=0)
            ),
            operator=operator if len(kept) > _LARGEST_DENSE else None,
        )

    def _between_blocks(self, state: Array, finer: BlockClasses) -> SymmetryBlock:
        """The coordinates are all but the first part of each lumped class, which is minus the sum of the others."""
        parents, arithmetic = finer.parents(self.space), self.selector.arithmetic
        firsts = np.unique(parents, return_index=True)[1][parents]
        kept = np.flatnonzero(firsts != np.arange(finer.size))
        factor = self.selector.select(state)[1][parents[kept]]
        derivative = self._derivative(state, finer, [0] * len(finer.sets))

        @cache
        def matrix() -> Array:
            require_room_for_a_matrix("a block of the derivative", finer, arithmetic)
            rows = derivative().dense()[kept]
            scaled: Array = (rows[:, kept] - rows[:, firsts[kept]]) * factor
            return scaled

        def apply(direction: Array) -> Array:
            whole = -np.bincount(firsts[kept], factor * direction, finer.size)
            whole[kept] = factor * direction
            return derivative().apply(whole)[kept]

        return SymmetryBlock(
            1,
            np.inf,
            matrix,
            lambda: [scale[kept] for scale in scalings(finer, finer.spread(state, self.space))],
            lambda: None,
            lambda: abs(matrix()).sum(axis=0),
            operator=lambda: (apply, len(kept)),
        )


def _multiplicity(loci: int, pairs: int) -> int:
    return comb(loci, pairs) - comb(loci, pairs - 1) if pairs else 1


@lru_cache(maxsize=16)
def _rearrangements(space: BlockClasses) -> list[tuple[Array, list[int], tuple[int, ...]]]:
    """Permutations of the classes, each with the set that every set comes from, and the sets that it mirrors."""
    axes, indices = axes_of(space), list(range(len(space.sets)))
    moves = [(indices, mirrored) for mirrored in {*((index,) for index in indices), tuple(indices)}]
    for first, second in product(indices, repeat=2):
        if first < second and axes[first] == axes[second]:
            moves.append(([second if i == first else first if i == second else i for i in indices], ()))
    columns = np.split(space.counts, np.cumsum([axis.blocks for axis in axes])[:-1], axis=1)

    def order(sources: list[int], mirrored: tuple[int, ...]) -> Array:
        moved = [
            axes[i].loci - columns[source] if i in mirrored else columns[source] for i, source in enumerate(sources)
        ]
        return space.class_of_counts(np.hstack(moved))

    return [(order(*move), *move) for move in moves]
