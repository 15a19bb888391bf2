"""The highest fitness of a sum of terms, exactly or not at all."""

from dataclasses import replace

import numpy as np

from gacore.landscapes.structure import LONGEST_LISTED
from gacore.landscapes.terms import CountTerm, PrefixTerm, SchemaTerm, TableTerm, Terms, function_values
from gacore.scalars import Array

type _Term = SchemaTerm | CountTerm | TableTerm | PrefixTerm

_LONGEST_TABULATED = 20
_WORK = 2e7
"""How many entries of partial strings the search may handle, which takes about a second."""
_OVERHEAD = 100
"""What a pass over no entries costs, in entries."""


def highest_fitness(terms: Terms) -> float | None:
    """The value is that of `terms.evaluate` on a best string, to the last bit."""
    if any(len(term.loci) > LONGEST_LISTED for term in terms.functions):
        return None
    if terms.length <= _LONGEST_TABULATED:
        return float(terms.tabulate().max())
    called = tuple(TableTerm(term.loci, tuple(function_values(term))) for term in terms.functions)
    listed = replace(terms, tables=terms.tables + called, functions=())
    best = _all_rewards(listed)
    best = _sweep(listed) if best is None else best
    return None if best is None else float(terms.evaluate(best[None])[0])


def _all_rewards(terms: Terms) -> Array | None:
    """A string that matches every rewarded schema and no penalised one, if the obvious candidate does."""
    if terms.counts or terms.tables or terms.prefixes:
        return None
    string = np.zeros(terms.length, dtype=np.uint8)
    for loci, alleles, coefficient in terms.schemas:
        if coefficient > 0:
            string[list(loci)] = alleles
    suits = (c == 0 or (string[list(loci)] == alleles).all() == (c > 0) for loci, alleles, c in terms.schemas)
    return string if all(suits) else None


def _sweep(terms: Terms) -> Array | None:
    """A best string by dynamic programming from left to right, or None if too many terms overlap.

    Each term reads its loci into a code: a schema's is 1 after a mismatch, a count's is the number of ones, a
    prefix's that of leading ones, and a table's the index so far. Of the partial strings with equal codes in all
    unfinished terms, one is kept.
    """
    every: list[_Term] = [*terms.schemas, *terms.counts, *terms.tables, *terms.prefixes]
    readers: list[list[tuple[int, int]]] = [[] for _ in range(terms.length)]
    for index, term in enumerate(every):
        for place, locus in enumerate(term.loci):
            readers[locus].append((index, place))
    ends = [max(term.loci, default=-1) for term in every]
    codes: dict[int, Array] = {}
    score, kept, work = np.zeros(1), [], 0
    for locus in range(terms.length):
        allele = np.tile([0, 1], len(score))
        score, codes = np.repeat(score, 2), {index: np.repeat(code, 2) for index, code in codes.items()}
        for index, place in readers[locus]:
            codes[index] = _read(every[index], place, codes.get(index, 0 * allele), allele)
            if locus == ends[index]:
                term = every[index]
                values = (term.coefficient, 0) if isinstance(term, SchemaTerm) else term.values
                score += np.array(values, dtype=float)[codes.pop(index)]
        work += (len(score) + _OVERHEAD) * (len(codes) + 1)
        if work > _WORK:
            return None
        order = np.lexsort([-score, *codes.values()])
        first = np.arange(len(order)) == 0
        for code in codes.values():
            first[1:] |= np.diff(code[order]) != 0
        kept.append(order[first])
        score, codes = score[kept[-1]], {index: code[kept[-1]] for index, code in codes.items()}
    string, prefix = np.zeros(terms.length, dtype=np.uint8), 0
    for locus in reversed(range(terms.length)):
        prefix, string[locus] = divmod(kept[locus][prefix], 2)
    return string


def _read(term: _Term, place: int, code: Array, allele: Array) -> Array:
    if isinstance(term, SchemaTerm):
        code = code | (allele ^ term.alleles[place])
    elif isinstance(term, PrefixTerm):
        code = code + allele * (code == place)
    else:
        code = code + (allele if isinstance(term, CountTerm) else allele << (len(term.loci) - 1 - place))
    return code
