"""Populations of strings that probably lie near fixed points."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from fullmodel.balances import balances_off_peaks, mutant_clouds
from fullmodel.formulas import independent_loci
from fullmodel.mutation import MutationKernel
from gacore.compilation import compiled
from gacore.engine import GAStarts
from gacore.ga import GA
from gacore.hints import Symmetry
from gacore.landscapes.neighbours import local_optimum_flags
from gacore.partitions import Partition
from gacore.scalars import Array
from gacore.selection.selector import Selector
from gacore.strings import index_bits

_FILLED_UP_TO = 64
"""Further strings of plateaus are tried only while there are fewer peaks than this."""
_PAIRED_PEAKS = 8
"""The search itself starts between the points that it finds, so only the best peaks are paired here."""
_SHORTEST_RUGGED, _LONGEST_LAVISH = 6, 7
"""Shorter strings are left to the search for all fixed points. Up to the second length, random starts cost little."""
_RANDOM_STARTS, _LAVISH_RANDOM_STARTS, _PEAKS_PER_RANDOM_START = 1, 48, 16
_SCOUTS, _SCOUTS_PER_PEAK = 32, 2


def linkage_equilibrium(ones: Array) -> Array:
    """Independent loci with these frequencies of 1."""
    return compiled(independent_loci)(np.column_stack([1 - ones, ones]))


def peaks(fitness: Array) -> Array:
    """Every strict optimum, and at least one string for each height of plateau. The fittest come first."""
    weak, chosen = local_optimum_flags(fitness)
    flat = np.flatnonzero(weak & ~chosen)
    chosen[flat[np.unique(fitness[flat], return_index=True)[1]]] = True
    rest = _fittest_first(np.flatnonzero(weak & ~chosen), fitness)
    chosen[rest[: max(_FILLED_UP_TO - int(chosen.sum()), 0)]] = True
    return _fittest_first(np.flatnonzero(chosen), fitness)


def _fittest_first(strings: Array, fitness: Array) -> Array:
    return strings[np.argsort(-fitness[strings], kind="stable")]


def _one_of_each_image(strings: Array, symmetry: Symmetry) -> Array:
    """The least string of each orbit. `strings` rise, and the symmetries map them to each other."""
    moves = [np.searchsorted(strings, order[strings]) for order in symmetry.permutations()]
    least = np.arange(len(strings))
    while any((least[move] < least).any() for move in moves):
        for move in moves:
            least = np.minimum(least, least[move])
    return np.compress(least == np.arange(len(strings)), strings)


class StringStarts(GAStarts):
    def __init__(
        self, space: Partition, ga: GA, selector: Selector, mutation: MutationKernel, symmetry: Symmetry
    ) -> None:
        super().__init__(space, ga)
        self.selector, self.mutation, self.symmetry = selector, mutation, symmetry
        self.fitness, self.flip_rates = selector.fitness, mutation.flip_rates

    def peaks(self) -> list[Callable[[], Array]] | None:
        """A cloud at every peak, flat or not; balances of independent loci elsewhere; the centre; random states."""
        if self.ga.length < _SHORTEST_RUGGED:
            return None
        is_linear, tops = self.selector.selection.is_linear, self._tops
        clouds = mutant_clouds(tops, self._weights if is_linear else None, self.mutation.allele_rates)
        # Independent loci stand in well for a population only under linear selection.
        count = _RANDOM_STARTS if is_linear and self.ga.length > _LONGEST_LAVISH else _LAVISH_RANDOM_STARTS
        rngs = map(np.random.default_rng, range(count + len(tops) // _PEAKS_PER_RANDOM_START))
        return [
            *(partial(compiled(independent_loci), alleles) for alleles in (*clouds, *self._balances())),
            self.typical,
            *(partial(self.random, rng) for rng in rngs),
        ]

    def off_peaks(self) -> list[Array]:
        return [compiled(independent_loci)(alleles) for alleles in self._balances()]

    @cached_property
    def _weights(self) -> Array:
        return self.selector.select(self.typical())[1]

    @cached_property
    def _is_peak(self) -> Array:
        return local_optimum_flags(self.fitness)[0]

    @cached_property
    def _tops(self) -> Array:
        return _fittest_first(_one_of_each_image(np.flatnonzero(self._is_peak), self.symmetry), self.fitness)

    def _balances(self) -> list[Array]:
        rates, count = np.ascontiguousarray(self.mutation.allele_rates), _SCOUTS + _SCOUTS_PER_PEAK * len(self._tops)
        return balances_off_peaks(self._weights, rates, self._is_peak, count)

    def seeds(self) -> Iterator[Array]:
        """The centre, a cloud of mutants around each peak, and for pairs of peaks a mixture and a blend."""
        yield self.typical()
        centres = np.abs(index_bits(peaks(self.fitness), self.ga.length) - np.clip(self.flip_rates, 1e-9, 0.25))
        yield from map(linkage_equilibrium, centres)
        for first, second in sorted(combinations(range(len(centres[:_PAIRED_PEAKS])), 2), key=sum):
            yield (linkage_equilibrium(centres[first]) + linkage_equilibrium(centres[second])) / 2
            yield linkage_equilibrium((centres[first] + centres[second]) / 2)

    def random(self, rng: np.random.Generator) -> Array:
        """Independent loci, a mixture of a few clouds, or a Dirichlet draw, each with some chance."""
        length, kind = self.ga.length, rng.random()
        if kind < 0.4:
            shape = rng.choice([0.3, 1.0])
            p = linkage_equilibrium(np.clip(rng.beta(shape, shape, length), 1e-6, 1 - 1e-6))
        elif kind < 0.8:
            spread = np.clip(self.flip_rates * 10 ** rng.uniform(0, 1), 1e-6, 0.3)
            clouds = (
                linkage_equilibrium(np.abs(rng.integers(2, size=length) - spread)) for _ in range(rng.integers(1, 5))
            )
            p = np.sum([rng.exponential() * cloud for cloud in clouds], axis=0)
        else:
            p = rng.gamma(rng.choice([0.1, 0.3, 1.0]), size=1 << length) + 1e-9
        p /= p.sum()
        return p
