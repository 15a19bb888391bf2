"""The one place that chooses between dense and Krylov methods."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gacore.errors import SolverError
from gacore.model import Linearisation
from gacore.scalars import Array

CHEAP_SOLVE = 64
"""Up to this size a Newton step costs little more than Python's overhead, so searches can be lavish."""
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
    def apply(v: Array) -> Array:
        if columns is None or rows is None:
            return operator.apply(v)
        size = len(columns)
        return np.concatenate([operator.apply(v[:size]) + columns @ v[size:], rows @ v])

    def solve(rhs: Array, tolerance: float) -> Array:
        solution, residual, size = np.zeros(len(rhs)), rhs, float(np.linalg.norm(rhs))
        for _ in range(4):
            step, left = _gmres(apply, residual, tolerance * size, int(np.clip(1e8 // len(rhs), 20, 120)))
            solution += step
            if not left > tolerance * size:
                return solution
            residual = rhs - apply(solution)
        return solution if left < 1e-2 * size else np.full(len(rhs), np.nan)

    return solve


def _gmres(apply: Callable[[Array], Array], rhs: Array, goal: float, most: int) -> tuple[Array, float]:
    """One cycle of GMRES, and the norm of the residual that it leaves.

    SciPy's orthogonalises vector by vector in Python, which costs as much as the products do on a thousand
    strings. Two passes of classical Gram–Schmidt are as accurate, and are matrix products.
    """
    size = float(np.linalg.norm(rhs))
    if not 0 < size < np.inf:
        return rhs, size
    basis, hessenberg, null = np.empty((most + 1, len(rhs))), np.zeros((most + 1, most)), np.ones(most + 1)
    basis[0] = rhs / size
    for k in range(1, most + 1):
        v = apply(basis[k - 1])
        for _ in range(2):
            parts = basis[:k] @ v
            v = v - parts @ basis[:k]
            hessenberg[:k, k - 1] += parts
        hessenberg[k, k - 1] = length = np.linalg.norm(v)
        if not np.isfinite(length):
            return np.full(len(rhs), np.nan), np.nan
        if length <= 1e-15 * np.abs(hessenberg[:k, k - 1]).max():
            break
        basis[k] = v / length
        # The least residual is the right-hand side's part along the Hessenberg matrix's left null vector.
        null[k] = -(null[:k] @ hessenberg[:k, k - 1]) / length
        if size <= goal * np.linalg.norm(null[: k + 1]):
            break
    target = size * np.eye(1, k + 1)[0]
    weights = np.linalg.lstsq(hessenberg[: k + 1, :k], target, rcond=1e-15)[0]
    return weights @ basis[:k], float(np.linalg.norm(hessenberg[: k + 1, :k] @ weights - target))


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
