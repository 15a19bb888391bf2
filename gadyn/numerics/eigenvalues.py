"""Eigenvalues of derivatives that are far from normal."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from gacore.errors import SolverError
from gacore.scalars import Array
from gadyn.numerics.linear import Operator, solver
from gadyn.numerics.tolerances import ACCURACY, EPSILON, LAST_STEP, NEAR_THE_CIRCLE, RESOLVED, ROUGH, SAFETY, TINY

SMALL, _MEDIUM = 24, 100
"""The sizes up to which all eigenvalues cost less than a few, and up to which powers cost less than Krylov spaces."""
_SQUARINGS, _RANK = 6, 8
_INVERSE_STEPS, _FORWARD_STEPS = 12, 20
_MOST_ARNOLDI_VALUES = 48


def by_modulus(values: Array) -> Array:
    ordered: Array = values[np.lexsort((-values.imag, -values.real, -np.abs(values)))].astype(complex)
    return ordered


def rescaled(matrix: Array, scale: Array) -> Array:
    """D⁻¹ A D, which has the eigenvalues of A."""
    similar: Array = matrix * scale
    similar /= scale[:, None]
    return similar


def all_eigenvalues(scaled: Callable[[Array], Array], scalings: Sequence[Array]) -> Array:
    """The eigenvalues, by falling modulus, under whichever scaling conditions them best.

    `scaled(d)` is D⁻¹ J D. Unscaled, the Jacobian on 400 classes has eigenvalues that come out wrong in the first
    digit. On hundreds of classes some inner ones are beyond float64 under any scaling, and the list stops before those.
    """
    from scipy.linalg import eig, matrix_balance

    best: tuple[float, Array, Array, Array] | None = None
    for scale in scalings:
        with np.errstate(all="ignore"):
            matrix = scaled(scale)
            if not np.isfinite(matrix).all():
                continue
            if len(matrix) <= _RANK or len(scalings) == 1:
                return by_modulus(np.linalg.eigvals(matrix))
            matrix, _ = matrix_balance(matrix, permute=False, separate=True)
            values, left, right = eig(matrix, left=True, check_finite=False)
            conditions = 1 / np.maximum(np.abs((left.conj() * right).sum(axis=0)), TINY)
            errors = np.minimum(EPSILON * np.linalg.norm(matrix, 1) * conditions, 1.0)
        # Eigenvalues that cluster at zero are ill conditioned under any scaling, and matter least.
        worst = float((errors * np.minimum(np.abs(values), 1) ** 2).max())
        if best is None or worst < best[0]:
            best = worst, values, errors, matrix
        if worst < ROUGH * ACCURACY:
            break
    if best is None:
        raise FloatingPointError("the derivative is not finite here")
    worst, values, errors, matrix = best
    values = by_modulus(np.where(np.abs(values.imag) <= np.minimum(errors, ROUGH * RESOLVED), values.real, values))
    if worst < ROUGH * RESOLVED or len(values) <= _MEDIUM:
        return values
    # Condition numbers are pessimistic, so see what rounding every entry once more really does.
    again = np.linalg.eigvals(matrix * (1 + EPSILON * np.random.default_rng(0).normal(size=matrix.shape)))
    doubtful = np.abs(values[:, None] - again).min(axis=1) > RESOLVED
    return values[: max(1, int(doubtful.argmax()))] if doubtful.any() else values


def leading_eigenvalues(matrix: Array) -> Array:
    """The eigenvalues that decide stability, by falling modulus: those outside the unit circle, and the nearest."""
    values = None
    if len(matrix) > SMALL:
        with np.errstate(all="ignore"):
            values = _from_a_power(matrix) if len(matrix) <= _MEDIUM else None
            values = _from_a_rational_krylov_space(matrix) if values is None and len(matrix) > 2 * SMALL else values
    return by_modulus(_eigenvalues(matrix) if values is None else values)


def _eigenvalues(matrix: Array) -> Array:
    from scipy.linalg import lapack

    if not np.isfinite(matrix.sum()):
        raise FloatingPointError("the derivative is not finite here")
    real, imaginary, *_ = lapack.dgeev(matrix, compute_vl=0, compute_vr=0)
    values: Array = real + 1j * imaginary
    return values


def _from_a_power(matrix: Array) -> Array | None:
    """If few eigenvalues are near the circle, a high power has low rank, and its range holds their vectors.

    The answer is accepted only if that range accounts for the whole power and for its trace.
    """
    from scipy.linalg import lapack

    power = matrix
    for _ in range(_SQUARINGS):
        power = power @ power
    for rank in (_RANK, len(matrix) // 3):
        basis = lapack.dorgqr(*lapack.dgeqrf(power @ _probes(len(matrix), rank))[:2])[0]
        if np.abs(power - basis @ (basis.T @ power)).max() < ACCURACY:
            values = _eigenvalues(basis.T @ (matrix @ basis))
            powers = values ** (2**_SQUARINGS)
            return values if abs(powers.sum() - power.trace()) < ACCURACY * (1 + np.abs(powers).max()) else None
    return None


def _from_a_rational_krylov_space(matrix: Array) -> Array | None:
    """Inverse steps resolve the eigenvalues that crowd beside 1, and forward steps find any elsewhere on the circle.

    The answer is accepted only if the leading estimate has converged, and every other that could lie outside.
    """
    size = len(matrix)
    shifted = matrix.copy()
    shifted.flat[:: size + 1] -= 1 + LAST_STEP
    solve = solver(Operator(shifted.__matmul__, shifted))
    basis, count = np.empty((size, size)), 0
    vector = _probes(size, 1)[:, 0]
    for _ in range(size // (2 * (_INVERSE_STEPS + _FORWARD_STEPS)) + 1):
        for step in range(_FORWARD_STEPS + _INVERSE_STEPS):
            for _ in range(2):
                vector = vector - (basis[:count] @ vector) @ basis[:count]
            length = np.sqrt(vector @ vector)
            if not 0 < length < np.inf:
                return None
            basis[count] = vector = vector / length
            vector, count = matrix @ vector if step < _FORWARD_STEPS else solve(vector, 0), count + 1
        images = basis[:count] @ matrix.T
        small = basis[:count] @ images.T
        values, vectors = np.linalg.eig(small)
        misses = np.linalg.norm((images.T - basis[:count].T @ small) @ vectors, axis=0)
        moduli = np.abs(values)
        # A residual bounds the error but for conditioning, which the squaring in a Ritz value makes up for.
        converged = misses < np.maximum(ROUGH * np.abs(1 - moduli), SAFETY * EPSILON)
        needed = (moduli + misses > 1) & (moduli > NEAR_THE_CIRCLE)
        needed[moduli.argmax()] = moduli.max() > NEAR_THE_CIRCLE
        if converged[needed].all():
            found: Array = values[converged | (moduli == moduli.max())]
            return found
    return None


@lru_cache(maxsize=8)
def _probes(size: int, count: int) -> Array:
    return np.random.default_rng(0).normal(size=(size, count))


def arnoldi(apply: Callable[[Array], Array], size: int, count: int) -> tuple[Array, Array]:
    """Leading eigenvalues and vectors: at least `count`, and enough to reach inside the unit circle.

    A repeated eigenvalue may come only once.
    """
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    start = _probes(size, 1)[:, 0]
    if np.linalg.norm(apply(apply(start))) < SAFETY * EPSILON * np.linalg.norm(start):  # ARPACK stops on this
        return np.zeros(1, complex), start[:, None].astype(complex)
    operator, most = LinearOperator((size, size), apply, dtype=float), min(_MOST_ARNOLDI_VALUES, size - 2)
    while True:
        count = min(count, most)
        try:
            values, vectors = eigs(
                operator, count, v0=start, ncv=min(size, max(30, 3 * count)), tol=ACCURACY / SAFETY, maxiter=300
            )
        except ArpackError as error:
            raise SolverError(f"Arnoldi's method did not find the leading eigenvalues: {error}") from error
        order = np.argsort(-np.abs(values), kind="stable")
        if abs(values[order[-1]]) < 1 or count == most:
            return values[order], vectors[:, order]
        count *= 2


def perron_root(matrix: Array, start: Array, ignore_below: float, exact: bool) -> tuple[float, Array]:
    """The spectral radius of a non-negative matrix and its vector, by Noda's iteration from a positive `start`.

    Any positive x bounds the radius by max (Ax)/x, and that bound is the shift of the next inverse step. A radius
    under `ignore_below` comes back as a mere bound. Unless `exact`, the radius is right only roughly in its distance
    from 1.
    """
    x = start
    with np.errstate(all="ignore"):
        for _ in range(_FORWARD_STEPS // 2):
            x = matrix @ x + TINY
            x /= x.max()
        for _ in range(len(matrix) + _MEDIUM):
            image = matrix @ x
            ratios = image / x
            upper, estimate = float(ratios.max()), float(image.sum() / x.sum())
            if upper < ignore_below:
                return upper, x
            # The entries that grow about fastest bound the radius from below, by what they give each other.
            slack = max(4 * SAFETY * EPSILON * upper, 0 if exact else ROUGH * abs(1 - upper))
            fastest = ratios >= upper - slack
            if upper - estimate <= slack and ((matrix @ (x * fastest)) / x)[fastest].min() >= upper - 2 * slack:
                break
            # In units of x the rows are dominated by the diagonal, so rare entries keep their digits.
            shifted = -rescaled(matrix, x)
            shifted.flat[:: len(x) + 1] += upper * (1 + SAFETY * EPSILON)
            solve, growth = solver(Operator(shifted.__matmul__, shifted)), np.ones(len(x))
            for _ in range(_RANK):
                growth = np.abs(solve(growth, 0))
                growth /= growth.max()
            if not np.isfinite(growth).all():
                break
            x = x * growth
            x = x / x.max() + TINY
    return estimate, x
