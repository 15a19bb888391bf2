"""Statistics of the loci in a population of any model of a GA.

Each function takes the model, because an array of 4, 8 or 16 frequencies may be of strings or of classes. The
population may be a fixed point, a trajectory or rows of populations, which give a row of results each.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

import numpy as np

from gacore.engine import Engine
from gacore.errors import InputError
from gacore.landscapes.structure import read_schema
from gacore.scalars import Array, Number
from gacore.spaces import StateLike
from gacore.stored import stored_as
from gacore.validation import unknown
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Measure = Literal["D", "D'", "r2"]


class _HasPopulation(Protocol):
    @property
    def population(self) -> Array: ...


class _HasPopulations(Protocol):
    @property
    def populations(self) -> Array: ...


type Populations = StateLike | _HasPopulation | _HasPopulations


def allele_frequencies(model: Engine, population: Populations) -> Array:
    """The frequency of 1 at each locus.

    Parameters
    ----------
    model : Engine
        The population's model, which says what its entries are.
    population : array_like, FixedPoint or Trajectory
        One population. Rows of them give a row of results each.

    Returns
    -------
    ndarray of shape (..., length)

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.OneMax(2)))
    >>> gd.allele_frequencies(model, [0.5, 0.25, 0, 0.25]).tolist()
    [0.25, 0.5]
    """
    p = _read(model, population)
    return model.space.allele_frequencies(p, model.arithmetic)[..., 1]


def schema_frequency(model: Engine, population: Populations, schema: str) -> Number:
    """The share of the population that matches a schema such as "1*0*".

    Parameters
    ----------
    model : Engine
        The population's model, which says what its entries are.
    population : array_like, FixedPoint or Trajectory
        One population. Rows of them give a row of results each.
    schema : str
        A 0, 1 or * for each locus.

    Returns
    -------
    number or ndarray

    Examples
    --------
    >>> import gadyn as gd
    >>> classes = gd.UnitationModel(gd.GA(gd.OneMax(4)))
    >>> float(gd.schema_frequency(classes, classes.vertex(1), "1*0*"))
    0.25
    """
    p, defined = _read(model, population), read_schema(schema, model.length)
    return model.space.schema_frequency(p, defined, model.arithmetic)


def linkage_disequilibrium(model: Engine, population: Populations, measure: Measure = "D") -> Array:
    """The matrix over pairs of loci of D = p11 p00 − p10 p01, of Lewontin's "D'", or of "r2".

    A locus with itself has D = p (1 − p). The other two measures are NaN where a locus has only one allele.

    Parameters
    ----------
    model : Engine
        The population's model, which says what its entries are.
    population : array_like, FixedPoint or Trajectory
        One population. Rows of them give a row of results each.
    measure : {"D", "D'", "r2"}
        D itself, D over the furthest it could go at these allele frequencies (Lewontin), or the squared correlation.

    Returns
    -------
    ndarray of shape (..., length, length)

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.OneMax(2)))
    >>> gd.linkage_disequilibrium(model, [0, 0.5, 0.5, 0]).tolist()
    [[0.25, -0.25], [-0.25, 0.25]]
    """
    if measure not in get_args(Measure):
        raise unknown("measure", measure, get_args(Measure))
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


def _read(model: Engine, population: Populations) -> Array:
    if not isinstance(model, Engine):
        raise InputError(f"the first argument must be the population's model, not a {type(model).__name__}")
    source = getattr(population, "model", model).space
    if source.to_dict() != model.space.to_dict():
        raise InputError(f"the population is on {source!r}, but the model is on {model.space!r}", "pass its own model")
    given: Any = getattr(population, "populations", getattr(population, "population", population))
    if np.ndim(given) == 2:
        return np.array([model.space.validate(row, model.arithmetic) for row in given])
    return model.space.validate(given, model.arithmetic)


def _ratio(top: Array, bottom: Array) -> Array:
    ratio: Array = np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom != 0)
    return ratio


@stored_as("LocusStatistics")
@dataclass(frozen=True, eq=False, repr=False)
class LocusStatistics(Result):
    """Allele frequencies and pairwise linkage disequilibrium, by the landscape's names for its loci.

    Attributes
    ----------
    loci : tuple of str
        The name of each locus.
    measure : {"D", "D'", "r2"}
        What `disequilibrium` holds.
    frequencies : ndarray
        The frequency of 1 at each locus.
    disequilibrium : ndarray
        The measure for each pair of loci.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.FitnessTable([1, 2, 3, 4], loci=["a", "b"])))
    >>> gd.locus_statistics(model, model.uniform()).loci
    ('a', 'b')
    """

    loci: tuple[str, ...]
    measure: Measure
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


def locus_statistics(model: Engine, population: Populations, measure: Measure = "D") -> LocusStatistics:
    """`allele_frequencies` and `linkage_disequilibrium` of one population, as a labelled table.

    Parameters
    ----------
    model : Engine
        The population's model, which says what its entries are.
    population : array_like or FixedPoint
        One population.
    measure : {"D", "D'", "r2"}
        D itself, D over the furthest it could go at these allele frequencies (Lewontin), or the squared correlation.

    Returns
    -------
    LocusStatistics

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.OneMax(2)))
    >>> gd.locus_statistics(model, [0, 0.5, 0.5, 0], "r2").disequilibrium.tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    p = _read(model, population)
    if p.ndim > 1:
        raise InputError(f"locus_statistics takes one population, not {len(p)}; pass one, such as trajectory.final")
    names = model.ga.landscape.locus_names
    return LocusStatistics(names, measure, allele_frequencies(model, p), linkage_disequilibrium(model, p, measure))
