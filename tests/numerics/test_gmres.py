import numpy as np
import pytest

from gadyn.numerics.linear import Operator, solver


@pytest.mark.parametrize("preconditioned", [False, True])
@pytest.mark.parametrize("borders", [0, 1, 2])
def test_a_solve_without_the_matrix_agrees_with_elimination(preconditioned, borders):
    rng = np.random.default_rng(borders)
    diagonal = np.geomspace(0.05, 2, 150)
    matrix = np.diag(diagonal) + rng.normal(size=(150, 150)) / 400
    border = (rng.normal(size=(150, borders)), rng.normal(size=(borders, 150 + borders))) if borders else ()
    rhs, inverse = rng.normal(size=150 + borders), (1 / diagonal).__mul__ if preconditioned else None
    found = solver(Operator(matrix.__matmul__, None, inverse), *border)(rhs, 1e-12)
    assert found == pytest.approx(solver(Operator(matrix.__matmul__, matrix), *border)(rhs, 0), abs=1e-7)


def test_a_singular_system_gives_no_finite_solution():
    assert np.isnan(solver(Operator(np.array([1.0, 0]).__mul__))(np.ones(2), 1e-8)).all()
