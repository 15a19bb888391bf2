"""Multisets of counts: the classes of interchangeable blocks.

A multiset of m counts from 0 to n is written in rising order. Its index does not depend on n, and the index of a
single count is that count.
"""

from functools import lru_cache
from math import comb

import numpy as np

from gacore.scalars import Array


def multiset_count(blocks: int, block_size: int) -> int:
    return comb(blocks + block_size, blocks)


def multiset_index(counts: Array, block_size: int) -> Array:
    """The index of each row of counts, in any order, by the combinatorial number system."""
    places = np.arange(counts.shape[-1])
    indices: Array = _place_values(len(places), block_size)[places, np.sort(counts, axis=-1)].sum(axis=-1)
    return indices


@lru_cache(maxsize=256)
def _place_values(blocks: int, block_size: int) -> Array:
    values = [[comb(count + place, place + 1) for count in range(block_size + 1)] for place in range(blocks)]
    return np.array(values, dtype=np.intp).reshape(blocks, block_size + 1)


@lru_cache(maxsize=256)
def multisets(blocks: int, block_size: int) -> Array:
    """Every multiset, one to a row, by index."""
    rows = np.zeros((1, 0), dtype=np.intp)
    for taken in range(blocks):
        heads = [rows[: multiset_count(taken, top)] for top in range(block_size + 1)]
        rows = np.concatenate([np.column_stack([head, np.full(len(head), top)]) for top, head in enumerate(heads)])
    return rows


@lru_cache(maxsize=256)
def tallies(blocks: int, block_size: int) -> Array:
    """[a, x] is the number of blocks with x ones in the multiset a."""
    rows = multisets(blocks, block_size)
    table = np.zeros((len(rows), block_size + 1), dtype=np.intp)
    np.add.at(table, (np.arange(len(rows))[:, None], rows), 1)
    return table


@lru_cache(maxsize=256)
def extensions(blocks: int, block_size: int) -> Array:
    """[x, a] is the index of the multiset a of `blocks` − 1 counts, together with the count x."""
    rows = multisets(blocks - 1, block_size)
    grown = (np.column_stack([rows, np.full(len(rows), count)]) for count in range(block_size + 1))
    return np.array([multiset_index(counts, block_size) for counts in grown])


@lru_cache(maxsize=256)
def weighted_orderings(blocks: int, weights: tuple[int, ...]) -> Array:
    """For each multiset, the number of its orderings times the product of its counts' weights, as Python integers."""
    return arrangements([weights] * blocks)


def arrangements(weights: list[tuple[int, ...]]) -> Array:
    """For each multiset, Σ Π weights[block][count] over the distinct ways to deal its counts out to the blocks."""
    totals = np.ones(1, dtype=object)
    for blocks, row in enumerate(weights, start=1):
        fewer, totals = totals, np.zeros(multiset_count(blocks, len(row) - 1), dtype=object)
        for weight, grown in zip(row, extensions(blocks, len(row) - 1), strict=True):
            totals[grown] += weight * fewer
    return totals
