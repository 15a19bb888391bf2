"""Eigenvalues of derivatives that are far from normal."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from gacore.scalars import Array

NEAR_THE_CIRCLE = 0.8
"""`leading_eigenvalues` finds all with a modulus above this."""

_SQUARINGS, _BASIS = 6, 8


def by_modulus(values: Array) -> Array:
    ordered: Array = values[np.lexsort((-values.imag, -values.real, -np.abs(values)))].astype(complex)
    return ordered


def all_eigenvalues(scaled: Callable[[Array], Array], scalings: Sequence[Array], checked: bool) -> Array:
    """The eigenvalues, by falling modulus, under whichever scaling conditions them best.

    `scaled(d)` is D⁻¹ J D. Unscaled, the Jacobian on 400 classes has eigenvalues that come out wrong in
    the first digit. On hundreds of classes some inner ones can be beyond float64 under any scaling. If
    `checked`, the list stops before the first of those.
    """
    from scipy.linalg import eig, matrix_balance

    best: tuple[float, Array, Array, Array] | None = None
    for scale in scalings:
        with np.errstate(all="ignore"):
            matrix = scaled(scale)
            if not np.isfinite(matrix).all():
                continue
            if len(matrix) <= 8 or len(scalings) == 1:
                return by_modulus(np.linalg.eigvals(matrix))
            matrix, _ = matrix_balance(matrix, permute=False, separate=True)
            values, left, right = eig(matrix, left=True, check_finite=False)
            conditions = 1 / np.maximum(np.abs((left.conj() * right).sum(axis=0)), 1e-300)
            errors = np.minimum(2e-16 * np.linalg.norm(matrix, 1) * conditions, 1.0)
        # Eigenvalues that cluster at zero are ill conditioned under any scaling, and matter least.
        score = float((errors * np.minimum(np.abs(values), 1) ** 2).max())
        if best is None or score < best[0]:
            best = score, values, errors, matrix
        if score < 1e-12:
            break
    if best is None:
        raise FloatingPointError("the derivative is not finite here")
    score, values, errors, matrix = best
    values = by_modulus(np.where(np.abs(values.imag) <= np.minimum(errors, 1e-9), values.real, values))
    if not checked or score < 1e-9 or len(values) <= 100:
        return values
    # Condition numbers are pessimistic, so see what rounding every entry once more really does.
    again = np.linalg.eigvals(matrix * (1 + 2e-16 * np.random.default_rng(0).normal(size=matrix.shape)))
    doubtful = np.abs(values[:, None] - again).min(axis=1) > 1e-7
    return values[: max(1, int(doubtful.argmax()))] if doubtful.any() else values


def leading_eigenvalues(matrix: Array) -> Array | None:
    """The eigenvalues near or outside the unit circle if they are few, or else None.

    The 64th power of the matrix then has low rank, and its range holds their vectors. The answer is
    accepted only if that range accounts for the whole power and for its trace.
    """
    from scipy.linalg.lapack import dgeev, dgeqrf, dorgqr

    with np.errstate(all="ignore"):
        power = matrix
        for _ in range(_SQUARINGS):
            power = power @ power
        for rank in (_BASIS, len(matrix) // 3):
            basis = dorgqr(*dgeqrf(power @ _probes(len(matrix), rank))[:2])[0]
            if np.abs(power - basis @ (basis.T @ power)).max() < 1e-10:
                break
        else:
            return None
        real, imaginary, *_ = dgeev(basis.T @ (matrix @ basis), compute_vl=0, compute_vr=0)
        values = real + 1j * imaginary
        powers = values ** (2**_SQUARINGS)
        if not abs(powers.sum() - power.trace()) < 1e-10 * (1 + np.abs(powers).max()):
            return None
    return by_modulus(values)


@lru_cache(maxsize=8)
def _probes(size: int, rank: int) -> Array:
    return np.random.default_rng(0).normal(size=(size, rank))


def perron_root(matrix: Array, ignore_below: float) -> tuple[float, Array | None] | None:
    """The spectral radius of a non-negative matrix and its vector, or None if squaring does not settle it.

    Any positive vector x bounds the radius by max (Ax)/x, and products of non-negative numbers keep every
    entry's digits, so no scaling is needed. A radius under `ignore_below` comes back as a mere bound.
    """
    power, x = matrix, np.ones(len(matrix))
    with np.errstate(all="ignore"):
        for squarings in range(45):
            power = power @ power
            if squarings % 2 == 0:
                continue
            x = power @ (power @ (power @ (power @ x)))  # far cheaper than two more squarings
            top = x.max()
            if not 0 < top < np.inf:
                return None
            x = np.maximum(x / top, 1e-280)
            power /= top**0.25
            y = matrix @ x
            upper, estimate = float((y / x).max()), float(y.sum() / x.sum())
            if upper < ignore_below:
                return upper, None
            if upper - estimate < 1e-13 * upper:
                return estimate, x
    return None
