"""The map, its Jacobian and its characteristic polynomial, as SymPy objects."""

from fractions import Fraction
from typing import Any

import numpy as np

from gacore.arithmetic import EXACT
from gacore.budget import Request, Workload
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.rational import Quotient, RationalFunctions, in_field
from gacore.scalars import Array
from gacore.symbolic import exact_jacobian, exact_step
from gadyn.dynamics.refinement import as_engine
from gadyn.results.base import Result


def population_symbols(model: Engine) -> tuple[Any, ...]:
    """One symbol for each frequency: p_0, p_1, … for classes, and p_00, p_01, … for strings."""
    import sympy

    return tuple(sympy.Symbol(f"p_{label}") for label in as_engine(model).labels())


def symbolic_map(model: Engine, population: Any = None) -> Any:
    """The next generation as a SymPy column in lowest terms, from `population_symbols` by default."""
    import sympy

    return sympy.ImmutableMatrix(exact_step(*exact_request(model, population, Request.STEP)).tolist())


def symbolic_jacobian(model: Engine, population: Any = None) -> Any:
    """∂step[i]/∂p[j] as a SymPy matrix. The step scales p to sum to 1, so the matrix sends p to 0."""
    import sympy

    return sympy.ImmutableMatrix(exact_jacobian(*exact_request(model, population, Request.JACOBIAN)).tolist())


def characteristic_polynomial(model: Engine, population: Any = None, variable: Any = None) -> Any:
    """det(λ − J) on the simplex, as a SymPy expression, factored where that is cheap.

    Its degree is one less than the number of states. `variable` is λ, by default `Symbol("lambda")`.
    """
    import sympy

    variable = sympy.Symbol("lambda") if variable is None else variable
    matrix = exact_jacobian(*exact_request(model, population, Request.POLYNOMIAL))
    if not isinstance(variable, sympy.Symbol) or any(sympy.sympify(entry).has(variable) for entry in matrix.flat):
        raise InputError(f"variable is {variable!r}, but must be a SymPy symbol that the model does not use")

    def polynomial(field: RationalFunctions) -> Any:
        entries = field.array(matrix)
        on_simplex = (entries - entries[:, -1:])[:-1, :-1]
        return sympy.sympify(_characteristic(on_simplex, field.number(variable)))

    return in_field(polynomial, [variable, *matrix.flat])


def latex(value: Any) -> str:
    """LaTeX for a SymPy object, a fraction, or a vector or matrix of them such as an exact model returns."""
    import sympy

    if hasattr(value, "latex"):
        return str(value.latex())
    if isinstance(value, Result):
        raise InputError(f"a {type(value).__name__} is no formula; pass one of its fields")
    if isinstance(value, np.ndarray):
        value = sympy.ImmutableMatrix(value.tolist())
    return str(sympy.latex(sympy.Rational(value) if isinstance(value, Fraction) else value))


def exact_request(model: Engine, population: Any, request: Request) -> tuple[Engine, Array]:
    """The model and the population in exact arithmetic. A refusal comes first, since a long model is slow to build."""
    state = as_engine(model).space.validate(population_symbols(model) if population is None else population, EXACT)
    Workload(model.ga, model.fitness, state).require(request)
    return type(model)(model.ga, EXACT), state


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
