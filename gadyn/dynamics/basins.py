"""Basins of attraction: their boundary along a line, and their map on a plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gacore.errors import InputError, SolverError
from gacore.model import Model
from gacore.partitions import Partition, UnitationClasses
from gacore.scalars import Array
from gacore.spaces import Simplex, StateLike
from gacore.stored import stored_as
from gacore.validation import COUNT, Bounds, is_sequence
from gadyn.dynamics.attractors import UNSETTLED, AttractorFinder
from gadyn.dynamics.models import as_state, numerical
from gadyn.numerics.tolerances import ACCURACY, IMMIGRATION, SAFETY
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCAN = 16


def basin_boundary(model: Model, p: StateLike, q: StateLike, *, generations: int = 1_000_000) -> float:
    """The w at which the start (1 − w) p + w q changes attractor, to about ten digits.

    The line is scanned in 16 steps from `p`, and the first change is bisected.

    Parameters
    ----------
    model : Model
        The map.
    p, q : array_like or str
        The ends of the line. A string such as "0110" stands for a population of just that.
    generations : int
        How long each trajectory may take to settle. One that takes longer raises `SolverError`.

    Returns
    -------
    float
        It is 0 if any trace of `q` changes the attractor.

    Examples
    --------
    >>> import gadyn as gd
    >>> round(gd.basin_boundary(gd.Map(lambda x: 3 * x**2 - 2 * x**3, {}, 0.1), [0.1], [0.8]), 8)
    0.57142857
    """
    floats = numerical(model)
    p, q = as_state(floats, p), as_state(floats, q)
    finder = AttractorFinder(floats, COUNT.check("generations", generations))

    def ending(w: float) -> int:
        index = finder.follow((1 - w) * p + w * q)
        if index == UNSETTLED:
            raise SolverError(
                f"from w = {w:.12g} the trajectory had not settled after {generations:,} generations; "
                "allow more with generations=, or look at it with iterate"
            )
        return index

    first = ending(0)
    high = next((step / _SCAN for step in range(1, _SCAN + 1) if ending(step / _SCAN) != first), None)
    if high is None:
        raise InputError(
            f"p, q and the {_SCAN - 1} starts between them all end at one place ({finder.name(first)}), so there "
            "is no boundary to find; take them from different basins, such as two stable points of fixed_points"
        )
    low = high - 1 / _SCAN
    while high - low > ACCURACY / SAFETY * high and high > IMMIGRATION:
        # A boundary can lie many decades from p, as where one fit string must merely be present.
        middle = high * min(high, 0.5) if low == 0 else (low * high) ** 0.5 if high > 4 * low else (low + high) / 2
        low, high = (middle, high) if ending(middle) == first else (low, middle)
    return (low + high) / 2 if low else 0.0


@stored_as("BasinMap")
@dataclass(frozen=True, eq=False, repr=False)
class BasinMap(Result):
    """Where trajectories end, from a grid of starts a + s (b − a) + t (c − a), as `basin_map` returns it.

    Attributes
    ----------
    model : Model
        The map.
    corners : ndarray of shape (3, model.space.size)
        The states a, b and c.
    corner_names : tuple of str
        What a figure calls them.
    coordinates : ndarray of shape (starts, 2)
        The pair (s, t) of each start.
    basins : ndarray of int
        The index in `names` and `attractors` of where each start ends.
    names : tuple of str
        A description of each ending.
    attractors : tuple of ndarray
        The states of each, one to a row: none for "unsettled" and "infinity".

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([3, 1, 4]), mutation=0.01))
    >>> gd.basin_map(model, resolution=2).coordinates.tolist()
    [[0.0, 0.0], [0.0, 0.5], [0.0, 1.0], [0.5, 0.0], [0.5, 0.5], [1.0, 0.0]]
    """

    model: Model
    corners: Array = along("corner", "state")
    corner_names: tuple[str, ...] = ()
    coordinates: Array = along("start", "axis", default=None)
    basins: Array = along("start", default=None)
    names: tuple[str, ...] = ()
    attractors: tuple[Array, ...] = ()

    def headline(self) -> str:
        return f"Where {len(self.basins):,} starts end"

    def shown_columns(self) -> Columns:
        return {"ending": self.names, "share": np.bincount(self.basins) / len(self.basins)}

    def columns(self) -> Columns:
        s, t = self.coordinates.T
        return {"s": s, "t": t, "basin": self.basins, "ending": [self.names[i] for i in self.basins]}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The basins in colour, with the attractors that lie in the plane."""
        return draw("basins:plot_basins", self, ax)


def basin_map(
    model: Model, corners: Sequence[StateLike] | None = None, *, resolution: int = 60, generations: int = 20_000
) -> BasinMap:
    """The basins on the triangle between three populations, or on the parallelogram of three Euclidean states.

    Parameters
    ----------
    model : Model
        The map.
    corners : sequence of three states, optional
        With three classes the triangle is by default the whole simplex. With more, its corners are by default
        all zeros, all ones and the random population.
    resolution : int
        The number of steps along each edge, from 2 to 1,000.
    generations : int
        How long each trajectory may take to settle.

    Returns
    -------
    BasinMap

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([3, 1, 4]), mutation=0.01))
    >>> gd.basin_map(model, resolution=4).names
    ('fixed point, mean fitness 2.939', 'fixed point, mean fitness 3.92')
    """
    floats = numerical(model)
    resolution = Bounds(2, 1000, integer=True).check("resolution", resolution)
    points, names = _corners(floats, corners)
    triangle = isinstance(floats.space, Simplex)
    steps = range(resolution + 1)
    grid = np.array([(i, j) for i in steps for j in steps if not triangle or i + j <= resolution])
    weights = np.column_stack([resolution - grid.sum(axis=1), grid]) / resolution
    finder = AttractorFinder(floats, COUNT.check("generations", generations))
    indices, basins = np.unique([finder.follow(row @ points) for row in weights], return_inverse=True)
    states = [finder.found[i].states if i >= 0 else points[:0] for i in indices]
    return BasinMap(model, points, names, weights[:, 1:], basins, tuple(map(finder.name, indices)), tuple(states))


def _corners(model: Model, corners: Sequence[StateLike] | None) -> tuple[Array, tuple[str, ...]]:
    if corners is None and isinstance(model.space, Simplex):
        if model.space.size == 3:
            names = tuple(model.space.labels()[index] for index in (0, 2, 1))
            if model.space == UnitationClasses(2):
                names = ("00", "11", "01 and 10")
            return np.eye(3)[[0, 2, 1]], names
        if isinstance(space := model.space, Partition) and space.size > 3:
            ends = (space.vertex(allele * space.length) for allele in "01")
            return np.array([*ends, space.uniform()]), ("all zeros", "all ones", "random")
    if corners is None or not is_sequence(corners) or len(corners) != 3:
        raise InputError(f"corners is {corners!r}, but must be three states that span the plane to map")
    points = np.array([as_state(model, corner) for corner in corners])
    if np.linalg.matrix_rank(points[1:] - points[0]) < 2:
        raise InputError("the three corners lie on one line, so they span no plane; use basin_boundary on a line")
    return points, tuple(c if isinstance(c, str) else name for c, name in zip(corners, "abc", strict=True))
