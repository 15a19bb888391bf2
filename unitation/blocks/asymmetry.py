"""Where a model on classes may have attractors with less symmetry than its own populations.

Two facts rule them out for most GAs.

Without crossover, a mixture of a fixed point and its image is fixed too, so no asymmetric one is isolated.

Swapping two loci of a block changes a fixed point by a vector d = K d, where K has no negative entry if the two rates
of mutation sum to at most 1. If fitness never rises from 0 to n − 1 ones in the block, then K a < a for the frequencies
a of the strings with a 0 at one of the two loci. So d = 0. The mirror image holds if it never falls from 1 to n ones.
"""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, product

import numpy as np

from gacore.arithmetic import FLOAT64
from gacore.engine import Engine
from gacore.partitions import BlockClasses, UnitationClasses
from gacore.partitions.multisets import extensions
from gacore.scalars import Array
from gacore.selection.base import is_compiled
from gacore.selection.selector import Selector
from unitation.blocks.mean_field import MeanField
from unitation.blocks.mutation import flip_rates, keeps_one_sign
from unitation.blocks.patterns import Pattern, by_set, trits
from unitation.blocks.starts import cloud, peaks

_ALIKE = 0.03
"""Estimates of two loci's log-odds that differ by less are taken for one."""
_MOST_LEVELS = 4
"""A block with more levels has not come to rest. Its loci are then only low, even or high."""
FEW_CLASSES = 128
"""Up to this size a candidate costs too little to be worth screening."""
_FAR_LESS = 1 / 16
_MOST_WORK, _MOST_STARTS = 3 * 10**8, 1500
_WORK_OF_RANDOM_STARTS, _MOST_RANDOM_STARTS = 10**5, 12


def blocks_of(model: Engine) -> BlockClasses | None:
    """A model's classes as blocks, with the same indices, or None if it is not on classes of blocks."""
    if isinstance(model.space, UnitationClasses):
        return _one_block(model.length)
    return model.space if isinstance(model.space, BlockClasses) else None


@lru_cache(maxsize=8)
def _one_block(length: int) -> BlockClasses:
    return BlockClasses([[range(length)]])


def may_break_symmetry(model: Engine) -> bool:
    """False where theory shows that every attractor among strings is one of the model's own populations."""
    space, crossover = blocks_of(model), model.ga.crossover
    if space is None or crossover is None or crossover.rate == 0:
        return False
    return space.is_lumped or any(_splittable(model, space))


def _splittable(model: Engine, space: BlockClasses) -> list[bool]:
    """For each set, whether an attractor may tell the loci of one of its blocks apart."""
    covered = keeps_one_sign(model.ga) and is_compiled(model.ga.selection)  # whose factors rise with fitness
    facts = zip(space.sets, _monotone(space, model.selector), flip_rates(model.ga, space, FLOAT64), strict=True)
    return [len(blocks[0]) > 1 and not (covered and monotone and sum(rates) <= 1) for blocks, monotone, rates in facts]


@lru_cache(maxsize=8)
def _monotone(space: BlockClasses, selector: Selector) -> list[bool]:
    cube, verdicts = selector.fitness.reshape(space.shape), []
    for index, blocks in enumerate(space.sets):
        rises = np.diff(np.moveaxis(cube, index, 0)[extensions(len(blocks), len(blocks[0]))], axis=0)
        verdicts.append(bool((rises[:-1] <= 0).all() or (rises[1:] >= 0).all()))
    return verdicts


class Screen:
    """Patterns that may belong to attractors of a float64 model, from the attractors at linkage equilibrium."""

    def __init__(self, model: Engine) -> None:
        space = blocks_of(model)
        assert space is not None
        self.space, self.selector, self._field = space, model.selector, MeanField(space, model.selector)
        self._splittable, self._rng = _splittable(model, space), np.random.default_rng(0)
        loci = [len(blocks) * len(blocks[0]) for blocks in space.sets]
        self._rates: Array = np.repeat(flip_rates(model.ga, space, FLOAT64), loci, axis=0).T.copy()
        self._starts = 0
        self.is_cut_short = False

    def _logits(self, shares: Array) -> Array:
        logits: Array = np.log(cloud(shares, *self._rates) / cloud(1 - shares, *self._rates))
        return logits

    def _at_peaks(self) -> Iterator[Array]:
        """On a plateau, the loci that it leaves free are even. Then come its lowest and its highest class."""
        places = np.concatenate([np.arange(len(block)) for block in self.space.blocks])
        sizes = [len(block) for block in self.space.blocks]
        for classes in peaks(self.space, self.selector):
            counts = self.space.counts[classes]
            for ends in {
                (tuple(a), tuple(b)) for a, b in ((counts.min(0), counts.max(0)), counts[[0, 0]], counts[[-1, -1]])
            }:
                yield self._logits((places < np.repeat(ends, sizes, axis=1)).mean(axis=0))

    def _at_random(self) -> Iterator[Array]:
        yield self._rng.normal(size=self.space.length) * _ALIKE
        for _ in range(min(_MOST_RANDOM_STARTS, 1 + _WORK_OF_RANDOM_STARTS // self._field.work_of_a_sweep)):
            yield self._logits((self._rng.random(self.space.length) < self._rng.random()) * 1.0) * self._rng.random()

    def neighbours(self, pattern: Pattern) -> Iterator[Array]:
        """One locus at another level, or one block as another or as all zeros, even, or all ones."""
        extremes = by_set(self.space, self._logits(np.ones(self.space.length)))
        for index, rows in enumerate(by_set(self.space, pattern.logits)):
            kinds, far = np.unique(rows, axis=0, return_index=True), extremes[index][0, 0]
            for kind, block in zip(*kinds, strict=True):
                others = [level for level in (-far, 0, far) if trits(level) not in trits(rows)]
                changed = [*kinds[0], *np.outer(others, np.ones(len(kind)))] if len(rows) > 1 else []
                levels, loci = np.unique(kind, return_index=True)
                targets = [*levels, *(level for level in (-far, far) if trits(level) not in trits(kind))]
                for locus, level in product(loci, targets) if self._splittable[index] else ():
                    changed.append(np.where(np.arange(len(kind)) == locus, level, kind))
                for row in changed:
                    if (trits(row) != trits(kind)).any():
                        logits = pattern.logits.copy()
                        by_set(self.space, logits)[index][block] = row
                        yield logits

    def settled(self, logits: Array, scale: float = 1) -> Pattern | None:
        """The attractor at linkage equilibrium that some log-odds lead to, with the mutation rates scaled."""
        self._starts += 1
        if self._starts > _MOST_STARTS or self._field.work > _MOST_WORK:
            self.is_cut_short = True
            return None
        rates = self._rates if scale == 1 else np.minimum(self._rates * scale, 0.5)
        if (settled := self._field.settle(logits, rates)) is None:
            return None
        pattern = Pattern.of(self.space, settled, _ALIKE)
        if max(len(sizes) for _, sizes in chain(*pattern.runs)) > _MOST_LEVELS:
            return Pattern.of(self.space, trits(settled) * np.abs(settled).mean(), _ALIKE)
        return pattern

    def leaving(self, logits: Array) -> Pattern | None:
        """Where a small random change of some log-odds leads."""
        return self.settled(logits + self._rng.normal(size=len(logits)) * 10 * _ALIKE)

    def patterns(self, scales: tuple[float, ...]) -> Iterator[Pattern]:
        """Asymmetric ones, the likeliest first.

        Linkage moves an attractor's range of mutation rates, so the rates are scaled by each of `scales` in turn.
        Attractors come in chains that differ by one locus or block, so each leads on to its neighbours.
        """
        tops, offered = list(self._at_peaks()), set()
        for scale in scales:
            pending, found = deque([*tops, *(self._at_random() if scale == 1 else [0 * tops[0]])]), list[Pattern]()
            while pending and not self.is_cut_short:
                pattern = self.settled(pending.popleft(), scale)
                if pattern is None or any(pattern.is_near(other, 10 * _ALIKE) for other in found):
                    continue
                found.append(pattern)
                pending += self.neighbours(pattern)
                if pattern.multiplicity > 1 and (scale == 1 or pattern.outline not in offered):
                    offered.add(pattern.outline)
                    yield pattern
        for top in tops:
            pattern = Pattern.of(self.space, top, _ALIKE)
            if pattern.multiplicity > 1 and pattern.outline not in offered and self._may_hold(pattern):
                offered.add(pattern.outline)
                yield pattern

    def _may_hold(self, peak: Pattern) -> bool:
        """A peak is worth a solve if that is cheap, or if it holds a population under far less mutation."""
        if peak.classes.size <= FEW_CLASSES:
            return True
        settled = self.settled(peak.logits, _FAR_LESS)
        return settled is not None and settled.multiplicity > 1
