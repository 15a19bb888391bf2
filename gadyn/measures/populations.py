"""Statistics of the loci in a population of either model.

Each function takes the model, because an array of 4, 8 or 16 frequencies may be of strings or of classes. The
population may be a fixed point, a trajectory or rows of populations, which give a row of results each.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.engine import Engine
from gacore.errors import InputError
from gacore.landscapes.structure import read_schema
from gacore.scalars import Array, Number
from gacore.validation import unknown
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = ("D", "D'", "r2")


def allele_frequencies(model: Engine, population: Any) -> Array:
    """The frequency of 1 at each locus."""
    p = _read(model, population)
    return model.space.allele_frequencies(p, model.arithmetic)[..., 1]


def schema_frequency(model: Engine, population: Any, schema: str) -> Number:
    """The share of the population that matches a schema such as "1*0*"."""
    p, defined = _read(model, population), read_schema(schema, model.length)
    return model.space.schema_frequency(p, defined, model.arithmetic)


def linkage_disequilibrium(model: Engine, population: Any, measure: str = "D") -> Array:
    """The matrix over pairs of loci of D = p11 p00 − p10 p01, of Lewontin's "D'", or of "r2".

    A locus with itself has D = p (1 − p). The other two measures are NaN where a locus has only one allele.
    """
    if measure not in MEASURES:
        raise unknown("measure", measure, MEASURES)
    p = _read(model, population)
    alleles, d = model.space.allele_frequencies(p, model.arithmetic), model.space.disequilibria(p, model.arithmetic)
    zero, one, loci = alleles[..., :1], alleles[..., 1:], np.arange(model.length)
    d[..., loci, loci] = (zero * one)[..., 0]
    if measure == "D":
        return d
    if measure == "r2":
        slopes = _ratio(d, zero * one)
        squared: Array = slopes * slopes.mT
        return squared
    coupling, repulsion = one * zero.mT, np.minimum(one * one.mT, zero * zero.mT)
    return _ratio(d, np.where(d > 0, np.minimum(coupling, coupling.mT), repulsion))


def _read(model: Engine, population: Any) -> Array:
    if not isinstance(model, Engine):
        raise InputError(f"the first argument must be the population's model, not a {type(model).__name__}")
    given = getattr(population, "populations", getattr(population, "population", population))
    if np.ndim(given) == 2:
        return np.array([model.space.validate(row, model.arithmetic) for row in given])
    return model.space.validate(given, model.arithmetic)


def _ratio(top: Array, bottom: Array) -> Array:
    ratio: Array = np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom != 0)
    return ratio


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

    def plot(self, ax: Axes | None = None) -> Axes:
        """The disequilibrium between each pair of loci."""
        return draw("measures:plot_disequilibrium", self, ax)


def locus_statistics(model: Engine, population: Any, measure: str = "D") -> LocusStatistics:
    """`allele_frequencies` and `linkage_disequilibrium` of one population, as a labelled table."""
    p = _read(model, population)
    if p.ndim > 1:
        raise InputError(f"locus_statistics takes one population, not {len(p)}; pass one, such as trajectory.final")
    names = model.ga.landscape.locus_names
    return LocusStatistics(names, measure, allele_frequencies(model, p), linkage_disequilibrium(model, p, measure))
