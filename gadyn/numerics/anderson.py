"""Anderson's acceleration: the blend of the last few iterates that has the least residual."""

import numpy as np

from gacore.compilation import compiled, formula
from gacore.scalars import Array
from gadyn.numerics.tolerances import ACCURACY, TINY

_DEPTH = 6


class Anderson:
    """Remembers how the last few steps changed a residual, whose entries count by their `weights`."""

    def __init__(self, weights: Array) -> None:
        self.weights, self.count = weights, 0
        self._steps, self._changes = np.empty((2, _DEPTH, len(weights)))
        self._products = np.empty((_DEPTH, _DEPTH))

    def blend(self, step: Array, before: Array, after: Array) -> Array:
        """Two rows, given a step and the residuals around it: the way to the best blend, and the residual there."""
        self.count += 1
        return compiled(_blend)(
            self._steps, self._changes, self._products, self.count, self.weights, step, before, after
        )


@formula(reorder=True)
def _blend(
    steps: Array, changes: Array, products: Array, count: int, weights: Array, step: Array, before: Array, after: Array
) -> Array:
    size, newest, count = len(step), (count - 1) % _DEPTH, min(count, _DEPTH)
    latest, overlaps, blend = changes[newest], np.empty(count), np.empty((2, size))
    for i in range(size):
        steps[newest, i], latest[i] = step[i], after[i] - before[i]
        blend[0, i], blend[1, i] = 0.0, after[i]
    for k in range(count):
        product = overlap = 0.0
        for i in range(size):
            weighted = weights[i] * changes[k, i]
            product += weighted * latest[i]
            overlap += weighted * after[i]
        products[k, newest] = products[newest, k] = product
        overlaps[k] = overlap
    _solve(products[:count, :count].copy(), overlaps)
    way, residual = blend[0], blend[1]
    for k in range(count):
        share = overlaps[k]
        for i in range(size):
            way[i] -= share * steps[k, i]
            residual[i] -= share * changes[k, i]
    return blend


@formula
def _solve(products: Array, values: Array) -> None:
    """The normal equations in place, with a ridge for steps that have become dependent."""
    count = len(values)
    for k in range(count):
        products[k, k] += ACCURACY * products[k, k] + TINY
    for k in range(count):
        for row in range(count):
            if row != k:
                factor = products[row, k] / products[k, k]
                values[row] -= factor * values[k]
                for column in range(k, count):
                    products[row, column] -= factor * products[k, column]
    for k in range(count):
        values[k] /= products[k, k]
