"""Statistics of populations of strings. Each function takes one population, or rows of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fullmodel import FullModel
from fullmodel.formulas import allele_sums
from gacore.arithmetic import EXACT, FLOAT64, Arithmetic
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.landscapes.structure import read_schema
from gacore.scalars import Array, Number
from gacore.spaces import Simplex
from gacore.validation import unknown
from gadyn.results.base import Result, along
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = ("D", "D'", "r2")


def allele_frequencies(population: Any) -> Array:
    """The frequency of 1 at each locus."""
    ones: Array = _for_each(population, lambda p, arithmetic: allele_sums(p, arithmetic)[:, 1])
    return ones


def schema_frequency(population: Any, schema: str) -> Number:
    """The share of the population that matches a schema such as "1*0*"."""

    def share(p: Array, arithmetic: Arithmetic) -> Number:
        length = len(p).bit_length() - 1
        defined = read_schema(schema, length)
        return p.reshape((2,) * length)[(*(defined.get(locus, slice(None)) for locus in range(length)), ...)].sum()

    return _for_each(population, share)


def linkage_disequilibrium(population: Any, measure: str = "D") -> Array:
    """The matrix over pairs of loci of D = p11 p00 − p10 p01, of Lewontin's "D'", or of "r2".

    A locus with itself has D = p (1 − p). The other two measures are NaN where a locus has only one allele.
    """
    if measure not in MEASURES:
        raise unknown("measure", measure, MEASURES)

    def matrix(p: Array, arithmetic: Arithmetic) -> Array:
        zero, one = allele_sums(p, arithmetic).T
        d: Array = np.diag(zero * one) + arithmetic.number(0)
        for locus in range(len(d) - 1):
            given = p.reshape(1 << locus, 2, -1).sum(axis=0)
            (p00, p01), (p10, p11) = (allele_sums(rest, arithmetic).T for rest in given)
            d[locus, locus + 1 :] = d[locus + 1 :, locus] = p11 * p00 - p10 * p01
        if measure == "D":
            return d
        if measure == "r2":
            return _ratio(d, d.diagonal()) * _ratio(d, d.diagonal()).T
        coupling, repulsion = np.outer(one, zero), np.minimum(np.outer(one, one), np.outer(zero, zero))
        return _ratio(d, np.where(d > 0, np.minimum(coupling, coupling.T), repulsion))

    matrices: Array = _for_each(population, matrix)
    return matrices


def _ratio(top: Array, bottom: Array) -> Array:
    ratio: Array = np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom != 0)
    return ratio


def _for_each(populations: Any, statistic: Callable[[Array, Arithmetic], Any]) -> Any:
    given = np.asarray(populations)
    size = given.shape[-1] if given.ndim in (1, 2) else 0
    if size < 2 or size & (size - 1):
        raise InputError(
            f"the population has shape {given.shape}, but must have a frequency for each of the 2^ℓ strings; "
            "for unitation classes, pass model.lift(population)"
        )
    arithmetic = EXACT if given.dtype == object else FLOAT64
    values = [statistic(Simplex(size).validate(p, arithmetic), arithmetic) for p in np.atleast_2d(given)]
    return values[0] if given.ndim == 1 else np.array(values)


@dataclass(frozen=True, eq=False, repr=False)
class LocusStatistics(Result):
    """Allele frequencies and pairwise linkage disequilibrium, by the landscape's names for its loci."""

    loci: tuple[str, ...]
    measure: str
    frequencies: Array = along("locus")
    disequilibrium: Array = along("locus", "other_locus")

    def headline(self) -> str:
        return f"The frequency of allele 1 at each locus, and linkage disequilibrium as {self.measure}"

    def columns(self) -> Columns:
        pairs = {f"{self.measure} with {name}": row for name, row in zip(self.loci, self.disequilibrium, strict=True)}
        return {"locus": self.loci, "frequency": self.frequencies, **pairs}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The disequilibrium between each pair of loci."""
        from gadyn.strings.measure_figures import plot_disequilibrium

        return plot_disequilibrium(self, ax)


def locus_statistics(model: Engine, population: Any, measure: str = "D") -> LocusStatistics:
    """`allele_frequencies` and `linkage_disequilibrium` of one population of either model, as a labelled table."""
    if not isinstance(model, Engine):
        raise InputError(f"locus_statistics takes a FullModel or a UnitationModel first, not {model!r}")
    p = model.space.validate(population, model.arithmetic) if isinstance(model, FullModel) else model.lift(population)
    names = model.ga.landscape.locus_names
    return LocusStatistics(names, measure, allele_frequencies(p), linkage_disequilibrium(p, measure))
