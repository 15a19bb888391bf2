"""The finest partition: each string is a class of its own."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.ga import GA
from gacore.partitions.base import Partition
from gacore.scalars import Array, Number


class Strings(Partition):
    """Populations with one frequency for each string, at the index `int(string, 2)`. Every GA respects it.

    Parameters
    ----------
    length : int
        The number of loci.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Strings(2).labels()
    ['00', '01', '10', '11']
    """

    kind = "strings"
    axis_label = "string"
    index_label = "string index"

    def __init__(self, length: int) -> None:
        super().__init__(length, 1 << length)

    def labels(self) -> list[str]:
        return [format(index, f"0{self.length}b") for index in range(self.size)]

    def class_of(self, bits: Array) -> Array:
        self._require_listable()
        indices: Array = bits @ (1 << np.arange(self.length)[::-1])
        return indices

    def violation(self, ga: GA) -> None:
        return None

    def singles_out(self, strings: Array) -> bool:
        return True

    def classes(self) -> Array:
        return np.arange(self._require_listable())

    def uniform(self, arithmetic: Arithmetic = FLOAT64) -> Array:
        return np.full(self.size, arithmetic.number(Fraction(1, self.size)))

    def schema_frequency(self, p: Array, defined: Mapping[int, int], arithmetic: Arithmetic = FLOAT64) -> Number:
        return self._instances(p, defined).sum(axis=-1)

    def allele_frequencies(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        return _marginals(p)

    def disequilibria(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        d = arithmetic.zeros((*p.shape[:-1], self.length, self.length))
        for locus in range(self.length - 1):
            halves = p.reshape(*p.shape[:-1], 2, -1)
            (p00, p01), (p10, p11) = np.moveaxis(_marginals(halves), (-3, -1), (0, 1))
            d[..., locus, locus + 1 :] = d[..., locus + 1 :, locus] = p11 * p00 - p10 * p01
            p = halves[..., 0, :] + halves[..., 1, :]
        return d

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "length": self.length}


def _marginals(p: Array) -> Array:
    """All loci in O(2^ℓ), by summing out one after another."""
    sums = []
    while p.shape[-1] > 1:
        halves = p.reshape(*p.shape[:-1], 2, -1)
        sums.append(halves.sum(axis=-1))
        p = halves[..., 0, :] + halves[..., 1, :]
    return np.stack(sums, axis=-2)
