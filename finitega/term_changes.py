"""How a sum of terms changes when one bit flips, from the terms at that locus alone.

A schema, a count and a table each look up their value by an index that is linear in the bits.
"""

from typing import Any, NamedTuple

import numpy as np

from finitega.linking import stage
from finitega.words import locus_bit
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

_ROUNDING = 1e-9
"""A generous bound on a sum's rounding error, as a share of its terms' sizes."""


class TermChanges(NamedTuple):
    starts: Array
    """The entries of locus j run from `starts[j]` up to `starts[j + 1]`. Empty if the terms are not all linear."""
    terms: Array
    steps: Array
    """What a one at the locus adds to the term's index."""
    origins: Array
    """Each term's index into `values` for the string of zeros."""
    indices: Array
    """The same for the current string."""
    values: Array
    tolerance: float
    """A loss beyond this is no rounding error."""


def new_term_changes(terms: Terms | None) -> TermChanges:
    linear: list[tuple[Any, Any, int, Any]] = []
    if terms is not None and not terms.functions and not terms.prefixes:
        for loci, alleles, coefficient in terms.schemas:  # the index is the number of alleles that differ
            linear.append((loci, 1 - 2 * np.array(alleles), sum(alleles), [coefficient] + [0] * len(loci)))
        linear += [(loci, np.ones(len(loci)), 0, values) for loci, values in terms.counts]
        linear += [(loci, 1 << np.arange(len(loci))[::-1], 0, values) for loci, values in terms.tables]
    places, steps, origins, tables = zip(*linear, ((), (), 0, [0]), strict=True)
    values, where = list(map(FLOAT64.array, tables)), np.concatenate(places).astype(np.int64)
    order, firsts = np.argsort(where), np.cumsum([0, *map(len, values[:-1])]) + origins
    return TermChanges(
        np.searchsorted(where[order], np.arange(terms.length + 1 if terms and linear else 0)).astype(np.uint64),
        np.repeat(np.arange(len(places), dtype=np.uint32), list(map(len, places)))[order],
        np.concatenate(steps).astype(np.int64)[order],
        firsts,
        firsts.copy(),
        np.concatenate(values),
        _ROUNDING * sum(float(np.abs(table).max()) for table in values),
    )


@stage
def start_from(changes: TermChanges, string: Array) -> None:
    for t in range(len(changes.origins)):
        changes.indices[t] = changes.origins[t]
    for locus in range(len(changes.starts) - 1):
        if string[locus >> 6] & locus_bit(np.uint64(locus)):
            change_bit(changes, np.uint64(locus), 1)


@formula(inline=True)
def gain_of(changes: TermChanges, locus: np.uint64, rise: int) -> tuple[float, bool]:
    """What the sum would gain if a bit rose by 1 or −1, and whether any term would change."""
    gain, changed = 0.0, False
    for entry in range(changes.starts[locus], changes.starts[locus + np.uint64(1)]):
        index = changes.indices[changes.terms[entry]]
        difference = changes.values[np.uint64(index + rise * changes.steps[entry])] - changes.values[np.uint64(index)]
        gain, changed = gain + difference, changed | (difference != 0)
    return gain, changed


@formula(inline=True)
def change_bit(changes: TermChanges, locus: np.uint64, rise: int) -> None:
    for entry in range(changes.starts[locus], changes.starts[locus + np.uint64(1)]):
        changes.indices[changes.terms[entry]] += rise * changes.steps[entry]
