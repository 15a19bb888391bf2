"""Bifurcation diagrams, as results."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gacore.errors import InputError, SolverError
from gacore.model import Model
from gacore.partitions import BlockClasses, Strings
from gacore.partitions.invariance import grouped
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gadyn.dynamics.models import column_name, commonest
from gadyn.dynamics.points import caveat, searched_line
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Interval = tuple[Number, Number]
type Count = tuple[Number, Number, int]


@stored_as("Bifurcation")
@dataclass(frozen=True, eq=False, repr=False)
class Bifurcation(Result):
    """Where a fixed point changes its nature.

    Attributes
    ----------
    kind : str
        "fold", "branch-point", "flip", "neimark-sacker", "symmetry-breaking", "border-collision" or "jump".
    value : number
        That of the diagram's parameter.
    population : ndarray
        The fixed point there.
    mean_fitness, residual : number
        Those of that fixed point.
    changes_stability : bool
        Whether a stable point appears, vanishes or turns unstable.
    multiplicity : int
        1, or the number of images of an asymmetric point.

    Examples
    --------
    >>> import gadyn as gd
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Needle(10, 6))))
    >>> [(point.kind, round(point.value, 6)) for point in diagram.bifurcations]
    [('fold', 0.083702), ('fold', 0.113086)]
    """

    kind: str
    value: Number
    population: Array = along("state")
    mean_fitness: Number = None
    residual: Number = None
    changes_stability: bool = False
    """Whether a stable fixed point appears, vanishes or loses its stability here."""
    multiplicity: int = 1
    """How many images an asymmetric point has. Its `population` is summed over the classes of the diagram's model."""

    def headline(self) -> str:
        return f"{self.kind.capitalize()} at {float(self.value):.10g}"

    def columns(self) -> Columns:
        return {name: [getattr(self, name)] for name in ("kind", "value", "mean_fitness", "residual")}


@stored_as("Branch")
@dataclass(frozen=True, eq=False, repr=False)
class Branch(Result):
    """A curve of fixed points, or of points of period 2. It runs on through folds.

    The points at which it bifurcates are among its own. They have a `kinds` entry and are not `stable`.

    Attributes
    ----------
    values, mean_fitness, stable : ndarray
        The parameter, the mean fitness and the stability at each point.
    populations : ndarray
        One row for each point.
    kinds : tuple of str
        The bifurcation at each point, or "".
    stable_in_model, arclength : ndarray
        The stability among the model's own states, and the distance along the curve.
    period, phases : int, ndarray or None
        The period of its points and, above 1, the mean fitness at each step of the cycle.
    complete, ends : bool, pair of str
        Whether it was followed to both ends, and why it ends at each.
    classes, multiplicity : BlockClasses or None, int
        For an asymmetric family, the classes that it is on and the number of its images.

    Examples
    --------
    >>> import gadyn as gd
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Needle(10, 6))))
    >>> diagram.branches[0].kinds.count("fold")
    2
    """

    values: Array = along("point")
    populations: Array = along("point", "state")
    mean_fitness: Array = along("point")
    stable: Array = along("point")
    stable_in_model: Array = along("point")
    """As `FixedPoint.stable_in_model`."""
    arclength: Array = along("point")
    kinds: tuple[str, ...] = ()
    period: int = 1
    complete: bool = True
    ends: tuple[str, str] = ("", "")
    """Why the branch ends, at its first point and at its last."""
    phases: Array | None = along("point", "phase", default=None)
    """For a period above 1, the mean fitness at each step of the cycle."""
    classes: BlockClasses | None = None
    """For an asymmetric family, the finer classes that its `populations` are on."""
    multiplicity: int = 1
    """The number of images in that family."""

    def stretches(self, flags: Array) -> list[tuple[int, int]]:
        """The first and last index of each run of `flags`, out to the bifurcations that end it."""
        marked = np.array([bool(kind) for kind in self.kinds])
        on = (flags[:-1] | marked[:-1]) & (flags[1:] | marked[1:]) & (flags[:-1] | flags[1:])
        edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
        return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))

    def intervals(self, flags: Array) -> list[Interval]:
        """The values that those runs cover. A run that turns back at a bifurcation covers some twice."""
        runs = (
            [first, *(i for i in range(first + 1, last) if self.kinds[i]), last]
            for first, last in self.stretches(flags)
        )
        covered = (self.values[first : last + 1] for run in runs for first, last in pairwise(run))
        return [(float(values.min()), float(values.max())) for values in covered]

    def headline(self) -> str:
        what = "fixed points" if self.period == 1 else f"points of period {self.period}"
        ending = "" if self.complete else ", not followed to its end"
        reasons = f" ({'; '.join(dict.fromkeys(self.ends))})" * all(self.ends)
        what += f" with {self.multiplicity:,} images on the blocks {self.classes}," * (self.classes is not None)
        return f"Branch of {what} over {self.values.min():.6g} to {self.values.max():.6g}{ending}{reasons}"

    def columns(self) -> Columns:
        flags = {"stable": self.stable, "stable_in_model": self.stable_in_model}
        return {"value": self.values, "mean_fitness": self.mean_fitness, **flags, "bifurcation": self.kinds}


@stored_as("Diagram")
@dataclass(frozen=True, eq=False, repr=False)
class Diagram(Result):
    """The fixed points of a model along one parameter.

    Attributes
    ----------
    branches : tuple of Branch
        The model's own fixed points.
    asymmetric : tuple of Branch
        One for each family of attractors that break the model's symmetry.
    bifurcations : tuple of Bifurcation
        Those of both, by rising value.
    bistable_intervals : list of pairs
        Where two or more fixed points are stable among all populations.
    complete : bool
        Whether every branch was followed to its end.
    model, parameter, span, logarithmic, stable_only, period
        What was asked for, and whether the axis is logarithmic.
    stable_counts : list of triples
        (low, high, number of stable fixed points), across as much of the range as is known.
    open_ends : list of pairs
        Whether each bistable interval ends, below and above, only because the range does.
    cycles : tuple of Branch
        Those of period 2 that leave the flips.
    thresholds, continua : tuple of float
        The error thresholds, and the values at which fixed points are not isolated.
    exhaustive, searched : bool, tuple of str
        Whether theory excludes other branches, and the finer blocks on which families were sought.
    unfinished, unchecked, unknown_intervals, uncounted_intervals
        What was left open, in words, and where the count is unknown or only a lower bound.

    Examples
    --------
    >>> import gadyn as gd
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Jump(4, 2))))
    >>> diagram.stable_count([0.01, 0.05]).tolist(), round(diagram.folds[0], 6)
    ([7, 1], 0.032301)
    """

    model: Model
    parameter: str
    span: tuple[float, float]
    logarithmic: bool
    branches: tuple[Branch, ...]
    bifurcations: tuple[Bifurcation, ...]
    """Those of fixed points, by rising value."""
    bistable_intervals: list[Interval]
    """Where two or more fixed points are stable among all populations."""
    open_ends: list[tuple[bool, bool]]
    """For each bistable interval, whether it ends below and above only because the range does."""
    uncounted_intervals: list[Interval]
    """Where the search for asymmetric attractors was cut short, so that the counts are only lower bounds."""
    stable_counts: list[Count]
    """(low, high, the number of stable fixed points), across as much of the range as is known."""
    cycles: tuple[Branch, ...] = ()
    """The branches of period 2 that leave the flips."""
    unfinished: tuple[str, ...] = ()
    """What could not be followed to its end, in words. If there is any, intervals may be too short."""
    continua: tuple[float, ...] = ()
    """The values at which a branch stands upright: to within float64 its fixed points are not isolated."""
    thresholds: tuple[float, ...] = ()
    """The values at which a stable branch relaxes most slowly, apart from bifurcations: error thresholds."""
    unknown_intervals: tuple[Interval, ...] = ()
    """Where an incomplete diagram does not know the number of stable points."""
    exhaustive: bool = False
    """Whether theory says that the model has no other branches among its own states."""
    stable_only: bool = False
    period: int = 1
    asymmetric: tuple[Branch, ...] = ()
    """The attractors that break the model's symmetry: one branch for each family, for as long as it attracts."""
    searched: tuple[str, ...] = ()
    """The sizes of the finer blocks on which they were sought, as `BlockClasses` prints them."""
    unchecked: str | None = None
    """As `FixedPoint.unchecked`."""

    @property
    def complete(self) -> bool:
        return not self.unfinished

    @property
    def folds(self) -> list[Number]:
        return [point.value for point in self.bifurcations if point.kind == "fold"]

    def stable_count(self, value: float | Array) -> Any:
        """The number of stable fixed points at a value in the range, or at an array of them."""
        if np.min(value) < self.span[0] or np.max(value) > self.span[1]:
            raise InputError(f"{self.parameter} is {value}, outside this diagram's range {self.span}")
        if np.min(counts := self.counts_or_unknown(value)) < 0:
            raise SolverError(f"this diagram is incomplete at {self.parameter} = {value}; ask fixed_points there")
        return counts

    def counts_or_unknown(self, value: ArrayLike) -> Any:
        """`stable_count`, with −1 where it is unknown."""
        is_huge = any(count > np.iinfo(np.int64).max for *_, count in self.stable_counts)
        values, counts = np.asarray(value, dtype=float), np.full(np.shape(value), -1, object if is_huge else np.int64)
        for low, high, count in reversed(self.stable_counts):
            counts[(float(low) <= values) & (values <= float(high))] = count
        return counts[()]

    def headline(self) -> str:
        count, what = len(self.branches), "fixed points" if self.period == 1 else f"cycles of period {self.period}"
        branches = (
            f"{count} {'stable ' * self.stable_only}branch{'es' * (count != 1)}{f' of {what}' * (self.period > 1)}"
        )
        lines = [f"{branches} over {self.parameter} from {self.span[0]:g} to {self.span[1]:g}"]
        lines[0] += (
            "; saddles were not sought" if self.stable_only else "; by theory there is no other" * self.exhaustive
        )
        for (low, high), (open_low, open_high) in zip(self.bistable_intervals, self.open_ends, strict=True):
            most = max(n for start, end, n in self.stable_counts if low <= start and end <= high)
            notes = [f"up to {most:,} stable points"] * (most > 2)
            if open_low or open_high:
                notes.append(f"open {' and '.join(['below'] * open_low + ['above'] * open_high)}, where the range ends")
            lines.append(f"Bistable for {self._between(low, high)}" + (f" ({'; '.join(notes)})" if notes else ""))
        lines += [
            f"Asymmetric attractors may be uncounted for {self._between(*pair)}: the search for them was cut short"
            for pair in self.uncounted_intervals
        ]
        if len(lines) == 1 and self.complete:
            lines.append(f"{'There is' if self.exhaustive else 'Found'} no value with two stable {what}")
        lines += [
            f"Threshold, where relaxation is slowest, at {self.parameter} = {value:.7g}" for value in self.thresholds
        ]
        lines += [
            f"The number of stable points is unknown for {self._between(*pair)}" for pair in self.unknown_intervals
        ]
        lines += [
            f"A branch stands upright at {self.parameter} = {value:.10g}: in float64, a continuum of fixed points"
            for value in self.continua
        ]
        lines += [
            f"{branch.multiplicity:,} asymmetric attractors on the blocks {branch.classes} for {self._between(*pair)}"
            for branch in self.asymmetric
            for pair in branch.intervals(branch.stable)
        ]
        lines += [] if self.asymmetric else [line[:-1] for line in searched_line(self.searched)]
        return "\n".join(lines + [f"Incomplete: {what}" for what in self.unfinished]) + caveat(self.unchecked)[:-1]

    def varied_parameters(self) -> tuple[str, ...]:
        return (self.parameter,)

    def _between(self, low: Number, high: Number) -> str:
        return f"{float(low):.10g} < {self.parameter} < {float(high):.10g}"

    def _families(self) -> dict[int, int]:
        """{index: multiplicity} of the bifurcations to show. On strings, images share their value and mean fitness."""
        if not isinstance(self.model.space, Strings):
            return {index: point.multiplicity for index, point in enumerate(self.bifurcations)}
        keys = ((p.kind, f"{float(p.value):.8e}", f"{float(p.mean_fitness):.8e}") for p in self.bifurcations)
        return {alike[0]: len(alike) for alike in grouped(range(len(self.bifurcations)), keys)}

    def shown_columns(self) -> Columns:
        families = self._families()
        points = [self.bifurcations[index] for index in families]
        return {
            "bifurcation": [point.kind for point in points],
            self.parameter: [point.value for point in points],
            column_name(self.model): [point.mean_fitness for point in points],
            **({"multiplicity": list(families.values())} if max(families.values(), default=1) > 1 else {}),
            **commonest(self.model, [point.population for point in points]),
        }

    def columns(self) -> Columns:
        """One row for each point of each branch."""
        tables = [
            {"branch": [index] * len(b.values), "period": [b.period] * len(b.values), **b.columns()}
            | ({"multiplicity": [b.multiplicity] * len(b.values)} if self.asymmetric else {})
            for index, b in enumerate((*self.branches, *self.cycles, *self.asymmetric))
        ]
        names = {"value": self.parameter, "mean_fitness": column_name(self.model)}
        return {
            names.get(name, name): [cell for table in tables for cell in table[name]]
            for name in (tables[0] if tables else ())
        }

    def plot(self, ax: Axes | None = None, y: Callable[[Array], Any] | None = None, ylabel: str = "") -> Axes:
        """Mean fitness, or any function `y` of the population, against the parameter."""
        return draw("diagram:plot_diagram", self, ax, y, ylabel)
