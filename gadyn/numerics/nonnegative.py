"""Symmetric non-negative matrices whose entries, and whose positive vectors, may leave float64's range.

Such vectors are held as logarithms. An eigenvalue is held as its excess over the largest diagonal entry, which keeps
its digits when the matrix is nearly diagonal.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from gacore.errors import SolverError
from gacore.scalars import Array
from gadyn.numerics.tolerances import EPSILON, LAST_STEP, RESOLVED, SAFETY, SLOW, TINY

MOST_TIES = 64
"""The most eigenvalues beside the largest that are told apart one by one."""
_FEW, _MOST_STEPS, _NUMBERS_IN_A_BASIS = 4, 20_000, 10**8


class UnresolvedError(SolverError):
    """An eigenvector cannot be had to full accuracy at a reasonable cost."""


class Modes(NamedTuple):
    """The leading eigenvalues, falling, with their vectors as rows. Any that tie with the first are all here."""

    excesses: Array
    vectors: Array
    scale: float
    """The excesses are right to the rounding of a number of this size."""

    def resolved(self, accuracy: float) -> bool:
        return bool(EPSILON * self.scale < accuracy * (self.excesses[0] - self.excesses[1]))

    @property
    def ties(self) -> int:
        return int(np.count_nonzero(self.excesses[0] - self.excesses <= LAST_STEP * self.scale))


def log_sum(logs: Array, axis: int = -1) -> Array:
    """log Σ exp, at a tenth of the overhead of SciPy's."""
    largest = logs.max(axis=axis, keepdims=True, initial=-1 / TINY)
    total: Array = np.log(np.exp(logs - largest).sum(axis=axis)) + largest.squeeze(axis)
    return total


class Nonnegative(ABC):
    """An irreducible matrix S of two or more rows, in units of exp(`log_unit`), so that its norm is about 1."""

    log_unit: float
    top: float
    """The largest diagonal entry."""
    deficits: Array
    """How far each diagonal entry lies below it."""
    _depth: float
    """How far below the largest entry of a solution the others are still right."""

    @abstractmethod
    def modes(self, accuracy: float) -> Modes:
        """Two or more modes, and all the ties unless the first is resolved to this accuracy."""

    @abstractmethod
    def eigenvalues(self) -> Array:
        """Rising: all, or only the lowest."""

    @abstractmethod
    def log_product(self, log_vector: Array, rows: Array) -> Array:
        """log S v, at rows where v is 0."""

    @abstractmethod
    def doubled(self) -> Nonnegative:
        """[[0, S], [S, 0]], which has the eigenvalues of S with both signs."""

    @abstractmethod
    def _solver(self, free: Array, roots: Array) -> Callable[[Array], Array]:
        """Solves (I − R⁻¹ N R⁻¹) z = r, where N is the off-diagonal part of S among the `free` rows."""

    def solver(self, free: Array, excess: float) -> Callable[[Array], Array]:
        """Solves (λ − S) y = r among the `free` rows."""
        roots = np.sqrt(excess + self.deficits[free])
        solve = self._solver(free, roots)
        return lambda rhs: solve(rhs / roots) / roots

    def completed(self, known: Array, free: Array, excess: float, floor: float, source: Array | None = None) -> Array:
        """log y, where (λ − S) y = exp(`source`) in the `free` rows, and y = exp(`known`) in the others.

        Only the diagonal subtracts, so each entry is relatively accurate until it underflows. Those that do are solved
        for again from the rest, down to exp(`floor`).
        """
        log_y = known.copy()
        log_y[free] = -np.inf
        while len(free):
            roots = np.sqrt(excess + self.deficits[free])
            log_rhs = np.logaddexp(self.log_product(log_y, free), -np.inf if source is None else source[free])
            log_rhs -= np.log(roots)
            if (level := log_rhs.max()) == -np.inf:
                break
            solution = self._solver(free, roots)(np.exp(log_rhs - level))
            found = solution > self._depth * solution.max()
            log_y[free[found]] = level + np.log(solution[found]) - np.log(roots[found])
            if level + log(self._depth * solution.max()) - log(roots.min()) < floor:
                break
            free = free[~found]
        return log_y


class Dense(Nonnegative):
    """Given by the logarithms of its entries, which it overwrites."""

    _depth = TINY / EPSILON**2

    def __init__(self, logs: Array) -> None:
        self.log_unit = float(logs.max())
        highest = float(logs.diagonal().max())
        self._diagonal, self.top = logs.diagonal() - self.log_unit, np.exp(highest - self.log_unit)
        self.deficits = -self.top * np.expm1(logs.diagonal() - highest) if self.top else np.zeros(len(logs))
        logs -= self.log_unit
        np.fill_diagonal(logs, -np.inf)
        self._logs = logs

    def _shifted(self) -> Array:
        matrix: Array = np.exp(self._logs)
        np.fill_diagonal(matrix, -self.deficits)
        return matrix

    def modes(self, accuracy: float) -> Modes:
        matrix = self._shifted()
        values, vectors = _largest(matrix, _FEW)
        found = Modes(values[::-1], vectors.T[::-1], max(1, abs(self.log_unit)))
        if found.resolved(accuracy):
            return found
        np.fill_diagonal(matrix, 0)
        scale = max(matrix.sum(axis=0).max(), abs(self.log_unit), TINY / EPSILON)
        if scale > SLOW and found.ties < len(values):
            return found
        # In the inverse the large deficits are small, and no longer round the leading eigenvalues away.
        matrix /= -scale
        np.fill_diagonal(matrix, 2 + self.deficits / scale)
        values, vectors = np.linalg.eigh(np.linalg.inv(matrix))
        return Modes(scale * (2 - 1 / np.maximum(values[::-1], EPSILON)), vectors.T[::-1], scale)

    def largest_excess(self) -> float:
        """That of the largest eigenvalue alone, to the rounding of 1."""
        return float(_largest(self._shifted(), 1)[0][-1])

    def eigenvalues(self) -> Array:
        values: Array = self.top + np.linalg.eigvalsh(self._shifted())
        return values

    def log_product(self, log_vector: Array, rows: Array) -> Array:
        present = np.flatnonzero(log_vector > -np.inf)
        return log_sum(self._logs[rows][:, present] + log_vector[present])

    def doubled(self) -> Dense:
        logs, nothing = self._logs.copy(), np.full(self._logs.shape, -np.inf)
        np.fill_diagonal(logs, self._diagonal)
        return Dense(np.block([[nothing, logs], [logs, nothing]]))

    def _solver(self, free: Array, roots: Array) -> Callable[[Array], Array]:
        from scipy.linalg import lapack

        log_roots = np.log(roots)
        matrix = -np.exp(self._logs[free][:, free] - log_roots - log_roots[:, None])
        np.fill_diagonal(matrix, 1)
        factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
        if failed:
            raise UnresolvedError("an eigenvalue is closer to the leading one than float64 resolves")
        return lambda rhs: lapack.dpotrs(factor, rhs)[0]


class Implicit(Nonnegative):
    """Given by its action, which must be accurate entry by entry, and by lower bounds on its diagonal."""

    _depth = TINY ** (1 / 3)  # so that the squares of residuals stay in range

    def __init__(self, apply: Callable[[Array], Array], diagonal: Array, log_unit: float) -> None:
        self._apply, self._diagonal, self.log_unit, self.top = apply, diagonal, log_unit, float(diagonal.max())
        self.deficits, self._rng = self.top - diagonal, np.random.default_rng(0)

    def modes(self, accuracy: float) -> Modes:
        """One at a time, since a Krylov space holds only one vector of a repeated eigenvalue."""
        size = len(self.deficits)
        root, vector = _lanczos(self._apply, self._rng.random(size), SAFETY * EPSILON)
        found = Modes(np.array([root - self.top]), vector[None], root)

        def deflated(v: Array) -> Array:
            image = self._apply(v)
            for known in found.vectors:
                image -= 2 * root * (known @ v) * known
            return image

        while found.ties == len(found.excesses) < size:
            if found.ties > MOST_TIES:
                raise UnresolvedError("too many eigenvalues tie with the leading one")
            value, vector = _lanczos(deflated, self._rng.normal(size=size), RESOLVED / SAFETY)
            if root - value <= LAST_STEP * root:
                value, vector = _lanczos(deflated, vector, SAFETY * EPSILON)
            found = Modes(np.append(found.excesses, value - self.top), np.vstack([found.vectors, vector]), root)
            if found.resolved(accuracy):
                break
        order = np.argsort(-found.excesses)
        return Modes(found.excesses[order], found.vectors[order], root)

    def eigenvalues(self) -> Array:
        start = self._rng.normal(size=len(self.deficits))
        return np.array([-_lanczos(lambda v: -self._apply(v), start, RESOLVED / SAFETY)[0]])

    def log_product(self, log_vector: Array, rows: Array) -> Array:
        level = log_vector.max(initial=-1 / TINY)
        product: Array = level + np.log(self._apply(np.exp(log_vector - level))[rows])
        return product

    def doubled(self) -> Implicit:
        size = len(self.deficits)
        return Implicit(lambda v: np.append(self._apply(v[size:]), self._apply(v[:size])), np.zeros(2 * size), 0.0)

    def _solver(self, free: Array, roots: Array) -> Callable[[Array], Array]:
        """Conjugate gradients round entry by entry, so going on past convergence in norm settles the rare entries."""
        scale = np.zeros(len(self.deficits))
        scale[free] = 1 / roots
        own = 1 + self._diagonal * scale**2

        def solve(rhs: Array) -> Array:
            solution, residual = np.zeros((2, len(scale)))
            residual[free] = rhs
            direction, square = residual.copy(), residual @ residual
            for _ in range(_MOST_STEPS):
                sizes = np.abs(solution)
                if (np.abs(residual) <= EPSILON * (sizes + self._depth * sizes.max())).all():
                    found: Array = solution[free]
                    return found
                image = own * direction - scale * self._apply(scale * direction)
                step = square / (direction @ image)
                solution += step * direction
                residual -= step * image
                square, before = residual @ residual, square
                direction = residual + square / before * direction
            raise UnresolvedError("conjugate gradients did not converge")

        return solve


def _largest(matrix: Array, count: int) -> tuple[Array, Array]:
    """At least so many of the largest eigenvalues, rising, with their vectors."""
    from scipy.linalg import lapack

    size = len(matrix)
    first = max(size - count, 0)
    values, vectors, found, _, failed = lapack.dsyevr(matrix.T, range="I", il=first + 1, iu=size, lower=True)
    if failed or found < size - first:  # bisection can lose count inside a tight cluster
        return np.linalg.eigh(matrix)
    return values[:found], vectors[:, :found]


def _lanczos(apply: Callable[[Array], Array], start: Array, tolerance: float) -> tuple[float, Array]:
    """The largest eigenvalue and its vector. Orthogonality holds until it converges, so none is enforced."""
    from scipy.linalg import blas, lapack

    longest, vector = min(max(_NUMBERS_IN_A_BASIS // len(start), 2 * _FEW), _MOST_STEPS // 10), start
    for _ in range(_MOST_STEPS // longest):
        basis, (diagonal, couplings), check = [vector / sqrt(vector @ vector)], np.zeros((2, longest + 1)), _FEW
        for step in range(longest):
            image = blas.daxpy(basis[max(step - 1, 0)], apply(basis[step]), a=-couplings[step])
            diagonal[step] = image @ basis[step]
            image = blas.daxpy(basis[step], image, a=-diagonal[step])
            length = sqrt(image @ image)
            if step in (check, longest - 1) or length < RESOLVED * abs(diagonal[step]) + TINY:
                tridiagonal = diagonal[: step + 1], couplings[1 : max(step, 1) + 1]
                _, values, *blocks, _ = lapack.dstebz(*tridiagonal, 2, 0, 0, step + 1, step + 1, 0, "B")
                value, weights = values[0], lapack.dstein(*tridiagonal, values[:1], *blocks)[0][:, 0]
                check = step + max(_FEW, step // 10)
                if converged := length * abs(weights[-1]) <= tolerance * max(abs(value), couplings.max()) + TINY:
                    break
            couplings[step + 1] = length
            basis.append(blas.dscal(1 / length, image))
        vector = np.zeros(len(start))
        for weight, each in zip(weights, basis, strict=False):
            vector = blas.daxpy(each, vector, a=weight)
        if converged:
            return float(value), vector / sqrt(vector @ vector)
    raise UnresolvedError("Lanczos's method did not converge")
