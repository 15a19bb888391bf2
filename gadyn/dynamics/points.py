"""Fixed points and their stability, as results."""

from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError, LimitError, SolverError
from gacore.model import Model
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import Equations
from gadyn.dynamics.models import column_name, commonest, labels, numerical
from gadyn.dynamics.stability import block_eigenvalues, compute_stability
from gadyn.numerics.tolerances import ACCURACY, SAFETY
from gadyn.results.base import Listing, Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_FULL_SPECTRUM = 500


def _eigenvalues(point: FixedPoint) -> Array:
    """They cost far more than the search for an attractor does, so that leaves them until they are asked for."""
    model, state = numerical(point.model), point.population.astype(float)
    chart = Charts(model).around(state)
    with np.errstate(all="ignore"):
        values = compute_stability(Equations(model, chart, chart.coordinates(state)), 0.0, complete=True).eigenvalues
    values.flags.writeable = False
    return values


@stored_as("FixedPoint")
@dataclass(frozen=True, eq=False, repr=False)
class FixedPoint(Result):
    """A population that a generation leaves unchanged.

    `eigenvalues` are those of the model at hand, by falling modulus: all of them, but only the leading
    ones past 1,024 strings, or where float64 cannot resolve the inner ones of hundreds of classes.
    `spectral_radius` and `stable` speak of all populations of strings, whichever the model. For a user's
    map, `population` is the state and `mean_fitness` its observable.
    """

    model: Model
    population: Array = along("state")
    mean_fitness: Number = None
    residual: Number = None
    """The largest entry of |step(population) − population|."""
    eigenvalues: Array = along("mode", default=cached_property(_eigenvalues))
    spectral_radius: float = np.nan
    stable: bool = False
    stable_in_model: bool = False
    """Stable among the model's own states: for the unitation model, among symmetric populations."""
    margin: float = np.nan
    """log(spectral_radius), which keeps its digits where the radius rounds to 1. It is 0 if rounding hides it."""
    isolated: bool = True
    error: float = np.nan
    """An estimate of the largest error of an entry in float64, relative to that entry's size."""
    period: int = 1
    cycle: Array | None = along("phase", "state", default=None)
    """For a period above 1, the populations of one turn. `population` is the first, and has the least mean fitness."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.eigenvalues, cached_property):
            del vars(self)["eigenvalues"]

    def with_fields(self, **changes: object) -> FixedPoint:
        """As `dataclasses.replace`, but eigenvalues that have not been computed stay so."""
        values: dict[str, Any] = vars(self) | changes
        return FixedPoint(**values)

    @property
    def stability(self) -> str:
        if not self.isolated:
            return "not isolated"
        if self.stable or self.margin == 0:
            return "stable" if self.stable else "marginal"
        return "stable only if symmetric" if self.stable_in_model else "unstable"

    def headline(self) -> str:
        radius = f"1 {'+' if self.margin > 0 else '−'} {abs(self.margin):.3g}"
        radius = radius if 0 < abs(self.margin) < SAFETY * ACCURACY else f"{exp(self.margin):.10g}"
        what = "Fixed point" if self.period == 1 else f"Cycle of period {self.period}"
        return (
            f"{what} ({self.stability}): {self.model.observable} {float(self.mean_fitness):.10g}, "
            f"spectral radius {radius}, residual {float(self.residual):.1e}"
        )

    def columns(self) -> Columns:
        return {"state": labels(self.model), "population": self.population}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The distribution over classes or strings."""
        return draw("points:plot_distributions", [self], ax)


@stored_as("FixedPoints")
@dataclass(frozen=True, eq=False, repr=False)
class FixedPoints(Result, Listing[FixedPoint]):
    """The fixed points that a search found, by rising mean fitness. There may be others."""

    model: Model
    points: tuple[FixedPoint, ...]
    uncounted: bool = False
    """Whether a point is stable only among symmetric populations, so that there are attractors unseen."""
    known_incomplete: bool = False
    """Whether the points' indices, or their sheer number, show that the search missed some."""
    untried_seeds: bool = False
    """Whether the model is so large, and has so many peaks, that only the likeliest were tried."""
    exhaustive: bool = False
    """Whether theory says that the model has no others among its own states."""
    stable_only: bool = False
    period: int = 1

    @property
    def _items(self) -> tuple[FixedPoint, ...]:
        return self.points

    def headline(self) -> str:
        stable, cycles = sum(point.stable for point in self), f" of period {self.period}" * (self.period > 1)
        noun = "attractor" if self.stable_only else "cycle" if cycles else "fixed point"
        source = "Theory gives exactly" if self.exhaustive else "A numerical search found"
        rest = "; saddles were not sought" if self.stable_only else f", {stable} stable"
        lines = [f"{source} {counted(len(self), noun)}{cycles}{rest}."]
        if self.uncounted:
            lines.append("Symmetry breaks: the asymmetric attractors are uncounted, and FullModel finds them.")
        if self.untried_seeds:
            lines.append("Only the highest peaks were tried: pass starts= to try others.")
        if self.known_incomplete:
            lines.append("The list is incomplete: there is at least one more.")
        return "\n".join(lines)

    def shown_columns(self) -> Columns:
        return {
            column_name(self.model): [point.mean_fitness for point in self],
            **commonest(self.model, [point.population for point in self]),
            "stability": [point.stability for point in self],
            "spectral_radius": [point.spectral_radius for point in self],
            "residual": [float(f"{float(point.residual):.1e}") for point in self],
        }

    def columns(self) -> Columns:
        entries = np.array([point.population for point in self]).reshape(len(self), self.model.space.size).T
        return {
            **self.shown_columns(),
            "stable": [point.stable for point in self],
            **{f"p[{label}]": entry for label, entry in zip(labels(self.model), entries, strict=True)},
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each point's distribution over classes or strings."""
        return draw("points:plot_distributions", self.points, ax)


@stored_as("Spectrum")
@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    """Eigenvalues among all populations of strings, by falling modulus, each with its multiplicity.

    `blocks` gives each one's symmetry type j, where 0 means that its mode keeps a population symmetric.
    """

    model: Model
    eigenvalues: Array = along("mode")
    multiplicities: tuple[int, ...] = ()
    blocks: Array = along("mode", default=None)

    @property
    def spectral_radius(self) -> float:
        return float(abs(self.eigenvalues[0]))

    def headline(self) -> str:
        return f"{sum(self.multiplicities):,} eigenvalues, spectral radius {self.spectral_radius:.10g}"

    def columns(self) -> Columns:
        return {
            "modulus": np.abs(self.eigenvalues),
            "real": self.eigenvalues.real,
            "imaginary": self.eigenvalues.imag,
            "multiplicity": self.multiplicities,
            "block": self.blocks,
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The eigenvalues in the complex plane, with the unit circle."""
        return draw("points:plot_spectrum", self, ax)


def full_spectrum(point: FixedPoint) -> Spectrum:
    """All 2^ℓ − 1 eigenvalues at a fixed point, among all populations of strings.

    At a symmetric population the derivative commutes with permutations of the loci, so it splits into
    blocks j = 0 … ⌊ℓ/2⌋ of size ℓ − 2j + 1, each repeated C(ℓ, j) − C(ℓ, j − 1) times. That takes O(ℓ⁴) time.
    """
    if not isinstance(point, FixedPoint):
        raise InputError(f"full_spectrum takes one fixed point, not {type(point).__name__}; pass points[0]")
    model = numerical(point.model)
    if len(point.eigenvalues) < model.space.dimension:
        raise LimitError(
            f"only the leading {len(point.eigenvalues)} of {model.space.dimension:,} eigenvalues can be had here, "
            "in point.eigenvalues; the rest need a larger matrix or more digits than float64 has"
        )
    blocks = list(model.symmetry.blocks(point.population.astype(float)))
    if len(blocks) > LONGEST_FULL_SPECTRUM // 2:
        raise LimitError(
            f"the full spectrum at length {model.space.dimension} would take many minutes, and the limit is "
            f"length {LONGEST_FULL_SPECTRUM}; point.spectral_radius already speaks of all populations"
        )
    parts = [point.eigenvalues, *(block_eigenvalues(block) for block in blocks)]
    if any(len(part) < len(parts[0]) + 1 - 2 * j for j, part in enumerate(parts) if j):
        raise SolverError("float64 cannot resolve the inner eigenvalues here; point.spectral_radius is unaffected")
    counts = [1, *(block.multiplicity for block in blocks)]
    values, types = np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    order = np.argsort(-np.abs(values), kind="stable")
    return Spectrum(point.model, values[order], tuple(counts[j] for j in types[order]), types[order])
