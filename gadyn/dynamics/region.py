"""Two-parameter maps of stability, as results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gacore.errors import InputError, SolverError
from gacore.model import Model
from gacore.scalars import Array
from gacore.stored import stored_as
from gadyn.dynamics.diagram import Interval
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@stored_as("Region")
@dataclass(frozen=True, eq=False, repr=False)
class Region(Result):
    """How many fixed points are stable across a plane of two parameters. Pairs are in the order given.

    Attributes
    ----------
    parameters : pair of str
        The two paths.
    curves, kinds : tuple
        Curves of bifurcations, each with one pair of values to a row, and the kind along each.
    cusps : list of pairs
        Where two curves of folds meet.
    counts : ndarray
        The number of stable fixed points on the grid `first` × `second`, or −1 where it is unknown.
    windows : dict or None
        Where a parameter takes whole values: the bistable intervals of the other one, for each of them.
    model, logarithmic, first, second
        The model, whether each axis is logarithmic, and the grid's values along each.
    discrete, slices : int or None
        Which parameter takes whole values, and the number of diagrams that stand in for curves, if any do.
    asymmetric, uncounted, unfinished : bool, bool, tuple of str
        Whether the counts include asymmetric attractors, whether they are lower bounds, and what was left open.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(10, 6)))
    >>> region = gd.bistability_region(model, ("mutation.rate", (0.05, 0.2)), ("landscape.length", (10, 11)))
    >>> [round(end, 4) for end in region.windows[10][0]]
    [0.0837, 0.1131]
    """

    model: Model
    parameters: tuple[str, str]
    logarithmic: tuple[bool, bool]
    curves: tuple[Array, ...]
    """Curves of bifurcations, each an array of solved points with one pair to a row."""
    kinds: tuple[str, ...]
    """The bifurcation along each curve. Where a parameter takes whole values, each curve is one "window"."""
    cusps: list[tuple[float, float]]
    first: Array = along("first")
    second: Array = along("second")
    counts: Array = along("first", "second")
    """The number of stable fixed points on the grid `first` × `second`, or −1 where it is unknown."""
    windows: dict[int, list[Interval]] | None = None
    """Where a parameter takes whole values: the bistable intervals of the other one, for each of them."""
    discrete: int | None = None
    """Which parameter that is, 0 or 1."""
    uncounted: bool = False
    """Whether the search for asymmetric attractors was cut short somewhere, so that counts are only lower bounds."""
    unfinished: tuple[str, ...] = ()
    slices: int | None = None
    """Where curves could not be followed, as across kinks: the number of diagrams that were joined up instead."""
    asymmetric: bool = False
    """Whether the counts include attractors that break the model's symmetry."""

    @property
    def complete(self) -> bool:
        return not self.unfinished

    def stable_count(self, first: float, second: float) -> int:
        """`counts` at the grid point nearest to a pair. Very near a curve, ask `fixed_points` instead."""
        index = []
        for name, grid, value in zip(self.parameters, (self.first, self.second), (first, second), strict=True):
            if not grid[0] <= value <= grid[-1]:
                raise InputError(f"{name} is {value}, outside this region's range {grid[0]:g} to {grid[-1]:g}")
            index.append(int(np.abs(grid - value).argmin()))
            if self.discrete == len(index) - 1 and grid[index[-1]] != value:
                raise InputError(f"{name} is {value}, which is not one of this region's separate values")
        if (count := int(self.counts[tuple(index)])) < 0:
            raise SolverError(f"this region is incomplete at ({first}, {second}); ask fixed_points there")
        return count

    def headline(self) -> str:
        most = max(int(self.counts.max()), 2 * any((self.windows or {}).values()))
        lines = [f"Over {' and '.join(self.parameters)}: up to {counted(most, 'stable fixed point')}"]
        lines += [f"Cusp at {self.parameters[0]} = {a:.8g}, {self.parameters[1]} = {b:.8g}" for a, b in self.cusps]
        if self.slices:
            lines.append(
                f"Joined up from diagrams at {self.slices} values of {self.parameters[1]}; cusps may be missed"
            )
        if self.uncounted:
            lines.append("Asymmetric attractors may be uncounted: the search for them was cut short")
        return "\n".join(lines + [f"Incomplete: {what}" for what in self.unfinished])

    def varied_parameters(self) -> tuple[str, ...]:
        return self.parameters

    def shown_columns(self) -> Columns:
        if self.windows is not None:
            return self.columns()
        ends = {
            f"{name} {word}": [extreme(curve[:, index]) for curve in self.curves]
            for index, name in enumerate(self.parameters)
            for word, extreme in (("from", min), ("to", max))
        }
        return {"curve": self.kinds, **ends}

    def columns(self) -> Columns:
        if self.windows is not None and self.discrete is not None:
            rows = [(value, *w) for value, windows in self.windows.items() for w in windows or [(np.nan, np.nan)]]
            other = self.parameters[1 - self.discrete]
            names = self.parameters[self.discrete], f"{other} from", f"{other} to"
            return dict(zip(names, zip(*rows, strict=True), strict=True))
        points = np.concatenate([np.empty((0, 2)), *self.curves])
        index = np.repeat(np.arange(len(self.curves)), [len(curve) for curve in self.curves]).astype(int)
        return {
            "curve": index,
            "kind": [self.kinds[i] for i in index],
            **dict(zip(self.parameters, points.T, strict=True)),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The plane shaded by the number of stable fixed points, with the curves and cusps."""
        return draw("region:plot_region", self, ax)
