"""A score that rises towards a goal: the mean over a population of how deep each string lies in the goal's target."""

import numpy as np

from finitega.criteria import Criterion
from gacore.arithmetic import FLOAT64
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import CountTerm, SchemaTerm, TableTerm, Terms
from gacore.scalars import Array
from gacore.strings import index_bits

_LONGEST_TABLE, _LONGEST_TABLE_OF_CODE = 20, 14


def target_distances(goal: Criterion, landscape: Landscape) -> list[Terms]:
    """Sums whose least is a string's Hamming distance to the target. Inside, it is 0 or minus the distance out.

    There are none if the target's strings are not known, or if all strings are alike in that.
    """
    length, members = landscape.length, goal.members
    loci, floor = tuple(range(length)), goal.bound if goal.mean else goal.floor
    if members is not None and members.schemas:
        return [_mismatches(schema, length) for schema in members.schemas]
    by_class = landscape.unitation_values() if members is None else members.counts[0].values
    if by_class is not None:
        inside = FLOAT64.array(by_class) >= floor
    elif length > (_LONGEST_TABLE_OF_CODE if (terms := landscape.terms()).functions else _LONGEST_TABLE):
        return []
    else:
        fitness = terms.evaluate(index_bits(np.arange(1 << length), length)) if terms.functions else terms.tabulate()
        inside = fitness.reshape((2,) * length) >= floor
    if inside.all() or not inside.any():
        return []
    signed = tuple((_distances(inside) - _distances(~inside)).ravel().tolist())
    if by_class is None:
        return [Terms(length, tables=(TableTerm(loci, signed),))]
    return [Terms(length, counts=(CountTerm(loci, signed),))]


def _mismatches(schema: SchemaTerm, length: int) -> Terms:
    parts = (SchemaTerm((locus,), (1 - allele,), 1) for locus, allele in zip(schema.loci, schema.alleles, strict=True))
    return Terms(length, schemas=tuple(parts))


def _distances(inside: Array) -> Array:
    """The steps along the axes from each entry to the nearest that is true."""
    distances = np.where(inside, 0, inside.size).astype(np.int32)
    for axis, size in enumerate(inside.shape):
        rows = np.moveaxis(distances, axis, 0)
        for way in (rows, rows[::-1]):
            for k in range(1, size):
                way[k] = np.minimum(way[k], way[k - 1] + 1)
    return distances
