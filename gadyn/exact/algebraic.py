"""The complete list of fixed points of a tiny model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gacore import balls
from gacore.arithmetic import EXACT
from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.errors import InputError, LimitError, SolverError
from gacore.landscapes.unitation import UnitationTable
from gacore.limits import AnswerSize
from gacore.rational import RationalFunctions
from gacore.scalars import Array, Number
from gacore.selection.base import is_compiled
from gacore.selection.rules import Proportional
from gacore.stored import stored_as
from gadyn.dynamics.refinement import as_engine
from gadyn.exact.certificates import certify
from gadyn.exact.closed_forms import population_symbols
from gadyn.results.base import Listing, Result, along
from gadyn.results.text import Columns, counted

_MOST_SOLUTIONS = 64
_STABILITY = {True: "stable", False: "unstable", None: "undecided"}


@stored_as("ExactFixedPoint")
@dataclass(frozen=True, eq=False, repr=False)
class ExactFixedPoint(Result):
    """A fixed point in algebraic numbers, which `exact_fixed_points` lists.

    Attributes
    ----------
    model : UnitationModel or FullModel
        The model, in exact arithmetic.
    mean_fitness : sympy.Expr
        A fraction, a surd or a `CRootOf`.
    stable : bool or None
        Proved among all populations of strings, and None where the eigenvalues leave that open.
    population : ndarray
        The frequencies, as SymPy numbers.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))
    >>> point = gd.exact_fixed_points(model)[1]
    >>> point.stable, point.population[1]
    (True, sqrt(2297)/100 + 12/25)
    """

    model: Engine
    mean_fitness: Number
    stable: bool | None
    population: Array = along("state")

    def headline(self) -> str:
        return f"Exact fixed point ({_STABILITY[self.stable]}): mean fitness {_float(self.mean_fitness):.10g}"

    def columns(self) -> Columns:
        values = [_float(value) for value in self.population]
        return {"state": self.model.labels(), "value": values, "population": self.population}


@stored_as("ExactFixedPoints")
@dataclass(frozen=True, eq=False, repr=False)
class ExactFixedPoints(Result, Listing[ExactFixedPoint]):
    """Every fixed point of a model in the simplex: a sequence of `ExactFixedPoint`.

    Attributes
    ----------
    model : UnitationModel or FullModel
        The model, in exact arithmetic.
    points : tuple of ExactFixedPoint
        By rising mean fitness.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))
    >>> [point.stable for point in gd.exact_fixed_points(model)]
    [False, True, True]
    """

    model: Engine
    points: tuple[ExactFixedPoint, ...]

    @property
    def _items(self) -> tuple[ExactFixedPoint, ...]:
        return self.points

    def headline(self) -> str:
        return f"The model has exactly {counted(len(self), 'fixed point')} in the simplex."

    def columns(self) -> Columns:
        labels = enumerate(self.model.labels())
        return {
            "mean_fitness": [_float(point.mean_fitness) for point in self],
            "stability": [_STABILITY[point.stable] for point in self],
            **{f"p[{label}]": [_float(point.population[i]) for point in self] for i, label in labels},
        }


def exact_fixed_points(model: Engine) -> ExactFixedPoints:
    """Every fixed point of a tiny model, by exact algebra, so none is missed.

    A Gröbner basis reduces the equations to one polynomial, whose real roots are isolated.

    Parameters
    ----------
    model : UnitationModel or FullModel
        Its parameters must be rational, and its selection proportional, by tournament or by linear ranking.

    Returns
    -------
    ExactFixedPoints

    Raises
    ------
    NotIsolatedError
        If the equations have infinitely many solutions.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))
    >>> gd.exact_fixed_points(model).headline()
    'The model has exactly 3 fixed points in the simplex.'
    """
    from gadyn.exact.roots import nonnegative_solutions

    _require_tiny(as_engine(model))
    model = model.with_arithmetic(EXACT)
    if AnswerSize(model.ga, model.fitness, model.fitness).is_symbolic:
        raise InputError("exact_fixed_points needs rational parameters; replace the symbols, or use symbolic_map")
    points = []
    for *frequencies, mean_fitness in nonnegative_solutions(*_system(model), signed=model.space.size):
        if mean_fitness == 0 and model.ga.selection.lowest_fitness == 0:  # there are no parents
            continue
        population = np.array(frequencies, dtype=object)
        points.append(ExactFixedPoint(model, mean_fitness, _stability(model, population), population))
    points.sort(key=lambda point: [_float(point.mean_fitness), *(-_float(x) for x in point.population)])
    return ExactFixedPoints(model, tuple(points))


def _require_tiny(model: Engine) -> None:
    rule = model.ga.selection
    if not (is_compiled(rule) and rule.is_smooth and rule.irrational is None):
        raise InputError(
            f"{type(rule).__name__} is not a quotient of polynomials with rational coefficients; "
            "use Proportional, Tournament or LinearRanking, or search with fixed_points and certify what it finds"
        )
    degree = 2 * rule.polynomial_degree
    # Bézout's bound on the number of complex solutions is degree^dimension.
    dimension = 3 if isinstance(model.ga.crossover, GenePool) else 4
    while dimension and degree**dimension > _MOST_SOLUTIONS:
        dimension -= 1
    if model.space.dimension > dimension:
        raise LimitError(
            f"exact algebra on {model.space.size:,} states would not finish in reasonable time; with these operators "
            f"it takes length {dimension} in UnitationModel and length {(dimension + 1).bit_length() - 1} in "
            "FullModel. Search with fixed_points, and certify what it finds"
        )


def _system(model: Engine) -> tuple[list[Any], list[Any]]:
    """Equations in the selected population s, and the fixed point and its mean fitness as polynomials in s.

    Crossover and mutation turn s into p, and selection must turn p back into s. Selection's denominator is
    one more unknown, with an inverse, which keeps degrees low and rules out the solutions where it is zero.
    """
    import sympy

    free = population_symbols(model)[:-1]
    field = RationalFunctions(free)
    selected = field.array([*free, 1 - sum(free)])
    flat = replace(model.ga, landscape=UnitationTable((1,) * (model.length + 1)), selection=Proportional())
    whole = model.with_arithmetic(field)
    population = whole.with_parameter(lambda _: flat, None).advance(selected)
    images = [entry.reduced() for entry in whole.selector.select(population)[0]]
    denominator = max((entry.bottom for entry in images), key=lambda bottom: bottom.total_degree())

    ring, divisor, inverse, *_ = sympy.ring([sympy.Dummy(), sympy.Dummy(), *free], sympy.QQ, sympy.grevlex)

    def convert(quotient: Any) -> Any:
        return ring(field.expanded(quotient.top / quotient.bottom))

    scale = field.number(field.expanded(denominator))
    equations = [divisor * convert(s) - convert(image * scale) for s, image in zip(selected, images, strict=True)]
    return [*equations, divisor * inverse - 1], [*map(convert, population), convert(whole.observe(population))]


def _stability(model: Engine, population: Array) -> bool | None:
    try:
        return certify(model, population).stable
    except SolverError:
        return None


def _float(value: Number) -> float:
    with balls.precision(128):
        return float(balls.enclose(value))
