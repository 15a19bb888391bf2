"""Barriers across the bistable windows of a diagram, and where the deepest attractor changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.errors import InputError, LimitError, SolverError
from gacore.model import Path
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import NATURAL, Bounds
from gadyn.dynamics.barriers.barrier import (
    FEW_CLASSES,
    PRECISION,
    Barrier,
    NoEscapeError,
    barrier_of,
    require_engine,
)
from gadyn.dynamics.barriers.exits import distance
from gadyn.dynamics.diagram import Branch, Diagram
from gadyn.dynamics.finding import find_fixed_point, fixed_points
from gadyn.dynamics.points import FixedPoints
from gadyn.numerics.tolerances import LAST_STEP, RESOLVED, ROUGH
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.progress import progress
from gadyn.results.text import Columns, counted
from unitation import BlockModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_HALVINGS = 8


@stored_as("BarrierDiagram")
@dataclass(frozen=True, eq=False, repr=False)
class BarrierDiagram(Result):
    """Each attractor's barrier, across the values of a parameter at which there are several attractors.

    Attributes
    ----------
    values : ndarray
        Those of the parameter, rising. They include the ends of each window.
    barriers, errors, mean_fitness : ndarray
        One row for each attractor, with one for a whole family of images. A barrier is 0 where its attractor loses
        its stability, and NaN where that does not exist or the barrier is not known.
    equal_at, equal_at_errors : tuple of float
        The values at which the highest barrier passes from one attractor to another. With two attractors, a large
        population changes its long-run home there.
    among : tuple of str
        As `Barrier.among`, for each attractor.
    unfinished : tuple of str
        What could not be computed, and any signs that a cheaper way was missed, in words.
    model, parameter, logarithmic, windows
        Those of the diagram, and its intervals with several attractors.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03))
    >>> diagram = gd.bifurcation_diagram(model, "mutation.rate", (0.03, 0.04))
    >>> gd.barrier_diagram(diagram, samples=3).barriers[:, 0].round(5).tolist()
    [0.0499, 0.23086]
    """

    model: Engine
    parameter: str
    logarithmic: bool
    windows: tuple[tuple[float, float], ...]
    values: Array = along("value")
    barriers: Array = along("attractor", "value")
    errors: Array = along("attractor", "value")
    mean_fitness: Array = along("attractor", "value")
    equal_at: tuple[float, ...] = ()
    equal_at_errors: tuple[float, ...] = ()
    among: tuple[str, ...] = ()
    unfinished: tuple[str, ...] = ()

    def headline(self) -> str:
        ranges = " and ".join(f"{low:.7g} < {self.parameter} < {high:.7g}" for low, high in self.windows)
        lines = [f"Barriers of {counted(len(self.barriers), 'attractor')} for {ranges}"]
        lines += [
            f"The highest barriers are equal at {self.parameter} = {value:.7g} ± {error:.1g}"
            for value, error in zip(self.equal_at, self.equal_at_errors, strict=True)
        ] or ["Found no value at which the highest barrier passes to another attractor"] * (len(self.barriers) > 1)
        lines += [f"Paths were sought among {among}." for among in dict.fromkeys(self.among) if among]
        return "\n".join(lines + [f"Incomplete: {what}" for what in self.unfinished])

    def varied_parameters(self) -> tuple[str, ...]:
        return (self.parameter,)

    def shown_columns(self) -> Columns:
        return {name: column for name, column in self.columns().items() if not name.startswith("error[")}

    def columns(self) -> Columns:
        tables = {"mean_fitness": self.mean_fitness, "barrier": self.barriers, "error": self.errors}
        rows = {f"{name}[{i}]": table[i] for i in range(len(self.barriers)) for name, table in tables.items()}
        return {self.parameter: self.values, **rows}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each attractor's barrier against the parameter."""
        return draw("barriers:plot_barriers", self, ax)


def barrier_diagram(
    diagram: Diagram,
    *,
    samples: int = 11,
    precision: float = LAST_STEP,
    most_classes: int = FEW_CLASSES,
    parameter: Path | None = None,
) -> BarrierDiagram:
    """The barriers of a diagram's attractors across its bistable windows, and the values at which they are equal.

    Of two attractors, a large population spends nearly all its time at the one with the higher barrier. So it
    changes its home at one value inside the window, and not at the folds. That value is solved for by Brent's method.

    Parameters
    ----------
    diagram : Diagram
        That of a GA's model.
    samples : int
        How many evenly spaced values to take in each window, its ends included. A few more are added beside folds.
    precision, most_classes
        As for `escape_barrier`.
    parameter : callable, optional
        The function from a value to a GA, if the diagram was made with one.

    Returns
    -------
    BarrierDiagram

    Examples
    --------
    >>> import gadyn as gd
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Needle(10, 6))))
    >>> round(gd.barrier_diagram(diagram, samples=3, most_classes=0).equal_at[0], 4)
    0.1075
    """
    if not isinstance(diagram, Diagram):
        raise InputError(f"barrier_diagram takes a diagram, not {type(diagram).__name__}", "use bifurcation_diagram")
    samples = int(Bounds(3, integer=True).check("samples", samples))
    precision = float(PRECISION.check("precision", precision))
    model = require_engine(diagram.model)
    if parameter is None and diagram.parameter not in model.parameters:
        raise InputError("this diagram was made with a function, which it does not keep", "pass that as parameter=")
    if diagram.period > 1 or not diagram.bistable_intervals:
        raise InputError(f"this diagram has no value of {diagram.parameter} with two stable fixed points")
    most_classes = int(NATURAL.check("most_classes", most_classes))
    return _Sweep(diagram, model, parameter or diagram.parameter, precision, most_classes).run(samples)


class _Attractor(NamedTuple):
    """A stable stretch of a branch, by rising value."""

    classes: BlockClasses | None
    values: Array
    populations: Array
    mean_fitness: Array
    vanishes_at: list[float]

    def fitness_at(self, values: Array) -> Array:
        return np.asarray(np.interp(values, self.values, self.mean_fitness, left=np.nan, right=np.nan))

    def population_at(self, value: float) -> Array:
        return np.array([np.interp(value, self.values, entries) for entries in self.populations.T])


def _stretches(branch: Branch) -> Iterator[_Attractor]:
    for first, last in branch.stretches(branch.stable):
        for start, end in pairwise([first, *(i for i in range(first + 1, last) if branch.kinds[i]), last]):
            rows = start + np.argsort(branch.values[start : end + 1].astype(float))
            arrays = (array[rows].astype(float) for array in (branch.values, branch.populations, branch.mean_fitness))
            ends = [float(branch.values[i]) for i in (start, end) if branch.kinds[i] == "fold"]
            yield _Attractor(branch.classes, next(arrays), next(arrays), next(arrays), ends)


class _Sweep:
    def __init__(self, diagram: Diagram, model: Engine, path: Path, precision: float, most_classes: int) -> None:
        self.diagram, self.model, self.path = diagram, model, path
        self.precision, self.most_classes = precision, most_classes
        self.windows = tuple((float(low), float(high)) for low, high in diagram.bistable_intervals)
        self.unfinished = list(diagram.unfinished)
        self._points: dict[float, FixedPoints] = {}
        self._found: dict[tuple[int, float], Barrier | None] = {}
        stretches = (stretch for branch in (*diagram.branches, *diagram.asymmetric) for stretch in _stretches(branch))
        self.attractors: list[_Attractor] = []
        for stretch in sorted(stretches, key=lambda stretch: stretch.mean_fitness.mean()):
            overlaps = any(stretch.values[0] < high and low < stretch.values[-1] for low, high in self.windows)
            if overlaps and not any(self._are_images(stretch, other) for other in self.attractors):
                self.attractors.append(stretch)

    @staticmethod
    def _are_images(first: _Attractor, second: _Attractor) -> bool:
        """Images have the same ends, and there the same frequencies in another order."""
        ends = [(np.sort(one.populations[[0, -1]]), one.values[[0, -1]]) for one in (first, second)]
        return first.classes == second.classes and all(
            np.allclose(own, other, rtol=LAST_STEP, atol=RESOLVED) for own, other in zip(*ends, strict=True)
        )

    def run(self, samples: int) -> BarrierDiagram:
        grids, crossings = [self._grid(*window, samples) for window in self.windows], list[tuple[float, float]]()
        with progress("barriers") as report:
            for done, value in enumerate(planned := np.concatenate(grids)):
                report(done, len(planned))
                self._row(value)
            for grid in grids:
                known = [value for value in grid if self._deepest(value) is not None]
                crossings += filter(None, (self._crossing(low, high) for low, high in pairwise(known)))
            folds = [v for a in self.attractors for v in a.vanishes_at if any(g[0] < v < g[-1] for g in grids)]
            values = np.unique([*planned, *folds, *(value for value, _ in crossings)])
            barriers = np.array([self._row(value) for value in values]).T
        found = [[self._found.get((index, value)) for value in values] for index in range(len(self.attractors))]
        errors = np.array([[np.nan if one is None else one.error for one in row] for row in found])
        fitness = np.array(
            [[np.nan if one is None else float(one.attractor.mean_fitness) for one in row] for row in found]
        )
        return BarrierDiagram(
            self.model,
            self.diagram.parameter,
            self.diagram.logarithmic,
            self.windows,
            values,
            barriers,
            np.where(barriers == 0, 0, errors),
            np.where(np.isnan(fitness), [attractor.fitness_at(values) for attractor in self.attractors], fitness),
            tuple(value for value, _ in crossings),
            tuple(error for _, error in crossings),
            tuple(min((one.among for one in row if one is not None), key=len, default="") for row in found),
            tuple(dict.fromkeys(self.unfinished)),
        )

    def _grid(self, low: float, high: float, samples: int) -> Array:
        """Barriers change most beside a fold, so each end of a window that is one gets two more values."""
        grid = (np.geomspace if self.diagram.logarithmic else np.linspace)(low, high, samples)
        ends = (pair for pair in (grid[:2], grid[:-3:-1]) if pair[0] not in self.diagram.span)
        return np.unique([*grid, *(end + (inner - end) / part for end, inner in ends for part in (2, 6))])

    def _row(self, value: float) -> Array:
        return np.array([self._height(index, value) for index in range(len(self.attractors))])

    def _height(self, index: int, value: float) -> float:
        attractor = self.attractors[index]
        if value in attractor.vanishes_at:
            return 0.0
        # At a bifurcation a saddle is degenerate, and no path of finite length arrives.
        is_at_a_bifurcation = any(value == float(point.value) for point in self.diagram.bifurcations)
        if is_at_a_bifurcation or not attractor.values[0] <= value <= attractor.values[-1]:
            return np.nan
        if (index, value) not in self._found:
            self._found[index, value] = self._barrier(attractor, value)
        return np.nan if (barrier := self._found[index, value]) is None else barrier.value

    def _barrier(self, attractor: _Attractor, value: float) -> Barrier | None:
        model, guess = self.model.with_parameter(self.path, value), attractor.population_at(value)
        try:
            if attractor.classes is not None:
                model = BlockModel(model.ga, attractor.classes)
                points = fixed_points(model, starts=[guess])
            elif (points := self._points.get(value)) is None:  # type: ignore[assignment]
                points = self._points[value] = fixed_points(model)
            stable = [point for point in (*points, find_fixed_point(model, guess)) if point.stable]
            point = min(stable, key=lambda point: float(distance(point.population, guess)), default=None)
            if point is None:
                raise SolverError("the attractor was lost")
            barrier = barrier_of(point, self.precision, self.most_classes, points)
        except (LimitError, NoEscapeError, SolverError) as error:
            self.unfinished.append(f"at {self.diagram.parameter} = {value:.7g}, {error.cause}")
            return None
        self.unfinished += [f"there may be a cheaper way: {sign}" for sign in barrier.unfinished]
        return barrier

    def _crossing(self, low: float, high: float) -> tuple[float, float] | None:
        """Where the deepest attractor changes between two values, and the error of that."""
        from scipy.optimize import brentq

        first, second = self._deepest(low), self._deepest(high)
        if first is None or second is None or first == second:
            return None
        for _ in range(_MOST_HALVINGS):  # until both barriers are known at both ends
            if not np.isnan([self._row(low)[[first, second]], self._row(high)[[first, second]]]).any():
                break
            middle = (low + high) / 2
            low, high = (middle, high) if self._deepest(middle) == first else (low, middle)

        def gap(value: float) -> float:
            if np.isnan(difference := self._height(first, value) - self._height(second, value)):
                raise SolverError(
                    f"the deepest attractor changes between {low:.7g} and {high:.7g}, at an unknown value"
                )
            return difference

        try:
            slope = (gap(low) - gap(high)) / (high - low)
            root = float(brentq(gap, low, high, xtol=(resolution := ROUGH * self.precision * (high - low))))
        except SolverError as error:
            self.unfinished.append(error.cause)
            return None
        errors = sum(barrier.error for index in (first, second) if (barrier := self._found.get((index, root))))
        return root, 2 * errors / slope + resolution

    def _deepest(self, value: float) -> int | None:
        """The attractor with the highest barrier, if that is known. One that outlives all the others has it."""
        row = self._row(value)
        exists = [attractor.values[0] <= value <= attractor.values[-1] for attractor in self.attractors]
        (lasting,) = np.nonzero(exists & (row != 0))
        if len(lasting) == 1:
            return int(lasting[0])
        return None if not len(lasting) or np.isnan(row[lasting]).any() else int(np.nanargmax(row))
