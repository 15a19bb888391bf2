"""A landscape in the Walsh basis."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from fullmodel import walsh_sums
from gacore.arithmetic import EXACT, FLOAT64
from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gacore.strings import as_bits, as_text, index_bits, unitations
from gadyn.measures.listing import SHOWN, listed, texts
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@stored_as("WalshCoefficients")
@dataclass(frozen=True, eq=False, repr=False)
class WalshCoefficients(Result):
    """f(x) = Σ_s coefficients[s] (−1)^(x·s), where s marks a set of loci as a string's index does.

    `result["0110"]` is the coefficient of loci 1 and 2, and coefficient 0 is the mean fitness.

    Attributes
    ----------
    landscape : Landscape
        What was measured.
    coefficients : ndarray
        One for each of the 2^ℓ sets of loci.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.walsh_coefficients(gd.FitnessTable([0, 0, 0, 4])).variance_by_order.tolist()
    [0.0, 2.0, 1.0]
    """

    landscape: Landscape
    coefficients: Array = along("mask")

    def __getitem__(self, mask: int | str) -> Number:
        return self.coefficients[int(as_text(as_bits(mask, self._length)), 2) if isinstance(mask, str) else mask]

    @property
    def _length(self) -> int:
        return self.landscape.length

    @property
    def variance_by_order(self) -> Array:
        """Entry k is the variance in fitness that interactions of k loci explain. Entry 0 is 0."""
        variance = np.zeros_like(self.coefficients[: self._length + 1])
        np.add.at(variance, unitations(self._length)[1:], self.coefficients[1:] ** 2)
        return variance

    def headline(self) -> str:
        return f"Walsh coefficients of {type(self.landscape).__name__} on {self._length} loci, the largest shown"

    def columns(self) -> Columns:
        return self._rows(np.arange(len(self.coefficients)))

    def shown_columns(self) -> Columns:
        if self.landscape.terms().is_symbolic:
            return self.columns()
        return self._rows(np.argsort(-np.abs(self.coefficients.astype(float)), kind="stable")[:SHOWN])

    def _rows(self, masks: Array) -> Columns:
        names = self.landscape.locus_names
        return {
            "mask": texts(masks, self._length),
            "loci": [" × ".join(compress(names, bits)) for bits in index_bits(masks, self._length).tolist()],
            "order": np.bitwise_count(masks).astype(int),
            "coefficient": self.coefficients[masks],
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The share of the variance at each order."""
        return draw("measures:plot_walsh_spectrum", self, ax)


def walsh_coefficients(landscape: Landscape | GA, exact: bool = False) -> WalshCoefficients:
    """The landscape in the Walsh basis, w_s = 2^−ℓ Σ_x f(x) (−1)^(x·s), in O(ℓ 2^ℓ).

    Parameters
    ----------
    landscape : Landscape or GA
        The landscape, or a GA that has it.
    exact : bool
        Give fractions or symbols in place of floats.

    Returns
    -------
    WalshCoefficients

    Examples
    --------
    >>> import gadyn as gd
    >>> float(gd.walsh_coefficients(gd.FitnessTable([0, 0, 0, 4]))["11"])
    1.0
    """
    landscape = landscape_of(landscape)
    table = listed(landscape, "Walsh coefficients", exact)
    return WalshCoefficients(landscape, walsh_sums(table, EXACT if exact else FLOAT64) / len(table))
