"""What a landscape's terms tell without listing its strings."""

import re
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from math import comb

import numpy as np

from gacore.errors import InputError, LimitError
from gacore.landscapes.terms import Terms
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.strings import index_bits, unitations

LONGEST_LISTED = 12
"""Up to this many loci, listing the strings is cheap even for Python code and exact numbers."""
MOST_FREE_LOCI = 20
_SCHEMA, _RUNS = re.compile("[01*]*"), re.compile("0+|1+")


def read_schema(schema: object, length: int) -> dict[int, int]:
    """{locus: allele} for the defined positions of a schema such as "1*0*"."""
    if not isinstance(schema, str) or len(schema) != length or not _SCHEMA.fullmatch(schema):
        raise InputError(f'{schema!r} is not a schema of length {length}; write it with 0, 1 and *, as in "1*0*"')
    return {locus: int(run[0][0]) for run in _RUNS.finditer(schema) for locus in range(*run.span())}


def schema_average(terms: Terms, schema: str) -> Number:
    """The mean over a schema's instances, term by term."""
    defined = read_schema(schema, terms.length)
    total = exact(terms.offset)
    compatible = Counter(
        (coefficient, len(loci) - len(defined.keys() & loci))
        for loci, alleles, coefficient in terms.schemas
        if tuple(map(defined.get, loci, alleles, strict=True)) == alleles
    )
    total += sum(count * exact(coefficient) / 2**free for (coefficient, free), count in compatible.items())
    for loci, values in terms.counts:
        ones, free = sum(defined.get(locus, 0) for locus in loci), sum(locus not in defined for locus in loci)
        total += sum(comb(free, k) * exact(values[ones + k]) for k in range(free + 1)) / 2**free
    for loci, values in terms.tables:
        cube = np.array(values, dtype=object).reshape((2,) * len(loci))
        instances = cube[(*(defined.get(locus, slice(None)) for locus in loci), ...)]
        total += sum(map(exact, instances.flat)) / instances.size
    for loci, values in terms.prefixes:
        reached = Fraction(1)
        for locus, value in zip(loci, values, strict=False):
            goes_on = defined.get(locus, Fraction(1, 2))
            total += reached * (1 - goes_on) * exact(value)
            reached *= goes_on
        total += reached * exact(values[-1])
    for loci, evaluate, weight in terms.functions:
        rows = _instances(loci, defined)
        total += exact(weight) * evaluate(rows, exactly=True).sum() / len(rows)
    return total / exact(terms.denominator)


def _instances(loci: tuple[int, ...], defined: dict[int, int]) -> Array:
    free = [place for place, locus in enumerate(loci) if locus not in defined]
    if len(free) > MOST_FREE_LOCI:
        raise LimitError(
            f"this schema average takes 2^{len(free)} calls of the fitness function (the limit is "
            f"2^{MOST_FREE_LOCI}); define more of the schema's loci"
        )
    rows = np.tile(np.array([defined.get(locus, 0) for locus in loci], dtype=np.uint8), (1 << len(free), 1))
    rows[:, free] = index_bits(np.arange(len(rows)), len(free))
    return rows


def unitation_values(terms: Terms) -> tuple[Number, ...] | None:
    """Fitness by number of ones, where the terms show that it exists or the strings are few enough to check."""
    values = _from_symmetric_terms(terms)
    if values is None and terms.length <= LONGEST_LISTED:
        table = terms.tabulate(exactly=True)
        values = _by_ones(np.array([x.expand() if is_symbolic(x) else x for x in table], dtype=object))
    return None if values is None else tuple(map(exact, values))


def tells_loci_apart(terms: Terms) -> bool:
    """Whether shuffling a few strings changes their fitness. This spares most landscapes the exact test."""
    if terms.is_symbolic or (terms.functions and terms.length > LONGEST_LISTED):
        return False
    rng = np.random.default_rng(0)
    strings = (rng.random((32, terms.length)) < rng.random((32, 1))).astype(np.uint8)
    before, after = terms.evaluate(strings), terms.evaluate(rng.permuted(strings, axis=1))
    return bool(np.abs(after - before).max() > 1e-9 * np.abs(before).max())


def _by_ones(table: Array) -> list[Number] | None:
    length = len(table).bit_length() - 1
    values = table[(1 << np.arange(length + 1)) - 1]
    return list(values) if np.array_equal(values[unitations(length)], table) else None


def _from_symmetric_terms(terms: Terms) -> list[Number] | None:
    """Each term must count the ones among all loci or be linear, and the linear ones must weigh all loci alike."""
    if terms.functions or terms.prefixes:
        return None
    counts = [(loci, list(values)) for loci, values in terms.counts]
    for loci, alleles, coefficient in terms.schemas:
        if len(set(alleles)) > 1:
            return None
        counts.append((loci, [coefficient if ones == sum(alleles) else 0 for ones in range(len(loci) + 1)]))
    for loci, table in terms.tables:
        if (by_ones := _by_ones(np.array(table, dtype=object))) is None:
            return None
        counts.append((loci, by_ones))
    total = np.full(terms.length + 1, exact(terms.offset))
    slopes = np.full(terms.length, Fraction(0))
    for loci, given in counts:
        values = [exact(value) for value in given]
        rises = {after - before for before, after in pairwise(values)}
        if len(loci) == terms.length:
            total += values
        elif len(rises) <= 1:
            total += values[0]
            slopes[list(loci)] += sum(rises)
        else:
            return None
    if len(set(slopes)) > 1:
        return None
    return [(value + ones * slopes[0]) / exact(terms.denominator) for ones, value in enumerate(total)]
