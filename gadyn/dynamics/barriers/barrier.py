"""The escape barrier of one attractor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gacore.engine import Engine
from gacore.errors import InputError, LimitError, SolverError
from gacore.ga import GA
from gacore.partitions import Partition
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import NATURAL, Bounds
from gadyn.dynamics.barriers.classes import coarsest, lifted
from gadyn.dynamics.barriers.ways import MOST_CLASSES, WaySearch
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.finding import fixed_points
from gadyn.dynamics.judging import judged
from gadyn.dynamics.models import labels, numerical
from gadyn.dynamics.points import FixedPoint, FixedPoints
from gadyn.numerics.tolerances import ACCURACY, RESOLVED, ROUGH
from gadyn.results.base import Result, along
from gadyn.results.drawing import draw
from gadyn.results.progress import progress
from gadyn.results.text import Columns
from unitation import blocks_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PRECISION = Bounds(ACCURACY, ROUGH, hint="it is the relative error allowed")
FEW_CLASSES = 64
_LARGE_POPULATION = 10**8
_RUN_IT = "escape_time measures the real GA"


class NoEscapeError(InputError):
    """No way leads out of an attractor's basin."""


@stored_as("Barrier")
@dataclass(frozen=True, eq=False, repr=False)
class Barrier(Result):
    """The exponent of the time that a finite population takes to leave an attractor, and how it leaves.

    Attributes
    ----------
    value : float
        The c in exp(cN).
    error : float
        An estimate of its absolute error, among the populations that were searched.
    attractor, saddle : FixedPoint
        Where the path starts, and where it crosses the basin's boundary.
    path : ndarray
        The likeliest escape: a population of `model` for each generation, from the attractor to the saddle.
    costs : ndarray
        KL(path[t + 1] ‖ G(path[t])) for each generation. They sum to `value`.
    model : Engine
        The attractor's own, or a `BlockModel` on finer classes if the path breaks the attractor's symmetry.
    among : str
        The populations among which the path was sought, in words.
    searched : tuple of str
        The sizes of the finer blocks among them, as `BlockClasses` prints them.
    unfinished : tuple of str
        Any signs that a cheaper way was missed, in words.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03))
    >>> barrier = gd.escape_barrier(gd.fixed_points(model)[-1])
    >>> barrier.among, round(float(barrier.saddle.mean_fitness), 4)
    ('all populations of strings', 1.5423)
    """

    model: Engine
    value: float
    error: float
    attractor: FixedPoint
    saddle: FixedPoint
    path: Array = along("generation", "state")
    costs: Array = along("step")
    among: str = ""
    searched: tuple[str, ...] = ()
    unfinished: tuple[str, ...] = ()

    @property
    def breaks_symmetry(self) -> bool:
        """Whether the path needs finer classes than the attractor's."""
        return self.model.space.size > self.attractor.model.space.size

    def headline(self) -> str:
        lines = [
            f"Barrier {self.value:.7g} ± {self.error:.1g}: the mean time to escape grows as exp({self.value:.4g} N)",
            f"The path was sought among {self.among}.",
        ]
        lines += [f"It breaks the attractor's symmetry, on the blocks {self.model.space}."] * self.breaks_symmetry
        return "\n".join(lines + [f"There may be a cheaper way: {sign}." for sign in self.unfinished])

    def shown_columns(self) -> Columns:
        return {"end": ["attractor", "saddle"], "mean_fitness": [self.attractor.mean_fitness, self.saddle.mean_fitness]}

    def columns(self) -> Columns:
        """One row for each generation of the path."""
        return {
            "generation": np.arange(len(self.path)),
            "action": np.cumulative_sum(self.costs, include_initial=True),
            "mean_fitness": self.model.observe(self.path),
            **{f"p[{label}]": entry for label, entry in zip(labels(self.model), self.path.T, strict=True)},
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The allele frequencies along the path, over the generations in which its cost is paid."""
        return draw("barriers:plot_path", self, ax)


def escape_barrier(point: FixedPoint, *, precision: float = RESOLVED, most_classes: int = FEW_CLASSES) -> Barrier:
    """The exponent c with which the mean time to leave an attractor grows in the population's size N, as exp(cN).

    A population follows the path p₀, p₁, … with a probability of about exp(−N S), where S = Σ KL(p[t+1] ‖ G(p[t])).
    The barrier is the least S from the attractor to any saddle on its basin's boundary. The factor in front of the
    exponential can be many thousands, so use `escape_time` for a time.

    Parameters
    ----------
    point : FixedPoint
        A stable point of any engine.
    precision : float
        The relative error to aim for.
    most_classes : int
        Paths that break the attractor's symmetry are sought on finer classes, wherever those are at most this many.
        Up to 256 are used if they hold another attractor, or if the saddle is unstable among them.

    Returns
    -------
    Barrier

    Raises
    ------
    InputError
        If a generation is not a multinomial draw, or there is no way out. It is a `LimitError` if the model has over
        512 classes, or the path is too long to hold.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03))
    >>> [round(gd.escape_barrier(point).value, 6) for point in gd.fixed_points(model, stable_only=True)]
    [0.049905, 0.230863]
    """
    precision = float(PRECISION.check("precision", precision))
    most_classes = int(NATURAL.check("most_classes", most_classes))
    if not isinstance(point, FixedPoint):
        if isinstance(point, GA):
            require_multinomial(point)
        raise InputError(
            f"escape_barrier takes one stable fixed point, not {type(point).__name__}",
            "pass one of fixed_points(model_for(ga), stable_only=True)",
        )
    return barrier_of(point, precision, most_classes)


def require_multinomial(ga: GA) -> None:
    if ga.replacement is not None:
        cause = f"under {ga.replacement!r} strings survive or compete for their places"
    elif ga.selection.parent_count(_LARGE_POPULATION) not in (None, _LARGE_POPULATION):
        cause = f"under {ga.selection!r} a finite population breeds from an exact number of strings"
    else:
        return
    raise InputError(
        f"barriers are computed where a generation is a multinomial draw from the infinite model, but {cause}", _RUN_IT
    )


def require_engine(model: object) -> Engine:
    """The model in float64, if it is of a GA whose generations are multinomial draws."""
    floats = numerical(model)
    if not isinstance(floats, Engine):
        raise InputError(
            f"a {type(floats).__name__} says nothing of how a finite population samples it, so it has no barrier",
            "use a GA's model",
        )
    require_multinomial(floats.ga)
    return floats


def barrier_of(
    point: FixedPoint,
    precision: float,
    most_classes: int,
    points: FixedPoints | None = None,
) -> Barrier:
    """`escape_barrier`, with the model's fixed points if they are at hand."""
    own, state = require_engine(point.model), point.population.astype(float)
    if point.period > 1 or not point.stable:
        what = f"a cycle of period {point.period}" if point.period > 1 else point.stability
        raise InputError(f"only a stable fixed point has a barrier, and this one is {what}")
    model, attractor = coarsest(own, state) if own.space.size > FEW_CLASSES else (own, state)
    if model.space.size > MOST_CLASSES:
        raise LimitError(
            f"a barrier takes at most {MOST_CLASSES} classes or strings, not {model.space.size:,}", _RUN_IT
        )
    if not Charts(model).whole.is_interior and np.count_nonzero(attractor) == 1:
        raise NoEscapeError("nothing mutates away from this attractor, so a finite population never leaves it")
    with progress("ways out") as report, np.errstate(all="ignore"):
        search = WaySearch(model, attractor, precision, report)
        way = search.run(points if points is not None and model is own else fixed_points(model), most_classes)
    if way is None:
        raise search.refusal or NoEscapeError(
            f"no saddle was found that leads out of this attractor's basin, among {_among(model, search.searched)}",
            "see whether fixed_points lists a second attractor",
        )
    path = way.path
    if not path.error < path.value:
        raise SolverError("the search for the likeliest path did not converge", _RUN_IT)
    shown = path.model if model is own else own
    populations = lifted(np.exp(path.logarithms), path.model.space, shown.space)
    return Barrier(
        shown,
        path.value,
        path.error,
        point,
        judged(shown, lifted(way.saddle, path.model.space, shown.space)),
        populations,
        path.costs,
        _among(model, search.searched),
        tuple(map(str, search.searched)),
        tuple(dict.fromkeys(search.unfinished)),
    )


def _among(model: Engine, searched: Sequence[Partition]) -> str:
    if any(space.size == 1 << model.length for space in (model.space, *searched)):
        return "all populations of strings"
    if (own := blocks_of(model)) is None:
        return "the model's own populations"
    names = ", ".join(map(str, searched))
    if len(own.blocks) == 1:
        return "populations that treat all loci alike" + f", and those on the blocks {names}" * bool(searched)
    return f"populations on the blocks {own}" + f", {names}" * bool(searched)
