"""What can be proved of every matrix inside a matrix of balls.

Approximate inverses and weights only steer these proofs. A poor one makes a proof fail, never succeed.
"""

from itertools import accumulate
from operator import mul

import numpy as np
from flint import arb, arb_mat, ctx

from gacore.arithmetic import BALLS
from gacore.errors import UndecidedError
from gacore.scalars import Array, Number

midpoints = np.frompyfunc(arb.mid, 1, 1)
magnitudes = np.frompyfunc(arb.abs_upper, 1, 1)
radii = np.frompyfunc(arb.rad, 1, 1)


class PrecisionError(UndecidedError):
    """A question that more bits may settle."""


def finite(balls: Array) -> Array:
    """`balls`, unless one is unbounded. Arb's NaN compares false with everything, so `max` would drop it."""
    if not all(ball.is_finite() for ball in balls.flat):
        raise UndecidedError("the map cannot be bounded near this point: it may divide by zero or have a kink there")
    return balls


def largest(balls: Array) -> Number:
    """An exact upper bound on the absolute values."""
    return magnitudes(finite(balls)).max()


def from_identity(matrix: Array) -> Array:
    """I − matrix."""
    difference = -matrix
    difference.flat[:: len(matrix) + 1] += 1
    return difference


def approximate_inverse(matrix: Array, scale: Array | None = None) -> Array:
    """Exact numbers close to the inverse. `scale` gives the unknowns' sizes, where they differ widely."""
    ratios = 1 if scale is None else scale / scale[:, None]
    size = len(matrix)
    identity = arb_mat(size, size, np.eye(size, dtype=int).ravel().tolist())
    try:
        inverse = arb_mat((finite(matrix) * ratios).tolist()).solve(identity, algorithm="approx")
    except ZeroDivisionError:
        raise UndecidedError("the equations are singular here, as at a bifurcation or on a continuum") from None
    result: Array = midpoints(np.array(inverse.tolist(), dtype=object) / ratios)
    return result


def contracts(matrix: Array) -> bool:
    """Whether weights w > 0 were found with |matrix| w < w, which puts every eigenvalue in the unit disc.

    For a matrix of one sign such weights exist whenever the eigenvalues lie there (Collatz and Wielandt).
    """
    bound = magnitudes(finite(matrix))
    if largest(bound.sum(axis=1)) < 1:
        return True
    try:
        weights = np.linalg.solve(np.eye(len(bound)) - bound.astype(float), np.ones(len(bound)))
    except np.linalg.LinAlgError:
        return False
    if not (np.isfinite(weights).all() and (weights > 0).all()):
        return False
    exact_weights = np.array([arb(weight) for weight in weights.tolist()], dtype=object)
    return bool((BALLS.matmul(bound, exact_weights) < exact_weights).all())


def is_stable(matrix: Array) -> bool:
    """True if every eigenvalue lies inside the unit circle, and False if one lies outside.

    The matrix is squared until a power has norm below 1, or a trace above the number of eigenvalues. No
    eigenvalue is computed, so repeated and ill-conditioned ones do no harm.
    """
    if contracts(matrix):
        return True
    size = len(matrix)
    first = power = arb_mat(matrix.tolist())
    for _ in range(ctx.prec // 3):
        power = power * power
        trace = power.trace()
        if abs(trace) > size:
            return False
        if not trace.rad() < 1:
            break
        # The trace of a small power is small, and costs less to look at than the norm.
        if abs(trace) < 1 / 16:
            entries = np.array(power.tolist(), dtype=object)
            if contracts(entries):
                return True
            # Eigenvalues spaced evenly round a circle cancel in some traces, but not in `size` of them in a row.
            if 2**32 < largest(entries) < 2**128:
                later = accumulate([first] * size, mul, initial=power)
                if any(abs(product.trace()) > size for product in later):
                    return False
    raise PrecisionError("an eigenvalue cannot be told from the unit circle, so stability is undecided")
