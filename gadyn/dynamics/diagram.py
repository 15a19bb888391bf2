"""Bifurcation diagrams, as results."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gacore.errors import InputError, SolverError
from gacore.model import Model
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gadyn.dynamics.models import column_name, commonest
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

    `kind` is "fold", "branch-point", "flip", "neimark-sacker", "symmetry-breaking", "border-collision" or "jump".
    """

    kind: str
    value: Number
    population: Array = along("state")
    mean_fitness: Number = None
    residual: Number = None
    changes_stability: bool = False
    """Whether a stable fixed point appears, vanishes or loses its stability here."""

    def headline(self) -> str:
        return f"{self.kind.capitalize()} at {float(self.value):.10g}"

    def columns(self) -> Columns:
        return {name: [getattr(self, name)] for name in ("kind", "value", "mean_fitness", "residual")}


@stored_as("Branch")
@dataclass(frozen=True, eq=False, repr=False)
class Branch(Result):
    """A curve of fixed points, or of points of period 2. It runs on through folds.

    The points at which it bifurcates are among its own. They have a `kinds` entry and are not `stable`.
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
        return f"Branch of {what} over {self.values.min():.6g} to {self.values.max():.6g}{ending}{reasons}"

    def columns(self) -> Columns:
        flags = {"stable": self.stable, "stable_in_model": self.stable_in_model}
        return {"value": self.values, "mean_fitness": self.mean_fitness, **flags, "bifurcation": self.kinds}


@stored_as("Diagram")
@dataclass(frozen=True, eq=False, repr=False)
class Diagram(Result):
    """The fixed points of a model along one parameter."""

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
    """Where a point is stable only among symmetric populations, so that there are attractors unseen."""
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
        values, counts = np.asarray(value, dtype=float), np.full(np.shape(value), -1)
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
            notes = [f"up to {most} stable points"] * (most > 2)
            if open_low or open_high:
                notes.append(f"open {' and '.join(['below'] * open_low + ['above'] * open_high)}, where the range ends")
            lines.append(f"Bistable for {self._between(low, high)}" + (f" ({'; '.join(notes)})" if notes else ""))
        lines += [
            f"Symmetry breaks for {self._between(low, high)}: the asymmetric attractors are uncounted, "
            "and FullModel finds them"
            for low, high in self.uncounted_intervals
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
        return "\n".join(lines + [f"Incomplete: {what}" for what in self.unfinished])

    def varied_parameters(self) -> tuple[str, ...]:
        return (self.parameter,)

    def _between(self, low: Number, high: Number) -> str:
        return f"{float(low):.10g} < {self.parameter} < {float(high):.10g}"

    def shown_columns(self) -> Columns:
        return {
            "bifurcation": [point.kind for point in self.bifurcations],
            self.parameter: [point.value for point in self.bifurcations],
            column_name(self.model): [point.mean_fitness for point in self.bifurcations],
            **commonest(self.model, [point.population for point in self.bifurcations]),
        }

    def columns(self) -> Columns:
        """One row for each point of each branch."""
        branches = (*self.branches, *self.cycles)
        tables = [
            {"branch": [index] * len(b.values), "period": [b.period] * len(b.values), **b.columns()}
            for index, b in enumerate(branches)
        ]
        names = {"value": self.parameter, "mean_fitness": column_name(self.model)}
        return {
            names.get(name, name): [cell for table in tables for cell in table[name]]
            for name in (tables[0] if tables else ())
        }

    def plot(self, ax: Axes | None = None, y: Callable[[Array], Any] | None = None, ylabel: str = "") -> Axes:
        """Mean fitness, or any function `y` of the population, against the parameter."""
        return draw("diagram:plot_diagram", self, ax, y, ylabel)
