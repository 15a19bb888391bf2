"""Linear systems, by elimination where there is a matrix and by GMRES where there is only its action."""

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple, Protocol

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.gmres import gmres
from gadyn.numerics.tolerances import ACCURACY, ROUGH

_RESTARTS, _LONGEST_BASIS, _NUMBERS_IN_A_BASIS = 4, 120, 10**8


class Operator(NamedTuple):
    """A square linear map, with its matrix if that is the better form."""

    apply: Callable[[Array], Array]
    matrix: Array | None = None
    precondition: Callable[[Array], Array] | None = None
    """An approximate inverse, for where there is no matrix."""


class Solver(Protocol):
    def __call__(self, rhs: Array, tolerance: float, /) -> Array:
        """The solution to a relative tolerance. It is not finite where the system is singular."""

    @property
    def orientation(self) -> int:
        """The sign of the determinant, or 0 if it is unknown."""


def solver(operator: Operator, columns: Array | None = None, rows: Array | None = None) -> Solver:
    """Solves with an operator, or with it bordered by as many `columns` as `rows` of full length."""
    if operator.matrix is None:
        return _Krylov(operator if columns is None or rows is None else _bordered(operator, columns, rows))
    if columns is None or rows is None:
        return _Elimination(operator.matrix.copy())
    size = len(columns)
    matrix = np.empty((rows.shape[1],) * 2)
    matrix[:size, :size], matrix[:size, size:], matrix[size:] = operator.matrix, columns, rows
    return _Elimination(matrix)


def least_squares_solver(operator: Operator) -> Solver:
    """Finds the shortest solution of a singular system."""
    return _Krylov(operator) if operator.matrix is None else _LeastSquares(operator.matrix)


class _Elimination:
    def __init__(self, matrix: Array) -> None:
        """Overwrites `matrix`, whose transpose LAPACK can take without a copy."""
        from scipy.linalg import lapack

        self._factors, self._pivots, _ = lapack.dgetrf(matrix.T, overwrite_a=True)
        self._substitute = lapack.dgetrs

    def __call__(self, rhs: Array, tolerance: float, /) -> Array:
        solution: Array = self._substitute(self._factors, self._pivots, rhs, 1)[0]
        return solution

    @property
    def orientation(self) -> int:
        swaps = np.count_nonzero(self._pivots != np.arange(len(self._pivots)))
        return -1 if (swaps + np.count_nonzero(self._factors.diagonal() < 0)) % 2 else 1


class _LeastSquares(NamedTuple):
    matrix: Array
    orientation: int = 0

    def __call__(self, rhs: Array, tolerance: float, /) -> Array:
        solution: Array = np.linalg.lstsq(self.matrix, rhs, rcond=ACCURACY)[0]
        return solution


class _Krylov(NamedTuple):
    operator: Operator
    orientation: int = 0

    def __call__(self, rhs: Array, tolerance: float, /) -> Array:
        apply, precondition = self.operator.apply, self.operator.precondition or np.asarray
        if not np.isfinite(rhs).all():
            return rhs
        # Preconditioning on the right leaves the residual, and so the tolerance, that of the system itself.
        most = min(_LONGEST_BASIS, max(_NUMBERS_IN_A_BASIS // len(rhs), _LONGEST_BASIS // 6))
        solution, residual, size = np.zeros(len(rhs)), rhs, sqrt(rhs @ rhs)
        for _ in range(_RESTARTS):
            step, left = gmres(lambda v: apply(precondition(v)), residual, tolerance * size, most)
            solution += precondition(step)
            if left <= tolerance * size:
                return solution
            residual = rhs - apply(solution)
        return solution if sqrt(residual @ residual) < ROUGH * size else np.full(len(rhs), np.nan)


def _bordered(operator: Operator, columns: Array, rows: Array) -> Operator:
    size, inverse = len(columns), operator.precondition

    def apply(v: Array) -> Array:
        return np.concatenate([operator.apply(v[:size]) + columns @ v[size:], rows @ v])

    if inverse is None:
        return Operator(apply)
    # Block elimination, with the approximate inverse for the true one.
    responses = np.array([inverse(column) for column in columns.T])
    beside, corner = rows[:, :size], rows[:, size:] - rows[:, :size] @ responses.T
    complement = np.linalg.inv(corner) if 0 < abs(np.linalg.det(corner)) < np.inf else np.eye(len(rows))

    def precondition(v: Array) -> Array:
        inner = inverse(v[:size])
        outer = complement @ (v[size:] - beside @ inner)
        return np.concatenate([inner - outer @ responses, outer])

    return Operator(apply, None, precondition)
