"""The strings, by their number of ones."""

from collections.abc import Mapping
from fractions import Fraction
from math import comb, perm
from typing import Any

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.ga import GA
from gacore.partitions.base import Partition
from gacore.partitions.invariance import operator_violation, rates_vary
from gacore.scalars import Array
from gacore.strings import unitations


class UnitationClasses(Partition):
    """Populations with one frequency for each number of ones, from 0 to ℓ.

    A GA respects these classes if no permutation of the loci changes its fitness or its operators.

    Parameters
    ----------
    length : int
        The number of loci.

    Examples
    --------
    >>> import gadyn as gd
    >>> classes = gd.UnitationClasses(4)
    >>> classes.uniform().tolist()
    [0.0625, 0.25, 0.375, 0.25, 0.0625]
    >>> classes.violation(gd.GA(gd.Needle(4, 2), crossover=gd.OnePointCrossover()))
    'OnePointCrossover tells loci apart, unlike UniformCrossover and GenePool'
    """

    kind = "unitation"
    axis_label = "number of ones"
    is_numbered = True

    def __init__(self, length: int) -> None:
        super().__init__(length, length + 1)

    def labels(self) -> list[str]:
        return list(map(str, range(self.size)))

    def class_of(self, bits: Array) -> Array:
        ones: Array = bits.sum(axis=-1, dtype=np.int64)
        return ones

    def violation(self, ga: GA) -> str | None:
        if (cause := operator_violation(ga)) is not None:
            return cause
        if rates_vary(ga):
            return "the mutation rate differs between loci"
        if ga.landscape.unitation_values() is None:
            return f"fitness in {type(ga.landscape).__name__} depends on more than the number of ones"
        return None

    def classes(self) -> Array:
        self._require_listable()
        return unitations(self.length)

    def class_sizes(self) -> list[int]:
        return [comb(self.length, u) for u in range(self.size)]

    def representatives(self) -> Array:
        return np.tri(self.size, self.length, -1, np.uint8)

    def schema_shares(self, defined: Mapping[int, int]) -> list[Fraction]:
        """Each class deals its alleles out to the loci without replacement."""
        ones, ways = sum(defined.values()), perm(self.length, len(defined))
        return [Fraction(perm(self.length - u, len(defined) - ones) * perm(u, ones), ways) for u in range(self.size)]

    def allele_frequencies(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        pair = np.stack([self.schema_frequency(p, {0: allele}, arithmetic) for allele in (0, 1)], axis=-1)
        return np.repeat(pair[..., None, :], self.length, axis=-2)

    def disequilibria(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        d = arithmetic.zeros((*p.shape[:-1], self.length, self.length))
        if self.length > 1:
            d[...] = np.asarray(self._disequilibrium(p, 0, 1, arithmetic))[..., None, None]
        return d

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "length": self.length}
