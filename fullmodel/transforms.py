"""One 2 × 2 matrix applied at each locus: bitwise mutation, the Walsh transform, and changes of basis."""

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.compilation import formula
from gacore.scalars import Array, Number

_CACHED_LOCI = 10


def per_locus(matrices: Array, values: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
    """Multiply a vector by the matrices' Kronecker product K, in O(ℓ 2^ℓ). A flattened matrix A becomes K Aᵀ."""
    if len(matrices) >= _CACHED_LOCI + 4 and len(values) == 1 << len(matrices):
        return arithmetic.run(_in_blocks)(matrices, values.copy())
    return arithmetic.run(rotate_through)(matrices, values, np.empty_like(values), np.empty_like(values))


def walsh_sums(values: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
    """Σ_x (−1)^(x·s) values[..., x] for each s, which becomes the first index."""
    signs = arithmetic.array([[[1, 1], [1, -1]]] * (values.shape[-1].bit_length() - 1))
    return per_locus(signs, values.ravel(), arithmetic).reshape(values.shape[::-1])


@formula
def rotate_through(matrices: Array, source: Array, target: Array, spare: Array) -> Array:
    """Each pass takes the last loci and puts them first, which keeps every loop long and contiguous."""
    locus = len(matrices) - 1
    while locus >= 0:
        if locus == 0:
            _last_locus(matrices[0], source, target)
        else:
            _last_two_loci(matrices[locus - 1], matrices[locus], source, target)
        source, target, spare = target, spare, target
        locus -= 2
    return source


@formula
def _in_blocks(matrices: Array, values: Array) -> Array:
    """In place: the first loci of each stretch, until the stretches fit the fastest cache."""
    leading = (len(matrices) - _CACHED_LOCI + 1) // 2 * 2
    size = len(values) >> leading
    target, spare = np.empty_like(values[:size]), np.empty_like(values[:size])
    for first in range(0, len(values), size):
        for locus in range(0, leading, 2):
            stretch = len(values) >> locus
            if first % stretch == 0:
                _first_two_loci(matrices[locus], matrices[locus + 1], values[first : first + stretch])
        block = values[first : first + size]
        done = rotate_through(matrices[leading:], block, target, spare)
        for i in range(size):
            block[i] = done[i]
    return values


@formula(reorder=True, inline=True)
def _last_locus(m: Array, source: Array, target: Array) -> None:
    half = len(source) // 2
    m00, m01, m10, m11, high = m[0, 0], m[0, 1], m[1, 0], m[1, 1], target[half:]
    for i in range(half):
        a, b = source[2 * i], source[2 * i + 1]
        target[i], high[i] = m00 * a + m01 * b, m10 * a + m11 * b


@formula(reorder=True, inline=True)
def _last_two_loci(m: Array, k: Array, source: Array, target: Array) -> None:
    quarter, entries = len(source) // 4, _entries(m, k)
    second, third, fourth = target[quarter:], target[2 * quarter :], target[3 * quarter :]
    for i in range(quarter):
        given = source[4 * i], source[4 * i + 1], source[4 * i + 2], source[4 * i + 3]
        target[i], second[i], third[i], fourth[i] = _two_loci(entries, given)


@formula(reorder=True, inline=True)
def _first_two_loci(m: Array, k: Array, values: Array) -> None:
    quarter, entries = len(values) // 4, _entries(m, k)
    second, third, fourth = values[quarter:], values[2 * quarter :], values[3 * quarter :]
    for i in range(quarter):
        values[i], second[i], third[i], fourth[i] = _two_loci(entries, (values[i], second[i], third[i], fourth[i]))


@formula(inline=True)
def _entries(m: Array, k: Array) -> tuple[Number, ...]:
    """Read once, so that the loops keep them in registers."""
    return m[0, 0], m[0, 1], m[1, 0], m[1, 1], k[0, 0], k[0, 1], k[1, 0], k[1, 1]


@formula(reorder=True, inline=True)
def _two_loci(entries: tuple[Number, ...], given: tuple[Number, ...]) -> tuple[Number, ...]:
    m00, m01, m10, m11, k00, k01, k10, k11 = entries
    a, b, c, d = given
    a, b, c, d = k00 * a + k01 * b, k10 * a + k11 * b, k00 * c + k01 * d, k10 * c + k11 * d
    return m00 * a + m01 * c, m00 * b + m01 * d, m10 * a + m11 * c, m10 * b + m11 * d
