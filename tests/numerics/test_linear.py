import numpy as np
import pytest

from gadyn.numerics.linear import Operator, solver


@pytest.mark.parametrize(("size", "spread"), [(30, 0.5), (400, 0.1), (400, 0.9), (400, 0)])
def test_the_krylov_solver_agrees_with_elimination(size, spread):
    rng = np.random.default_rng(size)
    matrix = spread * rng.normal(size=(size, size)) / size**0.5 - np.eye(size)
    rhs = rng.normal(size=size)
    solve = solver(Operator(matrix.__matmul__))
    np.testing.assert_allclose(solve(rhs, 1e-12), np.linalg.solve(matrix, rhs), atol=1e-9)
    assert not solve(0 * rhs, 1e-12).any()


def test_a_system_without_a_solution_gives_no_number():
    diagonal = np.arange(40.0)
    assert np.isnan(solver(Operator(lambda v: diagonal * v))(np.ones(40), 1e-10)).all()
