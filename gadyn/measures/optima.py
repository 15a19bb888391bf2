"""The strings at which a hill climber stops."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gacore.ga import GA
from gacore.landscapes.base import Landscape, landscape_of
from gacore.landscapes.neighbours import local_optimum_flags
from gacore.scalars import Array
from gacore.stored import stored_as
from gadyn.measures.listing import SHOWN, listed, texts
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@stored_as("LocalOptima")
@dataclass(frozen=True, eq=False, repr=False)
class LocalOptima(Result):
    """Strings with no fitter neighbour one bit away, by falling fitness.

    Attributes
    ----------
    landscape : Landscape
        What was measured.
    indices, fitness : ndarray
        Each optimum's index, `int(string, 2)`, and its fitness.
    strict : ndarray of bool
        Whether it has no equally fit neighbour either.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.local_optima(gd.FitnessTable([1, 1, 0, 3])).strict.tolist()
    [True, False]
    """

    landscape: Landscape
    indices: Array = along("optimum")
    fitness: Array = along("optimum")
    strict: Array = along("optimum")

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def strings(self) -> list[str]:
        """Each optimum as text."""
        return texts(self.indices, self.landscape.length)

    def headline(self) -> str:
        counts = f"{len(self):,}, with {self.strict.sum():,} strict"
        return f"Local optima of {type(self.landscape).__name__}: {counts}" + ", the best shown" * (len(self) > SHOWN)

    def shown_columns(self) -> Columns:
        return LocalOptima(self.landscape, *(a[:SHOWN] for a in (self.indices, self.fitness, self.strict))).columns()

    def columns(self) -> Columns:
        return {"string": self.strings, "fitness": self.fitness, "strict": self.strict}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each optimum's fitness against its distance from the best."""
        return draw("measures:plot_local_optima", self, ax)


def local_optima(landscape: Landscape | GA, strict: bool = False) -> LocalOptima:
    """Every string at which a hill climber stops, found among all 2^ℓ.

    Parameters
    ----------
    landscape : Landscape or GA
        The landscape, or a GA that has it.
    strict : bool
        Leave out those on a plateau.

    Returns
    -------
    LocalOptima

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.local_optima(gd.FitnessTable([2, 1, 1, 3])).strings
    ['11', '00']
    """
    landscape = landscape_of(landscape)
    table = listed(landscape, "local optima")
    is_optimum, is_strict = local_optimum_flags(table)
    found = np.flatnonzero(is_strict if strict else is_optimum)
    found = found[np.argsort(-table[found], kind="stable")]
    return LocalOptima(landscape, found, table[found], is_strict[found])
