"""The change in mean unitation over a generation, without cancellation.

Crossover conserves it. Selection enters through differences between factors, which are exactly zero
between tied classes, and mutation through its two rates. So a change of 1e-30 keeps its digits.
"""

import numpy as np

from gacore.compilation import compiled, formula
from gacore.scalars import Array, index_of_largest
from gacore.selection.slopes import Slopes


@formula
def excess(p: Array, factor: Array) -> Array:
    """factor − 1, using that the factors average to 1."""
    reference, total, mean = factor[index_of_largest(p)], 0.0, 0.0
    for u in range(len(p)):
        total += p[u]
        mean += p[u] * (factor[u] - reference)
    result = np.empty(len(p))
    for u in range(len(p)):
        result[u] = (factor[u] - reference) - mean / total
    return result


@formula
def unitation_change(p: Array, factor: Array, up: float, down: float, out: Array) -> float:
    """The change in ū for the population p / Σp. The two rows of `out` get u − ū and the size of each class's terms."""
    length, mode = len(p) - 1, index_of_largest(p)
    total, offset = 0.0, 0.0
    for u in range(length + 1):
        total += p[u]
        offset += (u - mode) * p[u]
    centred, sizes, change = out[0], out[1], 0.0
    for u in range(length + 1):
        centred[u] = (u - mode) - offset / total
        selected = centred[u] * (factor[u] - factor[mode])
        gained, lost = factor[u] * (length - u) * up, factor[u] * u * down
        change += p[u] * (selected + (gained - lost))
        sizes[u] = abs(selected) + gained + lost
    return change / total


def unitation_change_gradient(
    slopes: Slopes, fitness: Array, factor: Array, centred: Array, up: float, down: float
) -> Array:
    """The gradient of that change, along directions that sum to zero."""
    p, ones = slopes.p, np.arange(len(factor))
    mode, mutated = p.argmax(), ones[::-1] * up - ones * down
    selected = p * centred * (fitness != fitness[mode])
    selected[mode] = -selected.sum()
    gradient: Array = centred * compiled(excess)(p, factor) + factor * mutated
    gradient += slopes.gradient(selected + p * mutated)
    gradient -= p @ gradient
    return gradient
