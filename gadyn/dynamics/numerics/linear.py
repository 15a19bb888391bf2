"""The one place that chooses between dense and Krylov methods."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gacore.errors import SolverError
from gacore.model import Linearisation
from gacore.scalars import Array

LARGEST_DENSE_SOLVE = 256
LARGEST_DENSE_SPECTRUM = 1024

Solve = Callable[[Array, float], Array]
"""(right-hand side, relative tolerance) → solution, which is not finite where the system is singular."""


class Operator(NamedTuple):
    """A square linear map, with its matrix if that is the better form."""

    apply: Callable[[Array], Array]
    matrix: Array | None = None


def matrix_of(linear: Linearisation, largest: int = LARGEST_DENSE_SOLVE) -> Array | None:
    """The derivative as a matrix, or None where Krylov methods should be used."""
    size = len(linear.image)
    if linear.dense is not None:
        return linear.dense() if linear.prefers_dense or size <= largest else None
    # Krylov spaces need room, so even a matrix-free model gets a matrix when it is tiny.
    return np.array([linear.apply(unit) for unit in np.eye(size)]).T if size <= 24 else None


def solver(operator: Operator, columns: Array | None = None, rows: Array | None = None) -> Solve:
    """Solves with the operator, or with it bordered by as many `columns` as `rows` of full length."""
    if operator.matrix is None:
        return _krylov_solver(operator, columns, rows)
    from scipy.linalg.lapack import dgetrf, dgetrs

    matrix = operator.matrix
    if columns is not None and rows is not None:
        size = len(matrix)
        matrix = np.empty((rows.shape[1],) * 2, order="F")
        matrix[:size, :size], matrix[:size, size:], matrix[size:] = operator.matrix, columns, rows
    factors, pivots, _ = dgetrf(matrix, overwrite_a=rows is not None)
    return lambda rhs, tolerance: dgetrs(factors, pivots, rhs)[0]


def least_squares_solver(operator: Operator) -> Solve:
    """The shortest solution of a singular system."""
    matrix = operator.matrix
    if matrix is None:
        return solver(operator)
    return lambda rhs, tolerance: np.linalg.lstsq(matrix, rhs, rcond=1e-10)[0]


def _krylov_solver(operator: Operator, columns: Array | None, rows: Array | None) -> Solve:
    from scipy.sparse.linalg import LinearOperator, gmres

    def apply(v: Array) -> Array:
        if columns is None or rows is None:
            return operator.apply(v)
        size = len(columns)
        return np.concatenate([operator.apply(v[:size]) + columns @ v[size:], rows @ v])

    def solve(rhs: Array, tolerance: float) -> Array:
        system = LinearOperator((len(rhs),) * 2, apply, dtype=float)
        basis = int(np.clip(1e8 // len(rhs), 20, 120))
        solution: Array
        solution, unfinished = gmres(system, rhs, rtol=tolerance, restart=basis, maxiter=4)
        if unfinished and np.linalg.norm(apply(solution) - rhs) > 1e-2 * np.linalg.norm(rhs):
            return np.full(len(rhs), np.nan)
        return solution

    return solve


def arnoldi(apply: Callable[[Array], Array], start: Array, count: int) -> tuple[Array, Array]:
    """The `count` eigenvalues of largest modulus, and their vectors. A repeated one may come only once."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    size = len(start)
    if np.linalg.norm(apply(apply(start))) < 1e-14 * np.linalg.norm(start):  # ARPACK stops on a zero operator
        return np.zeros(1, complex), start[:, None].astype(complex)
    count = min(count, size - 2)
    try:
        values, vectors = eigs(
            LinearOperator((size, size), apply, dtype=float),
            k=count,
            v0=start,
            ncv=min(size, max(30, 3 * count)),
            tol=1e-11,
            maxiter=300,
        )
    except ArpackError as error:
        raise SolverError(f"Arnoldi's method did not find the leading eigenvalues: {error}") from error
    order = np.argsort(-np.abs(values), kind="stable")
    return values[order], vectors[:, order]
