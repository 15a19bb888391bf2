"""The derivative of selection, in a form that takes as long to apply as to read.

Along moves that sum to 0, the derivative of level k's factor by level j's share is

    lower[k] if j < k,   own[k] if j = k,   plus Σ_r left[r, k] right[r, j] for a few terms r.

A rule fills in one flat array: lower, own, and then left and right for each term in turn.
"""

from typing import NamedTuple

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.compilation import formula
from gacore.scalars import Array, Number, zeros


@formula
def _add_multiple(out: Array, weight: Number, row: Array) -> None:
    if not weight == 0:  # noqa: SIM201 (a ball may be neither == nor != 0)
        for w in range(len(out)):
            out[w] += weight * row[w]


@formula
def _pull_back(table: Array, level_of: Array, p: Array, weights: Array, direct: Array, rows: Array) -> None:
    """Row j of `rows` becomes the gradient by p[j] of Σ_i rows[i] (weights[i] factor[i] + direct[i] p[i]) / Σp."""
    count, width, total = table.shape[1], rows.shape[1], p[0] * 0
    by_level, sums = zeros((count, width), total), zeros((len(table) // 2 + 1, width), total)
    above, mean = sums[0], sums[-1]
    for i in range(len(p)):
        total += p[i]
    for i in range(len(p)):
        _add_multiple(by_level[level_of[i]], weights[i] / total, rows[i])
    for r in range(1, len(table) // 2):
        for k in range(count):
            _add_multiple(sums[r], table[2 * r, k], by_level[k])
    for k in range(count - 1, -1, -1):
        row, lower, own = by_level[k], table[0, k], table[1, k]
        for w in range(width):
            row[w], above[w] = above[w] + own * row[w], above[w] + lower * row[w]
        for r in range(1, len(table) // 2):
            _add_multiple(row, table[2 * r + 1, k], sums[r])
    for j in range(len(p)):
        row, through_factors, own, share, unit = rows[j], by_level[level_of[j]], direct[j], p[j] / total, 1 / total
        for w in range(width):
            row[w] = (own * row[w] + through_factors[w]) * unit
            mean[w] += share * row[w]
    for j in range(len(p)):  # the population is scaled to sum to 1 first
        _add_multiple(rows[j], total * 0 - 1, mean)


class Slopes(NamedTuple):
    """The derivative of the factors at the population `p`."""

    table: Array
    level_of: Array
    p: Array
    arithmetic: Arithmetic

    def along(self, move: Array) -> Array:
        """The change in each level's factor as the levels' shares move."""
        lower, own = self.table[:2]
        changes: Array = own * move + (self.table[3::2] @ move) @ self.table[2::2]
        changes[1:] += lower[1:] * np.cumsum(move[:-1])
        return changes

    def pull_back(self, rows: Array, factor: Array) -> Array:
        """Overwrite the derivatives by each entry of the selected population with those by each entry of `p`."""
        self.arithmetic.run(_pull_back)(self.table, self.level_of, self.p, self.p, factor, rows)
        return rows

    def gradient(self, weights: Array) -> Array:
        """The gradient of weights · factor / Σp."""
        rows = self.arithmetic.zeros((len(weights), 1)) + 1
        self.arithmetic.run(_pull_back)(self.table, self.level_of, self.p, weights, self.p * 0, rows)
        return rows[:, 0]
