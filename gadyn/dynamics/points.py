"""Fixed points and their stability, as results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError, LimitError, SolverError
from gacore.model import Model
from gacore.partitions import UnitationClasses
from gacore.scalars import Array, Number
from gacore.stored import stored_as
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.equations import Equations
from gadyn.dynamics.models import column_name, commonest, labels, numerical, summed
from gadyn.dynamics.stability import block_eigenvalues, compute_stability
from gadyn.numerics.tolerances import ACCURACY, SAFETY
from gadyn.results.base import Listing, Result, along
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_FULL_SPECTRUM = 500
_MOST_NAMED = 6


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

    For a user's map, `population` is the state and `mean_fitness` its observable.

    Attributes
    ----------
    population : ndarray
        The frequency of each class or string of `model`.
    eigenvalues : ndarray
        Those of the model at hand, by falling modulus: all of them, but only the leading ones past 1,024 entries, or
        where float64 cannot resolve the inner ones of hundreds of classes.
    spectral_radius : float
        The largest modulus among all populations of strings, whichever the model.
    stable : bool
        Whether it attracts among all populations of strings. `unchecked` says where that is not certain.
    multiplicity : int
        The number of its images, for a point of `FullModel` or an asymmetric one.
    model : Model
        The one whose fixed point this is.
    mean_fitness, residual, error : number
        Its mean fitness, how far a generation moves it, and an estimate of its entries' relative error.
    stable_in_model, margin, isolated : bool, float, bool
        Its stability among the model's own states, log(spectral_radius), and whether it lies on no continuum.
    period, cycle : int, ndarray or None
        Its period and, above 1, the populations of one turn.
    is_image, unchecked : bool, str or None
        Whether an earlier point of its list stands for it, and any limit on what `stable` says.

    Examples
    --------
    >>> import gadyn as gd
    >>> point = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))[-1]
    >>> point.stability, round(float(point.mean_fitness), 4)
    ('stable', 1.8804)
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
    multiplicity: int = 1
    """How many images it has, itself included. On classes, each of the model's own points counts alone."""
    is_image: bool = False
    """Whether an earlier point of the same list stands for it in print and in figures."""
    unchecked: str | None = None
    """Where `stable` could not be decided among all populations of strings: what was checked, in words."""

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
            + f", one of {self.multiplicity:,} images" * (self.multiplicity > 1)
            + caveat(self.unchecked)
        )

    def columns(self) -> Columns:
        return {"state": labels(self.model), "population": self.population}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The distribution over classes or strings."""
        return draw("points:plot_distributions", [self], ax, self.model)


@stored_as("FixedPoints")
@dataclass(frozen=True, eq=False, repr=False)
class FixedPoints(Result, Listing[FixedPoint]):
    """A model's own fixed points by rising mean fitness, as a sequence, and the attractors that break its symmetry.

    Attributes
    ----------
    stable_count : int
        The number of attractors among all populations of strings, with every image counted.
    asymmetric : tuple of FixedPoint
        One attractor of each family that the model's classes cannot hold.
    exhaustive : bool
        Whether theory says that the model has no others among its own states. A search cannot promise that.
    uncounted : bool
        Whether the search for asymmetric attractors was cut short.
    model, stable_only, period
        What was asked for.
    points : tuple of FixedPoint
        The members of the sequence.
    known_incomplete, untried_seeds : bool
        Whether some are known to be missing, and whether only the likeliest starts were tried.
    searched : tuple of str
        The finer blocks on which asymmetric attractors were sought.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Jump(4, 2), mutation=0.005)))
    >>> len(points), [point.multiplicity for point in points.asymmetric], points.stable_count
    (1, [6], 7)
    """

    model: Model
    points: tuple[FixedPoint, ...]
    uncounted: bool = False
    """Whether the search for asymmetric attractors was cut short, so that `stable_count` is only a lower bound."""
    known_incomplete: bool = False
    """Whether the points' indices, or their sheer number, show that the search missed some."""
    untried_seeds: bool = False
    """Whether the model is so large, and has so many peaks, that only the likeliest were tried."""
    exhaustive: bool = False
    """Whether theory says that the model has no others among its own states."""
    stable_only: bool = False
    period: int = 1
    asymmetric: tuple[FixedPoint, ...] = ()
    """The attractors that break the model's symmetry, one of each family, each on a `BlockModel` that holds it."""
    searched: tuple[str, ...] = ()
    """The sizes of the finer blocks on which they were sought, as `BlockClasses` prints them."""

    @property
    def _items(self) -> tuple[FixedPoint, ...]:
        return self.points

    @property
    def stable_count(self) -> int:
        """The number of stable points among all populations of strings, with every image counted."""
        return sum(bool(point.stable) for point in self) + sum(point.multiplicity for point in self.asymmetric)

    @property
    def families(self) -> tuple[FixedPoint, ...]:
        """One point of each family: the model's own, and then the asymmetric ones."""
        return *(point for point in self if not point.is_image), *self.asymmetric

    def headline(self) -> str:
        stable, cycles = sum(point.stable for point in self), f" of period {self.period}" * (self.period > 1)
        noun = "attractor" if self.stable_only else "cycle" if cycles else "fixed point"
        source = "Theory gives exactly" if self.exhaustive else "A numerical search found"
        rest = "; saddles were not sought" if self.stable_only else f", {stable} stable"
        lines = [f"{source} {counted(len(self), noun)}{cycles}{rest}."]
        if len(self.families) < len(self):
            lines[0] = f"{lines[0][:-1]}. Up to symmetry there are {len(self.families):,}."
        if self.asymmetric:
            count = self.stable_count - stable
            lines.append(f"With {count:,} asymmetric attractors, {self.stable_count:,} are stable among all strings.")
        lines += searched_line(self.searched)
        if self.uncounted:
            lines.append("Asymmetric attractors may be uncounted: the search for them was cut short.")
        lines += {caveat(point.unchecked).strip() for point in self.families if point.unchecked}
        if self.untried_seeds:
            lines.append("Only the highest peaks were tried: pass starts= to try others.")
        if self.known_incomplete:
            lines.append("The list is incomplete: there is at least one more.")
        return "\n".join(lines)

    def shown_columns(self) -> Columns:
        return self._table(self.families)

    def _table(self, points: Sequence[FixedPoint]) -> Columns:
        """These points end with the asymmetric ones."""
        places = [commonest(point.model, [point.population]) for point in self.asymmetric]
        own = commonest(self.model, [point.population for point in points[: len(points) - len(places)]])
        has_images = any(point.multiplicity > 1 for point in points)
        return {
            column_name(self.model): [point.mean_fitness for point in points],
            **({"multiplicity": [point.multiplicity for point in points]} if has_images else {}),
            **(
                {"blocks": [""] * len(own["commonest"]) + [str(p.model.space) for p in self.asymmetric]}
                if places
                else {}
            ),
            **{name: cells + [place[name][0] for place in places] for name, cells in own.items()},
            "stability": [point.stability for point in points],
            "spectral_radius": [point.spectral_radius for point in points],
            "residual": [float(f"{float(point.residual):.1e}") for point in points],
        }

    def columns(self) -> Columns:
        """A row for each of the model's own points, and one for each asymmetric family, summed over its classes."""
        points = (*self, *self.asymmetric)
        rows = [
            *(point.population for point in self),
            *(summed(self.model, p.model.space, p.population) for p in self.asymmetric),
        ]
        entries = np.array(rows).reshape(len(points), self.model.space.size).T
        return {
            **self._table(points),
            "stable": [point.stable for point in points],
            **{f"p[{label}]": entry for label, entry in zip(labels(self.model), entries, strict=True)},
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each family's distribution over the model's classes or strings."""
        return draw("points:plot_distributions", self.families, ax, self.model)


def caveat(unchecked: str | None) -> str:
    return "" if unchecked is None else f"\nStability is not certain: {unchecked}."


def searched_line(searched: Sequence[str]) -> list[str]:
    if not searched:
        return []
    more = f" and {len(searched) - _MOST_NAMED} more" * (len(searched) > _MOST_NAMED)
    return [f"Asymmetric attractors were sought on the blocks {', '.join(searched[:_MOST_NAMED])}{more}."]


@stored_as("Spectrum")
@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    """Eigenvalues among all populations of strings, by falling modulus, each with its multiplicity.

    Attributes
    ----------
    eigenvalues : ndarray
        Those of each block of the derivative.
    multiplicities : tuple of int
        How often each occurs.
    blocks : ndarray
        The index of each one's block, where 0 means that its mode keeps a population symmetric. For the unitation
        model it is the symmetry type j.
    model : Model
        That of the fixed point.

    Examples
    --------
    >>> import gadyn as gd
    >>> point = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(3, 6), mutation=0.1)))[0]
    >>> sorted(gd.full_spectrum(point).multiplicities)
    [1, 1, 1, 2, 2]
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
    blocks j = 0 … ⌊ℓ/2⌋ of size ℓ − 2j + 1, each repeated C(ℓ, j) − C(ℓ, j − 1) times. That takes O(ℓ⁴) time. With
    several blocks of loci there is a j for each.

    Parameters
    ----------
    point : FixedPoint
        A point of any engine.

    Returns
    -------
    Spectrum

    Examples
    --------
    >>> import gadyn as gd
    >>> point = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))[-1]
    >>> sum(gd.full_spectrum(point).multiplicities)
    1023
    """
    if not isinstance(point, FixedPoint):
        raise InputError(f"full_spectrum takes one fixed point, not {type(point).__name__}; pass points[0]")
    model = numerical(point.model)
    if len(point.eigenvalues) < model.space.dimension:
        raise LimitError(
            f"only the leading {len(point.eigenvalues)} of {model.space.dimension:,} eigenvalues can be had here, "
            "in point.eigenvalues; the rest need a larger matrix or more digits than float64 has"
        )
    blocks = list(model.symmetry.spectrum_blocks(point.population.astype(float)))
    if isinstance(model.space, UnitationClasses) and model.space.length > LONGEST_FULL_SPECTRUM + 1:
        raise LimitError(
            f"the full spectrum at length {model.space.dimension} would take many minutes, and the limit is "
            f"length {LONGEST_FULL_SPECTRUM}; point.spectral_radius already speaks of all populations"
        )
    parts = [point.eigenvalues, *(block_eigenvalues(block) for block in blocks)]
    if any(len(part) < len(block.scalings()[0]) for part, block in zip(parts[1:], blocks, strict=True)):
        raise SolverError("float64 cannot resolve the inner eigenvalues here; point.spectral_radius is unaffected")
    counts = [1, *(block.multiplicity for block in blocks)]
    values, types = np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    order = np.argsort(-np.abs(values), kind="stable")
    return Spectrum(point.model, values[order], tuple(counts[j] for j in types[order]), types[order])
