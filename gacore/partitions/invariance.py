"""Which swaps of loci leave a GA unchanged, told from its landscape's terms without listing the strings."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from itertools import pairwise
from types import NoneType
from typing import Any

import numpy as np

from gacore.crossover import GenePool, UniformCrossover
from gacore.ga import GA
from gacore.landscapes.base import Landscape
from gacore.landscapes.structure import LONGEST_LISTED
from gacore.landscapes.terms import CountTerm, FunctionTerm, SchemaTerm, TableTerm, function_values
from gacore.mutation import BitFlip, CountMutation
from gacore.scalars import Number, exact
from gacore.strings import unitations

type Block = tuple[int, ...]
type _Support = tuple[frozenset[int], ...]


def operator_violation(ga: GA) -> str | None:
    """What in crossover or mutation tells any two loci apart, the rates of single loci aside."""
    if type(ga.crossover) not in (NoneType, UniformCrossover, GenePool):
        return f"{type(ga.crossover).__name__} tells loci apart, unlike UniformCrossover and GenePool"
    if not isinstance(ga.mutation, BitFlip | CountMutation):
        return f"{type(ga.mutation).__name__} tells loci apart, unlike BitFlip with one rate"
    return None


def rates_vary(ga: GA) -> bool:
    """Whether mutation has different rates at different loci."""
    rates = (ga.mutation.rate, ga.mutation.back_rate) if isinstance(ga.mutation, BitFlip) else ()
    return any(isinstance(each, tuple) and len(set(each)) > 1 for each in rates)


def locus_rates(ga: GA) -> Sequence[Hashable]:
    """For each locus, something that is equal where mutation is."""
    if isinstance(ga.mutation, BitFlip) and rates_vary(ga):
        return list(zip(*ga.mutation.locus_rates(ga.length), strict=True))
    return [None] * ga.length


class FitnessInvariance:
    """A landscape's terms with like ones merged, so that a swap of loci keeps fitness if it keeps the terms.

    A term is a function of the number of ones in a set of loci, or a schema with both alleles. Linear terms become
    a slope for each locus. Any other term singles out each of its loci.
    """

    def __init__(self, landscape: Landscape) -> None:
        self.landscape = landscape
        self._slopes: list[Number] = [0] * landscape.length
        self._singled_out: set[int] = set()
        self._terms: dict[_Support, tuple[Number, ...]] = {}
        self._supports_at: list[list[_Support]] = [[] for _ in range(landscape.length)]
        terms, merged = landscape.exact_terms(), defaultdict[_Support, Any](int)
        kinds = (getattr(terms, field.name) for field in fields(terms))
        for term in (term for kind in kinds if isinstance(kind, tuple) for term in kind):
            if (read := _read(term)) is None:
                self._singled_out.update(term.loci)
            else:
                merged[read[0]] += np.array([exact(value) for value in read[1]], dtype=object)
        for support, values in merged.items():
            self._add(support, values.tolist())

    def _add(self, support: _Support, values: list[Number]) -> None:
        if len(support) == 1 and len(rises := {after - before for before, after in pairwise(values)}) <= 1:
            for locus in support[0]:
                self._slopes[locus] += sum(rises)
        elif any(value != 0 for value in values):
            self._terms[support] = tuple(values)
            for locus in frozenset().union(*support):
                self._supports_at[locus].append(support)

    def signatures(self) -> list[Hashable]:
        """For each locus, something that is equal for loci with the same part in the same terms."""
        return [
            locus if locus in self._singled_out else (self._slopes[locus], *((s, locus in s[0]) for s in supports))
            for locus, supports in enumerate(self._supports_at)
        ]

    def role(self, locus: int) -> Hashable:
        """Something that is equal for loci that `terms_allow` to be swapped, whichever others move too."""
        if locus in self._singled_out:
            return locus
        return self._slopes[locus], frozenset(self._terms[support] for support in self._supports_at[locus])

    def terms_allow(self, first: Block, second: Block) -> bool:
        """Whether swapping two blocks, locus by locus, keeps every term."""
        swap = dict(zip(first + second, second + first, strict=True))
        if self._singled_out & swap.keys() or any(self._slopes[a] != self._slopes[b] for a, b in swap.items()):
            return False
        for support in {support for locus in swap for support in self._supports_at[locus]}:
            if any((a in loci) != (b in loci) for loci in support for a, b in swap.items()):
                image = tuple(frozenset(swap.get(locus, locus) for locus in loci) for loci in support)
                if self._terms.get(image) != self._terms[support]:
                    return False
        return True

    def allows(self, first: Block, second: Block) -> bool:
        """The same for fitness itself, as far as the terms show it or the strings are few enough to check."""
        if self.terms_allow(first, second):
            return True
        if self.landscape.length > LONGEST_LISTED:
            return False
        order = np.arange(self.landscape.length)
        order[list(first + second)] = second + first
        return bool((self._cube == self._cube.transpose(order)).all())

    @cached_property
    def _cube(self) -> Any:
        return self.landscape.table(exact=True).reshape((2,) * self.landscape.length)


def _read(term: Any) -> tuple[_Support, Sequence[Number]] | None:
    """A term's loci, with its values by their number of ones; or a schema's ones and zeros, with its coefficient."""
    loci = frozenset(term.loci)
    if isinstance(term, CountTerm):
        return (loci,), term.values
    if isinstance(term, SchemaTerm):
        ones = frozenset(locus for locus, allele in zip(term.loci, term.alleles, strict=True) if allele)
        if ones and ones != loci:
            return (ones, loci - ones), [term.coefficient]
        return (loci,), [term.coefficient if count == len(ones) else 0 for count in range(len(loci) + 1)]
    if not isinstance(term, TableTerm | FunctionTerm) or len(loci) > LONGEST_LISTED:
        return None
    table = np.array(term.values, dtype=object) if isinstance(term, TableTerm) else function_values(term, True)
    values = table[(1 << np.arange(len(loci) + 1)) - 1]
    return ((loci,), values.tolist()) if np.array_equal(values[unitations(len(loci))], table) else None


def grouped[Item](items: Iterable[Item], keys: Iterable[Hashable]) -> list[tuple[Item, ...]]:
    """The items that share a key, in order of first appearance."""
    groups = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        groups[key].append(item)
    return [tuple(group) for group in groups.values()]


def interchangeable(
    blocks: Sequence[Block], ga: GA, fitness: FitnessInvariance, *, by_terms: bool
) -> Iterator[list[Block]]:
    """The sets of blocks that a GA lets swap: as its terms show, or else as far as can be checked."""
    rates, allows = locus_rates(ga), fitness.terms_allow if by_terms else fitness.allows
    keys = ((len(block), rates[block[0]], by_terms and fitness.role(block[0])) for block in blocks)
    for alike in grouped(blocks, keys):
        sets: list[list[Block]] = []
        for block in alike:
            if (found := next((members for members in sets if allows(members[0], block)), None)) is None:
                sets.append([block])
            else:
                found.append(block)
        yield from sets
