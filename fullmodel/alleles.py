"""Functions of a string that add over its loci, in O(2^ℓ) and in float64.

Such a function is a sum of one value for the first half of the string and one for the second. It is kept as those two
short lists, end to end, and a population is read as a matrix with a row for each first half.
"""

import numpy as np

from gacore.compilation import compiled, formula
from gacore.scalars import Array


class Alleles:
    """The first two moments of the alleles in a population. A rare allele keeps its digits, be it 0 or 1."""

    def __init__(self, population: Array) -> None:
        length = len(population).bit_length() - 1
        self.sums = np.zeros((length, 2))
        """As `allele_sums`."""
        self.halves = np.zeros((length, (1 << length // 2) + (1 << length - length // 2)))
        """For each locus, the function that is its allele less the mean."""
        self.covariance: Array = compiled(_moments)(population, self.sums, self.halves)


@formula(inline=True)
def _shape(halves: Array) -> tuple[int, int]:
    columns = 1 << len(halves) - len(halves) // 2
    return halves.shape[1] - columns, columns


@formula(reorder=True)
def _marginals(values: Array, rows: int, columns: int) -> Array:
    marginals = np.zeros(rows + columns)
    second = marginals[rows:]
    for i in range(rows):
        row, total = values[i * columns :], 0.0
        for j in range(columns):
            second[j] += row[j]
            total += row[j]
        marginals[i] = total
    return marginals


@formula(reorder=True, inline=True)
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@formula(reorder=True)
def _moments(population: Array, sums: Array, halves: Array) -> Array:
    length, (rows, columns) = len(sums), _shape(halves)
    marginals, covariance = _marginals(population, rows, columns), np.zeros((length, length))
    for locus in range(length):
        first, count, last = (0, rows, length // 2 - 1) if locus < length // 2 else (rows, columns, length - 1)
        for i in range(count):
            sums[locus, i >> last - locus & 1] += marginals[first + i]
        for i in range(count):
            halves[locus, first + i] = sums[locus, 0] if i >> last - locus & 1 else -sums[locus, 1]
    weighted = np.empty(rows + columns)
    for locus in range(length):
        for i in range(rows + columns):
            weighted[i] = halves[locus, i] * marginals[i]
        if locus >= length // 2:
            for i in range(rows):
                weighted[i] = _dot(halves[locus, rows:], population[i * columns :])
        for other in range(locus + 1):
            covariance[locus, other] = covariance[other, locus] = _dot(weighted, halves[other])
    return covariance


@formula(reorder=True)
def project(halves: Array, values: Array) -> Array:
    """The sum of `values` times each of ℓ functions."""
    rows, columns = _shape(halves)
    marginals, sums = _marginals(values, rows, columns), np.empty(len(halves))
    for k in range(len(halves)):
        sums[k] = _dot(marginals, halves[k])
    return sums


@formula
def project_difference(halves: Array, population: Array, others: Array, other: Array, changes: Array) -> Array:
    """`project` of the relative `changes` of one population, less that of another's on other functions."""
    return project(halves, population * changes) - project(others, other * changes)


@formula(reorder=True)
def combine(halves: Array, weights: Array) -> Array:
    """A weighted sum of ℓ functions, at every string."""
    rows, columns = _shape(halves)
    total, values = np.zeros(rows + columns), np.empty(rows * columns)
    for k in range(len(halves)):
        for i in range(rows + columns):
            total[i] += weights[k] * halves[k, i]
    for i in range(rows):
        row, first, second = values[i * columns :], total[i], total[rows:]
        for j in range(columns):
            row[j] = first + second[j]
    return values


@formula(reorder=True)
def deflate(diagonal: Array, population: Array, halves: Array, precisions: Array) -> None:
    """Scale each string's entry by the part of it that no tilt of independent loci accounts for: 1 − leverage."""
    distances = combine(halves * halves, precisions)
    for i in range(len(diagonal)):
        diagonal[i] *= max(1 - population[i] * (1 + distances[i]), 0.0)
