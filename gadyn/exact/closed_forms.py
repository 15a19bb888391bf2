"""The map, its Jacobian and its characteristic polynomial, as SymPy objects."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.arithmetic import EXACT
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.limits import JACOBIAN, POLYNOMIAL, STEP, AnswerSize, Request
from gacore.rational import Quotient, RationalFunctions, in_field
from gacore.scalars import Array
from gacore.symbolic import exact_jacobian, exact_step
from gacore.validation import Scalars
from gadyn.dynamics.refinement import as_engine
from gadyn.results.base import Result

if TYPE_CHECKING:
    from sympy import Expr, ImmutableMatrix, Symbol


def population_symbols(model: Engine) -> tuple[Symbol, ...]:
    """One SymPy symbol for each frequency of a model.

    Parameters
    ----------
    model : UnitationModel or FullModel
        A model in any arithmetic. Its GA may hold SymPy symbols.

    Returns
    -------
    tuple of sympy.Symbol
        p_0, p_1, … for classes, and p_00, p_01, … for strings.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.population_symbols(gd.FullModel(gd.GA(gd.OneMax(2))))
    (p_00, p_01, p_10, p_11)
    """
    import sympy

    return tuple(sympy.Symbol(f"p_{label}") for label in as_engine(model).labels())


def symbolic_map(model: Engine, population: Scalars | None = None) -> ImmutableMatrix:
    """The next generation in closed form.

    Parameters
    ----------
    model : UnitationModel or FullModel
        A model in any arithmetic. Its GA may hold SymPy symbols.
    population : sequence of numbers or expressions, optional
        Where to evaluate, by default at `population_symbols(model)`.

    Returns
    -------
    sympy.ImmutableMatrix
        A column of expressions in lowest terms.

    Examples
    --------
    >>> import gadyn as gd
    >>> import sympy
    >>> mu, h = sympy.symbols("mu h")
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(1, h), crossover=None, mutation=mu), "exact")
    >>> gd.symbolic_map(model, [0.5, 0.5])[1]
    (h*mu - mu + 1)/(h + 1)
    """
    import sympy

    return sympy.ImmutableMatrix(exact_step(*exact_request(model, population, STEP)).tolist())


def symbolic_jacobian(model: Engine, population: Scalars | None = None) -> ImmutableMatrix:
    """The derivative of the next generation in closed form.

    The step scales a population p to sum to 1, so the matrix sends p to 0.

    Parameters
    ----------
    model : UnitationModel or FullModel
        A model in any arithmetic. Its GA may hold SymPy symbols.
    population : sequence of numbers or expressions, optional
        Where to evaluate, by default at `population_symbols(model)`.

    Returns
    -------
    sympy.ImmutableMatrix
        Entry (i, j) is ∂step[i]/∂p[j].

    Examples
    --------
    >>> import gadyn as gd
    >>> import sympy
    >>> mu, h = sympy.symbols("mu h")
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(1, h), crossover=None, mutation=mu), "exact")
    >>> gd.symbolic_jacobian(model, [1, 0])[0, 1]
    (2*mu - 1)/h
    """
    import sympy

    return sympy.ImmutableMatrix(exact_jacobian(*exact_request(model, population, JACOBIAN)).tolist())


def characteristic_polynomial(model: Engine, population: Scalars | None = None, variable: Symbol | None = None) -> Expr:
    """det(λ − J) for the derivative J on the simplex.

    Parameters
    ----------
    model : UnitationModel or FullModel
        A model in any arithmetic. Its GA may hold SymPy symbols.
    population : sequence of numbers or expressions, optional
        Where to evaluate, by default at `population_symbols(model)`.
    variable : sympy.Symbol, optional
        λ, by default `Symbol("lambda")`.

    Returns
    -------
    sympy.Expr
        Its degree is one less than the number of states. It is factored where that is cheap.

    Examples
    --------
    >>> import gadyn as gd
    >>> import sympy
    >>> mu, h = sympy.symbols("mu h")
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(1, h), crossover=None, mutation=mu), "exact")
    >>> gd.characteristic_polynomial(model, [1, 0])
    (h*lambda + 2*mu - 1)/h
    """
    import sympy

    variable = sympy.Symbol("lambda") if variable is None else variable
    matrix = exact_jacobian(*exact_request(model, population, POLYNOMIAL))
    if not isinstance(variable, sympy.Symbol) or any(sympy.sympify(entry).has(variable) for entry in matrix.flat):
        raise InputError(f"variable is {variable!r}, but must be a SymPy symbol that the model does not use")

    def polynomial(field: RationalFunctions) -> Any:
        entries = field.array(matrix)
        on_simplex = (entries - entries[:, -1:])[:-1, :-1]
        return sympy.sympify(_characteristic(on_simplex, field.number(variable)))

    return in_field(polynomial, [variable, *matrix.flat])


def latex(value: object) -> str:
    r"""LaTeX for an exact result.

    Parameters
    ----------
    value : expression, Fraction, array or GenePoolEquation
        An array is a vector or a matrix of exact numbers, as an exact model returns.

    Returns
    -------
    str
        The source, for use in mathematics mode.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(2, 6)), "exact")
    >>> print(gd.latex(model.mean_fitness(model.uniform())))
    \frac{9}{4}
    """
    import sympy

    if hasattr(value, "latex"):
        return str(value.latex())
    if isinstance(value, Result):
        raise InputError(f"a {type(value).__name__} is no formula; pass one of its fields")
    if isinstance(value, np.ndarray):
        value = sympy.ImmutableMatrix(value.tolist())
    return str(sympy.latex(sympy.Rational(value) if isinstance(value, Fraction) else value))


def exact_request(model: Engine, population: Scalars | None, request: Request) -> tuple[Engine, Array]:
    """The model and the population in exact arithmetic. A refusal comes first, since a long model is slow to build."""
    state = as_engine(model).space.validate(population_symbols(model) if population is None else population, EXACT)
    AnswerSize(model.ga, model.fitness, state).require(request)
    return model.with_arithmetic(EXACT), state


def _characteristic(matrix: Array, variable: Quotient) -> Quotient:
    from flint import fmpq_mat

    field, size = variable.field, len(matrix)
    if len(field.generators) == 1:
        numbers = [entry.top.leading_coefficient() / entry.bottom.leading_coefficient() for entry in matrix.flat]
        coefficients = fmpq_mat(size, size, numbers).charpoly().coeffs()
        return Quotient(field, sum(c * variable.top**k for k, c in enumerate(coefficients)), variable.bottom)
    common = variable.bottom
    for entry in matrix.flat:
        common *= entry.bottom / entry.bottom.gcd(common)
    rows = [[-entry.top * (common / entry.bottom) for entry in row] for row in matrix]
    for k in range(size):
        rows[k][k] += common * variable.top
    # Bareiss's elimination, whose divisions are exact. Every pivot has a power of λ in it, so none is zero.
    pivot = variable.bottom
    for k in range(size):
        for i in range(k + 1, size):
            for j in range(k + 1, size):
                rows[i][j] = (rows[i][j] * rows[k][k] - rows[i][k] * rows[k][j]) / pivot
        pivot = rows[k][k]
    return Quotient(field, pivot, common**size)
